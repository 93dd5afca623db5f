# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/tensors"

class DLPackTest < Test::Unit::TestCase
  include Tensors

  CODES = { Int8: [0, 8], Int16: [0, 16], Int32: [0, 32], Int64: [0, 64], UInt8: [1, 8], UInt16: [1, 16],
            UInt32: [1, 32], UInt64: [1, 64], HFloat: [2, 16], SFloat: [2, 32], DFloat: [2, 64], BFloat: [4, 16],
            SComplex: [5, 64], DComplex: [5, 128], Bit: [6, 8] }.freeze

  def grid = Cumo::Int32.new(3, 4).seq
  def used_bytes = Cumo::CUDA::MemoryPool.used_bytes

  data(:versioned, [true, false])
  test "every dtype is described as DLPack says, and comes back the same" do |data|
    CODES.each do |name, (code, bits)|
      array = Cumo.const_get(name).cast(Cumo::Int32[[0, 1, 1], [1, 0, 1]])
      tensor = array.to_dlpack(**data)
      assert_equal([code, bits, 1, [2, 3], [3, 1]], fields_of(tensor).values_at(*%i[code bits lanes shape strides]))
      assert_equal([array.class, array.to_a], Cumo.from_dlpack(tensor).then { [_1.class, _1.to_a] })
    end
  end

  test "an array goes to the device however small it is, and stays where it is shared" do
    array = grid
    usual = device_count.zero? ? [1, 0] : [2, 0]
    assert_equal([usual, usual], [array.dlpack_device, fields_of(grid.to_dlpack).values_at(:device_type, :device_id)])
    tensor = array.to_dlpack(device: :cpu)
    assert_equal([1, 0], array.dlpack_device)
    tensor.close
    assert_equal(usual, array.dlpack_device)
  end

  test "a tensor names the device that holds the array" do
    needs_devices(2)
    array = grid.to_device(1)
    assert_equal([2, 1], array.dlpack_device)
    assert_equal(1, Cumo.from_dlpack(array).device)
  end

  test "views are shared by their strides" do
    array = grid
    start = fields_of(whole = array.to_dlpack)[:data]
    { array.transpose => [0, [1, 4]], array[1.., 1..] => [20, [4, 1]], array.reverse(1) => [12, [4, -1]],
      array[2, true] => [32, [1]], array[true, :new, true] => [0, [4, 4, 1]] }.each do |view, expected|
      fields = fields_of(tensor = view.to_dlpack(copy: false))
      assert_equal([*expected, 0], [fields[:data] - start, *fields.values_at(:strides, :flags)])
      assert_equal(view.to_a, Cumo.from_dlpack(tensor).to_a)
    end
    whole.close
  end

  test "empty and 0-dimensional arrays cross" do
    assert_equal([0, [2, 0]], fields_of(Cumo::SFloat.new(2, 0).to_dlpack).values_at(:data, :shape))
    assert_equal([2, 0], Cumo.from_dlpack(Cumo::Bit.new(2, 0), copy: false).shape)
    assert_equal([[], [2.5]], Cumo.from_dlpack(Cumo::DFloat.cast(2.5)).then { [_1.shape, _1.to_a] })
    empty = produce([], data: 0)
    assert_equal([[0], 1], [Cumo.from_dlpack(empty.tensor).shape, empty.deletions])
  end

  test "what cannot be shared is a marked copy, or is refused with the reason" do
    { grid[[2, 0], true] => /index array/, grid.gt(4) => /Bit is packed/ }.each do |array, reason|
      assert_equal(2, fields_of(tensor = array.to_dlpack)[:flags])
      assert_equal(array.to_a, Cumo.from_dlpack(tensor).to_a)
      assert_match(reason, assert_raise(ArgumentError) { array.to_dlpack(copy: false) }.message)
    end
  end

  test "an array that is shared on one side is copied to the other" do
    needs_devices
    array = grid
    tensor = array.to_dlpack(device: :cuda)
    assert_raise_message(/already shared on a device/) { array.to_dlpack(device: :cpu, copy: false) }
    assert_equal([1, 2], fields_of(copy = array.to_dlpack(device: :cpu)).values_at(:device_type, :flags))
    assert_equal([array.to_a] * 2, [copy, tensor].map { Cumo.from_dlpack(_1).to_a })
  end

  test "copy: true shares nothing, either way" do
    array = grid
    Cumo.from_dlpack(array.to_dlpack(copy: true)).fill(0)
    assert_equal(66, array.sum)
    producer = produce([1, 2, 3], flags: 1)
    copy = Cumo.from_dlpack(producer.tensor, copy: true)
    assert_equal([1, [2, 3, 4], [1, 2, 3]], [producer.deletions, (copy.inplace + 1).to_a, producer.values])
  end

  test "a frozen array gives a read-only tensor, and a read-only tensor a frozen array" do
    array = grid.freeze
    assert_equal([1, 1], [array, array[0, true]].map { fields_of(_1.to_dlpack)[:flags] })
    shared = Cumo.from_dlpack(array)
    assert_predicate(shared, :frozen?)
    assert_raise(RuntimeError) { shared[0, true].fill(1) }
    Cumo.from_dlpack(array.to_dlpack(versioned: false)).fill(0)
    assert_equal(66, array.sum)
    assert_raise_message(/frozen.*legacy/) { array.to_dlpack(versioned: false, copy: false) }
  end

  data(:versioned, [true, false])
  test "a producer's offsets and strides are followed, and its gaps are left alone" do |data|
    producer = produce([*0..11], shape: [2, 1, 2], strides: [-4, 2**62, 2], byte_offset: 36)
    array = Cumo.from_dlpack(producer.tensor(**data), copy: false)
    assert_equal([[[9, 11]], [[5, 7]]], array.to_a)
    array.store(array.reverse * -1)
    assert_equal([0, 1, 2, 3, 4, -11, 6, -9, 8, -7, 10, -5], producer.values)
    assert_predicate(Cumo.from_dlpack(produce([*0..5], shape: [2, 3], strides: [1, 2]).tensor), :fortran_contiguous?)
  end

  test "a tensor whose elements overlap is frozen" do
    { [0, 1] => [[0, 1], [0, 1], [0, 1]], [1, 1] => [[0, 1], [1, 2], [2, 3]] }.each do |strides, values|
      array = Cumo.from_dlpack(produce([*0..3], shape: [3, 2], strides:).tensor)
      assert_equal([true, values, values.transpose.map(&:sum)], [array.frozen?, array.to_a, array.sum(axis: 0).to_a])
    end
  end

  test "misaligned elements and booleans are copied" do
    odd = Producer.new("\0#{[5, 6, 7].pack("l*")}", shape: [2], strides: [2], byte_offset: 1)
    assert_equal([5, 7], Cumo.from_dlpack(odd.tensor).to_a)
    assert_raise_message(/not aligned/) { Cumo.from_dlpack(odd.tensor, copy: false) }
    assert_equal([0, 1, 1], Cumo.from_dlpack(Producer.new("\0\1\2", shape: [3], code: 6, bits: 8).tensor).to_a)
  end

  data("version" => [{ major: 2 }, ArgumentError, /DLPack 2\.0/],
       "dtype" => [{ code: 10, bits: 8 }, TypeError, /type code 10/],
       "lanes" => [{ lanes: 4 }, TypeError, /lanes 4/],
       "device type" => [{ device_type: 10 }, ArgumentError, /device type 10/],
       "device" => [{ device_type: 2, device_id: 99 }, ArgumentError, /device 99/],
       "rank" => [{ shape: [1] * 33 }, ArgumentError, /33 dimensions/],
       "negative rank" => [{ ndim: -1 }, ArgumentError, /-1 dimensions/],
       "no shape" => [{ shape: nil, ndim: 1 }, ArgumentError, /shape is NULL/],
       "extent" => [{ shape: [-2] }, ArgumentError, /negative/],
       "size" => [{ shape: [2**40, 2**40] }, ArgumentError, /more than 2\*\*55/],
       "no data" => [{ data: 0 }, ArgumentError, /data .* NULL/],
       "strides" => [{ strides: [2**62] }, ArgumentError, /beyond any memory/],
       "below zero" => [{ strides: [-(2**50)] }, ArgumentError, /out of memory/])
  test "a bad tensor is refused, and still deleted once" do |(fields, error, message)|
    producer = produce([1, 2], **fields)
    tensor = producer.tensor
    assert_match(message, assert_raise(error) { Cumo.from_dlpack(tensor) }.message)
    assert_equal([false, 0], [tensor.closed?, producer.deletions])
    2.times { tensor.close }
    assert_equal(1, producer.deletions)
  end

  test "host memory that claims to be on the GPU is refused before a kernel meets it" do
    needs_gpu
    assert_raise_message(/not in the memory of device 0/) { Cumo.from_dlpack(produce([1], device_type: 2).tensor) }
    assert_equal(66, grid.sum)
  end

  test "bad arguments are named" do
    assert_raise_message(/no dtype for Cumo::RObject/) { Cumo::RObject[1].to_dlpack }
    assert_raise_message(/never filled/) { Cumo::Int32.new(2).to_dlpack }
    assert_raise_message(/device must be/) { grid.to_dlpack(device: :gpu) }
    assert_raise_message(/copy must be/) { grid.to_dlpack(copy: 1) }
    assert_raise_message(/versioned must be/) { grid.to_dlpack(versioned: nil) }
    assert_raise_message(/stream must be/) { grid.to_dlpack(stream: 1.0) }
    [-2, 7].each { |stream| assert_raise_message(/not the handle/) { grid.to_dlpack(stream:) } }
    [0, -8, 4097].each { |address| assert_raise_message(/not the address/) { Cumo::DLPack.new(address) } }
    ["8", 8192.0, nil].each { |address| assert_raise(TypeError) { Cumo::DLPack.new(address) } }
    assert_raise_message(/not Integer/) { Cumo.from_dlpack(4096) }
    assert_raise_message(/no device 99/) { Cumo::DLPack.stream(99) }
    assert_raise_message(/cannot export to a GPU/) { grid.to_dlpack(device: :cuda) } if device_count.zero?
  end

  test "a tensor is consumed once" do
    tensor = grid.to_dlpack
    assert_raise(TypeError) { tensor.dup }
    Cumo.from_dlpack(tensor)
    assert_predicate(tensor, :closed?)
    assert_raise_message(/already been consumed/) { Cumo.from_dlpack(tensor) }
    assert_raise_message(/already been consumed/) { tensor.consume }
  end

  data(:ending, %i[free collect], keep: true)
  data(:versioned, [true, false])
  test "an exported buffer outlives its array, and its deleter gives it back" do |data|
    settle
    before = used_bytes
    addresses = []
    abandon do
      array = Cumo::Int32.new(2**16).seq
      addresses = Array.new(2) { array.to_dlpack(versioned: data[:versioned]).consume }
      array.free if data[:ending] == :free
    end
    call_deleter(addresses.first, versioned: data[:versioned])
    assert_equal(before + (2**18), used_bytes)
    Array.new(4) { Cumo::Int32.new(2**16).fill(-1).evaluate }.each(&:free)

    revived = Cumo.from_dlpack(Cumo::DLPack.new(addresses.last, versioned: data[:versioned]))
    assert_equal([*0...(2**16)].pack("l*"), revived.to_binary)
    revived.free
    assert_equal(before, used_bytes)
  end

  test "a tensor that nobody consumes is deleted by the collector" do
    settle
    before = used_bytes
    producer = produce([1])
    abandon { [producer.tensor, Cumo::Int32.ones(2**16).to_dlpack] }
    assert_equal([1, before], [producer.deletions, used_bytes])
  end

  test "an imported tensor is deleted once, when its last user has gone" do
    producer = produce([1, 2, 3])
    array = Cumo.from_dlpack(producer.tensor)
    doubled = array * 2
    passed_on = array.to_dlpack
    array.free
    assert_equal(0, producer.deletions)
    passed_on.close
    Cumo.synchronize
    assert_equal([1, [2, 4, 6]], [producer.deletions, doubled.to_a])

    abandon { Cumo.from_dlpack(producer.tensor)[1..].sum }
    settle
    assert_equal(2, producer.deletions)
  end

  test "imported memory that has become garbage brings on a collection" do
    producer = Producer.new("\0" * (2**22), shape: [2**20])
    settle
    assert_operator(stats_during { 100.times { Cumo.from_dlpack(producer.tensor) } }[:collections], :>=, 1)
    assert_operator(producer.deletions, :>=, 50)
  end

  test "threads export, compute and delete at once" do
    settle
    before = used_bytes
    abandon do
      array = Cumo::Int32.ones(2**17)
      sums = Array.new(4) { Thread.new { Array.new(25) { sum_while_shared(array) } } }.flat_map(&:value)
      assert_equal([3 * (2**17)], sums.uniq)
      array.free
    end
    assert_equal(before, used_bytes)
  end

  def sum_while_shared(array)
    address = array.to_dlpack.consume
    (array * 3).sum.tap { call_deleter(address) }
  end
end
