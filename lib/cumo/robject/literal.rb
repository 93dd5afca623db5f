# frozen_string_literal: true

module Cumo
  class RObject < NArray
    # Flattens nested lists, which may hold ranges and arrays. Short lists are padded with zeros.
    class Literal
      DEEPEST = 32

      attr_reader :shape

      # With a +shape+, the lists are cut to it, and a list below its last axis is an element.
      def initialize(list, shape = nil)
        @list = list
        @shape = shape || []
        measure(list, 0) unless shape
      end

      def objects = flat(@list, @shape)

      private

      # Numo counts through a range in Floats.
      def spliced(list)
        return list if list.all?(Numeric)

        list.flat_map { |item| sequence?(item) ? DFloat.cast(item).to_a : [NArray.send(:import, item)] }
      end

      def sequence?(item)
        item.is_a?(Range) || item.is_a?(Enumerator::ArithmeticSequence) # steep:ignore UnknownConstant
      end

      def measure(list, depth)
        raise ArgumentError, "lists are nested more than #{DEEPEST} deep" if depth >= DEEPEST

        items = spliced(list)
        widen(depth, items.size)
        items.each do |item|
          case item
          when Array then measure(item, depth + 1)
          when NArray then item.shape.each_with_index { |extent, axis| widen(depth + 1 + axis, extent) }
          end
        end
      end

      def widen(axis, extent)
        return if @shape.fetch(axis, -1) >= extent

        @shape[axis] = extent
        NArray.send(:bounded, 0...@shape.reduce(1, :*))
      end

      def flat(item, extents)
        return nested(item, extents) if item.is_a?(NArray)
        return [item] if extents.empty?

        inner = extents.drop(1)
        items = items_of(item, inner.empty?).first(extents[0])
        items = items.flat_map { |part| flat(part, inner) } unless inner.empty? && items.none?(NArray)
        items.fill(0, items.size...extents.reduce(1, :*))
      end

      # Above the last axis, a range in a list stands for a row.
      def items_of(item, is_last)
        return spliced([item]) unless item.is_a?(Array)

        is_last ? spliced(item) : item.map { |part| NArray.send(:import, part) }
      end

      def nested(array, extents)
        if array.ndim > extents.size
          raise NArray::ShapeError, "an array of shape #{array.shape} has too many dimensions for its place in the list"
        end

        objects = RObject.cast(array).flatten.to_a
        array.shape == extents ? objects : padded(objects, array.shape, extents)
      end

      # The engine lays out the objects' numbers, which start at 1 because it pads with 0.
      def padded(objects, own, extents)
        numbers = Int64.new(1, *extents).store([Int64.new(*own, *[1] * (extents.size - own.size)).seq(1)])
        numbers.flatten.to_a.map { |number| number.zero? ? 0 : objects[number - 1] }
      end
    end
    private_constant :Literal
  end
end
