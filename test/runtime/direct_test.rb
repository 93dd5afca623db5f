# frozen_string_literal: true

require_relative "../test_helper"

# Small work on the host, which runs without a plan.
class DirectTest < Test::Unit::TestCase
  def needs_host = omit_if(ENV.key?("CUMO_HOST_LIMIT"), "needs small arrays to stay on the host")

  def scattered(xm, count) = xm::Int32.cast(Array.new(count) { |i| (i * i) % 37 })

  data(:dtype, %i[Bit Int8 SFloat DComplex])
  data(:count, [5, 200, 1500])
  test "of repeated indices the last one is stored, along one axis or several" do |data|
    assert_same_as_numo do |xm|
      indices = scattered(xm, data[:count])
      [[[40], [indices]], [[40, 3], [indices, true]], [[2, 40], [[1, 0, 1], indices]]].map do |shape, subscripts|
        target = sample(xm, data[:dtype], shape)
        target[*subscripts] = sample(xm, data[:dtype], target[*subscripts].shape, seed: 1)
        target
      end
    end
  end

  data(:dtype, %i[Int8 UInt64 SFloat DFloat])
  data(:name, %i[argmin argmax min_index max_index])
  test "the positions of extremes are those that a fused reduction finds" do |data|
    array = sample(Cumo, data[:dtype], [3, 4, 5], range: 0..4)
    if array.respond_to?(:isnan)
      { Float::NAN => [0, 1, 2, 3, 4, 5, 20, 33, 40], -Float::INFINITY => [6, 21], Float::INFINITY => [8], -0.0 => [11] }
        .each { |value, positions| array[positions] = value }
    end
    [nil, 0, 1, 2, [0, 1], [1, 2], [0, 2]].product([false, true]) do |axis, nan|
      found = [array.evaluate, array.reverse.dup.evaluate.reverse.dup].map { _1.send(data[:name], axis:, nan:) }
      assert_equal(*found.map { Array(_1) })
    end
  end

  test "a store through unsorted indices is one launch" do
    needs_host
    target, values = [40, 200].map { |size| sample(Cumo, :DFloat, [size]).evaluate }
    view = target[scattered(Cumo, 200)]
    assert_stats({ launches: 1 }) { view.store(values) }
  end

  test "an index array is converted once, until it changes" do
    needs_host
    array = Cumo::DFloat[10, 20, 30]
    indices = Cumo::Int32[2, -3]
    earlier = array[indices]
    assert_stats({ launches: 0 }) { array[indices] }
    assert_equal([3, 1], Cumo::DFloat[0, 1, 3, 4][indices].to_a)
    assert_raise(IndexError) { Cumo::DFloat[0, 1][indices] }
    indices[0] = 1
    assert_equal([[30, 10], [20, 10]], [earlier.to_a, array[indices].to_a])
    indices.inplace + 1 # rubocop:disable Lint/Void
    assert_equal([[30, 20], [2, -2]], [array[indices].to_a, indices.to_a])
  end

  data(:index, [3, -4, (2**63) - 1, -(2**63)])
  test "an index out of range is refused, however far" do |data|
    array = Cumo::DFloat[10, 20, 30]
    [[0, data[:index]], Cumo::Int64[0, data[:index]]].each do |indices|
      assert_raise(IndexError.new("index #{data[:index]} is out of range for size 3")) { array[indices] }
    end
  end
end
