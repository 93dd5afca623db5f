# frozen_string_literal: true

module Cumo
  module Random
    # The distributions of whole numbers. Each raises RangeError if its mean, or a value that it draws, does not fit
    # in +dtype+. It waits to look at the values only if one of them could be too large.
    class Generator
      # A value is taken to be impossible when its chance is below e to the minus this, or 2e-35.
      UNLIKELINESS = 80
      private_constant :UNLIKELINESS

      # 1 with the probability +p+, and otherwise 0.
      def bernoulli(shape:, p:, dtype: :int32)
        p = Check.probability(p)
        Check.integer_class(dtype).cast(draw { |stream| stream.uniform(shape) < p })
      end

      # The number of successes in +n+ trials, each with the probability +p+.
      def binomial(shape:, n:, p:, dtype: :int32)
        n = Check.count("n", n, UInt64::MAX)
        p = Check.probability(p)
        counts(dtype, (n * p.to_r).floor, [n, count_bound(n * p)].min) { |stream| stream.binomial(shape, n, p) }
      end

      # The number of failures before success number +n+, which need not be whole.
      def negative_binomial(shape:, n:, p:, dtype: :int32)
        n = Check.non_negative("n", n)
        p = Check.probability(p, zero: false)
        odds = n.zero? ? 0.0 : (1 - p) / p
        counts(dtype, n * odds, count_bound(gamma_bound(n) * odds)) do |stream|
          stream.second.poisson(shape, stream.gamma(shape, n, odds))
        end
      end

      # The number of failures before the first success.
      def geometric(shape:, p:, dtype: :int32)
        p = Check.probability(p, zero: false)
        rate = log_complement(p)
        counts(dtype, (1 - p) / p, Math.log(Stream::ALMOST_ZERO) / rate) do |stream|
          UInt64.cast(stream.log_uniform(shape) / rate)
        end
      end

      # Poisson, with this +mean+.
      def poisson(shape:, mean: 1.0, dtype: :int32)
        mean = Check.non_negative("mean", mean)
        bound = count_bound(mean)
        # The sampler draws again rather than pass UInt64::MAX, so no value would show that the tail is missing.
        counts(dtype, bound < UInt64::MAX ? mean : bound, bound) { |stream| stream.poisson(shape, mean) }
      end

      # Indices of +weight+, each as likely as its share of the sum.
      # @param weight [NArray, Array] one-dimensional and non-negative
      # @raise [RangeError] if the last index does not fit in +dtype+
      def discrete(shape:, weight:, dtype: :int32)
        weights = Check.weights(weight)
        Check.integer_class(dtype, weights.size - 1).cast(draw { |stream| stream.weighted(shape, weights) })
      end

      private

      # No value can exceed +bound+. The block gives UInt64s, whose MAX stands for anything larger too.
      def counts(dtype, mean, bound)
        type = Check.integer_class(dtype, mean)
        draw do |stream|
          values = yield(stream)
          require_fit(values.evaluate, type) if bound > type::MAX && !values.empty?
          type.cast(values)
        end
      end

      def require_fit(values, type)
        largest = values.max.to_i
        return if largest <= type::MAX && largest < UInt64::MAX

        raise RangeError, "a value of #{largest}#{" or more" if largest == UInt64::MAX} does not fit in #{type}"
      end

      # Bernstein's bounds on a Poisson or binomial count with this mean, and on a gamma deviate with the shape +k+.
      def count_bound(mean) = mean + (Math.sqrt(2 * UNLIKELINESS) * Math.sqrt(mean)) + (2.0 * UNLIKELINESS / 3)

      def gamma_bound(k) = k + (Math.sqrt(2 * UNLIKELINESS) * Math.sqrt(k)) + UNLIKELINESS

      # log(1 - p), corrected for the rounding of 1 - p. Ruby's Math has no log1p.
      def log_complement(p)
        rest = 1 - p
        rest < 1 ? Math.log(rest) * (p / (1 - rest)) : -p
      end
    end
  end
end
