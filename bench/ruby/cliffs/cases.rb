# frozen_string_literal: true

require_relative "view"

module Bench
  module Cliffs
    # A call on views. A subclass gives the block to time, the result's shape, and each of its elements.
    class Case
      SAMPLES = 8

      attr_reader :label

      def initialize(label, *views)
        @label = label
        @views = views
      end

      def bytes = @views.sum(&:touched_bytes) + (shape.reduce(1, :*) * result_element_bytes).ceil

      # Raises unless samples of the result, from its first element to its last, are right.
      def verify(result)
        actual_shape = result.is_a?(Numeric) ? [] : result.shape
        raise "the shape is #{actual_shape}, not #{shape}" if actual_shape != shape

        positions.each do |position|
          actual = position.empty? ? result : result[*position]
          right = expected(position)
          raise "element #{position} is #{actual}, not #{right}" unless (actual - right).abs <= 1e-6 * right.abs
        end
        nil
      end

      private

      def view = @views.first

      def result_element_bytes = view.element_bytes

      def positions
        random = Random.new(0)
        [shape.map { 0 }, shape.map(&:pred), *Array.new(SAMPLES - 2) { shape.map { random.rand(_1) } }].uniq
      end
    end

    # `a.dup`
    class Copy < Case
      def prepare = view.build.then { |a| proc { a.dup } }

      private

      def shape = view.shape

      def expected(position) = view.at(position)
    end

    # `a + b`, or `a ^ b` for Bit.
    class Combine < Case
      def prepare
        a, b = @views.map(&:build)
        view.dtype == :Bit ? proc { a ^ b } : proc { a + b }
      end

      private

      def shape
        rank = @views.map { |operand| operand.shape.size }.max
        (-rank..-1).map { |axis| @views.filter_map { |operand| operand.shape[axis] }.max }
      end

      def expected(position) = @views.map { |operand| operand.at(position) }.reduce(view.dtype == :Bit ? :^ : :+)
    end

    # `a > 30`, which packs bits.
    class Compare < Copy
      def prepare = view.build.then { |a| proc { a > 30 } }

      private

      def result_element_bytes = View::ELEMENT_BYTES[:Bit]

      def expected(position) = view.at(position) > 30 ? 1 : 0
    end

    # `cumsum` along one axis.
    class Scan < Copy
      def initialize(label, view, axis)
        super(label, view)
        @axis = axis
      end

      def prepare = view.build.then { |a| proc { a.cumsum(axis: @axis) } }

      private

      def expected(position) = view.total(position.dup.tap { _1[@axis] = 0 }, @axis, position[@axis] + 1)
    end

    # `sum`, `count_true`, `max` or `argmax` along one axis.
    class Reduce < Case
      def initialize(label, view, method, axis = 0)
        super(label, view)
        @method = method
        @axis = axis
      end

      def prepare
        a = view.build
        shape.empty? ? proc { a.public_send(@method) } : proc { a.public_send(@method, axis: @axis) }
      end

      private

      def shape = view.shape.dup.tap { |lengths| lengths.delete_at(@axis) }

      # Indices are Int32, and integer totals have 64 bits.
      def result_element_bytes
        return 4 if @method == :argmax

        @method != :max && view.dtype.match?(/Int|Bit/) ? 8 : view.element_bytes
      end

      def expected(position)
        first = position.dup.insert(@axis, 0)
        return view.total(first, @axis, view.shape[@axis]) unless %i[max argmax].include?(@method)

        run = view.run(first, @axis)
        @method == :max ? run.max : run.index(run.max)
      end
    end
  end
end
