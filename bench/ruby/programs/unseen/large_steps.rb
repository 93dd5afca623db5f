# frozen_string_literal: true

require_relative "../topic"

module Bench
  module Programs
    class Unseen < Topic
      # The steps of the large programs.
      module LargeSteps
        private

        def squared_distances(a, b) = (a**2).sum(axis: 1)[true, :new] + (b**2).sum(axis: 1) - (2 * a.dot(b.transpose))

        def equilibrium(f, shares, down, across)
          density = f.sum(axis: 0)
          u, v = [down, across].map { |velocity| (f * velocity).sum(axis: 0) / density }
          along = 3 * ((down * u) + (across * v))
          shares * density * (1 + along + (0.5 * (along**2)) - (1.5 * ((u**2) + (v**2))))
        end

        def stream(f)
          moved = f.new_zeros
          VELOCITIES.each_with_index do |(down, across), i|
            moved[i, true, true] = roll(roll(f[i, true, true], down, 0), across, 1)
          end
          moved
        end

        def roll(grid, shift, axis)
          return grid if shift.zero?

          xm::SFloat.concatenate(grid.split([-shift % grid.shape[axis]], axis:).reverse, axis:)
        end

        def fences(lower, upper) = (1.5 * (upper - lower)).then { |reach| [lower - reach, upper + reach] }

        def broadcast(carrier, tone)
          ready(math.cos(carrier + (4 * random(128, 1) * tone)) + (0.1 * random(128, tone.size)))
        end

        def baseband(signal, carrier) = [decimate(signal * math.cos(carrier)), decimate(signal * -math.sin(carrier))]

        def decimate(signal) = signal.reshape(signal.shape[0], signal.shape[1] / DECIMATION, DECIMATION).mean(axis: 2)

        def phase_steps(real, imaginary)
          i0, q0 = [real, imaginary].map { |part| part[true, 0..-2] }
          i1, q1 = [real, imaginary].map { |part| part[true, 1..] }
          math.atan2((q1 * i0) - (i1 * q0), (i1 * i0) + (q1 * q0))
        end

        def interpolate(image, rows, columns)
          length = image.shape[0]
          top, left = [rows, columns].map { |places| places.floor.clip(0, length - 2) }
          corner = (xm::Int32.cast(top) * length) + xm::Int32.cast(left)
          upper, lower = [corner, corner + length].map do |index|
            blend(pixels(image, index), pixels(image, index + 1), columns - left)
          end
          blend(upper, lower, rows - top)
        end

        def pixels(image, index) = image.reshape(image.size / 3, 3)[index.flatten, true].reshape(*index.shape, 3)

        def blend(a, b, share) = a + ((b - a) * share[true, true, :new])
      end
    end
  end
end
