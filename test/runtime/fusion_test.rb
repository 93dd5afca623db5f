# frozen_string_literal: true

require_relative "../test_helper"

class FusionTest < Test::Unit::TestCase
  setup do
    needs_fusion
    @a, @b, @c = Array.new(3) { |seed| sample(Cumo, :SFloat, [40_000], seed: seed) }
  end

  def formula(a, b, c, scale = 2) = (((a * b) + c) * scale) - (a / 3)

  test "an expression is one launch and one allocation" do
    assert_stats({ launches: 1, allocations: 1, syncs: 0 }) { formula(@a, @b, @c).evaluate }
  end

  test "nothing runs until a result is needed, and then only once" do
    result = nil
    assert_stats({ launches: 0, allocations: 0 }) { result = formula(@a, @b, @c) }
    result.evaluate
    assert_stats({ launches: 0 }) { result.evaluate.to_a }
  end

  test "synchronize evaluates a result that nothing consumed" do
    result = nil
    assert_stats({ launches: 1 }) do
      result = formula(@a, @b, @c)
      Cumo.synchronize
    end
    assert_stats({ launches: 0 }) { result.to_a }
  end

  test "constants, casts and comparisons join the kernel" do
    assert_stats({ launches: 1, allocations: 1 }) do
      ((Cumo::Int32.ones(40_000) * 2) + (Cumo::DFloat.new(40_000).seq * @a.gt(0))).evaluate
    end
  end

  test "a reduction of an expression costs no more than one of an array" do
    plain = stats_during { @a.sum }
    assert_stats(plain.slice(:launches, :allocations)) { formula(@a, @b, @c).sum }
  end

  test "an inplace update takes its right-hand side into one launch" do
    assert_stats({ launches: 1 }) { (@a.inplace - (@b * @c * 0.1)).evaluate }
  end

  test "dividing integers by a number does not wait for a check" do
    a = sample(Cumo, :Int32, [10_000])
    assert_stats({ launches: 1, syncs: 0 }) { ((a / 3) + (a % 5)).evaluate }
  end

  test "other scalars and sizes compile nothing" do
    needs_gpu
    formula(@a, @b, @c).evaluate.sum
    inputs = [50_000, 65_536, 70_001].map { |size| Array.new(3) { sample(Cumo, :SFloat, [size]) } }
    assert_stats({ compiles: 0, kernel_loads: 0, device_launches: 3 }) do
      inputs.zip([0.5, 3, -7.25]) { |arrays, scale| formula(*arrays, scale).evaluate }
    end
  end

  def oscillate(x, v, steps)
    steps.times do
      v -= x * 0.01
      x += v * 0.01
    end
    [x.to_a, v.to_a]
  end

  test "a time-stepping loop takes at most two launches a step" do
    assert_operator(stats_during { oscillate(@a, @b, 300) }[:launches], :<=, 600)
  end

  test "a time-stepping loop settles on a few kernels" do
    needs_gpu
    counts = stats_during { oscillate(@a, @b, 300) }
    assert_operator([counts[:compiles], counts[:kernel_loads]].max, :<=, 8)
  end

  test "a long chain of additions runs many to a launch" do
    a = Cumo::DFloat.cast([0] * 2000)
    counts = stats_during do
      100_000.times { a += 1 }
      assert_equal([100_000] * 2000, a.to_a)
    end
    assert_operator(counts[:launches], :<=, 100_000 / 16)
  end

  test "a dead temporary does not run when its operand is overwritten" do
    assert_stats({ launches: 1 }) do
      10.times { Cumo::NMath.exp(@a) }
      @a.store(@b).evaluate
    end
  end

  test "writing row by row costs a fixed number of launches a row" do
    matrix = sample(Cumo, :SFloat, [400, 5000])
    counts = stats_during { (1...400).each { |i| matrix[i, true] = (matrix[i - 1, true] * 0.5) + 1 } }
    assert_operator(counts[:launches], :<=, 2 * 400)
    assert_operator(counts[:bytes_to_host] + counts[:bytes_to_device], :<=, matrix.byte_size)
  end

  test "writing row by row does not copy the matrix for each pending reader" do
    copies, last = in_child(<<~RUBY)
      matrix = Cumo::SFloat.new(400, 5000).seq.evaluate
      kept = Array.new(400) { |i| (matrix[i, true] + 1).tap { matrix[i, true] = 0 } }
      [Cumo::CUDA::MemoryPool.total_bytes / matrix.byte_size, kept.last[0]]
    RUBY
    assert_operator(copies, :<=, 6)
    assert_equal((399 * 5000) + 1, last)
  end

  test "with fusion off each operation is a launch" do
    assert_equal(5, in_child(<<~RUBY, CUMO_FUSION: "OFF"))
      a = b = c = Cumo::SFloat.cast([1] * 5000)
      before = Cumo.stats[:launches]
      ((a * b + c) * 2 - a / 3).evaluate
      Cumo.stats[:launches] - before
    RUBY
  end
end
