# frozen_string_literal: true

module Cumo
  module Neural
    # Batch normalisation from reductions and elementwise ops.
    # That takes more launches than the engine's own, but any shape spreads over the whole device.
    # Like the engine, it trains in double precision, on casts that are fused and never stored.
    class ComposedNormalization
      # A channel of doubles that spreads further than this is scaled by the unit, or its variance could overflow.
      WIDEST_SPREAD = 2.0**400
      SMALL_UNIT = 2.0**-600

      # +arguments+ are the engine's.
      def initialize(axes, arguments)
        @axes = axes
        @arguments = arguments
        @dtype = arguments.fetch(:gamma).class
        @shape = arguments.fetch(:x).shape.each_with_index.map { |extent, axis| axes.include?(axis) ? 1 : extent }
        @units = nil
        @count = axes.map { |axis| arguments.fetch(:x).shape[axis] }.reduce(1, :*)
      end

      def forward
        mean, var, inv_std = statistics
        results = { y: (deviations(mean) * (inv_std * channels(:gamma))) + channels(:beta),
                    mean: unscaled(mean), inv_std: scaled(inv_std) }
        store(@arguments.key?(:running_mean) ? results.merge(running(mean, var)) : results)
      end

      def backward
        mean, inv_std = saved_statistics
        gbeta = total(images(:gy))
        ggamma = total(images(:gy) * (deviations(mean) * inv_std))
        trend = (deviations(mean) * (ggamma * inv_std / @count)) + (gbeta / @count)
        store(gx: (images(:gy) - trend) * (scaled(inv_std) * channels(:gamma)), ggamma:, gbeta:)
      end

      # The deferred result for the given statistics.
      def fixed
        inv_std = @dtype::Math.sqrt(channels(:var) + argument(:eps)).reciprocal
        ((@dtype.cast(argument(:x).view) - channels(:mean)) * (channels(:gamma) * inv_std)) + channels(:beta)
      end

      private

      def argument(role) = @arguments.fetch(role)

      # Each use makes its own expression, so that none has to be stored.
      def images(role) = DFloat.cast(argument(role).view)

      def scaled(values) = @units ? values * @units : values

      def unscaled(values) = @units ? values / @units : values

      def deviations(mean) = scaled(images(:x)) - mean

      # Shaped to broadcast against the images: a view where that is enough, and otherwise a copy.
      def channels(role)
        array = argument(role).view
        return array.reshape(*@shape) unless array.ndim + @axes.size == @shape.size

        view = @axes.sort.reduce(array) { |narrower, axis| narrower.expand_dims(axis) }
        view.shape == @shape ? view : array.reshape(*@shape)
      end

      def total(terms) = terms.sum(axis: @axes, keepdims: true)

      # Those of the scaled elements.
      def statistics
        mean = @dtype == DFloat ? mean_of_doubles : total(images(:x)) / @count
        var = total(deviations(mean).square) / @count
        [mean, var, NMath.sqrt(var + scaled(scaled(argument(:eps)))).reciprocal]
      end

      # Doubles have no wider type to be added in, so their distances from the channel's first element are added.
      def mean_of_doubles
        corner = @shape.map { |extent| 0...extent } #: Array[index]
        x = argument(:x).view #: NArray
        firsts = x[*corner] #: untyped
        spread = (images(:x) - firsts).abs.max(axis: @axes, keepdims: true)
        @units = LinalgEngine.choose(spread.le(WIDEST_SPREAD), spread.new_ones, SMALL_UNIT)
        scaled(firsts) + (total(deviations(scaled(firsts))) / @count)
      end

      def saved_statistics
        return statistics.values_at(0, 2) unless @arguments.key?(:mean)

        %i[mean inv_std].map { |role| DFloat.cast(channels(role)) }
      end

      def running(mean, var)
        { running_mean: moved(:running_mean, unscaled(mean)),
          running_var: moved(:running_var, unscaled(unscaled(var * @count.fdiv([@count - 1, 1].max)))) }
      end

      def moved(role, value)
        decay = @arguments.fetch(:decay)
        step = value * (1 - decay)
        NeuralEngine.filled?(argument(role)) ? (channels(role) * decay) + step : step
      end

      def store(results)
        results.each { |role, values| argument(role).view.reshape!(*values.shape).store(values) }
      end
    end
    private_constant :ComposedNormalization
  end
end
