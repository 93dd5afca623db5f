# frozen_string_literal: true

module Cumo
  module Random
    # The continuous distributions. Uniform, normal and log-normal values are computed in the result's precision.
    # The others are computed as DFloats, and rounded.
    class Generator
      # Uniform in [low, high).
      def uniform(shape:, low: 0.0, high: 1.0, dtype: :float64)
        type = Check.float_class(dtype)
        low = Check.finite("low", low, type)
        high = Check.finite("high", high, type)
        raise ArgumentError, "high - low must be > 0, but low is #{low} and high is #{high}" if high < low

        values = stretch(draw { |stream| stream.uniform(shape, type) }, low, high)
        type.cast(confine(values, low, high, type))
      end

      # Normal, with the mean +loc+ and the standard deviation +scale+.
      def normal(shape:, loc: 0.0, scale: 1.0, dtype: :float64)
        type = Check.float_class(dtype)
        type.cast(shifted_normal(shape, Check.finite("loc", loc, type), Check.non_negative("scale", scale, type), type))
      end

      # Values whose logarithm is normal, with this +mean+ and the standard deviation +sigma+.
      def lognormal(shape:, mean: 0.0, sigma: 1.0, dtype: :float64)
        type = Check.float_class(dtype)
        mean = Check.finite("mean", mean, type)
        type.cast(NMath.exp(shifted_normal(shape, mean, Check.non_negative("sigma", sigma, type), type)))
      end

      # Exponential, with the mean +scale+.
      def exponential(shape:, scale: 1.0, dtype: :float64)
        scale = Check.non_negative("scale", scale)
        floats(dtype) { |stream| stream.log_uniform(shape) * -scale }
      end

      # Gamma, with the shape parameter +k+ and the mean <tt>k * scale</tt>.
      def gamma(shape:, k:, scale: 1.0, dtype: :float64)
        k = Check.non_negative("k", k)
        scale = Check.non_negative("scale", scale)
        floats(dtype) { |stream| stream.gamma(shape, k, scale) }
      end

      # Gumbel's distribution of maxima, with the mode +loc+.
      def gumbel(shape:, loc: 0.0, scale: 1.0, dtype: :float64)
        loc = Check.finite("loc", loc)
        scale = Check.non_negative("scale", scale)
        floats(dtype) { |stream| (DFloat::Math.log(-stream.log_uniform(shape)) * -scale) + loc }
      end

      # Weibull, with the shape parameter +k+.
      def weibull(shape:, k:, scale: 1.0, dtype: :float64)
        k = Check.non_negative("k", k)
        scale = Check.non_negative("scale", scale)
        return exponential(shape:, scale: 0, dtype:) if k.zero? || scale.zero?

        floats(dtype) { |stream| ((-stream.log_uniform(shape))**(1 / k)) * scale }
      end

      # Cauchy, with the median +loc+ and quartiles at +scale+ from it.
      def cauchy(shape:, loc: 0.0, scale: 1.0, dtype: :float64)
        loc = Check.finite("loc", loc)
        scale = Check.non_negative("scale", scale)
        floats(dtype) { |stream| (DFloat::Math.tan((stream.uniform(shape) - 0.5) * Math::PI) * scale) + loc }
      end

      # Chi-squared, with +df+ degrees of freedom.
      def chisquare(shape:, df:, dtype: :float64)
        k = Check.positive("df", df) / 2
        floats(dtype) { |stream| stream.gamma(shape, k, 2.0) }
      end

      # Fisher's F, with the degrees of freedom of its numerator and of its denominator.
      def f(shape:, dfnum:, dfden:, dtype: :float64)
        above = Check.positive("dfnum", dfnum) / 2
        below = Check.positive("dfden", dfden) / 2
        floats(dtype) do |stream|
          DFloat::Math.exp(stream.log_unit_gamma(shape, above) - stream.second.log_unit_gamma(shape, below))
        end
      end

      # Student's t, with +df+ degrees of freedom.
      def standard_t(shape:, df:, dtype: :float64)
        k = Check.positive("df", df) / 2
        floats(dtype) do |stream|
          stream.normal(shape) * DFloat::Math.exp(stream.second.log_unit_gamma(shape, k) * -0.5)
        end
      end

      private

      def floats(dtype, &) = Check.float_class(dtype).cast(draw(&))

      def shifted_normal(shape, loc, scale, type) = (draw { |stream| stream.normal(shape, type) } * scale) + loc

      # The width of a range may overflow where half of it does not.
      def stretch(units, low, high)
        return (units * (high - low)) + low if high - low <= SFloat::MAX

        ((units * ((high / 2) - (low / 2))) + (low / 2)) * 2
      end

      # Rounding must not take a value out of [low, high), unless the dtype has none in there.
      def confine(values, low, high, type)
        first = -round_down(-low, type)
        last = round_down(high.prev_float, type)
        first <= last ? values.clip(first, last) : values
      end

      def round_down(number, type)
        step = Math.ldexp(type::EPSILON, Math.frexp([number.abs, type::MIN].max).last - 1)
        number.finite? ? (number / step).floor * step : number
      end
    end
  end
end
