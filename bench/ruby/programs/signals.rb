# frozen_string_literal: true

require_relative "topic"

module Bench
  module Programs
    # Filters of series.
    class Signals < Topic
      LEVELS = 8
      ROOT_HALF = Math.sqrt(0.5)
      WINDOWS = [5, 10, 20, 30].freeze

      # Shrinks the details of Haar's transform towards zero, and transforms back.
      def wavelet_denoise
        signal = random(size >> LEVELS << LEVELS)
        proc { denoise(signal, LEVELS) }
      end

      # For each window, how far each of 256 series strays from its moving average, in moving deviations.
      def moving_averages
        series = random(256, size / 256)
        proc do
          sums = series.cumsum(axis: 1)
          squares = (series**2).cumsum(axis: 1)
          WINDOWS.map { |window| stray(series[true, window..], moving(sums, window), moving(squares, window)) }
        end
      end

      private

      def denoise(signal, levels)
        return signal if levels.zero?

        even = signal[(0..).step(2)]
        odd = signal[(1..).step(2)]
        detail = (even - odd) * ROOT_HALF
        merge(denoise((even + odd) * ROOT_HALF, levels - 1), detail - detail.clip(-0.3, 0.3))
      end

      def merge(smooth, detail)
        signal = xm::SFloat.zeros(2 * smooth.size)
        signal[(0..).step(2)] = (smooth + detail) * ROOT_HALF
        signal[(1..).step(2)] = (smooth - detail) * ROOT_HALF
        signal
      end

      def moving(sums, window) = (sums[true, window..] - sums[true, 0...-window]) / window

      def stray(series, mean, square) = ((series - mean).abs / math.sqrt(square - (mean**2) + 0.1)).mean(axis: 1)
    end
  end
end
