# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../../bench/ruby/programs"
require_relative "../../examples/mnist/compiled_trainer"
require_relative "../../examples/mnist/conv_network"

# Whole programs give the same answers when they are compiled.
class CompiledProgramsTest < Test::Unit::TestCase
  # Adam's block counts its steps, and so is refused.
  NAMES = Bench::Programs::TOPICS.flat_map { _1.public_instance_methods(false) }.map(&:name).sort - ["adam"]

  def assert_close(expected, actual, tolerance)
    assert_equal(expected.map { [_1.class, _1.shape] }, actual.map { [_1.class, _1.shape] })
    expected.zip(actual) do |wanted, found|
      assert_compare((wanted - found).abs.max(nan: true), "<=", tolerance * wanted.abs.max)
    end
  end

  data(:name, NAMES)
  test "a program of the benchmark" do |data|
    plain, block = Array.new(2) { Bench::Programs.build(data[:name], Cumo, 10_000) }
    compiled = Cumo.compile(&block)
    3.times { assert_close([plain.call].flatten, [compiled.call].flatten, 1e-4) }
    assert_equal(1, compiled.trace_count)
  end

  test "statistics, sorts and joins" do
    summary = proc do |x|
      [x.cov, x.sort(axis: 1), x.cumsum(axis: 0), x.median(axis: 0), x.triu, Cumo::DFloat.hstack([x, x.reverse]),
       Cumo::DFloat[x.percentile(30), x.median, x.stddev, Cumo::Linalg.norm(x), x[x.max_index]]]
    end
    compiled = Cumo.compile(&summary)
    2.times { Cumo::DFloat.new(4, 5).rand.then { assert_close(summary.call(_1), compiled.call(_1), 1e-12) } }
  end

  test "a sparse matrix from outside stays usable" do
    dense = Cumo::DFloat[[1, 0, 2], [0, 3, 0]]
    sparse = Cumo::Sparse::COO.from_dense(dense)
    product = proc { |matrix, x| (matrix * 2).dot(matrix.transpose.dot(x)).to_a }
    compiled = Cumo.compile { |x, n| (sparse * n).dot(sparse.transpose.dot(x)) }
    [Cumo::DFloat[1, 2], Cumo::DFloat[3, 5]].each do |x|
      assert_equal([product.call(dense, x)] * 2, [compiled.call(x, 2).to_a, product.call(sparse, x)])
    end
  end

  test "red-chainer's Adam is refused, and its model gives the plain scores" do
    refusal, scores = in_child(<<~RUBY)
      require "#{ROOT}/examples/support/renamed_gem"
      RenamedGem.use("red-chainer")
      require "set"
      require "chainer"
      layer = Chainer::Links::Connection::Linear.new(3, out_size: 2)
      optimizer = Chainer::Optimizers::Adam.new.tap { _1.setup(layer) }
      layer.params { |parameter| parameter.grad = parameter.data.new_ones }
      forward = proc { |x| Chainer::Functions::Activation::Relu.relu(layer.call(x)).data }
      compiled = Cumo.compile(&forward)
      scores = Array.new(2) do
        optimizer.update
        [forward, compiled].map { _1.call(Cumo::SFloat[[1, -2, 4]]).to_a.flatten }
      end
      [(Cumo.compile { optimizer.update }.call rescue [$!.class.name, $!.message]), scores]
    RUBY
    assert_match(/Cumo::TraceError.*changes .*@t of Chainer/, refusal.join)
    scores.each { |plain, compiled| assert_close([Cumo::SFloat.cast(plain)], [Cumo::SFloat.cast(compiled)], 1e-5) }
  end

  data(:network, %i[Network ConvNetwork])
  test "the MNIST example trains to the same loss" do |data|
    steps = []
    losses = [MNIST::Trainer, MNIST::CompiledTrainer].map do |type|
      Cumo::NArray.srand(0)
      split = MNIST::Split.new(Cumo::SFloat.new(6, MNIST::PIXELS).rand_norm * 0.1, Cumo::Int32.new(6).seq)
      trainer = type.new(MNIST.const_get(data[:network]).new, split)
      Array.new(3) { trainer.run_epoch.loss }.tap { steps << trainer.instance_variable_get(:@whole_step) }
    end
    assert_equal(1, steps.last.trace_count)
    assert_compare(losses.first.last, "<", losses.first.first)
    losses.transpose.each { |plain, compiled| assert_in_delta(plain, compiled, 0.01 * losses.first.first) }
  end
end
