# frozen_string_literal: true

require_relative "../test_helper"

# The core of Cumo.compile: what a trace keeps, and how its memory is planned.
class ReplayTest < Test::Unit::TestCase
  Replay = Cumo.const_get(:Replay)
  SIZE = 40_000

  def traced(*arrays, whole: false)
    Replay.new.tap { |replay| assert_true(replay.trace(arrays, whole) { |inner| yield(*inner) }) }
  end

  def ramp(*shape, from: 0) = Cumo::SFloat.new(*shape).seq(from).then { |steps| steps % 97 }.evaluate

  def launches(&) = stats_during(&)[:launches]

  test "tracing runs nothing and changes nothing" do
    weights = ramp(SIZE)
    assert_stats(launches: 0, syncs: 0) { traced { [weights.inplace + 1] } }
    assert_equal(ramp(SIZE), weights)
  end

  test "each run gives fresh results for its own arguments" do
    replay = traced(ramp(200, 200)) { |x| [(x - x.mean(axis: 1, keepdims: true)) * 2, x.dot(x.transpose)] }
    inputs = Array.new(4) { |round| ramp(200, 200, from: round) }
    results = inputs.map { |x| replay.run([x], []) }
    inputs.zip(results) do |x, (centred, square)|
      assert_equal((x - x.mean(axis: 1, keepdims: true)) * 2, centred)
      assert_equal(x.dot(x.transpose), square)
    end
  end

  test "work that no result needs is dropped" do
    x = ramp(200, 200)
    replay = traced(x) { |inner| [inner.dot(inner), inner.sort, inner + 1].last(1) }
    assert_stats(launches: 1) { assert_equal(1, replay.run([x], []).size) }
  end

  test "a value that a kernel would store only for a dead reader takes no memory" do
    needs_fusion
    x = ramp(300_000)
    replay = traced(x) do |inner|
      twice = inner * 2
      [twice - 1, (twice + 1).max(axis: 0, keepdims: true)].last(1)
    end
    GC.start
    before = Cumo::CUDA::MemoryPool.used_bytes
    assert_equal([[193.0]], replay.run([x], []).map(&:to_a))
    assert_operator(Cumo::CUDA::MemoryPool.used_bytes - before, :<, x.byte_size)
  end

  test "an optimiser's state is written in place, with no copy back" do
    needs_fusion
    mean, weight, slope = Array.new(3) { |index| ramp(SIZE, from: index) }
    step = ->(m, w) { w.inplace - (m.inplace + (0.5 * (slope - m))) }
    expected = [mean.dup, weight.dup].tap { |state| 3.times { step.call(*state) } }
    Cumo.evaluate(*expected)
    replay = traced { step.call(mean, weight) && [] }
    replay.run([], [])
    assert_stats(allocations: 0) { assert_operator(launches { 2.times { replay.run([], []) } }, :<=, 4) }
    assert_equal(expected, [mean, weight])
  end

  test "arrays that trade values, or are shifted onto themselves, are read before they are written" do
    left, right, line = Array.new(3) { |index| ramp(SIZE, from: index) }
    step = lambda do |a, b, c|
      kept = a.dup
      a.store(b)
      b.store(kept)
      c.store(c.reverse + a)
    end
    expected = [left, right, line].map(&:dup).tap { |state| 3.times { step.call(*state) } }
    replay = traced { step.call(left, right, line) && [] }
    3.times { replay.run([], []) }
    assert_equal(expected, [left, right, line])
  end

  test "a pending result keeps its value when a run overwrites its operand" do
    x = ramp(SIZE)
    doubled = x * 2
    traced(x) { |inner| [inner.fill(0)] }.run([x], [])
    assert_equal([ramp(SIZE) * 2, 0.0], [doubled, x.max])
  end

  test "a long chain of products takes the memory of a few" do
    x = ramp(200, 200) / 20_000
    replay = traced(x) { |inner| [50.times.reduce(inner) { |power, _| power.dot(inner) }] }
    GC.start
    before = Cumo::CUDA::MemoryPool.used_bytes
    replay.run([x], [])
    assert_operator(Cumo::CUDA::MemoryPool.used_bytes - before, :<, (5 * x.byte_size) + (33 << 20 if gpu?).to_i)
  end

  test "slices at other offsets fit one trace, and other strides do not" do
    data = ramp(1000, 64)
    replay = traced(data[0...10, true]) { |rows| [rows.sum(axis: 0)] }
    [0, 7, 990].each do |first|
      rows = data[first...(first + 10), true]
      assert_equal([rows.sum(axis: 0)], replay.run([rows], []))
    end
    assert_nil(replay.run([data[(0...20) % 2, true]], []))
    assert_equal([data[[3] * 10, true].sum(axis: 0)], replay.run([data[[3] * 10, true]], []))
  end

  test "arguments that overlap what is written need a trace of their own" do
    x = ramp(SIZE)
    body = ->(a, b) { [a.inplace + 1, b * 2] }
    assert_nil(traced(x, x.dup, &body).run([x, x], []))
    assert_false(Replay.new.trace([x, x]) { |inner| body.call(*inner) })
    assert_equal((ramp(SIZE) + 1) * 2, traced(x, x, whole: true, &body).run([x, x], []).last)
  end

  test "small work stays where plain code would do it" do
    small = ramp(8)
    assert_equal([(small + 1).device], traced(small) { |x| [x + 1] }.run([small], []).map(&:device))
    grow = ->(x) { x[true, :new] + Cumo::SFloat.new(SIZE).seq }
    assert_equal([grow.call(small).device], traced(small) { [grow.call(_1)] }.run([small], []).map(&:device))
  end

  test "numbers are given at each run" do
    x = ramp(SIZE)
    replay = traced(x) { |inner| [inner * Replay.current.number(Cumo::SFloat)] }
    [2, 2, -0.5].each { |factor| assert_equal([x * factor], replay.run([x], [factor])) }
  end

  test "a bad index among the arguments raises before anything is written" do
    table = ramp(400, 100)
    total = Cumo::SFloat.zeros(100)
    replay = traced(Cumo::Int32[0, 1]) { |rows| [total.inplace + 1, total.inplace + table[rows, true].sum(axis: 0)] }
    error = assert_raise(IndexError) { replay.run([Cumo::Int32[1, 400]], []) }
    assert_equal(["index 400 is out of range for size 400", 0.0], [error.message, total.max])
    replay.run([Cumo::Int32[-1, 2]], [])
    assert_equal(table[-1, true] + table[2, true] + 1, total)
  end

  test "a divisor of zero raises with its line" do
    replay = traced(Cumo::Int32[1, 2]) { |x| [10 / (x - 3)] }
    line = __LINE__ - 1
    assert_equal([Cumo::Int32[-5, -10]], replay.run([Cumo::Int32[1, 2]], []))
    error = assert_raise(ZeroDivisionError) { replay.run([Cumo::Int32[1, 3]], []) }
    assert_equal("Int32 divided by 0, at #{__FILE__}:#{line}", error.message)
  end

  test "joins, scans, sorts and constants are replayed" do
    body = lambda do |x|
      [x.concatenate(x[(0..) % 2].cumsum, Cumo::SFloat[1, 2]).sort, x[[2, 0]], (x > 3).concatenate(x < 1)]
    end
    replay = traced(ramp(3000), &body)
    2.times { |round| assert_equal(body.call(ramp(3000, from: round)), replay.run([ramp(3000, from: round)], [])) }
  end

  test "values cannot leave a trace, but constants can" do
    x = ramp(8)
    inside = nil
    traced do
      assert_raise(Cumo::TraceError) { x.to_a }
      assert_equal([2.0, 4.0], (Cumo::SFloat[1, 2] * 2).to_a) if Cumo::SFloat[1].device.nil?
      [inside = x + 1]
    end
    Cumo.synchronize
    assert_raise(Cumo::TraceError) { inside + 1 }
    assert_raise(Cumo::TraceError) { inside[0..1] = 0 }
  end
end
