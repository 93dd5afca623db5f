# frozen_string_literal: true

require_relative "../test_helper"

# What Cumo.explain and Cumo.profile tell of a replay.
class CompiledExplainTest < Test::Unit::TestCase
  FIRST_LINE = __LINE__ + 2
  LAYER = lambda do |x, weights|
    hidden = Cumo::NMath.tanh(x * 2)
    product = hidden.dot(weights)
    (product + 1).sum(axis: 0)
  end

  def matrix = Cumo::SFloat.new(256, 256).rand.evaluate
  def place(offset) = "#{__FILE__}:#{FIRST_LINE + offset}"

  def explained(&) = Cumo.explain(out: nil, &).launches

  def outline(launches)
    launches.map do |launch|
      [launch.kind, launch.shape, launch.bytes, launch.sources, launch.parts.map { [_1.location, _1.ops] },
       launch.stores.map { [_1.dtype, _1.size, _1.location] }]
    end
  end

  test "a replay is explained as the plain block is" do
    operands = [matrix, matrix]
    compiled = Cumo.compile(&LAYER).tap { _1.call(*operands) }
    plain, replayed = [LAYER, compiled].map { |callable| explained { callable.call(*operands).evaluate } }
    assert_equal(outline(plain), outline(replayed))
    assert_equal([place(1)], replayed.find { _1.kind == :product }.parts.map(&:location))
    assert_equal(:reduction, replayed.last.stores.last.reason)
  end

  test "edges lead into a replay, out of it and from one to the next" do
    needs_fusion
    x, state = Array.new(2) { matrix }
    step = Cumo.compile { |given| state.inplace + given }.tap { _1.call(x) }
    launches = explained do
      step.call((x * 2).evaluate)
      step.call(x)
      (state - 1).evaluate
    end
    assert_equal([[], [1], [2], [3]], launches.map(&:sources))
  end

  test "a trace shows nothing, and neither does a store that it has dropped" do
    needs_fusion
    x = matrix
    step = Cumo.compile { |given| (given * 2).then { |twice| [twice + 1, twice.sum(axis: 0)].first } }
    launches = explained { step.call(x) }
    assert_equal([[:map, [x.size]]], launches.map { |launch| [launch.kind, launch.stores.map(&:size)] })
  end

  test "a profile charges each line" do
    operands = [matrix, matrix]
    compiled = Cumo.compile(&LAYER).tap { _1.call(*operands) }
    lines = Cumo.profile { compiled.call(*operands) }.lines.select { |line| line.bytes.positive? }
    assert_equal((0..2).map { place(_1) }, lines.sort_by(&:number).map(&:location))
  end
end
