# frozen_string_literal: true

module Cumo
  # Ways to make an array of objects, or to fill one.
  class RObject
    class << self
      # The arrays, joined along an axis.
      def concatenate(arrays, axis: 0)
        parts = Argument.list("arrays", arrays).map { |array| cast(array) }
        shape = Int8.concatenate(parts.map { |part| Int8.zeros(part.shape) }, axis: axis).shape
        holding(shape, interleave(parts, shape[0...axis].to_a.reduce(1, :*)))
      end

      private

      # What ::cast does with anything but an array or an Array.
      def cast_object(source)
        case source
        when Struct then raise NArray::CastError, "cannot cast #{source.class} to #{self}: cast one of its fields"
        when nil, Range, Enumerator then cast(bounded(source).to_a)
        else source.respond_to?(:to_a) && !source.is_a?(Hash) ? cast(source.to_a) : new.fill(source)
        end
      end

      def holding(shape, objects) = new(shape).send(:write, objects)
    end

    # This array and the others, joined along an axis.
    def concatenate(*arrays, axis: 0) = RObject.concatenate([self, *arrays], axis: axis)

    # A copy with another shape.
    def reshape(*extents) = dup.reshape!(*extents) #: self

    # Sets the elements to uniform random numbers from +low+ up to, but not including, +high+.
    #
    # @overload rand(high = 1)
    # @overload rand(low, high)
    def rand(first = 1, second = nil)
      low, high = second ? [first, second] : [0, first]
      store(RObject.new.fill(low) + (RObject.new.fill(high - low) * DFloat.new(shape).rand))
    end
  end
end
