# frozen_string_literal: true

module Bench
  # What is compared of a result: its shape, and samples from its first element to its last.
  module Fingerprint
    SAMPLES = 64

    class << self
      def of(result)
        case result
        when Numeric then { shape: [], samples: [result.to_f] }
        when String then sampled([result.bytesize / 4]) { |index| result.unpack1("f", offset: 4 * index) }
        else sampled(result.shape) { |index| result[index].to_f }
        end
      end

      # The mean magnitude is a further sample, so that every element of a Cumo array counts.
      def whole(array) = of(array).tap { |fingerprint| fingerprint[:samples] << Cumo::SFloat.cast(array).abs.mean.to_f }

      private

      def sampled(shape)
        last = shape.reduce(1, :*) - 1
        { shape:, samples: Array.new(last.negative? ? 0 : SAMPLES) { |index| yield(index * last / (SAMPLES - 1)) } }
      end
    end
  end
end
