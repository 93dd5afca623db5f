# frozen_string_literal: true

require_relative "../test_helper"

class DeviceTest < Test::Unit::TestCase
  setup { needs_devices }

  def on_device(size) = Cumo::Int32.new(size).seq.evaluate

  test "work on the device moves nothing and never waits" do
    a = on_device(100_000)
    assert_stats({ syncs: 0, bytes_to_host: 0, bytes_to_device: 0 }) { 10.times { a = ((a * 3) + 1).evaluate } }
  end

  test "bytes go up once and come down once" do
    assert_stats({ bytes_to_device: 400_000, bytes_to_host: 400_000, syncs: 1 }) do
      a = Cumo::Int32.from_binary("\0" * 400_000)
      (a + a + a).to_binary
    end
  end

  test "reading every element of a small array waits once" do
    a = Cumo::UInt8.cast(on_device(40_000) % 256).evaluate
    assert_stats({ syncs: 1, bytes_to_host: 40_000 }) { assert_true((0...40_000).all? { |i| a[i] == i % 256 }) }
  end

  test "reading neighbours in a large array fetches one window" do
    a = on_device(4_000_000)
    counts = stats_during { assert_equal(2_000_099, Array.new(100) { |i| a[2_000_000 + i] }.last) }
    assert_equal(1, counts[:syncs])
    assert_operator(counts[:bytes_to_host], :<=, 65_536)
  end

  test "reading all over a large array fetches it less than twice" do
    a = on_device(1_000_000)
    positions = Array.new(5000) { |i| i * 104_729 % a.size }
    counts = stats_during { assert_equal(positions, positions.map { |i| a[i] }) }
    assert_operator(counts[:bytes_to_host], :<, 2 * a.byte_size)
  end

  data(:size, [10_000, 40_000, 1_000_000])
  test "a read after a kernel does not see a stale copy" do |data|
    a = on_device(data[:size])
    assert_equal([6, 7, 8], Array.new(3) { (a[0..9000].inplace + 1) && a[5] })
  end

  test "element writes go up together, without a wait or a copy of the array" do
    a = on_device(1_000_000)
    counts = stats_during do
      1000.times { |i| a[i * 997] = -1 }
      (a + 1).evaluate
    end
    assert_equal([0, 0], counts.values_at(:syncs, :bytes_to_host))
    assert_operator(counts[:launches], :<=, 2)
    assert_operator(counts[:bytes_to_device], :<=, 32_000)
    assert_equal(1000, a.eq(-1).count_true)
  end

  data(:count, [10, 10_000])
  test "the last element write wins, for reads and for kernels" do |data|
    a = on_device(1_000_000)
    positions = Array.new(data[:count]) { |i| i * 97 }
    [5, -1].product(positions) { |value, i| a[i] = value }
    assert_equal([-1, -1, 98], [a[0], a[positions.last], a[98]])
    assert_equal(positions, a.eq(-1).where.to_a)
  end

  test "CUMO_HOST_LIMIT is the largest size that stays on the host" do
    assert_equal([false, true], in_child(<<~RUBY, CUMO_HOST_LIMIT: 100))
      [100, 101].map { |size| (Cumo::SFloat.ones(size) + 1).evaluate && Cumo.stats[:device_launches].positive? }
    RUBY
  end

  test "a loop over small arrays never touches the device" do
    assert_equal([0, 0, 0], in_child(<<~RUBY, CUMO_HOST_LIMIT: nil))
      a = Cumo::DFloat.new(50).seq
      50.times { |i| a[i] = (a * 0.5).sum }
      Cumo.stats.values_at(:device_launches, :syncs, :bytes_to_device)
    RUBY
  end

  test "a small host array joins work on the device" do
    assert_same_as_numo { |xm| sample(xm, :Int32, [50_000, 3]) + xm::Int32[1, 2, 3] }
  end
end
