# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/scheduling"

# Which kernel a pending node goes to.
class GroupingTest < Test::Unit::TestCase
  include Scheduling

  ONE_KERNEL = { launches: 1, allocations: 1 }.freeze

  setup do
    needs_fusion
    @a, @b = Array.new(2) { |seed| matrix(seed) }
  end

  data("a slice" => ->(x) { x[3..-4, 1..] }, "steps" => ->(x) { x[(0..).step(2), (1..).step(3)] },
       "a reversal" => ->(x) { x.reverse(1) }, "a transpose" => ->(x) { x.transpose(1, 0) },
       "a list" => ->(x) { x[[5, 0, 5, 511] * 64, true] }, "a new shape" => ->(x) { x.reshape(64, 8, 256) },
       "a view of a view" => ->(x) { x.transpose[1.., true].reverse(0) })
  test "a view of a pending value is folded into its operands" do |view|
    assert_plan_of([@a, @b], { launches: 1 }) { |a, b| view.call(a * b) + 1 }
  end

  test "a diagonal of a pending value is folded into contiguous operands" do
    assert_plan_of([@a, @b], { launches: 1 }) { |a, b| (a * b).diagonal + 1 }
  end

  test "a view that strides cannot fold has the value stored" do
    assert_plan_of([@a, matrix(2, :SFloat, [256, 512])], { launches: 2 }) { |a, b| (a * b.transpose).diagonal + 1 }
  end

  test "a cheap value is computed again for each view of it" do
    assert_plan_of([@a], ONE_KERNEL) { |a| (a * 2).then { |twice| twice[1.., true] - twice[0..-2, true] } }
  end

  test "a cheap value is computed again where it is broadcast" do
    assert_plan_of([@a, matrix(2, :SFloat, [2, *SHAPE])], ONE_KERNEL) { |a, stack| stack + -a }
  end

  test "a costly value is stored before it is broadcast" do
    assert_plan_of([@a, matrix(2, :SFloat, [4, 512, 1])], { launches: 2 }, tolerance: 1e-5) do |a, columns, xm|
      a + 40.times.reduce(columns) { |x, _| xm::NMath.sin(x) }
    end
  end

  test "a value with a consumer outside the window is an extra output" do
    shared = nil
    assert_stats({ launches: 1, allocations: 2 }) do
      shared = @a * @b
      [shared + 1, shared + 2].first.evaluate
    end
    assert_stats({ launches: 0 }) { shared.evaluate }
  end

  test "a consumer that has been collected still counts" do
    assert_stats({ launches: 1, allocations: 2 }) do
      shared = @a * @b
      Thread.new { (shared + 2).shape }.join
      GC.start
      (shared + 1).evaluate
    end
  end

  test "a cheap value that is far larger than its inputs is not stored for a consumer outside the window" do
    assert_plan_of([@a[true, 0..0], @b[0, true]], ONE_KERNEL) do |column, row|
      (column - row).then { |table| [table + 1, table + 2].first }
    end
  end

  test "a result that another needs whole is stored along the way" do
    assert_plan_of([@a, @b], { launches: 1, allocations: 2 }) { |a, b| (a * b).then { |x| [x, x.sum(axis: 1)] } }
  end

  test "results of one shape that read the same input share a kernel" do
    assert_plan_of([@a, @b], { launches: 1, allocations: 3 }) { |a, b| [a + b, a * 2, a.gt(0)] }
  end

  test "results that share no input or no shape have a kernel each" do
    assert_plan_of([@a, @b], { launches: 2 }) { |a, b| [a + 1, b + 1] }
    assert_plan_of([@a], { launches: 2 }) { |a| [a + 1, a[1.., true] + 1] }
  end

  data(:axis, [0, 1])
  test "reductions along the same axes share a kernel, up to four totals" do |data|
    reduce = ->(a, names) { names.map { |name| a.public_send(name, axis: data[:axis]) } }
    assert_plan_of([@a], { launches: 1 }, tolerance: 1e-5) { |a| reduce.call(a, %i[sum max mean min]) }
    assert_plan_of([@a], { launches: 2 }, tolerance: 1e-5) { |a| reduce.call(a, %i[sum max mean min rms]) }
  end

  test "reductions along other axes do not" do
    assert_plan_of([@a], { launches: 2 }) { |a| [a.sum(axis: 0), a.sum(axis: 1)] }
  end

  test "sums that share a kernel with other totals keep their 64 bits" do
    large = (matrix(2, :Int32) + 2_000_000_000).evaluate
    assert_plan_of([large], { launches: 1 }) { |a| [a.sum(axis: 1), (a - 1).max(axis: 1), (a - 2).sum(axis: 1)] }
  end

  test "the host keeps an arg reduction alone, since it has one loop for that" do
    assert_plan_of([@a], { launches: device_count.zero? ? 2 : 1 }) { |a| [a.max_index(axis: 1), a.sum(axis: 1)] }
  end

  test "a reduction of up to four elements fuses like a map" do
    four, five = [4, 5].map { |length| matrix(2, :SFloat, [30_000, length]) }
    assert_plan_of([four], ONE_KERNEL) { |x| (x * x).sum(axis: 1) + 1 }
    assert_plan({ allocations: 2 }) { (five * five).sum(axis: 1) + 1 }
  end

  test "a kernel holds 64 ops, or twice as many plain ones on a device" do
    { :-@ => device_count.zero? ? 64 : 128, :reciprocal => 64 }.each do |op, most|
      [1, 2].each do |launches|
        assert_plan_of([@a], { launches: }) { |a| (most + launches - 1).times.reduce(a) { |x, _| x.public_send(op) } }
      end
    end
  end

  test "a kernel holds 32 loads and stores" do
    { 31 => 1, 32 => 2 }.each do |loads, launches|
      assert_plan_of([@a], { launches: launches }) { |a| Array.new(loads) { a[_1..(_1 + 400), true] }.reduce(:+) }
    end
  end

  test "recording computes an operand that has 256 ops behind it" do
    chain = nil
    assert_stats({ launches: 0 }) { chain = 256.times.reduce(@a) { |x, _| -x } }
    assert_operator(Cumo.stats[:launches], :<, (-chain).then { Cumo.stats[:launches] })
  end

  test "a constant takes no memory" do
    assert_plan_of([@a], ONE_KERNEL) { |a, xm| a * xm::SFloat.ones(256, 512).transpose }
  end
end
