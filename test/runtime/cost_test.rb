# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../../examples/mnist/trainer"

# What the benchmark's speed rests on, in launches, waits and bytes.
class CostTest < Test::Unit::TestCase
  SIDE = 400
  SIZE = SIDE**2

  setup do
    needs_fusion
    @a, @b, @c = Array.new(3) { |seed| sample(Cumo, :SFloat, [SIZE], seed: seed) }
    @m = sample(Cumo, :SFloat, [SIDE, SIDE])
    @row = @m[0, true].dup.evaluate
  end

  # The launches, the waits on a device, and the bytes that kernels move for each element.
  def cost(&)
    lines = Cumo.profile(&).lines
    [lines.sum(&:launches), lines.sum(&:waits), lines.sum(&:bytes).fdiv(SIZE).round]
  end

  def waits(count) = device_count.zero? ? 0 : count

  data("a constant", [-> { Cumo::Int32.ones(SIZE) * 2 }, 4])
  data("an expression", [-> { (((@a * @b) + @c) * 2) - (@a / 3) }, 16])
  data("a number on the left", [-> { 1 - (2 * @a) }, 8])
  data("a broadcast", [-> { @m + @row }, 8])
  data("a transpose", [-> { @m.transpose.dup }, 8])
  data("a stencil", [-> { @m[0..-3, 1..-2] + @m[2.., 1..-2] + @m[1..-2, 0..-3] + @m[1..-2, 2..] }, 8])
  data("a sum of columns", [-> { @m.sum(axis: 0) }, 4])
  data("a running sum", [-> { @a.cumsum }, 8])
  test "it is one pass over its operands" do |(work, bytes)|
    assert_equal([1, 0, bytes], cost { instance_exec(&work) })
  end

  test "a reduction to a number is one pass, one wait and no copy" do
    assert_equal([1, waits(1), 8], cost { ((@a - @b)**2).sum })
    assert_stats({ bytes_to_host: 0, allocations: gpu? ? 1 : 0 }) { @a.sum }
  end

  test "a collection as a call begins does not make it run twice" do
    a = Cumo::DFloat.new(2000, 2000).seq.evaluate
    calm, stressed = [false, true].map do |stress|
      stats_during do
        GC.stress = stress
        a.sum(axis: 0)
      ensure
        GC.stress = false
      end
    end
    assert_equal(calm[:launches], stressed[:launches])
  end

  test "a mask is written once and counted by the word" do
    selected = @a.gt(0).count_true.fdiv(SIZE)
    assert_equal([4, waits(1), (4.375 + (24 * selected)).round], cost { @a[@a.gt(0)].dup })
  end

  test "many columns are scanned without being transposed" do
    wide = @a.reshape(20, SIZE / 20).evaluate
    assert_equal([1, 0, 8], cost { wide.cumsum(axis: 0) })
  end

  test "a matrix times a vector reads the matrix once" do
    assert_equal([0, 4], cost { @m.dot(@row) }.drop(1))
  end

  test "once under way, an MNIST step is at most 30 launches on the device, and needs no new kernel" do
    needs_devices
    split = MNIST::Split.new(sample(Cumo, :SFloat, [1000, 784]) / 5, sample(Cumo, :Int32, [1000], range: 0..9))
    trainer = MNIST::Trainer.new(MNIST::Network.new, split)
    2.times { trainer.run_epoch { nil } }
    counts = stats_during { trainer.run_epoch { nil } }
    assert_equal(0, counts[:kernel_loads])
    assert_operator(counts[:device_launches], :<=, 30 * trainer.steps_per_epoch)
    assert_operator(counts[:syncs], :<=, 4)
  end

  test "an op on a few host elements takes nothing from the pool, and is not left pending" do
    assert_equal([0, 2, 2], in_child(<<~RUBY, CUMO_HOST_LIMIT: nil, CUMO_MEMORY_POOL: nil))
      a = Cumo::DFloat[1, 2, 3]
      launches = Cumo.stats[:launches]
      b = (a + a) * 2
      [Cumo.stats[:allocations], Cumo.stats[:launches] - launches, b.evaluate && (Cumo.stats[:launches] - launches)]
    RUBY
  end

  test "a long loop of element writes moves the array to the host once, and back once" do
    needs_devices
    counts = stats_during do
      SIZE.times { |i| @a[i] = 1 }
      assert_equal(SIZE, @a.sum)
    end
    assert_equal([2, 4 * SIZE], counts.values_at(:launches, :bytes_to_host))
    assert_operator(counts[:bytes_to_device], :<, 8 * SIZE)
  end

  test "a loop of large temporaries holds at most four times its operand and result" do
    assert_operator(in_child(<<~RUBY, CUMO_MEMORY_POOL: nil), :<=, 4)
      bytes = #{gpu? ? 2**29 : 2**25}
      a = Cumo::SFloat.new(bytes / 4).seq.evaluate
      20.times { (a + 1).evaluate }
      Cumo::CUDA::MemoryPool.total_bytes.fdiv(2 * bytes)
    RUBY
  end
end
