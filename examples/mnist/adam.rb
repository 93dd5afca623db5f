# frozen_string_literal: true

require "cumo"

module MNIST
  # Adam (Kingma and Ba, 2015) for one parameter array, with the defaults of torch.optim.Adam.
  class Adam
    LEARNING_RATE = 1e-3
    BETA1 = 0.9
    BETA2 = 0.999
    EPSILON = 1e-8

    def initialize(shape)
      @steps = 0
      @mean = Cumo::SFloat.zeros(*shape)
      @mean_square = Cumo::SFloat.zeros(*shape)
    end

    # Returns the parameter's next value. Cumo fuses all of this into one kernel, so `inplace` would gain nothing.
    def update(parameter, gradient)
      @steps += 1
      @mean, @mean_square, value = next_values(parameter, gradient, @steps)
      value
    end

    # The same for Cumo.compile, which could not repeat an assignment. `steps` counts from 1.
    def update_in_place(parameter, gradient, steps)
      [@mean, @mean_square, parameter].zip(next_values(parameter, gradient, steps)) { |old, new| old.store(new) }
    end

    private

    def next_values(parameter, gradient, steps)
      mean = moving_average(@mean, gradient, BETA1)
      mean_square = moving_average(@mean_square, gradient * gradient, BETA2)
      spread = Cumo::NMath.sqrt(mean_square * bias_correction(BETA2, steps)) + EPSILON
      [mean, mean_square, parameter - (mean * (LEARNING_RATE * bias_correction(BETA1, steps)) / spread)]
    end

    def moving_average(average, value, decay) = (average * decay) + (value * (1 - decay))

    # The averages start at zero, which makes the early ones too small.
    def bias_correction(decay, steps) = 1 / (1 - (decay**steps))
  end
end
