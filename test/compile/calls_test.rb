# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/compiling"

# Arguments, results and the cache of traces.
class CompiledCallsTest < Test::Unit::TestCase
  include Compiling

  Pair = Struct.new(:left, :right)

  def floats(*shape) = Cumo::SFloat.new(*shape).seq(1)

  test "arguments and results may be nested" do
    calls = [1, 2].map { |n| [{ a: floats(3) * n, b: [floats(3), n] }, Pair.new(floats(3), 0.5 * n)] }
    assert_compiles(*calls, traces: 1) do |tree, pair|
      { sum: tree[:a] + tree[:b][0], rest: [tree[:b][1] * 2, Pair.new(pair.left * pair.right, nil)], name: "x" }
    end
  end

  test "each call gives new arrays and collections" do
    double = Cumo.compile { |x| { twice: [x * 2] } }
    first, second = [1, 2].map { |n| double.call(floats(2) * n) }
    second[:twice][0].fill(0)
    second[:twice] << 1
    assert_equal([[[2, 4]], [[2, 4]]], [first, double.call(floats(2))].map { _1[:twice].map(&:to_a) })
  end

  test "an argument or an object from outside comes back as itself" do
    list = [floats(2)]
    same = Cumo.compile { |x| (x + 1).then { |y| [x, list, list[0], self, y, y] } }
    2.times do
      results = same.call(x = floats(2))
      [x, list, list[0], self, results.last].zip(results) { |expected, actual| assert_same(expected, actual) }
    end
  end

  test "a block may take and give nothing" do
    total = Cumo::Int32.zeros(2)
    count = Cumo.compile { (total.inplace + 1).then { nil } }
    assert_equal([nil, nil, [2, 2]], [count.call, count.call, total.to_a])
  end

  test "arguments are written by reference" do
    assert_compiles([floats(4), 1], [floats(4) * 3, 2], traces: 1) { |x, n| x[1..] = x[..-2] * n }
  end

  test "arguments may overlap" do
    shift = proc { |to, from| (to.inplace + from).then { from * 2 } }
    plain, compiled = [shift, Cumo.compile(&shift)].map do |callable|
      x = floats(12)
      described([0, 1, 4, 8, 1].map { |start| callable.call(x[0...4], x[start...(start + 4)]) } << x)
    end
    assert_equal(plain, compiled)
  end

  test "arguments that were one array in the first call may be two in the next" do
    a, b = [1, 3].map { |n| floats(256, 512) * n }
    step = Cumo.compile { |x, y| (x[true, 1..] - y[true, ..-2]).then { [_1, _1.max(axis: 0), (x - y).max(axis: 1)] } }
    seen = [[a, a], [a, a], [a, b], [a, a], [b, a]].map { step.call(*_1).last[0] }
    assert_equal([[0, 0, -2, 0, 1024], 1], [seen, step.trace_count])
    assert_equal([-1, -3], step.call(a, b).first[0, 0..1].to_a)
  end

  test "an array that is passed twice, or also comes from outside, is equal? to itself" do
    a, b, kept = Array.new(3) { floats(2) }
    block = proc { |x, y| [x.equal?(y), kept.equal?(x), y.equal?(kept), (x.inplace + y).sum] }
    calls = [[a, b], [a, a], [b, a], [b, b], [kept, a], [a, kept], [kept, kept], [a, b]]
    compiled = Cumo.compile(&block)
    plain, replayed = [block, compiled].map do |callable|
      [a, b, kept].each { _1.seq(1) }
      calls.map { callable.call(*_1) }
    end
    assert_equal([plain, 5], [replayed, compiled.trace_count])
  end

  test "a refusal that the block rescues still ends the trace" do
    assert_refused(/cannot read/, 2) { |n| Rational(n, 3) }
    assert_refused(/cannot read/, floats(2)) { |x| x * (Float(x.sum, exception: false) || 0) }
    [->(x) { x.to_a.sum }, ->(_) { rand }].each do |read|
      lenient = Cumo.compile do |x|
        x * read.call(x)
      rescue StandardError
        x
      end
      assert_raise(Cumo::TraceError) { lenient.call(floats(2)) }
    end
  end

  test "each dtype, shape and structure has one trace" do
    calls = [[floats(2)], [floats(3)], [Cumo::Int32[1, 2]], [[floats(2)]], [[floats(2), floats(2)]]]
    assert_compiles(*calls, *calls, traces: 5) { |x, _| [x].flatten.sum * 2 }
  end

  test "keywords and other objects are constants" do
    pick = Cumo.compile { |x, name, by: 1| name ? x.send(name, by) : x }
    calls = [[:*, 2], [:+, 2], [:*, 3], [nil, 3], ["*", 0.0], ["*", -0.0]] * 2
    results = calls.map { |name, by| pick.call(Cumo::DFloat[5], name, by:)[0].to_s }
    assert_equal([%w[10.0 7.0 15.0 5.0 0.0 -0.0] * 2, 6], [results, pick.trace_count])
  end

  test "a constant that is changed in place is another constant" do
    total = Cumo.compile { |x, axes:| x.sum(axis: axes) }
    axes = [0]
    assert_equal([5, 7, 9], total.call(floats(2, 3), axes:).to_a)
    axes[0] = 1
    assert_equal([6, 15], total.call(floats(2, 3), axes:).to_a)
  end

  test "the settings are constants" do
    asks = Cumo.compile { Cumo.tf32? }
    assert_equal([true, false], [true, false].map { |allowed| Cumo.with_tf32(allowed) { asks.call } })
  end

  test "the traces that were used last are kept" do
    scale = Cumo.compile { |x, by:| x * by }
    x = floats(2)
    (1..70).each { |by| [0, by].each { scale.call(x, by: _1) } }
    assert_equal(71, scale.trace_count)
    [0, 70, 1].each { |by| scale.call(x, by:) }
    assert_equal(72, scale.trace_count)
  end

  test "a compiled block inside another becomes part of it" do
    inner = Cumo.compile { |x, n| x * n }
    assert_compiles([floats(2), 2], [floats(2), 3], traces: 1) { |x, n| inner.call(x + 1, n + x.sum) }
  end

  test "it serves as a block, and a method or a Symbol serves as its block" do
    assert_equal([3.0, 6.0], [floats(2), floats(3)].map(&Cumo.compile(&:sum)))
    assert_equal([[2, 4]], [[floats(2), 2]].map(&Cumo.compile { |x, n| x * n }).map(&:to_a))
    assert_equal([1, 2], Cumo.compile(&method(:floats)).then { |f| Cumo.compile { f.call(2) } }.call.to_a)
  end

  test "bad arguments are named" do
    same = Cumo.compile { |x| x }
    assert_raise_message(/needs a block/) { Cumo.compile }
    assert_raise_message(/w: is compiled in/) { same.call(w: floats(2)) }
    assert_raise_message(/not a Numo::SFloat/) { same.call([Numo::SFloat[1]]) }
    assert_raise_message(/not a Cumo::RObject/) { same.call(Cumo::RObject[1]) }
    assert_raise_message(/nested more than 64 deep/) { same.call([].tap { _1 << _1 }) }
  end

  test "a result that a replay cannot make is refused" do
    assert_refused(/gives a Object/) { Object.new }
    assert_refused(/gives a Proc/, floats(2)) { |x| -> { x } }
    assert_refused(/gives a Range/, 1) { |t| t..(t + 1) }
  end

  test "a block that raises has changed no array, and can be called again" do
    total = Cumo::SFloat.zeros(2)
    add = Cumo.compile { |x| (total.inplace + 1) + x }
    assert_raise(Cumo::NArray::ShapeError) { add.call(floats(3)) }
    assert_equal([[0, 0], [2, 3]], [total.to_a, add.call(floats(2)).to_a])
  end
end
