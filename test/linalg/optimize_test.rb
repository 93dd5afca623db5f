# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/minima"
require_relative "../../examples/support/renamed_gem"
require "cumo/optimize"

class OptimizeTest < Test::Unit::TestCase
  INFINITY = Float::INFINITY

  def self.startup = RenamedGem.use(*Minima::GEMS)

  def bowl(x, centre = 3) = [((x - centre)**2).sum, 2 * (x - centre)]

  def minimize(**options) = Cumo::Optimize.minimize(fnc: method(:bowl), jcb: true, x_init: [0, 1], **options)

  # A chain of springs, each also tied to its own place.
  def chain(size)
    places = Cumo::NMath.sin(Cumo::DFloat.new(size).seq).evaluate
    lambda do |x|
      stretch = x[1..] - x[0...-1]
      gradient = x - places + (10 * (Cumo::DFloat[0].append(stretch) - stretch.append(0)))
      [(((x - places)**2).sum(keepdims: true) / 2) + (5 * (stretch**2).sum(keepdims: true)), gradient]
    end
  end

  data(:name, Minima::PROBLEMS.keys)
  test "it takes numo-optimize's steps, and stops where that does" do |data|
    assert_same_value(Minima.recorded.fetch(data[:name]), Minima.new(Cumo).solve(data[:name]), data[:name], 1e-8)
  end

  data(:path, Minima::ESTIMATORS.keys)
  test "a renamed estimator gets Numo's answers" do |data|
    assert_same_value(Minima.recorded.fetch(data[:path]), Minima.new(Cumo).fit(data[:path]), data[:path], 1e-8)
  end

  test "at a bounded minimum the gradient only presses against bounds" do
    size = gpu? ? 1_000_000 : 2000
    bounds = Cumo::DFloat.zeros(size, 1) + Cumo::DFloat[-0.05, 0.08]
    result = minimize(fnc: chain(size), x_init: Cumo::DFloat.zeros(size), bounds:, factr: 0, pgtol: 1e-4)
    x, gradient = result.values_at(:x, :jcb)
    assert_equal([true, [-0.05, 0.08], chain(size).call(x)[1]], [result[:success], x.minmax, gradient])
    assert_operator(((x - gradient).clip(-0.05, 0.08) - x).abs.max, :<=, 1e-4)
  end

  test "an iteration waits a few times, and the vectors stay on the device" do
    needs_devices
    size = 40_000
    { nil => 5, Cumo::DFloat.zeros(size, 1) + Cumo::DFloat[-0.05, 0.08] => 12 }.each do |bounds, waits|
      options = { fnc: chain(size), x_init: Cumo::DFloat.zeros(size), bounds:, maxiter: 6, factr: 0, pgtol: 0 }
      stats = stats_during { assert_equal(6, minimize(**options)[:n_iter]) }
      assert_operator(stats[:syncs], :<=, 6 * waits)
      assert_operator(stats[:bytes_to_host] + stats[:bytes_to_device], :<, size)
    end
  end

  test "the gradient may be a function of its own, and both take the arguments" do
    { nil => 3, 5 => 5, [6] => 6 }.each do |args, centre|
      result = minimize(fnc: ->(*given) { bowl(*given)[0] }, jcb: ->(*given) { bowl(*given)[1] }, args:)
      assert_same_value(Numo::DFloat[centre, centre], result[:x], "", 1e-12)
    end
    assert_in_delta(7, minimize(fnc: ->(x, centre:) { bowl(x, centre) }, args: { centre: 7 })[:x][0], 1e-12)
  end

  test "the first point may be any vector, and is left as it was" do
    [Cumo::SFloat[0], Cumo::Int32[[4, 5], [6, 7]][true, 0], Cumo::DFloat[0, 1].freeze, Cumo::DFloat[0, 1].inplace,
     Numo::DFloat[0, 1], [0, 1]].each do |x_init|
      before = x_init.to_a.dup
      assert_same_value(Numo::DFloat.new(before.size).fill(3), minimize(x_init:)[:x], "", 1e-12)
      assert_equal(before, x_init.to_a)
    end
  end

  test "the function may overwrite its argument and reuse its result" do
    buffer = Cumo::DFloat.zeros(5)
    honest = chain(5)
    careless = ->(x) { honest.call(x).then { |value, gradient| [value, buffer.store(gradient)] }.tap { x.fill(9) } }
    assert_equal(*[honest, careless].map { |fnc| minimize(fnc:, x_init: Cumo::DFloat.zeros(5)) })
  end

  test "it works without compatible mode" do
    Cumo.disable_compatible_mode
    assert_same_value(Minima.recorded["valley, boxed"], Minima.new(Cumo).solve("valley, boxed"), "", 1e-8)
  ensure
    Cumo.enable_compatible_mode
  end

  test "it backs away from where the function is not finite" do
    [Float::NAN, INFINITY].each do |outside|
      fnc = ->(x) { [x.min.positive? ? ((10 * x) - Cumo::NMath.log(x)).sum : outside, 10 - (1 / x)] }
      assert_same_value({ x: Numo::DFloat[0.1, 0.1], success: true }, minimize(fnc:, x_init: [0.5, 0.5]), "", 1e-6)
    end
  end

  test "a function that is never finite, or a wrong gradient, ends without success at the first point" do
    [->(x) { [Float::NAN, x] }, ->(x) { [1, x * Float::NAN] }, ->(x) { [1, x + INFINITY] }, ->(x) { [(x**2).sum, -x] }]
      .product([nil, [[-5, 5]] * 2]) do |fnc, bounds|
        assert_equal(["ABNORMAL_TERMINATION_IN_LNSRCH", false, Cumo::DFloat[0, 1]],
                     minimize(fnc:, bounds:).values_at(:task, :success, :x))
      end
  end

  test "a first point that cannot move is the minimum" do
    assert_equal([Cumo::DFloat[1, 2], 0, 1, true],
                 minimize(bounds: [[1, 1], [2, 2]]).values_at(:x, :n_iter, :n_fev, :success))
  end

  test "what numo-optimize declines is declined in its words" do
    { { maxiter: 0 } => "START", { bounds: [[1, 0], [0, 1]] } => "ERROR: NO FEASIBLE SOLUTION",
      { factr: -1 } => "ERROR: FACTR .LT. 0", { maxcor: 0 } => "ERROR: M .LE. 0" }.each do |options, task|
      assert_equal({ task:, x: Cumo::DFloat[0, 1], fnc: 0.0, jcb: nil, n_iter: 0, n_fev: 0, n_jev: 0, success: false },
                   minimize(**options))
    end
  end

  test "bad arguments are named" do
    { { x_init: [[1]] } => /x_init/, { x_init: [] } => /x_init/, { tol: 1 } => /:tol/,
      { bounds: [[0, 1]] } => /bounds must have shape \[2, 2\]/,
      { method: "SCG" } => /only L-BFGS-B/, { fnc: ->(_) { [1, [1]] } } => /gradient has 1 elements, not 2/,
      { fnc: ->(x) { [x, x] } } => /value has 2 elements/ }.each do |options, message|
      assert_match(message, assert_raise(ArgumentError) { minimize(**options) }.message)
    end
    [{ fnc: nil }, { jcb: nil }, { fnc: ->(_) { 1 } }, { fnc: ->(x) { [nil, x] } }].each do |options|
      assert_raise(TypeError) { minimize(**options) }
    end
    assert_true(minimize(method: "l-bfgs-b", xtol: 1, ftol: 1, jtol: 1)[:success])
  end

  test "it prints only when asked" do
    lines = [nil, -1, 0, 1].map { |verbose| capture_output { minimize(verbose:, maxiter: 1) }.first.lines.size }
    assert_equal([0, 0, 1, 3], lines)
  end
end
