# frozen_string_literal: true

require_relative "../test_helper"
require_relative "../../examples/mnist/conv_network"
require_relative "../../examples/mnist/trainer"

class ConvNetworkTest < Test::Unit::TestCase
  IMAGES = 4

  setup do
    Cumo::NArray.srand(0)
    @network = MNIST::ConvNetwork.new
    @split = MNIST::Split.new(Cumo::SFloat.new(IMAGES, MNIST::PIXELS).rand_norm, Cumo::Int32.new(IMAGES).seq)
  end

  def loss_and_gradients(parameters)
    @network.parameters = parameters
    @network.loss_and_gradients(@split.images, Cumo::SFloat.eye(IMAGES, MNIST::CLASSES))
  end

  test "a small step along each gradient changes the loss by its squared length" do
    parameters = @network.parameters
    loss_and_gradients(parameters).last.each_with_index do |gradient, i|
      step = gradient * (2e-3 / (gradient**2).sum)
      high, low = [step, -step].map { loss_and_gradients(parameters.dup.fill(parameters[i] + _1, i, 1)).first[0] }
      assert_in_epsilon(2e-3, (high - low) / 2 / IMAGES, 0.05)
    end
  end

  test "it learns a few images by heart" do
    trainer = MNIST::Trainer.new(@network, @split)
    20.times { trainer.run_epoch }
    assert_equal(1, @network.accuracy(@split.images, @split.labels))
  end
end
