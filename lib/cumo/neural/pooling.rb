# frozen_string_literal: true

require_relative "outputs"
require_relative "windows"

module Cumo
  module Neural
    # The maximum or the mean of each window, and its gradient.
    class Pooling
      MODES = (CUDA::CUDNN::CUDNN_POOLING_MAX..CUDA::CUDNN::CUDNN_POOLING_MAX_DETERMINISTIC)

      def self.average_mode(pad_value)
        case pad_value
        when nil then CUDA::CUDNN::CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING
        when 0 then CUDA::CUDNN::CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING
        else raise ArgumentError, "pad_value must be 0 or nil, not #{pad_value.inspect}"
        end
      end

      def initialize(x, mode, ksize, stride, pad)
        raise ArgumentError, "#{mode.inspect} is not a pooling mode" unless mode.is_a?(Integer) && MODES.cover?(mode)

        @x = x
        @mode = mode
        @x_shape = x.shape
        @windows = Windows.new(@x_shape.size, ksize, stride || ksize, pad)
        @y_shape = @windows.result_shape(@x_shape, @x_shape.fetch(1))
        check_padding
      end

      def forward(target) = run(:pool, :y, target, @y_shape)

      def backward(y, gy, target) = run(:pool_backward, :gx, target, @x_shape, y: like_y("y", y), gy: like_y("gy", gy))

      private

      # A window of nothing but padding has no maximum and no mean.
      def check_padding
        raise NArray::ShapeError, "cannot pool the empty images of shape #{@x_shape}" if @x_shape.drop(2).include?(0)
        return if @windows.pad.each_with_index.all? { |pad, axis| pad < @windows.kernel.fetch(axis) }

        raise ArgumentError, "pad #{@windows.pad} must be less than the kernel size #{@windows.kernel}"
      end

      def like_y(name, array) = Outputs.check_shape(name, @x.class.cast(array), @y_shape)

      def run(operation, role, target, shape, **arrays)
        outputs = Outputs.new
        result = arrays[role] = outputs.add(role.name, target, @x.class, shape)
        return (target || result).fill(0) if @x.empty?

        outputs.run(operation, @windows.between(@x_shape, @y_shape), { **arrays, x: @x, mode: @mode })
        target || result
      end
    end
    private_constant :Pooling
  end
end
