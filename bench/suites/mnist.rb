# frozen_string_literal: true

require_relative "suite"

module Bench
  module Suites
    # The training step of examples/mnist against the same network in PyTorch and JAX.
    class Mnist < Suite
      TITLE = "The MNIST training step"
      NOTE = "A 784-1000-1000-10 network with Adam, on batches of 100 random images, from the same weights. " \
             "The mean losses of the first pass must agree. " \
             "torch.compile compiles the loss and the optimiser's step, and JAX the whole step."

      def rows
        steps = setup.gpu? ? 100 : 10
        [Row.new(label: "MNIST training step", work: "mnist", argument: steps, steps:, compiled: true,
                 peers: setup.gpu? ? %w[torch compile graph jax] : %w[torch jax], tolerance: 5e-3,
                 goals: gpu_goals("eager" => 8, "compiled" => 1.3), timer: { limit_seconds: 1 })]
      end

      def on_gpu? = setup.gpu?
    end
  end
end
