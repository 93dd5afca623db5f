# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/compiling"

# The numbers of a compiled block: its arguments, and what it reduces arrays to.
class StandInsTest < Test::Unit::TestCase
  include Compiling

  DTYPES = %i[UInt8 Int16 Int32 UInt32 Int64 UInt64 HFloat BFloat SFloat DFloat SComplex].freeze

  def array(dtype = :SFloat) = Cumo.const_get(dtype)[1, 2, 7, 100]

  test "arithmetic on arguments is Ruby's own" do
    assert_compiles([7, 2], [-7, 2], [2**80, -3], [7.5, 2], [Rational(1, 3), 4], traces: 1) do |a, b|
      [a + b, 1 - a, a / b, a % b, a**b, a.fdiv(b), a.divmod(b), -a, a.abs, a.round(1), a.floor, a.clamp(0, 5),
       2**b, b << 3, 6 & b, Rational(1, 2) * b, Complex(0, 1) * a, [a, b].sum, a]
    end
  end

  test "arithmetic on reductions follows Ruby's rules" do
    pairs = [[7, 2], [-7, 2], [7, -2], [-7, -2], [6, 3], [0, 5]]
    %i[Int8 Int64 SFloat DFloat].each do |dtype|
      assert_compiles(*pairs.map { [Cumo.const_get(dtype).cast(_1), _1.sum] }, traces: 1) do |x, n|
        a = x[0]
        b = x[1..].sum
        [a + b, a - n, 3 - a, a * b, a / b, a % b, a.div(b), a.fdiv(b), a.remainder(b), a / 2, a % -3, 9 / b, n / b,
         a**2, a.abs**0.5, a * 0.1, -a, (a * 0.3).round, (a * 0.3).floor, (a * 0.3).ceil, a.abs2]
      end
    end
  end

  test "an unsigned sum goes below zero, and a complex one has parts" do
    assert_compiles([array(:UInt8)]) { |x| [x.min - x.sum, x.gt(1).count_true - 9, x.gt(1)[0] - 1] }
    assert_compiles([array(:SComplex) * Complex(3, 4)]) { |x| x.sum.then { [_1.real, _1.imag, _1.conj * 2, _1.abs] } }
  end

  test "clamp bounds either kind" do
    assert_compiles([array, 3.0], [array.fill(0), 0.5], [array, 500.0], traces: 1) do |x, most|
      [x.sum.clamp(0.25, most), most.clamp(..x.sum), x.max.clamp(50.0..), x * (most / (x.sum + 1)).clamp(..1.0)]
    end
  end

  data(:dtype, DTYPES)
  test "beside an array it promotes as the number would" do |data|
    x = array(data[:dtype])
    [[3, 5], [0.1, 2.5], [Complex(1, 2), Complex(0, 1)], [Rational(1, 3), Rational(5, 2)]].each do |numbers|
      assert_compiles(*numbers.map { [x, _1] }, traces: 1) do |a, n|
        [a + n, n - a, a * n, n / a, a / n, a.eq(n), a[0..1]**n, n**a[0..1]]
      end
    end
    assert_compiles([x], [x * 2], traces: 1) { |a| [a - a[1], a[1] * a, a / a[1], a.ne(a[1]), a * (a[1] * 0.5)] }
  end

  data(:dtype, %i[UInt8 Int8 Int32 UInt64])
  test "integers compare and divide by value" do |data|
    numbers = [3, 100, 300, -1, -300, 2**40, 2**63, 2**70, -2**70]
    assert_compiles(*numbers.map { [array(data[:dtype]), _1] }) { |x, n| [x > n, x.eq(n)] }
    assert_compiles(*[3, 300, 2**40, 2**62].map { [array(data[:dtype]), _1] }) do |x, n|
      [n >= x, x / n, x % -n, x.clip(2, n), x >> n]
    end
  end

  test "a number that an SFloat cannot hold keeps its digits" do
    assert_compiles(*[1e-3, 1e-42, 1e-44, 1e-2].map { [array * 1e30, _1] }, traces: 2) { |x, n| x * n }
  end

  test "an error of arithmetic is raised before anything is written" do
    x = array(:Int32)
    divide = Cumo.compile { |n, m| [x.inplace + 1, x / n, 1 / m] }
    divide.call(1, 1)
    [[0, 1], [1, 0]].each { |numbers| assert_raise(ZeroDivisionError) { divide.call(*numbers) } }
    assert_equal([2, 3, 8, 101], x.to_a)
    assert_raise(RangeError) { Cumo.compile { |n| x + n }.call(2**40) }
  end

  test "an error that the block rescues is part of the trace only for those numbers" do
    assert_compiles([0], [2], [0], [4], traces: 2) do |n|
      8 / n
    rescue ZeroDivisionError
      -1
    end
  end

  data(:dtype, %i[Int32 HFloat SFloat DFloat])
  test "it fills, is stored, bounds, counts and is listed" do |data|
    type = Cumo.const_get(data[:dtype])
    assert_compiles([array(data[:dtype]), 3], [array(data[:dtype]) * 2, 5], traces: 1) do |x, n|
      [n, x.min, n * 1.5].map do |number|
        written = x.dup.tap { _1[0] = number }.tap { _1[2..] = number + 1 }
        [x.new_fill(number), written, x.clip(number, 50), type.maximum(number, x), type.new(3).seq(number, 2),
         type[number, 1], type.cast([[number], [number]]), type.cast(number).inplace + 1, number, x.dot(number)]
      end
    end
  end

  test "bounds and divisors from the arguments are checked without a wait" do
    x = Cumo::SFloat.ones(100_000).evaluate
    whole = Cumo::Int32.ones(100_000).evaluate
    bound = Cumo.compile { |low, high| [x.clip(low, high), whole.clip(low, high), whole / high, x.clip(x.mean, nil)] }
    bound.call(2, 3)
    assert_stats(syncs: 0) { bound.call(4, 5) }
    assert_equal([4, 4, 0, 1], bound.call(4, 5).map { _1[0] })
    assert_raise(Cumo::NArray::OperationError) { bound.call(5, 4).each(&:to_a) }
  end

  test "NMath takes it" do
    assert_compiles([array, 4], [array, 9], traces: 1) do |x, n|
      [Cumo::NMath.sqrt(n), Cumo::NMath.sqrt(x[3]), Cumo::SFloat::Math.sqrt(n), Cumo::NMath.ldexp(x, n), Cumo::NArray[n]]
    end
  end

  test "kernels take it" do
    mix = Cumo.kernel { |x, a, b| where(x > a, x * b, x - a) }
    total = Cumo.reduction_kernel(combine: :+, identity: 0) { |x, a| x * a }
    %i[Int32 SFloat].each do |dtype|
      assert_compiles([array(dtype), 2], [array(dtype) * -1, 5], traces: 1) do |x, n|
        [mix.call(x, n, 2), mix.call(x, x[1], n), mix.call(x, n * 0.5, x.mean), total.call(x, n) + 1]
      end
    end
  end

  test "a kernel's errors are raised" do
    share = Cumo.compile { |x, y| Cumo.kernel { |a, b| a / b }.call(x, y) }
    [2, array(:Int32)].each do |divisor|
      assert_equal((array(:Int32) / divisor).to_a, share.call(array(:Int32), divisor).to_a)
      assert_raise(ZeroDivisionError) { share.call(array(:Int32), divisor * 0).to_a }
    end
  end

  test "its comparisons with lt choose between arrays" do
    larger = Cumo.compile { |x, y, n| Cumo.where(x.sum.lt(y.sum) & n.ge(1), y, x) }
    chosen = [[1, 2, 1], [3, 2, 1], [1, 2, 0]].map { |a, b, n| larger.call(Cumo::SFloat[a], Cumo::SFloat[b], n)[0] }
    assert_equal([[2, 3, 1], 1], [chosen, larger.trace_count])
  end

  test "it knows its class" do
    assert_compiles([1], [1.5], [2], traces: 2) { |n| [n.is_a?(Integer), n.is_a?(Float), n.integer?, n.real?] }
  end

  test "it responds to what the number does" do
    assert_compiles([1, array], [1.5, array(:Int32)], [2, array], traces: 2) do |n, x|
      [n, x.sum].product(%i[nan? even? abs lt]).map { |number, name| number.respond_to?(name) }
    end
  end

  test "a test that does not ask it is traced for each value, or refused" do
    [->(n) { n in Integer }, ->(n) { [n].grep(Float) }, ->(n) { 1.eql?(n) }, ->(n) { [1, 2, 2.5] - [n] },
     ->(n) { n.equal?(1) }].each do |use|
      assert_compiles([1], [2.5], [3], [1], traces: 3) { |n| use.call(n) }
    end
    [->(n) { n in Integer }, ->(n) { 110.eql?(n) }, ->(n) { [110] - [n] }].each do |use|
      assert_names_line(/cannot test .* is_a/, array(:Int32), use)
    end
  end

  data(:kind, %i[argument reduction])
  test "Ruby can neither read nor test it" do |data|
    given = data[:kind] == :argument ? 2 : array(:Int32)
    [->(n) { 1 / n.to_f }, ->(n) { Math.sqrt(n) }, ->(n) { Float(n) }, ->(n) { n.times { nil } }, ->(n) { "is #{n}" },
     ->(n) { [1, 2, 3][n] }, ->(n) { Cumo::SFloat.zeros(n) }, ->(n) { format("%d", n) },
     ->(n) { 1 / n.to_r }].each do |use|
      assert_names_line(/cannot read .* x\*\*0.5/, given, use)
    end
    [->(n) { n > 1 }, ->(n) { 1.5.clamp(0, n) }, ->(n) { n == 2 }, ->(n) { [2].include?(n) }, ->(n) { n.zero? ? 1 : 2 },
     ->(n) { [n, 1].max }, ->(n) { (0..3).cover?(n) }, ->(n) { (0..20).to_h { [_1, 1] }[n] }].each do |use|
      assert_names_line(/cannot test .* Cumo.where/, given, use)
    end
  end

  def assert_names_line(pattern, given, use)
    error = assert_raise(Cumo::TraceError) { Cumo.compile { |x| use.call(x.is_a?(Numeric) ? x : x.sum) }.call(given) }
    assert_match(/\A#{Regexp.escape(use.source_location.first(2).join(":"))}: .*#{pattern}/, error.message)
  end

  test "the quotient of divmod agrees with its remainder" do
    assert_compiles([Cumo::DFloat[2, 4], 6.0], [Cumo::DFloat[-1, -2], 1.0], traces: 1) do |x, n|
      [x.sum.divmod(0.1), n.divmod(0.1), n.divmod(x.sum), 7.divmod(n)]
    end
  end

  test "the remainder of a Float by zero raises, as Ruby's does" do
    x = Cumo::DFloat[5, 2]
    %i[% remainder div divmod].each do |name|
      assert_raise(ZeroDivisionError) { Cumo.compile { |a| a.sum.send(name, 0.0) }.call(x) }
      [proc { |a, n| a.sum.send(name, n) }, proc { |a, n| a[0].send(name, a[1] * n) }].each do |block|
        divide = assert_compiles([x, 2.0], [x, -1.5], traces: 1, &block)
        assert_raise(ZeroDivisionError) { divide.call(x, 0.0) }
      end
    end
  end

  test "a number that cannot be rounded raises" do
    [[:round], [:floor], [:div, 2]].product([Float::NAN, -Float::INFINITY]) do |rounding, bad|
      pick = Cumo.compile { |x| x[x.sum.public_send(*rounding)] }
      assert_equal(0.125, pick.call(Cumo::DFloat[0.125, 0.25]))
      assert_raise(RangeError) { pick.call(Cumo::DFloat[0.125, bad]) }
    end
  end

  test "what would be a Rational on the device is refused" do
    assert_refused(/Ruby's meaning/, array(:Int32)) { |x| 2**x.sum }
    assert_refused(/Ruby's meaning/, array(:Int32)) { |x| x.sum * Rational(1, 2) }
  end
end
