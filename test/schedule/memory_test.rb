# frozen_string_literal: true

# Runs in one configuration.

require_relative "../test_helper"

class ScheduleMemoryTest < Test::Unit::TestCase
  data("of arrays" => "batch", "of reductions" => "batch.mean(axis: 0)")
  test "a running average that is never read holds few of its terms" do |term|
    held = in_child(<<~RUBY, **Child::PLAIN_CPU, CUMO_FUSION: nil)
      first = Cumo::SFloat.new(256, 256).seq.evaluate
      average = 0
      Array.new(10) do
        300.times do |i|
          batch = (first + i).evaluate
          average = (average * 0.9) + (#{term} * 0.1)
        end
        GC.start
        Cumo::CUDA::MemoryPool.used_bytes / first.byte_size
      end
    RUBY
    assert_operator(held.max, :<=, 256, "a window has no more ops")
  end

  test "a running average of large terms holds no more of them as the rounds go on" do
    held = in_child(<<~RUBY, **Child::PLAIN_CPU, CUMO_FUSION: nil)
      first = Cumo::SFloat.new(2**20).seq.evaluate
      average = 0
      Array.new(4) do
        40.times { |i| average = (average * 0.9) + ((first + i).evaluate * 0.1) }
        seen = Cumo.stats[:collections]
        Cumo::SFloat.new(2**20).seq.evaluate while Cumo.stats[:collections] == seen
        GC.start
        Cumo::CUDA::MemoryPool.used_bytes / first.byte_size
      end
    RUBY
    assert_operator(held.max, :<=, 12)
  end

  test "a collection does not compute a stencil over one dropped array" do
    assert_equal(0, in_child(<<~RUBY, **Child::PLAIN_CPU, CUMO_FUSION: nil))
      grid = Cumo::SFloat.new(2**23).seq.evaluate
      smooth = Array.new(6) { |shift| grid[shift...(shift - 6)] * 2 }.sum
      grid.free
      before = Cumo.stats
      Cumo::SFloat.from_binary("\\0" * (2**22)) while Cumo.stats[:collections] < before[:collections] + 2
      smooth && (Cumo.stats[:launches] - before[:launches])
    RUBY
  end
end
