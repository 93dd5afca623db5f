# frozen_string_literal: true

require_relative "composed_normalization"
require_relative "outputs"
require_relative "windows"

module Cumo
  module Neural
    # Batch normalisation. The axes that are not reduced count the channels, each of which has its own statistics.
    class Normalization
      # Where a block of threads for each channel stops being faster than {ComposedNormalization} on an H100.
      LONG_CHANNEL = 1 << 17
      MANY_CHANNELS = 256
      SMALL_PLANE = 16
      MANY_SMALL_PLANES = 1 << 13
      MOST_IN_SMALL_PLANES = 1 << 22

      def initialize(x, axis, eps)
        @x = x
        @shape = x.shape
        @eps = number("eps", eps, 0.0..Float::MAX)
        @dtype = x.is_a?(DFloat) ? DFloat : SFloat
        @outputs = Outputs.new
        split_axes((axis.is_a?(Array) ? axis : [axis]).flat_map { range?(_1) ? x.send(:reduced_axes, _1) : [_1] })
      end

      def train(gamma, beta, decay, **targets)
        y = @outputs.add("y", targets[:y], @x.class, @shape)
        run(:norm, y:, gamma: per_channel("gamma", gamma), beta: per_channel("beta", beta), **statistics(targets),
                   decay: number("decay", decay, 0.0..1.0))
        targets[:y] || y
      end

      def backward(gamma, gy, mean, inv_std, **targets)
        scale = per_channel("gamma", gamma)
        model = Outputs.float?(gamma) ? gamma : scale #: NArray
        ggamma = targets[:ggamma] || model.new_narray
        gbeta = targets[:gbeta] || model.new_narray
        gx = @outputs.add("gx", targets[:gx], @x.class, @shape)
        run(:norm_backward, gamma: scale, gy: Outputs.check_shape("gy", @x.class.cast(gy), @shape), gx:,
                            ggamma: output("ggamma", ggamma), gbeta: output("gbeta", gbeta), **saved(mean, inv_std))
        [targets[:gx] || gx, ggamma, gbeta]
      end

      def apply(gamma, beta, mean, var, target)
        Outputs.direct?("y", target, @x.class, @shape) if target
        arrays = { gamma:, beta:, mean:, var: }.to_h { |role, values| [role, per_channel(role.name, values)] }
        y = @x.class.cast(ComposedNormalization.new(@axes, { **arrays, x: @x, eps: @eps }).fixed)
        target ? target.store(y) : y
      end

      private

      def number(name, value, range)
        return value.to_f if !value.is_a?(Range) && !value.is_a?(Complex) && range.cover?(value)

        raise ArgumentError, "#{name} must be a number from #{range.begin} to #{range.end}, not #{value.inspect}"
      end

      def range?(axis) = axis.is_a?(Range) || axis.is_a?(Enumerator::ArithmeticSequence)

      # The axes that are kept must be neighbours, so that the elements lie as (batch, channel, plane).
      def split_axes(axes)
        @axes = resolved(axes)
        kept = (0...@shape.size).to_a - @axes
        first = kept.first || @shape.size
        unless kept == (first...(first + kept.size)).to_a
          raise ArgumentError, "axis #{axes} leaves axes #{kept}, which must be neighbours: transpose the array first"
        end

        @batch_shape = @shape.take(first)
        @channel_shape = @shape.drop(first).take(kept.size)
        @plane_shape = @shape.drop(first + kept.size)
      end

      def resolved(axes)
        rank = @shape.size
        return axes.map { _1 % rank }.uniq if axes.any? && axes.all? { _1.is_a?(Integer) && _1 >= -rank && _1 < rank }

        raise ArgumentError, "axis must name axes of shape #{@shape}, not #{axes}"
      end

      def run(operation, **arguments)
        raise NArray::ShapeError, "an empty array, of shape #{@shape}, has no statistics" if @x.empty?

        shape = [@batch_shape, @channel_shape, @plane_shape].map { |extents| extents.reduce(1, :*) }
        arguments.update(x: @x, eps: @eps)
        return @outputs.run(operation, [shape, shape, [1], [1], [0]], arguments) if suits_engine?(shape)

        composed = ComposedNormalization.new(@axes, arguments)
        operation == :norm ? composed.forward : composed.backward
        @outputs.deliver
      end

      # On a GPU the engine counts in 32 bits. It gives each channel to one block of threads, which is slow for single
      # values, for a few long channels and for many small planes.
      def suits_engine?(shape)
        _, channels, plane = shape #: [Integer, Integer, Integer]
        count = @x.size / channels
        return false if count == 1 || @x.size > Windows::LARGEST
        return count <= LONG_CHANNEL || channels >= MANY_CHANNELS if plane >= SMALL_PLANE

        count <= MANY_SMALL_PLANES && @x.size <= MOST_IN_SMALL_PLANES
      end

      # The array's own shape, if it has one element for each channel. It may be flat, or have more axes of extent 1.
      def shape_for(name, array)
        shape = array.is_a?(NArray) ? array.shape : @channel_shape
        return shape if shape == @channel_shape
        return shape if [@channel_shape - [1], [@channel_shape.reduce(1, :*)]].include?(shape - [1])

        raise NArray::ShapeError, "#{name} must have shape #{@channel_shape}, not #{shape}: check axis"
      end

      def per_channel(name, values) = @dtype.cast(values).tap { |array| shape_for(name, array) }

      def output(name, target) = @outputs.add(name, target, @dtype, shape_for(name, target))

      def running(name, target) = @outputs.update(name, target, @dtype, shape_for(name, target))

      def statistics(targets)
        arrays = { mean: output("mean", targets[:mean]), inv_std: output("inv_std", targets[:inv_std]) }
        return arrays unless targets[:running_mean] || targets[:running_var]

        arrays.merge(running_mean: running("running_mean", targets[:running_mean]),
                     running_var: running("running_var", targets[:running_var]))
      end

      def saved(mean, inv_std)
        mean && inv_std ? { mean: per_channel("mean", mean), inv_std: per_channel("inv_std", inv_std) } : {}
      end
    end
    private_constant :Normalization
  end
end
