# frozen_string_literal: true

require_relative "../test_helper"
require "json"
require "tmpdir"

class ProfileTest < Test::Unit::TestCase
  SIZE = 100_000

  setup { @a, @b = Array.new(2) { |seed| sample(Cumo, :SFloat, [SIZE], seed: seed) } }

  # The profile, and its lines by how far they lie below the block's first.
  def profiled(&block)
    profile = Cumo.profile(&block)
    lines = profile.lines.select { |line| line.path == __FILE__ }
    [profile, lines.to_h { |line| [line.number - block.source_location.last, line] }]
  end

  def reasons(line) = line.flushes.to_h { |flush| [flush.reason, flush.count] }

  def busy_seconds(line) = line.device_seconds + line.host_seconds

  test "deferred work is shared by the lines that built it, not charged to the one that needs it" do
    needs_fusion
    profile, lines = profiled do
      product = @a * @b
      result = (product + 1) * 2
      result.evaluate
    end
    assert_equal([[1, 2], [4 * SIZE, 8 * SIZE], [0, 1]],
                 [lines.keys.sort, lines.values_at(1, 2).map(&:bytes), lines.values_at(1, 2).map(&:launches)])
    assert_in_epsilon(2 * busy_seconds(lines[1]), busy_seconds(lines[2]))
    flush, = lines[2].flushes
    assert_equal([:demanded, 1, "#{__FILE__}:#{lines[2].number + 1}"], [flush.reason, flush.count, flush.cause])
    assert_instance_of(Cumo::SFloat, profile.result)
  end

  test "each flush has its reason" do
    needs_fusion
    _, lines = profiled do
      (@a + 1).sum
      (Cumo::NMath.exp(@a[0...2000, :new]) * @a[0...2000]).sum
      @b.store(@a + 3)
      100.times.reduce(@a) { |x, _| x + 1 }
    end
    assert_equal([{ reduced: 1 }, { viewed: 1, reduced: 1 }, { assigned: 1 }, { too_large: 1, demanded: 1 }],
                 lines.values_at(1, 2, 3, 4).map { |line| reasons(line) })
  end

  test "its totals are those of the engine's counters" do
    profile = nil
    counts = stats_during do
      profile = Cumo.profile do
        m = (@a * 3).reshape(400, 250)
        [m.dot(m.transpose), m.sort, m.cumsum, m[m.gt(0)], m.concatenate(m), Cumo::Int32.cast(m.abs).bincount].map(&:to_a)
      end
    end
    totals = %i[launches compiles waits copied_bytes].map { |figure| profile.lines.sum(&figure) }
    assert_equal([*counts.values_at(:launches, :compiles, :syncs), counts[:bytes_to_device] + counts[:bytes_to_host]],
                 totals)
    assert_equal([__FILE__], profile.lines.map(&:path).uniq)
  end

  test "profiles nest, and work outside them is not recorded" do
    @a.sum
    inner = nil
    outer = Cumo.profile do
      @a.sum
      inner = Cumo.profile { 2.times { @a.sum } }
    end
    @a.sum
    assert_equal([3, 2, 0], [outer, inner, Cumo.profile { nil }].map { |profile| profile.lines.sum(&:launches) })
  end

  def named_lines(profile) = profile.lines.flat_map { |line| [line.location, *line.flushes.map(&:cause)] }.uniq

  test "the cause of a flush is the line that asked most often in this profile" do
    needs_fusion
    build = -> { @a + 1 }
    Cumo.profile { 9.times { build.call.evaluate } }
    profile = Cumo.profile do
      3.times { build.call.evaluate }
      2.times { build.call.evaluate }
    end
    flush, = profile.lines.flat_map(&:flushes)
    assert_equal([5, "#{__FILE__}:#{__LINE__ - 4}"], [flush.count, flush.cause])
  end

  test "what an earlier profile left pending is charged to the line that needs it" do
    pending = nil
    Cumo.profile { (pending = @a * 2).sum }
    assert_equal(["#{__FILE__}:#{__LINE__}"], named_lines(Cumo.profile { pending.evaluate && @a.sum }))
  end

  test "a profile neither computes nor names what was built before it" do
    needs_fusion
    results = []
    Cumo.profile { (results << (@a * 2)) && break }
    outer = Cumo.profile do
      results.push(@a * 3, @a * 4)
      assert_equal(["#{__FILE__}:#{__LINE__}"], named_lines(Cumo.profile { results.last.evaluate }))
    end
    assert_equal([__LINE__ - 3, __LINE__ - 2], outer.lines.flat_map { [_1.number] * _1.launches }.sort)
  end

  test "a block that raises or breaks leaves the profiler off" do
    assert_raise(Cumo::NArray::ShapeError) { Cumo.profile { @a.sum && (@a + @a[1..]) } }
    Cumo.profile { break }
    assert_raise(ArgumentError) { Cumo.profile }
    earlier = @a + 1
    assert_equal([0], profiled { earlier.sum }.last.keys)
  end

  test "other threads are charged to their own lines" do
    _, lines = profiled do
      threads = Array.new(4) { Thread.new { 25.times { @a.max } } }
      threads.each(&:join)
    end
    assert_equal(100, lines[1].launches)
  end

  test "the trace has a slice for each launch, on the device's own track" do
    profile = Cumo.profile { 3.times { @a.sum } }
    Dir.mktmpdir do |folder|
      events = JSON.parse(File.read(profile.save_trace("#{folder}/trace.json"))).fetch("traceEvents")
      slices = events.select { |event| event["cat"] == "reduction" }
      track = events.find { |event| event["ph"] == "M" && event["pid"] == slices.first["pid"] }
      assert_equal([[(4 * SIZE) + 4] * 3, device_count.positive? ? "Device 0" : "Host"],
                   [slices.map { |slice| slice["args"]["bytes"] }, track["args"]["name"]])
      assert_equal(slices.sort_by { |slice| slice["ts"] }, slices)
      assert_raise(Errno::ENOENT) { profile.save_trace("#{folder}/missing/trace.json") }
      assert_equal(["trace.json"], Dir.children(folder))
    end
  end

  test "a trace is saved through a symbolic link" do
    Dir.mktmpdir do |folder|
      File.symlink("real.json", "#{folder}/link.json")
      Cumo.profile { @a.sum }.save_trace("#{folder}/link.json")
      assert_equal([true, true], [File.symlink?("#{folder}/link.json"), File.file?("#{folder}/real.json")])
    end
  end

  test "a pending result that cannot fit in memory does not cost the report" do
    needs_fusion
    profile = Cumo.profile { @a.sum && Cumo::UInt8.new(2**50).seq }
    assert_equal([2**50], profile.result.shape)
    profile.result.free
  end

  test "a report prints in a Ractor, and without a working folder" do
    assert_equal([true, true], in_child(<<~RUBY))
      require "tmpdir"
      Dir.rmdir(Dir.mktmpdir.tap { |folder| Dir.chdir(folder) })
      report = Cumo.profile { Cumo::DFloat.new(9999).seq.sum }.to_s
      ractor = Ractor.new { Cumo.profile { Cumo::DFloat.new(9999).seq.sum }.to_s }
      [report, ractor.respond_to?(:value) ? ractor.value : ractor.take].map { _1.include?("%") }
    RUBY
  end

  test "a file's name stays text in the table and the trace" do
    path = "odd \"\e[31m\\\xFF.rb"
    profile = Cumo.profile { instance_eval("@a.sum", path, 7) } # rubocop:disable Style/EvalWithLocation
    assert_include(profile.to_s, "odd \"?[31m\\\uFFFD.rb:7")
    Dir.mktmpdir do |folder|
      events = JSON.parse(File.read(profile.save_trace("#{folder}/t.json"))).fetch("traceEvents")
      assert_equal("#{path.scrub}:7", events.first["args"]["line"])
    end
  end

  test "the example's planted wait is pointed at" do
    needs_devices
    example = "#{Child::ROOT}/examples/profiling.rb"
    guilty = File.readlines(example).index { |line| line.include?("plate.max") } + 1
    output, = run_ruby("load #{example.dump}")
    assert_match(/profiling\.rb:#{guilty} waits for the device 100 times/, output)
  end

  test "CUMO_PROFILE reports on a whole script, once, beside its own output" do
    Dir.mktmpdir do |folder|
      script = "require 'cumo'\nProcess.wait(fork {})\nprint Cumo::Int32.new(#{SIZE}).seq.sum"
      output, errors, = run_ruby(script, CUMO_PROFILE: 1, CUMO_PROFILE_TRACE: "#{folder}/t.json")
      assert_equal([(0...SIZE).sum.to_s, 1], [output, errors.scan("Cumo profile").size])
      assert_match(/^-e:3 .*\d%/, errors)
      assert_include(File.read("#{folder}/t.json"), "reduction -e:3")
      assert_equal("", run_ruby(script, CUMO_PROFILE: "off")[1])
    end
  end
end
