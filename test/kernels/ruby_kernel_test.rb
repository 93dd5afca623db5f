# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/layouts"
require_relative "../../examples/kernels/mandelbrot"

# Elementwise kernels and reductions written in Ruby.
class RubyKernelTest < Test::Unit::TestCase
  include Layouts

  SOFTPLUS = Cumo.kernel { |x, limit| where(x > limit, x, log1p(exp(x))) }
  NORM = Cumo.reduction_kernel(combine: :+, identity: 0, finish: ->(total) { sqrt(total) }) { |x| x * x }
  LARGE = 40_000

  def softplus(x, limit) = Cumo::NMath.log1p(Cumo::NMath.exp(x)).tap { |y| y[x > limit] = x[x > limit] }

  data(:layout, Layouts::LAYOUTS)
  test "softplus equals the same ops on arrays, for any view" do |data|
    %i[SFloat DFloat Int16].each do |dtype|
      x = laid_out(Cumo, data[:layout], dtype, [13, 37])
      assert_same_value(softplus(x, 2), SOFTPLUS.call(x, 2))
    end
  end

  data(:dtype, Samples::NUMERIC)
  test "a block gives on elements what it gives on arrays" do |data|
    formula = proc { |x, y, k| [(((x * y) + k)**2) - (3 * x), (x - y).abs * 0.5, x.eq(y) | y.ne(1), -x / k] }
    x = sample(Cumo, data[:dtype], [7, 19])
    y = sample(Cumo, :Int32, [19], seed: 1)
    assert_same_value(formula.call(x, y, 3), Cumo.kernel(&formula).call(x, y, 3))
    assert_same_value(formula.call(x, x, 2.5), Cumo.kernel(&formula).call(x, x, 2.5))
  end

  data(:dtype, %i[HFloat BFloat])
  test "half precision rounds at each op, in loops too" do |data|
    x = Cumo.const_get(data[:dtype]).cast(sample(Cumo, :SFloat, [300]) / 7)
    kernel = Cumo.kernel { |y| repeat(3) { y = (y * 0.7) + 0.1 } || y }
    assert_equal(3.times.reduce(x) { |y, _| (y * 0.7) + 0.1 }.to_a, kernel.call(x).to_a)
  end

  test "every function of NMath is a function of kernels" do
    x = Cumo::DFloat[0.25, 0.5, 1.5]
    names = Cumo::NMath.singleton_methods - [:frexp]
    names.each_slice(8) do |slice|
      results = ->(math, value) { slice.map { math.send(_1, *[value] * (%i[atan2 hypot ldexp].include?(_1) ? 2 : 1)) } }
      assert_same_value(results.call(Cumo::NMath, x), Cumo.kernel { |value| results.call(self, value) }.call(x))
    end
  end

  test "numbers, lists and Numo's arrays are arguments too" do
    kernel = Cumo.kernel { |x, y| maximum(x, y).clip(0, 4) }
    assert_same_value(Cumo::Int32[[1, 2], [4, 4]], kernel.call([1, 2], Numo::Int32[[0], [9]]))
    assert_same_value(Cumo::SFloat[0.5, 3], kernel.call(Cumo::SFloat[-1, 3], 1/2r))
    assert_equal([2, 0], kernel.call(Cumo::Int8.new(2, 0), 1).shape)
    assert_equal(3, kernel.call(2, 3).extract)
  end

  test "index counts along an axis or through the whole result" do
    results = Cumo.kernel { [index, index(0), index(-1)] }.call(shape: [2, 3])
    assert_equal([[[0, 1, 2], [3, 4, 5]], [[0, 0, 0], [1, 1, 1]], [[0, 1, 2]] * 2], results.map(&:to_a))
    assert_equal([[0, 2], [3, 6]], Cumo.kernel { |x| x + index }.call(Cumo::Int8[[0, 1], [1, 3]].transpose).to_a)
    assert_raise(Cumo::NArray::DimensionError) { Cumo.kernel { index(1) }.call(shape: [3]) }
  end

  test "the Mandelbrot example equals masked array ops" do
    points = Cumo::DFloat.linspace(-2.1, 0.7, 53) + (Cumo::DFloat.linspace(-1.2, 1.2, 23)[true, :new] * 1i)
    z = points.new_zeros
    steps = Cumo::Int64.zeros(23, 53)
    30.times do
      inside = ((z.real**2) + (z.imag**2)) <= 4
      z[inside] = (z[inside] * z[inside]) + points[inside]
      steps += inside
    end
    assert_same_value(steps, Examples.mandelbrot(23, 53, 30))
  end

  test "loops nest, have bounds for each element, swap their variables and end at any of several places" do
    kernel = Cumo.kernel do |count|
      low = 0
      high = 1
      total = 0.0
      repeat(count, from: 1, step: 2) do |round|
        low, high = high, low + high
        break_if high > 20
        round.times { |inner| total += inner * 0.5 }
        break_if((total > 6) & count.even?)
        high += 1
      end
      [low, high, total]
    end
    expected = (-1..600).map do |count|
      (1...(count % 17)).step(2).each_with_object([0, 1, 0.0]) do |round, state|
        state[0, 2] = state[1], state[0] + state[1]
        break state if state[1] > 20 || ((state[2] += round * (round - 1) / 4.0) > 6 && (count % 17).even?)

        state[1] += 1
      end
    end
    assert_equal(expected.transpose, kernel.call(Cumo::Int32.cast((-1..600).map { _1 % 17 })).map(&:to_a))
  end

  test "a loop carries what a lambda assigns" do
    kernel = Cumo.kernel do |x|
      calls = 0
      count = -> { calls += 2 }
      repeat(x) { count.call }
      calls
    end
    assert_equal([0, 6], kernel.call([-4, 3]).to_a)
  end

  def halved(value) = value / @divisor

  test "a block keeps its constants, its owner's methods and other kernels" do
    @divisor = 2.0
    kernel = Cumo.kernel { |x, power: 1| power > 1 ? halved(x**power) : SOFTPLUS.call(x, -@divisor) }
    assert_equal([[0.5, 4.0], [1.0, 2.0]], [kernel.call([1, 2], power: 3), kernel.call([1, 2])].map(&:to_a))
  end

  test "a kernel follows the variables from outside that it reads" do
    scale = 2
    options = { shift: { by: 0 } }
    shifted = ->(x) { x + options[:shift][:by] }
    inner = Cumo.kernel { |x| x * scale }
    kernel = Cumo.kernel { |x| halved(shifted.call(inner.call(x))) }
    total = Cumo.reduction_kernel(combine: :+, identity: 0, finish: ->(sum) { sum * scale })
    @divisor = 1
    changes = [-> {}, -> { scale = 4 }, -> { options[:shift][:by] = 2 }, -> { @divisor = 2 }]
    results = changes.map { |change| change.call.then { [kernel.call([3])[0], total.call([1, 2])] } }
    assert_equal([[6, 6], [12, 12], [14, 12], [7, 12]], results)
  end

  test "a kernel is traced once while what it reads stays the same" do
    traces = 0
    options = { weights: { first: [Float::NAN, 0.5] } }
    kernel = Cumo.kernel { |x| (traces += 1) && (x * options[:weights][:first].last) }
    x = 0
    3.times { x = kernel.call([x]).sum + 2.0 }
    assert_equal([2, 3.5], [traces, x])
  end

  test "a constant may be a String or a list, and is remembered by its value" do
    kernel = Cumo.kernel { |x, *_others, terms:, name:| terms.reduce { |sum, term| (sum * x) + term } + name.size }
    terms = [1, 2]
    name = +"a"
    assert_equal([6], kernel.call([3], terms:, name:).to_a)
    assert_equal([17], kernel.call([3], terms: terms << 0, name: name << "b").to_a)
    assert_equal([6], kernel.call([3], terms: [1, 2], name: "a").to_a)
  end

  test "clip takes nil and clamp a Range" do
    x = Cumo::SFloat[-1, 0.5, 2, Float::NAN]
    results = Cumo.kernel { |y| [y.clip(0, nil), y.clip(nil, 1), y.clamp(0..1)] }.call(x)
    assert_same_value([x.clip(0, nil), x.clip(nil, 1), x.clip(0, 1)], results)
  end

  test "kernels fuse with the expressions around them" do
    needs_fusion
    x = sample(Cumo, :SFloat, [LARGE]).evaluate
    expected = softplus(x * 2, 3) + x
    result = nil
    assert_stats(launches: 1, allocations: 1) { result = (SOFTPLUS.call(x * 2, 3) + x).evaluate }
    assert_same_value(expected, result)
    assert_stats(launches: 1) { NORM.call(SOFTPLUS.call(x + 1, 3)) }
    assert_stats(launches: 1) { Cumo.kernel { |y| [y + 1, y.positive?, y] }.call(x * 3) }
    assert_stats(compiles: 0, kernel_loads: 0) { (SOFTPLUS.call(x[1000..] * 5, -1) + x[1000..]).evaluate }
  end

  test "a kernel that is too large to fuse is still one launch" do
    kernel = Cumo.kernel { |*terms| 40.times.reduce(terms.sum) { |total, k| (total * 3) ^ k } }
    terms = Array.new(12) { |seed| sample(Cumo, :Int64, [LARGE], seed:).evaluate }
    result = nil
    assert_stats(launches: 1) { result = kernel.call(*terms).evaluate }
    assert_same_value(40.times.reduce(terms.sum) { |total, k| (total * 3) ^ k } + 1, result + 1)
  end

  test "results and out: respect what is pending" do
    x = Cumo::Int32.new(LARGE).seq.evaluate
    kernel = Cumo.kernel { |y| [y + 1, y * 2] }
    before = Cumo.kernel { |y| y - 1 }.call(x)
    other = Cumo::DFloat.new(LARGE)
    kernel.call(x.reverse, out: [x, other])
    assert_equal([[-1, 0], [LARGE, LARGE - 1], [2, 0]], [before[0..1], x[0..1], other[-2..]].map(&:to_a))
    [other.freeze, other[0..]].each { |frozen| assert_raise(FrozenError) { kernel.call(x, out: [x, frozen]) } }
    assert_raise(TypeError) { kernel.call(x, shape: x.shape, out: [x, Cumo::Int32]) }
    assert_equal(LARGE, x[0])
  end

  data(:axis, [nil, 0, 1, -1, [0, 2]])
  test "a reduction equals the same ops on arrays" do |data|
    x = laid_out(Cumo, data[:axis] == 1 ? :transposed : :dense, :SFloat, [5, 301, 37])
    expected = Cumo::NMath.sqrt((x * x).sum(axis: data[:axis], keepdims: true))
    assert_same_value(expected, NORM.call(x, axis: data[:axis], keepdims: true), "", 1e-6)
  end

  test "a reduction carries several totals, and sees indices and the count" do
    merge = lambda do |(count, mean, squares), (more, other_mean, other_squares)|
      share = more / maximum(count + more, 1)
      gap = other_mean - mean
      [count + more, mean + (gap * share), squares + other_squares + (gap * gap * count * share)]
    end
    finish = ->((_, mean, squares), count) { [mean, squares / (count - 1)] }
    moments = Cumo.reduction_kernel(combine: merge, identity: [0, 0, 0], finish:) { |x| [1.0, x, 0.0] }
    x = sample(Cumo, :DFloat, [3, LARGE + 1]) + 1e6
    assert_same_value([x.mean(axis: 1), x.var(axis: 1)], moments.call(x, axis: 1), "", 1e-9)

    last = Cumo.reduction_kernel(combine: :max, identity: -1) { |y, wanted| where(y == wanted, index(0), -1) }
    assert_equal([2, -1], last.call(Cumo::Int8[[1, 5], [0, 5], [1, 5]], [1, 2], axis: 0).to_a)
  end

  test "totals widen as the combiner needs, and infinity is an integer's extreme" do
    bits = sample(Cumo, :Bit, [LARGE])
    parity = Cumo.reduction_kernel(combine: ->(x, y) { (x | y) & ~(x & y) }, identity: false)
    assert_equal(bits.count_true, Cumo.reduction_kernel(combine: :+, identity: 0).call(bits))
    assert_equal([1, 0], [parity.call(Cumo::Bit.ones(LARGE + 1)), parity.call(Cumo::Bit.ones(LARGE))])
    assert_same_value(-3, Cumo.reduction_kernel(combine: :max, identity: -Float::INFINITY).call(Cumo::Int8[-5, -3]))
    assert_equal(130, Cumo.reduction_kernel(combine: :&, identity: -1).call(Cumo::UInt8[131, 134]))
    assert_raise(Cumo::NArray::ShapeError) { NORM.call(Cumo::SFloat.new(0)) }
  end

  test "the source and the intermediate form can be printed" do
    x = Cumo::SFloat.ones(5)
    assert_match(/LOG1P_sfloat\(v\d+\).*elementwise\.cuh/m, SOFTPLUS.source(x, 20))
    assert_match(/SQRT_dfloat\(v\d+\).*reduction\.cuh/m, NORM.source(x))
    assert_match(/^%3 = gt\(%0, %2\): Bit$/, SOFTPLUS.intermediate_form(x, 20))
    assert_match(/^combine:\n.*add\(%0, %1\): DFloat/m, NORM.intermediate_form(x, axis: 0))
  end

  test "kernels come from Cumo's methods alone" do
    classes = Cumo::Kernels.constants.map { |name| Cumo::Kernels.const_get(name) } << Cumo::CUDA::Function
    assert_equal([], classes.select { |type| type.respond_to?(:new) })
  end

  test "the profiler charges a kernel to the line that calls it" do
    x = sample(Cumo, :SFloat, [LARGE]).evaluate
    profile = Cumo.profile { SOFTPLUS.call(x, 1) }
    assert_equal([[__LINE__ - 1, 1]], profile.lines.map { |line| [line.number, line.launches] })
  end
end
