# frozen_string_literal: true

require_relative "trainer"

module MNIST
  # A Trainer whose step is recorded once by Cumo.compile, and then replayed. A replay runs no Ruby, so the step writes
  # into the arrays that exist, and is told its number.
  class CompiledTrainer < Trainer
    def initialize(...)
      super
      @steps = 0
      @gradients = Cumo.compile { |images, targets| @network.loss_and_gradients(images, targets) }
      @update = Cumo.compile { |gradients, steps| update(gradients, steps) }
      @whole_step = Cumo.compile do |images, targets, steps|
        loss, gradients = @gradients.call(images, targets)
        @update.call(gradients, steps)
        loss
      end
    end

    private

    # Ranks exchange their gradients between the two halves.
    def step(images, targets, samples)
      @steps += 1
      return @whole_step.call(images, targets, @steps) if @ranks == 1

      loss, gradients = @gradients.call(images, targets)
      @update.call(average(gradients, (images.shape[0] * @ranks).fdiv(samples)), @steps)
      loss
    end

    def update(gradients, steps)
      @optimizers.zip(@network.parameters, gradients) do |optimizer, parameter, gradient|
        optimizer.update_in_place(parameter, gradient, steps)
      end
    end
  end
end
