# frozen_string_literal: true

require_relative "../topic"

module Bench
  module Programs
    class Unseen < Topic
      # The steps of the programs that are bound by launches.
      module LaunchBoundSteps
        private

        def update_factors(x, w, h)
          h *= w.transpose.dot(x) / (w.transpose.dot(w).dot(h) + 1e-9)
          w *= x.dot(h.transpose) / (w.dot(h.dot(h.transpose)) + 1e-9)
          [w, h]
        end

        def runge_kutta(y, step)
          k1 = yield(y)
          k2 = yield(y + (step / 2 * k1))
          k3 = yield(y + (step / 2 * k2))
          k4 = yield(y + (step * k3))
          y + (step / 6 * (k1 + (2 * k2) + (2 * k3) + k4))
        end

        def sir(state, contact, recovery)
          infections = contact * state[0, true] * state[1, true]
          recoveries = recovery * state[1, true]
          xm::SFloat.vstack([-infections, infections - recoveries, recoveries])
        end

        # Gives each sequence's log-likelihood, and the distribution of its next state.
        def forward(belief, transitions, emissions, symbols)
          likelihood = xm::SFloat.zeros(symbols.shape[0])
          symbols.shape[1].times do |t|
            joint = belief * emissions[true, symbols[true, t]].transpose
            total = joint.sum(axis: 1)
            likelihood += math.log(total)
            belief = (joint / total[true, :new]).dot(transitions)
          end
          [likelihood, belief]
        end

        def adapt(far, near)
          taps = xm::SFloat.zeros(far.shape[0], TAPS)
          errors = near.new_zeros
          SAMPLES.times do |t|
            window = far[true, t...(t + TAPS)]
            error = near[true, t] - (taps * window).sum(axis: 1)
            taps += correction(window, error)
            errors[true, t] = error
          end
          [errors, taps]
        end

        def correction(window, error) = (0.5 * error / ((window**2).sum(axis: 1) + 1e-3))[true, :new] * window

        def equalise_plane(plane)
          shares = xm::SFloat.cast(plane.flatten.bincount(minlength: 256)) / plane.size
          limited = shares.clip(0, 4.0 / 256)
          levels = (limited + ((1 - limited.sum) / 256)).cumsum
          levels[plane.flatten].reshape(*plane.shape)
        end
      end
    end
  end
end
