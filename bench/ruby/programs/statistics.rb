# frozen_string_literal: true

require_relative "topic"

module Bench
  module Programs
    # Summaries, fits and prices.
    class Statistics < Topic
      RATE = 0.02
      VOLATILITY = 0.3
      COMPONENTS = 8

      def black_scholes
        spot, strike = [0, 1].map { |stream| ready((inputs.array(stream, size) * 10) + 30) }
        years = ready(inputs.array(2, size) + 1.25)
        proc { call_price(spot, strike, years) }
      end

      # Gives the standard scores, and each column's skewness and kurtosis.
      def standardise
        x = ready(math.exp(random(size / 256, 256)))
        proc do
          centred = x - x.mean(axis: 0)
          scores = centred / math.sqrt((centred**2).mean(axis: 0))
          squares = scores**2
          [scores, (squares * scores).mean(axis: 0), (squares**2).mean(axis: 0)]
        end
      end

      def logistic_regression
        x = random(size / 64, 64)
        labels = ready(xm::SFloat.cast(x[true, 0] > x[true, 1]))
        start = [random(64), random(1)]
        proc { 20.times.reduce(start) { |(slopes, intercept), _| descend(x, labels, slopes, intercept) } }
      end

      # Expectation and maximisation, with diagonal covariances. The size counts differences from the means.
      def mixture
        points = random(size / (COMPONENTS * 4), 1, 4)
        start = [random(COMPONENTS, 4), ready(random(COMPONENTS, 4).abs + 0.2), ready(random(COMPONENTS).abs + 0.2)]
        proc { 5.times.reduce(start) { |model, _| maximise(points, expect(points, *model)) } }
      end

      private

      def call_price(spot, strike, years)
        spread = VOLATILITY * math.sqrt(years)
        d1 = (math.log(spot / strike) + ((RATE + ((VOLATILITY**2) / 2)) * years)) / spread
        (spot * normal_cdf(d1)) - (strike * math.exp(-RATE * years) * normal_cdf(d1 - spread))
      end

      def normal_cdf(x) = 0.5 * (1 + math.erf(x / Math.sqrt(2)))

      def descend(x, labels, slopes, intercept)
        errors = sigmoid(x.dot(slopes) + intercept) - labels
        [slopes - (0.5 * ((errors.dot(x) / errors.size) + (0.01 * slopes))),
         intercept - (0.5 * errors.mean(axis: 0, keepdims: true))]
      end

      def expect(points, means, variances, shares)
        softmax_of(math.log(shares) - (0.5 * ((((points - means)**2) / variances) + math.log(variances)).sum(axis: 2)))
      end

      def maximise(points, memberships)
        counts = memberships.sum(axis: 0)
        parts = (memberships / counts)[true, true, :new]
        means = (parts * points).sum(axis: 0)
        [means, (parts * ((points - means)**2)).sum(axis: 0) + 1e-3, counts / points.shape[0]]
      end
    end
  end
end
