# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/growing_jobs"

# Ten times the job takes about ten times the launches, copies, allocations and Ruby objects.
class GrowthTest < Test::Unit::TestCase
  # What a count may be at any size, such as one window of bytes.
  SLACK = { launches: 10, syncs: 10, allocations: 10, objects: 200,
            bytes_to_device: 65_536, bytes_to_host: 65_536 }.freeze

  # Not Cumo.synchronize, which would also compute whatever garbage the collector has not yet found.
  def cost(job, size)
    before = GC.stat(:total_allocated_objects)
    counts = stats_during { GrowingJobs.finish(job, size) }
    counts.merge(objects: GC.stat(:total_allocated_objects) - before)
  end

  data(GrowingJobs::ALL)
  test "costs grow in proportion" do |job|
    _loading, small, large = [2, 20, 200].map { |size| cost(job, size) }
    SLACK.each { |name, slack| assert_operator(large[name], :<=, 13 * (small[name] + slack), name.to_s) }
  end
end
