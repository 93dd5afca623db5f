# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/sharing_program"
require_relative "../support/tensors"

# The engine's shortcuts, on memory that another library may change or look at any time.
class SharedStorageTest < Test::Unit::TestCase
  include Tensors

  SIZE = 40_000
  SIDES = [:cpu, nil].freeze

  # An array, and a second name for its memory, whose changes the engine cannot connect with the first.
  def pair(side, array = Cumo::Int32.new(SIZE).seq) = [array, Cumo.from_dlpack(array.to_dlpack(device: side))]

  data(:side, SIDES)
  test "results from before and after the export keep their values" do |data|
    array = Cumo::Int32.new(SIZE).seq.evaluate
    earlier = (array * 2) + 1
    other = pair(data[:side], array).last
    later = [array + 1, array.dup, Cumo::DFloat.cast(array), Cumo.kernel { |x| x + x }.call(array)]
    other.fill(0)
    assert_equal([11, 6, 5, 5.0, 10, 0], [earlier, *later, array].map { _1[5] })
  end

  data(:side, SIDES)
  test "no copy, window or log hides a change" do |data|
    array = Cumo::Int32.new(SIZE).seq.evaluate
    array[1] = array[0] - 7
    other = pair(data[:side], array).last
    assert_equal(-7, other[1])
    3.times do |round|
      other[2] = round
      other[3..].fill(round)
      assert_equal([round, round, round, (round * (SIZE - 2)) - 7], [array[2], array[-1], array.to_a[4], array.sum])
    end
  end

  data(:side, SIDES)
  test "every kind of write reaches the shared memory" do |data|
    array, other = pair(data[:side])
    source = Cumo::Int32.new(SIZE).seq(SIZE, -1).evaluate
    writes = { -> { array.fill(3) } => 3, -> { array.seq(5) } => 6, -> { array.store(source) } => SIZE - 1,
               -> { array.inplace.sort } => 2, -> { array.inplace + (source * 2) } => 2 * SIZE,
               -> { array[[1, 1]] = [8, 9] } => 9, -> { array[array.eq(9)] = 4 } => 4,
               -> { array.store_binary(source.to_binary) } => SIZE - 1, -> { array.rand(7, 8) } => 7 }
    assert_equal(writes.values, writes.keys.map { |write| write.call && other[1] })
  end

  data(:side, SIDES)
  test "a store between two names for one memory reads before it writes" do |data|
    array, other = pair(data[:side])
    array[1..] = other[..-2]
    assert_equal([0, *0..(SIZE - 2)], array.to_a)
    assert_equal([SIZE - 2, SIZE - 3, SIZE - 3], (array.inplace + other.reverse)[[0, 1, -2]].to_a)
  end

  test "memory that is imported as two dtypes overlaps by address" do
    producer = produce([*1..2000])
    halves = produce([], data: producer.memory.to_i, shape: [2000], bits: 16)
    Cumo.from_dlpack(producer.tensor).store(Cumo.from_dlpack(halves.tensor))
    assert_equal((1..1000).flat_map { [_1, 0] }, producer.values)
  end

  test "a library job writes to memory that is shared on the host" do
    x = Cumo::SFloat.new(64, 2, 16, 32).seq % 7
    ones = Cumo::SFloat.ones(2)
    expected = Cumo::SFloat.zeros(4)
    array, other = pair(:cpu, Cumo::SFloat.zeros(4))
    [expected, array].each do |means|
      x.batch_norm(ones, ones, running_mean: means[0..1], running_var: ones.dup, axis: [0, 2, 3])
    end
    assert_equal([expected.to_a, true], [other.to_a, other[0].positive?])
  end

  test "a raw kernel reads and writes memory that is shared on the host" do
    needs_gpu
    array, other = pair(:cpu)
    kernel = Cumo::CUDA::RawKernel.new(<<~CUDA, "add")
      extern "C" __global__ void add(const int *x, int *y, int *z) { y[threadIdx.x] += x[threadIdx.x]; z[0] = -1; }
    CUDA
    kernel.call(array[10..12], array[1..3], array[5..5], grid: 1, block: 3)
    assert_equal([0, 11, 13, 15, 4, -1, 6], other[0..6].to_a)
  end

  test "products, joins, sorts and index arrays read imported memory at any alignment" do
    SIDES.each do |side|
      plain = Cumo::SFloat.new(201, 201).seq % 5
      part = Cumo.from_dlpack(plain.dup[1.., 1..].to_dlpack(device: side))
      uses = ->(m) { [m.dot(m), m.concatenate(m), m.sort(axis: 0), m.cumsum(axis: 1), plain[Cumo::Int64.cast(m)]] }
      assert_equal(uses.call(plain[1.., 1..]).map(&:to_binary), uses.call(part).map(&:to_binary))
    end
  end

  test "work on a device moves only the part of host memory that it uses" do
    needs_devices
    array = pair(:cpu, Cumo::Int32.zeros(10, SIZE)).last
    row = Cumo::Int32.new(SIZE).seq.evaluate
    moved = stats_during { array[3, true].inplace + row }
    assert_in_delta(4 * SIZE, moved[:bytes_to_device], 256)
    assert_equal([4 * SIZE, 7], [moved[:bytes_to_host], array[3, 7]])
  end

  test "sharing on a device moves nothing and waits for nothing" do
    array = Cumo::Int32.new(SIZE).seq.evaluate
    settle
    assert_stats({ syncs: 0, launches: 0, allocations: 0, bytes_to_host: 0, bytes_to_device: 0 }) do
      @kept = Cumo.from_dlpack(array)
    end
  end

  test "expressions are deferred again once the last export has ended" do
    needs_fusion
    array = Cumo::Int32.new(SIZE).seq.evaluate
    tensors = Array.new(2) { array.to_dlpack }
    launches = tensors.map do |tensor|
      tensor.close
      stats_during { ((array * 2) + array).evaluate }[:launches]
    end
    assert_equal([2, 1], launches)
  end

  data(:batch, [0, 1])
  test "a random program that shares its arrays gives Numo's answers" do |data|
    count = Integer(ENV.fetch("CUMO_TEST_PROGRAMS") { gpu? ? 2 : 20 })
    count.times do |i|
      seed = (data[:batch] * count) + i
      expected, actual = [Numo, Cumo].map { |xm| SharingProgram.new(xm, seed, exact: true) }
      assert_equal(expected.observations, actual.observations, "seed #{seed}:\n#{actual}")
    end
  end
end
