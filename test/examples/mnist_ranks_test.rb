# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../../examples/mnist/trainer"
require_relative "../support/loader_samples"
require_relative "../support/ranks"

# Runs in one configuration.
class MNISTRanksTest < Test::Unit::TestCase
  include LoaderSamples
  include Ranks

  # Two whole batches, and one of 7 images that neither 2 nor 4 ranks can split evenly.
  TRAINING = <<~RUBY.freeze
    require "#{Ranks::ROOT}/examples/mnist/trainer"
    Cumo::NArray.srand(0)
    split = MNIST::Split.new(Cumo::SFloat.new(207, MNIST::PIXELS).rand_norm / 16, Cumo::Int32.new(207).rand(10))
    Cumo::NArray.srand(Cumo::Distributed.rank) # Only the first rank's weights count.
    network = MNIST::Network.new
    weights = -> { Cumo::SFloat.hstack(network.parameters.map(&:flatten)) }
    start = weights.call
    trainer = MNIST::Trainer.new(network, split, seed: 1)
    [start, trainer.run_epoch.loss, weights.call]
  RUBY

  def self.alone = @alone ||= eval(TRAINING) # rubocop:disable Security/Eval

  def length(vector) = Math.sqrt((vector**2).sum)

  data(:ranks, [2, 4])
  test "ranks that share each batch get the weights of one rank with the whole batch" do |data|
    # Four ranks would spend their time taking turns on one card.
    variables = gpu? && data[:ranks] > 2 ? Child::PLAIN_CPU : {}
    start, loss, weights = variables.empty? ? self.class.alone : in_child(TRAINING, **variables)
    results = on_ranks(data[:ranks], TRAINING, CUMO_NUM_THREADS: 1, OPENBLAS_NUM_THREADS: 1, **variables)
    assert_equal(1, results.map { _1.last.to_binary }.uniq.size)
    assert_in_epsilon(loss, results.first[1], 1e-5)
    assert_operator(length(results.first.last - weights) / length(weights - start), :<, 1e-3)
  end

  data(plain: [], compiled: ["--compile"])
  test "under mpirun, the example reports once" do |options|
    %w[train t10k].each do |split|
      file("#{split}-images-idx3-ubyte", idx_bytes(8, [2, 28, 28], ("\0" * 784) + ("\x7F" * 784)))
      file("#{split}-labels-idx1-ubyte", idx_bytes(8, [2], "\3\t"))
    end
    script = "#{Ranks::ROOT}/examples/mnist.rb"
    output, errors, status = run_ranks(2, script, "--data", @folder, "--epochs", "2", *options)
    assert_predicate(status, :success?, errors)
    assert_equal([["Ranks: 2"], ["test accuracy 100.00%"]],
                 [output.scan(/^Ranks: \d+/), output.scan(%r{Epoch 2/2: .*(test accuracy \S+%)}).flatten])
  end
end
