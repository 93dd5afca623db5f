# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/probe"
require_relative "../support/tensors"

# Every way of writing makes Cumo forget what it knew of the elements.
class StaleRangeTest < Test::Unit::TestCase
  include Tensors

  ROWS = 50
  SIZES = [2000, 40_000].freeze
  WRITE_ON_HOST = 5
  TILE = Cumo.tile_kernel { |y, value| store(y, 7, value) }
  RAW = Cumo::CUDA::RawKernel.new('extern "C" __global__ void put(int *y, int value) { y[7] = value; }', "put")
  ELEMENTWISE = Cumo::CUDA::ElementwiseKernel.new("Int32 value", "Int32 y", "y = value")

  def table = Cumo::Int32.new(ROWS).seq

  def use(values) = [table[values], table[values[1..]], 1 / values].each(&:evaluate)

  def poke_borrowed(values, value)
    view = Probe.borrow(values, WRITE_ON_HOST)
    use(values)
    poke(view[:data] + 28, "l", [value])
    Probe.release(view[:view])
  end

  # Each puts the value at position 7, at least.
  WRITES = {
    element: ->(a, value) { a[7] = value },
    element_after_a_read: ->(a, value) { a.to_a.then { a[7] = value } },
    element_of_a_view: ->(a, value) { a.reverse[-8] = value },
    logged_element: ->(a, value) { [1, value].each { |number| a[7] = number } },
    many_elements: ->(a, value) { 5000.times { a[7] = value } },
    slice: ->(a, value) { a[7..8] = value },
    list: ->(a, value) { a[[7, 7]] = [1, value] },
    mask: ->(a, value) { a[a.class.new(a.size).seq.eq(7)] = value },
    fill: ->(a, value) { a.fill(value) },
    seq: ->(a, value) { a.seq(value, 0) },
    rand: ->(a, value) { a.rand(value, value + 1) },
    store: ->(a, value) { a.store(a.dup.tap { _1[7] = value }) },
    store_reversed: ->(a, value) { a.reverse.store((a * 0).evaluate + value) },
    store_binary: ->(a, value) { a.store_binary([value].pack("l") * a.size) },
    marshal_load: ->(a, value) { a.marshal_load(a.class.new(a.size).fill(value).marshal_dump) },
    inplace: ->(a, value) { a.inplace + (value - 1) },
    inplace_part: ->(a, value) { a[7..8].inplace + (value - 1) },
    inplace_repeats: ->(a, value) { a[true, :new][[7, 7], true].inplace + Cumo::Int32[[0], [value - 1]] },
    inplace_map: ->(a, value) { a.inplace.map { value } },
    inplace_map_of_one: ->(a, value) { a[7..7].inplace.map { value } },
    used_during_map: ->(a, value) { a[5..7].inplace.map_with_index { |x, i| i == 2 ? value : x.tap { use(a) } } },
    freed: ->(a, value) { a.tap(&:free).fill(value) },
    tile_kernel: ->(a, value) { TILE.call(a, value, grid: 1) },
    raw_kernel: ->(a, value) { needs_gpu.then { RAW.call(a, value, grid: 1, block: 1) } },
    elementwise_kernel: ->(a, value) { needs_gpu.then { ELEMENTWISE.call(value, a) } },
    dlpack: ->(a, value) { Cumo.from_dlpack(a.to_dlpack).tap { use(a) }[7] = value },
    dlpack_on_host: ->(a, value) { Cumo.from_dlpack(a.to_dlpack(device: :cpu)).tap { use(a) }[7] = value },
    memory_view: ->(a, value) { Cumo.from_memory_view(a).tap { use(a) }[7] = value },
    c_api: ->(a, value) { poke_borrowed(a, value) }
  }.freeze

  def written(data, value)
    values = Cumo::Int32.ones(data[:size]).evaluate
    earlier = use(values).first
    Cumo.synchronize
    instance_exec(values, value, &WRITES[data[:write]])
    assert_equal([1], earlier.to_a.uniq)
    values
  end

  data(:write, WRITES.keys)
  data(:size, SIZES)
  test "what is written after a check is checked" do |data|
    values = written(data, ROWS)
    [values, values[1..], values.dup].each do |indices|
      assert_raise(IndexError.new("index 50 is out of range for size 50")) { table[indices] }
    end
    values = written(data, 0)
    assert_raise(ZeroDivisionError.new("Int32 divided by 0")) { 1 / values }
    assert_equal(2, table[written(data, 2)][7])
  end

  test "a write within a thin border is seen" do
    values = Cumo::Int32.ones(1 << 21).evaluate
    use(values)
    values[1..] = values[...-1] * ROWS
    assert_raise(IndexError) { table[values] }
    values[1..] = values[...-1].clip(0, 0)
    assert_equal([1, 0], table[values][0..1].to_a)
  end

  data(:size, SIZES)
  test "imported memory is checked every time" do |data|
    producer = produce([1] * data[:size])
    values = Cumo.from_dlpack(producer.tensor)
    use(values.fill(1))
    poke(producer.memory.to_i, "l*", [0, ROWS])
    assert_raise(IndexError) { table[values] }
    assert_raise(ZeroDivisionError) { 1 / values }
  end

  data(:size, SIZES)
  test "a scan and a sort in place are seen" do |data|
    values = Cumo::Int32.ones(data[:size]).evaluate
    use(values)
    assert_raise(IndexError) { table[values.inplace.cumsum] }
    values = (Cumo::Int32.new(data[:size]).seq % ROWS).evaluate
    assert_equal([1, 0], [table[values][1], table[values.inplace.sort][1]])
  end
end
