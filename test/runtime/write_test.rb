# frozen_string_literal: true

require_relative "../test_helper"

# Writes that wait for a plan, and writes that go to fresh storage.
class WriteTest < Test::Unit::TestCase
  SIZE = 40_000 # Past every host limit.

  def self.adam(weight, slope, mean, square)
    [mean.inplace + ((slope - mean) / 2), square.inplace + (((slope * slope) - square) / 4),
     weight.inplace - (mean / (square.abs + 1))]
  end

  def tensors(xm) = Array.new(4) { |seed| sample(xm, :SFloat, [SIZE], seed: seed) }

  test "a device's updates of one tensor share a launch" do
    needs_fusion
    needs_devices
    arrays = tensors(Cumo)
    assert_stats({ launches: 5 }) do
      5.times { WriteTest.adam(*arrays) }
      Cumo.synchronize
    end
  end

  test "views and earlier results see the values of their time" do
    assert_same_as_numo do |xm|
      weight, slope, mean, square = tensors(xm)
      view = mean[(1..).step(2)]
      seen = Array.new(3) do |step|
        WriteTest.adam(weight, slope, mean, square)
        slope[step] = 7
        slope[1..] = slope[0..-2].dup
        view + 1
      end
      [weight, mean, square, view, *seen]
    end
  end

  test "a write that waits does not see its operand change or go" do
    target, source = Array.new(2) { Cumo::Int32.new(SIZE).seq.evaluate }
    target.store(source * 2)
    copy = Cumo::Int32.zeros(SIZE).evaluate.store(source)
    source.store(source + 1)
    source.free
    assert_equal([6, 3], [target[3], copy[3]])
  end

  test "another thread sees a write that has returned" do
    array = Cumo::Int32.new(SIZE).seq.evaluate
    Thread.new { array.inplace * 3 }.join
    assert_equal(15, array[5])
  end

  REGIONS = {
    "a run" => [[4_200_000], [5..-2]],
    "a grid" => [[2050, 2049], [1..-2, 2..-2]],
    "whole rows" => [[2050, 2049], [3.., true]],
    "a volume" => [[162, 163, 164], [1..-2, 1..-3, 2..]],
    "a column of unit extent" => [[4_200_000, 1], [1..-2, true]]
  }.freeze

  data(:region, REGIONS.keys)
  test "a write that reads its neighbours keeps the border" do |data|
    shape, region = REGIONS.fetch(data[:region])
    assert_same_as_numo do |xm|
      grid = xm::Int32.new(*shape).seq + 0
      corner = grid[*grid[*region].shape.map { |length| 0...length }]
      before = grid.dup
      2.times { grid[*region] = grid[*region] + (corner * 3) }
      [grid, before, corner]
    end
  end

  test "it moves the array's bytes once" do
    needs_fusion
    grid = Cumo::SFloat.new(2050, 2049).seq.evaluate
    profile = Cumo.profile { grid[1..-2, 1..-2] = grid[0..-3, 1..-2] + grid[2.., 1..-2] }
    assert_in_epsilon(2 * grid.byte_size, profile.lines.sum(&:bytes), 0.01)
  end
end
