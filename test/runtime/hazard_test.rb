# frozen_string_literal: true

require_relative "../test_helper"

# Writes that meet pending readers, other threads and other devices.
class HazardTest < Test::Unit::TestCase
  TWO_DEVICES = { CUMO_BACKEND: "cpu", CUMO_TEST_DEVICES: "2", CUMO_HOST_LIMIT: "4096", CUMO_FUSION: "ON" }.freeze

  test "a partial write does not make its own unreadable operand readable" do
    array = Cumo::Int32[1, 2, 3]
    view = array[0..1]
    array.free
    assert_raise(RuntimeError) { view.inplace + 1 }
    assert_raise(RuntimeError) { array[1..2] = array[0..1] }
    assert_raise(RuntimeError) { array.to_a }
  end

  test "many readers of one part share its saved copy" do
    array = Cumo::SFloat.new(20_000_000).seq.evaluate
    low = array[0..1]
    high = array[1..2]
    chain = low + low
    others = Array.new(30) { (chain = chain.clip(low, high)) && Array.new(40) { low + 1 } }
    array[1] = 5
    assert_equal [[0, 2], [1, 2]], [chain.to_a, others.last.last.to_a]
  end

  test "a thread that keeps using an array does not shut another out" do
    array = Cumo::DFloat.new(1_000_000).seq.evaluate
    read = false
    started = Queue.new
    busy = Thread.new { 5000.times.find { (started << array.sum) && read } }
    started.pop
    read = array[3]
    assert_not_nil busy.value
  end

  test "a row loop over an array that the host has read does not fetch it again for each row" do
    fetched = in_child(<<~RUBY, **TWO_DEVICES)
      a = Cumo::DFloat.new(300, 1000).seq
      300.times { |i| a[i, 0] }
      before = Cumo.stats[:bytes_to_host]
      299.times { |i| row = a[i + 1, true] * 2; a[i, true] = 0; row.sum }
      Cumo.stats[:bytes_to_host] - before
    RUBY
    assert_operator fetched, :<=, 300 * 1000 * 8
  end

  test "a pending result stays readable when its operand or index is on another device" do
    sums = in_child(<<~RUBY, **TWO_DEVICES)
      on = ->(device, &block) { Cumo::CUDA::Runtime.cudaSetDevice(device); block.call }
      far = on.call(1) { Cumo::DFloat.ones(10_000).evaluate }
      indexed = on.call(0) { far[(0...5000).to_a] + 1 }
      near = Cumo::DFloat.ones(5000).evaluate.tap(&:to_a)
      pending = near[10..] + 1
      on.call(1) { near[0..1] = 5 }
      on.call(0) { [indexed.sum, pending.sum] }
    RUBY
    assert_equal [10_000, 9980], sums
  end

  test "an enumerator that runs only once still fills the array" do
    items = [1, 2, 3]
    assert_equal [1, 2, 3], Cumo::NArray.cast(Enumerator.new { |out| out << items.shift until items.empty? }).to_a
  end
end
