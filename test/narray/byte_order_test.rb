# frozen_string_literal: true

require_relative "../test_helper"

class ByteOrderTest < Test::Unit::TestCase
  def state(array) = [array.shape, array.to_binary.b, array.byte_swapped?, array.host_order?, array.network_order?]

  data(:dtype, Samples::NUMERIC)
  test "every bit pattern is swapped as Numo swaps it" do |data|
    assert_same_as_numo do |xm|
      dtype = xm.const_get(data[:dtype])
      array = dtype.from_binary(Random.new(1).bytes(6000 * dtype.byte_size), [60, 100])
      [array, array.transpose, array[[5, 1, 5], 99.step(0, -2)], array[3..3, 4], dtype.cast(1)].map do |part|
        [state(part.swap_byte), state(part.swap_byte.swap_byte)]
      end
    end
  end

  data(:name, %i[to_host to_swapped to_network to_vacs hton])
  test "a conversion gives the array itself when it has that order" do |data|
    assert_same_as_numo do |xm|
      [xm::Int32[1, -2], xm::Int32[1, -2].swap_byte].map do |array|
        converted = array.public_send(data[:name])
        [state(converted), converted.equal?(array)]
      end
    end
  end

  test "views and copies keep the flag, and results drop it" do
    assert_same_as_numo do |xm|
      a = xm::Int16[[1, 2], [3, 4]].swap_byte
      kept = [a.dup, a.clone, a.view, a[0.., 1], a[[1], true], a.transpose, a.reshape(4), a.flatten.reverse, a.diagonal]
      [(kept + [a + 1, xm::Int32.cast(a)]).map(&:byte_swapped?), kept.map(&:to_host), a[0], a.reverse(axis: 1)]
    end
  end

  data(:dtype, %i[UInt8 Int64 DFloat])
  test "only an inplace array is swapped where it is" do |data|
    assert_same_as_numo do |xm|
      array = sample(xm, data[:dtype], [5])
      array.swap_byte.fill(0)
      before = state(array)
      [before, array.inplace!.swap_byte.equal?(array), state(array), state(array.swap_byte)]
    end
  end

  test "empty arrays and bits only change their flag, and unallocated arrays raise" do
    assert_same_as_numo do |xm|
      [xm::Bit[1, 0, 1].swap_byte, xm::Int16[].swap_byte, xm::DFloat[].swap_byte,
       *[xm::Int8, xm::Int32, xm::SFloat].map { |dtype| outcome { dtype.new(2).swap_byte } }]
    end
  end

  data(:dtype, Samples::NUMERIC)
  test "bytes are swapped on the device" do |data|
    array = sample(Cumo, data[:dtype], [10_000]).evaluate
    assert_stats(bytes_to_host: 0) { array.swap_byte.evaluate }
  end
end
