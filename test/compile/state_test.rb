# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../support/compiling"
require_relative "../../examples/mnist/adam"
require "set"

# The Ruby state that a compiled block reaches never goes stale in silence.
class CompiledStateTest < Test::Unit::TestCase
  include Compiling

  Settings = Struct.new(:factor)
  TABLE = { factor: 2 } # rubocop:disable Style/MutableConstant

  # Holds a factor, and counts beside it.
  class Model
    attr_accessor :factor, :unrelated

    def initialize(factor) = @factor = factor
    def scale(x) = x * @factor
    def remember(x) = @last = x * 2
    def by_name(x) = x * instance_variable_get(:@factor)
  end

  def x = Cumo::SFloat[1]

  # The block scales by something that is 2, until `change` makes it 3.
  def assert_follows(change, &)
    scale = Cumo.compile(&)
    assert_equal([2, 2, 1], [scale.call(x)[0], scale.call(x)[0], scale.trace_count])
    change.call
    assert_equal([3, 3, 2], [scale.call(x)[0], scale.call(x)[0], scale.trace_count])
  end

  test "a local, an instance variable and a global are followed" do
    factor = @factor = $compiled_factor = 2 # rubocop:disable Style/GlobalVars
    assert_follows(-> { factor = 3 }) { |a| a * factor }
    assert_follows(-> { @factor = 3 }) { |a| a * @factor }
    assert_follows(-> { $compiled_factor = 3 }) { |a| a * $compiled_factor } # rubocop:disable Style/GlobalVars
  end

  test "the contents of collections are followed" do
    list = [{ factors: [2] }]
    settings = Settings.new(2)
    text = +"aa"
    set = Set[1, 2]
    assert_follows(-> { list[0][:factors][0] = 3 }) { |a| a * list[0][:factors][0] }
    assert_follows(-> { settings.factor = 3 }) { |a| a * settings.factor }
    assert_follows(-> { text << "a" }) { |a| a * text.size }
    assert_follows(-> { set << 3 }) { |a| a * set.size }
    assert_follows(-> { TABLE[:factor] = 3 }) { |a| a * TABLE[:factor] }
  ensure
    TABLE[:factor] = 2
  end

  test "what methods, attributes and closures read is followed" do
    models = Array.new(5) { Model.new(2) }
    assert_follows(-> { models[0].factor = 3 }) { |a| models[0].scale(a) }
    assert_follows(-> { models[1].factor = 3 }) { |a| a * models[1].factor }
    assert_follows(-> { models[4].factor = 3 }) { |a| a * models[4].then(&:factor) }
    assert_follows(-> { models[2].factor = 3 }) { |a| models[2].by_name(a) }
    assert_follows(-> { models[3].define_singleton_method(:scale) { _1 * 3 } }) { |a| models[3].scale(a) }
    factor = 2
    inner = Cumo.compile { |a| a * factor }
    assert_follows(-> { factor = 3 }) { |a| inner.call(a) }
  end

  test "a method that comes to shadow an attribute, or one object's method, is followed" do
    models = Array.new(5) { Model.new(2) }
    tripling = Module.new { def scale(x) = x * 3 }
    assert_follows(-> { models[0].define_singleton_method(:factor) { 3 } }) { |a| a * models[0].factor }
    assert_follows(-> { models[2].extend(tripling) }) { |a| models[1].scale(a).then { models[2].scale(a) } }
    assert_follows(-> { models[4].define_singleton_method(:factor) { 3 } }) do |a|
      a * models[3].factor * models[4].factor / 2
    end
  end

  test "the modules of an object are followed, by a kernel too" do
    mark = Module.new { def marked? = true }
    [->(model) { model.is_a?(mark) }, ->(model) { [model].any?(mark) }, ->(model) { model.respond_to?(:marked?) }]
      .each do |test|
      model = Model.new(2)
      assert_follows(-> { model.extend(mark) }) { |a| a * (test.call(model) ? 3 : 2) }
      model = Model.new(2)
      kernel = Cumo.kernel { |a| a * (test.call(model) ? 3 : 2) }
      assert_equal([2, 3], [kernel.call(x)[0], model.extend(mark).then { kernel.call(x)[0] }])
    end
  end

  test "a kernel follows a method that comes to shadow an attribute" do
    model = Model.new(2)
    kernel = Cumo.kernel { |a| a * model.factor }
    assert_equal([2, 3], [kernel.call(x)[0], model.define_singleton_method(:factor) { 3 }.then { kernel.call(x)[0] }])
  end

  test "the default of a Hash among the arguments is followed" do
    scale = Cumo.compile { |a, (table)| a * (table[:missing] || 1) }
    tables = [{}, Hash.new(2), Hash.new(3), Hash.new { 4 }, Hash.new(2), {}]
    assert_equal([[1, 2, 3, 4, 2, 1], 4], [tables.map { scale.call(x, [_1])[0] }, scale.trace_count])
  end

  test "the instance variables of an argument are refused" do
    [x, [x]].each do |tagged|
      tagged.instance_variable_set(:@factor, 2)
      assert_refused(/instance variables of a .* argument/, tagged) { |a| a.instance_variable_get(:@factor) }
    end
  end

  test "what no variable of the block's leads to is followed" do
    factors = Array.new(3) { [2] }
    factor = 2
    curried = ->(list, a) { a * list[0] }.curry[factors[0]]
    composed = ->(a) { a * factors[1][0] } >> :dup.to_proc
    each_factor = factors[2].each
    assert_follows(-> { factors[0][0] = 3 }) { |a| curried.call(a) }
    assert_follows(-> { factors[1][0] = 3 }) { |a| composed.call(a) }
    assert_follows(-> { factors[2][0] = 3 }) { |a| a * each_factor.sum }
    assert_follows(-> { TABLE[:factor] = 3 }) { |a| a * self.class.const_get(:TABLE)[:factor] }
    Hash.new { factor }.then { |table| assert_follows(-> { factor = 3 }) { |a| a * table[:missing] } }
  ensure
    TABLE[:factor] = 2
  end

  test "what a kernel reads is followed" do
    factor = 2
    kernel = Cumo.kernel { |a| a * factor }
    kernel.call(x)
    assert_follows(-> { factor = 3 }) { |a| kernel.call(a) }
  end

  test "an array that is replaced or reshaped, and a foreign array's elements, are followed" do
    weight = Cumo::SFloat[2]
    grid = Cumo::SFloat.zeros(2, 3)
    foreign = [Numo::SFloat[2], Cumo::RObject[2]]
    assert_follows(-> { weight = Cumo::SFloat[3] }) { |a| a * weight }
    assert_follows(-> { grid.reshape!(3, 2) }) { |a| a * grid.shape[0] }
    assert_follows(-> { foreign[0][0] = 3 }) { |a| a * foreign[0] }
    assert_follows(-> { foreign[1][0] = 3 }) { |a| a * foreign[1][0] }
  end

  test "an array's elements, and state that the block does not name, need no new trace" do
    model = Model.new(Cumo::SFloat[0])
    scale = Cumo.compile { |a| model.scale(a) + model.factor[0] }
    results = Array.new(3) { |round| scale.call(x)[0].tap { model.factor[0] = model.unrelated = round + 1 } }
    assert_equal([[0, 2, 4], 1], [results, scale.trace_count])
  end

  test "a block that never settles is warned of once" do
    _, errors, = run_ruby(<<~RUBY)
      require "cumo"
      rate = nil
      scale = Cumo.compile { |x| x * rate }
      30.times { |round| (rate = round).then { scale.call(Cumo::SFloat[1]) } }
    RUBY
    assert_equal(["-e:4: a compiled block is traced again at every call, because rate"], errors.scan(/^.*because \w+/))
  end

  test "a flag that goes to and fro keeps both traces" do
    training = nil
    forward = Cumo.compile { |a| training ? a * 2 : a * 3 }
    results = Array.new(6) { |round| (training = round.even?).then { forward.call(x)[0] } }
    assert_equal([[2, 3] * 3, 2], [results, forward.trace_count])
  end

  test "objects that the block makes are its own" do
    assert_compiles([x], [x * 2], traces: 1) do |a|
      model = Model.new(2).tap { _1.factor += 1 }
      parts = [Settings.new(a).tap { _1.factor *= 2 }.factor]
      parts << model.remember(model.dup.scale(a)) << Set[1].add(2).size
    end
  end

  test "a block that changes state is refused, and the state is put back" do
    count = 0
    last = nil
    list = [1]
    model = Model.new(2)
    assert_refused(/changes count, .* pass a number/, x) { |a| a * (count += 1) }
    assert_refused(/changes last, .* store or inplace/, x) { |a| last = a * 2 }
    assert_refused(/changes list, .* only as a result/, x) { |a| list << a.sum }
    assert_refused(/changes @last of CompiledStateTest::Model/, x) { |a| model.remember(a) }
    assert_refused(/changes @factor of CompiledStateTest::Model/) { model.factor = 5 }
    assert_equal([0, nil, [1], 2], [count, last, list, model.factor])
  end

  test "a block that changes its arguments' collections is refused" do
    assert_refused(/among its arguments/, { w: x }) { |weights| weights[:w] -= 1 }
  end

  test "the example's Adam is refused, and can then run plainly" do
    adam, untouched = Array.new(2) { MNIST::Adam.new([1]) }
    assert_refused(/changes @steps of MNIST::Adam, @mean of MNIST::Adam/, x) { |a| adam.update(a, a) }
    assert_equal(untouched.update(x, x), adam.update(x, x))
  end

  test "what the outside world answers is refused" do
    random = Random.new(1)
    numbers = [1, 2].each
    assert_refused(/call rand again/) { rand }
    assert_refused(/call rand again/) { random.rand }
    assert_refused(/call sample again/) { [1, 2].sample }
    assert_refused(/call now again/) { Time.now.to_f }
    assert_refused(/call clock_gettime again/) { Process.clock_gettime(Process::CLOCK_MONOTONIC) }
    assert_refused(/call next again/) { numbers.next }
    assert_refused(/call fetch again/) { ENV.fetch("FACTOR", nil) }
    assert_refused(/call \[\] again/) { Thread.current[:factor] }
    assert_refused(/call local_variable_get again/) { binding.local_variable_get(:random) }
    assert_refused(/call size again/) { File.size(__FILE__) }
  end

  test "large collections must be frozen" do
    table = [*0..100_000]
    assert_refused(/more than 100000 items/, x) { |a| a * table[2] }
    table.freeze
    assert_compiles([x]) { |a| a * table[2] }
  end

  test "a library may load during a trace" do
    assert_equal([[2.0], [4.0]], in_child(<<~RUBY))
      norm = Cumo.compile { |x| require("ostruct").then { Cumo::Linalg.matmul(x, x.transpose)[0, true] } }
      [Cumo::DFloat[[1, 1]], Cumo::DFloat[[2, 0]]].map { norm.call(_1).to_a }
    RUBY
  end
end
