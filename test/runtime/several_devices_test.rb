# frozen_string_literal: true

require_relative "../test_helper"

class SeveralDevicesTest < Test::Unit::TestCase
  Runtime = Cumo::CUDA::Runtime
  SIDE = 200 # Squared, it is past every host limit.

  def on(id, &) = Cumo::CUDA::Device.new(id).with(&)

  def matrix = (Cumo::SFloat.new(SIDE, SIDE).seq % 7) + (Cumo::SFloat.eye(SIDE) * 2000)

  test "a device that does not exist is refused" do
    [-1, [device_count, 1].max, 2**70].each do |id|
      assert_raise_message(/there is no device #{id}/) { Runtime.cudaSetDevice(id) }
      assert_raise(Cumo::CUDA::RuntimeError) { matrix.to_device(id) }
    end
    assert_raise(TypeError) { matrix.to_device("0") }
    assert_equal(0, Runtime.cudaGetDevice)
  end

  test "device 0 serves on either back end" do
    moved = Cumo::Int32[1, 2].to_device(0)
    assert_equal([[1, 2], (0 if device_count.positive?)], [moved.to_a, moved.device])
  end

  test "objects, empty arrays and unallocated ones are on no device" do
    assert_equal([nil] * 3, [Cumo::RObject[1], Cumo::SFloat[].to_device(0), Cumo::SFloat.new(3)].map(&:device))
    assert_raise(TypeError) { Cumo::RObject[1].to_device(0) }
  end

  sub_test_case "with two" do
    setup { needs_devices(2) }

    test "each thread has its own current device" do
      assert_equal(1, Thread.new { Runtime.cudaSetDevice(1) || Runtime.cudaGetDevice }.value)
      assert_equal([0, 0], [Runtime.cudaGetDevice, Thread.new { Runtime.cudaGetDevice }.value])
    end

    test "with restores the device after an error" do
      assert_raise(ZeroDivisionError) { on(1) { 1 / 0 } }
      assert_equal(0, Runtime.cudaGetDevice)
    end

    test "results and views stay with their operands, whichever device is current" do
      a = on(1) { matrix }
      assert_equal([1] * 4, [a, a + 1, a[0..9, true], a.transpose.dup].map(&:device))
      a.each(&:itself)
      assert_equal([1, 1], [a + 1, Cumo::NArray.vstack([a, a])].map(&:device))
    end

    data(:dtype, %i[Bit Int8 HFloat DComplex])
    test "to_device copies any view" do |data|
      a = Cumo.const_get(data[:dtype]).cast(Cumo::Int32.new(SIDE, SIDE + 1).seq % 3 % 2)
      [a, a.transpose, a[1.., true], a[[3, 1, 3], true], a[0..0, 5]].each do |view|
        moved = view.to_device(1)
        assert_equal([1, view.class, view.to_a], [moved.device, moved.class, moved.to_a])
        assert_same(moved, moved.to_device(1))
      end
    end

    test "a copy neither waits nor sees later writes" do
      a = Cumo::Int32.zeros(4_000_000).evaluate
      copies = nil
      assert_stats({ syncs: 0, bytes_to_host: 0 }) { copies = Array.new(8) { (a.inplace + 1).to_device(1) } }
      assert_equal((1..8).map { [_1, _1] }, copies.map(&:minmax))
    end

    test "a copy has the elements that were written one by one" do
      a = matrix.evaluate
      a[3, 4] = -1
      assert_equal(-1, a.to_device(1).min)
    end

    crossings = {
      "+" => ->(a, b) { a + b }, "store" => ->(a, b) { a.store(b) }, "inplace" => ->(a, b) { a.inplace * b },
      "dot" => ->(a, b) { a.dot(b) }, "mulsum" => ->(a, b) { a.mulsum(b) },
      "join" => ->(a, b) { Cumo::NArray.vstack([a, b]) }, "solve" => ->(a, b) { Cumo::Linalg.solve(a, b) },
      "kernel" => ->(a, b) { Cumo.kernel { |x, y| x + y }.call(a, b) },
      "conv" => ->(a, b) { a.reshape(1, 1, SIDE, SIDE).conv(b.reshape(1, 1, SIDE, SIDE)) }
    }
    data(:operation, crossings.keys)
    data(:read, [false, true])
    test "an operation across devices names both, and changes neither" do |data|
      arrays = [0, 1].map { |id| on(id) { matrix.evaluate } }
      arrays.each { |array| array.each(&:itself) } if data[:read]
      error = assert_raise(ArgumentError) { crossings[data[:operation]].call(*arrays) }
      assert_match(/device 0 and device 1|device 1 and device 0/, error.message)
      assert_equal([0, 1], arrays.map(&:device))
      assert_equal([matrix.sum] * 2, arrays.map(&:sum))
    end

    work = {
      "fused" => ->(a) { ((a * 2) + 1).sum(axis: 0) }, "sort" => ->(a) { a.sort(axis: 1).cumsum(axis: 1) },
      "mask" => ->(a) { a[a > 3].dup }, "dot" => ->(a) { a.dot(a) }, "solve" => ->(a) { Cumo::Linalg.solve(a, a + 1) },
      "conv" => ->(a) { a.reshape(1, 1, SIDE, SIDE).conv(a[0...2, 0...9].reshape(2, 1, 3, 3)) },
      "inv" => ->(a) { Cumo::Linalg.inv(a) }, "triu" => ->(a) { a.triu + a[0, true].diag + a.dup.eye },
      "insert" => ->(a) { a.insert(3, a[0, true], axis: 0).poly(1, 2) },
      "like" => ->(a) { a.new_ones + a.dup.logseq(0, 0) },
      "sparse" => ->(a) { Cumo::Sparse::CSR.from_dense(a).dot(a) }
    }
    data(:work, work.keys)
    test "each device has its own kernels and libraries" do |data|
      first, second = [0, 1].map { |id| work[data[:work]].call(matrix.to_device(id)) }
      assert_equal(1, second.device)
      assert_operator((first - second.to_device(0)).abs.max, :<=, 1e-5 * first.abs.max)
    end

    test "filling an array leaves it on its device" do
      a = matrix.to_device(1)
      assert_equal([1] * 4, [a.rand.device, a.rand_norm.device, a.seq.device, a.fill(3).device])
    end

    test "each device has its own pool" do
      used = -> { [0, 1].map { |id| on(id) { Cumo::CUDA::MemoryPool.used_bytes } } }
      a = on(1) { Cumo::Int8.ones(1 << 20).evaluate }
      GC.disable
      before = used.call
      a.free
      assert_equal([0, 1 << 20], before.zip(used.call).map { |was, is| was - is })
    ensure
      GC.enable
    end
  end
end
