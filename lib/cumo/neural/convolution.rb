# frozen_string_literal: true

require_relative "outputs"
require_relative "windows"

module Cumo
  module Neural
    # A convolution ties together images x, filters w and a result y. Each method finds one from the other two.
    class Convolution
      RESULTS = { conv: :y, conv_transpose: :x, conv_grad_w: :w }.freeze

      def initialize(array, stride, pad)
        @array = array
        @dtype = array.class
        @shape = array.shape
        @stride = stride
        @pad = pad
      end

      def forward(filters, bias, target)
        w = @dtype.cast(filters)
        windows = windows_for(w.shape, 1)
        shape = windows.result_shape(@shape, w.shape.fetch(0))
        with_bias(bias, target, shape) { |y| run(:conv, windows, y, shape, x: @array, w:) }
      end

      def transpose(filters, bias, size, target)
        w = @dtype.cast(filters)
        windows = windows_for(w.shape, 0)
        size = size ? windows.per_axis("out_size", size, 1) : windows.smallest_image(@shape)
        shape = [@shape.fetch(0), w.shape.fetch(1), *size]
        source = windows.result_shape(shape, @shape.fetch(1))
        raise NArray::ShapeError, "out_size #{size} goes with shape #{source}, not #{@shape}" unless source == @shape

        with_bias(bias, target, shape) { |x| run(:conv_transpose, windows, x, shape, y: @array, w:) }
      end

      def weight_gradient(gradient, shape, target)
        unless shape.is_a?(Array) && shape.all?(Integer)
          raise ArgumentError, "w_shape must be an Array of Integers, not #{shape.inspect}"
        end

        windows = windows_for(shape, 1)
        gy = Outputs.check_shape("gy", @dtype.cast(gradient), windows.result_shape(@shape, shape.fetch(0)))
        run(:conv_grad_w, windows, target, shape, x: @array, y: gy)
      end

      private

      # This array's channels go with axis +axis+ of the filters.
      def windows_for(w_shape, axis)
        unless w_shape.size == @shape.size && w_shape[axis] == @shape[1]
          raise NArray::ShapeError, "filters of shape #{w_shape} do not go with shape #{@shape}: they need as many " \
                                    "axes, and its channels along axis #{axis}"
        end

        Windows.new(@shape.size, w_shape.drop(2), @stride, @pad)
      end

      # The bias is added by a deferred op, which fuses with the activation that follows.
      def with_bias(bias, target, shape)
        return yield target unless bias

        b = Outputs.check_shape("b", @dtype.cast(bias), [shape.fetch(1)])
        Outputs.direct?("y", target, @dtype, shape) if target
        return yield target if shape.include?(0)

        unbiased = yield nil #: inexact_array
        sum = unbiased + b[true, *Array.new(shape.size - 2, :new)]
        target ? target.store(sum) : sum
      end

      def run(operation, windows, target, shape, **arrays)
        role = RESULTS.fetch(operation)
        outputs = Outputs.new
        result = outputs.add(role == :w ? "gw" : "y", target, @dtype, shape)
        return (target || result).fill(0) if result.empty? || arrays.any? { |_, array| array.empty? }

        arrays[role] = result
        outputs.run(operation, windows.between(arrays.fetch(:x).shape, arrays.fetch(:y).shape), arrays)
        target || result
      end
    end
    private_constant :Convolution
  end
end
