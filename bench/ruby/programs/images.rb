# frozen_string_literal: true

require_relative "topic"

module Bench
  module Programs
    # Filters of images.
    class Images < Topic
      BINOMIAL = [1, 4, 6, 4, 1].map { |count| count / 16.0 }.freeze
      SMOOTHING = [0.25, 0.5, 0.25].freeze

      def blur
        image = random(side, side)
        proc { filter(image, BINOMIAL) }
      end

      # Harris's response at each level of a pyramid, as a share of that level's strongest.
      def corners
        image = random(side / 4 * 4, side / 4 * 4)
        proc do
          half = halve(image)
          [image, half, halve(half)].map { |level| harris(level).then { |response| response / response.max } }
        end
      end

      private

      # The sum of a shifted slice for each pair of taps.
      def filter(image, taps)
        rows, columns = image.shape.map { |length| length - taps.size + 1 }
        shifts = taps.each_index.to_a
        shifts.product(shifts).map { |i, j| taps[i] * taps[j] * image[i...(i + rows), j...(j + columns)] }.reduce(:+)
      end

      def halve(image) = image.reshape(image.shape[0] / 2, 2, image.shape[1] / 2, 2).mean(axis: [1, 3])

      def harris(image)
        dx = image[1..-2, 2..] - image[1..-2, 0..-3]
        dy = image[2.., 1..-2] - image[0..-3, 1..-2]
        xx, yy, xy = [dx * dx, dy * dy, dx * dy].map { |product| filter(product, SMOOTHING) }
        (xx * yy) - (xy * xy) - (0.04 * ((xx + yy)**2))
      end
    end
  end
end
