# frozen_string_literal: true

module Cumo
  # Ways to make an array of objects, or to fill one.
  class RObject
    class << self
      # An array of the arguments, which may be nested lists.
      def [](*elements) = cast(elements)

      # An array of the elements of an array, of nested lists or of a range. Any other object gives a 0-d array.
      def cast(source)
        case (source = NArray.send(:import, source))
        when RObject then source
        when Struct then raise NArray::CastError, "cannot cast #{source.class} to #{self}: cast one of its fields"
        when NArray then holding(source.shape, source.flatten.to_a)
        when Array then Literal.new(source).then { |literal| holding(literal.shape, literal.objects) }
        when nil, Range, Enumerator then cast(bounded(source).to_a)
        else source.respond_to?(:to_a) && !source.is_a?(Hash) ? cast(source.to_a) : new.fill(source)
        end
      end

      # The arrays, joined along an axis.
      def concatenate(arrays, axis: 0)
        objects = [] #: Array[untyped]
        numbered = Argument.list("arrays", arrays).map do |array|
          part = cast(array)
          Int64.new(part.shape).seq(objects.size).tap { objects.concat(part.flatten.to_a) }
        end
        order = Int64.concatenate(numbered, axis: axis)
        holding(order.shape, order.flatten.to_a.map { |position| objects[position] })
      end

      private

      def holding(shape, objects) = new(shape).send(:write, objects)
    end

    # This array and the others, joined along an axis.
    def concatenate(*arrays, axis: 0) = RObject.concatenate([self, *arrays], axis: axis)

    # Sets the elements to <tt>start + step * i</tt>.
    def seq(start = nil, step = nil)
      start ||= 0
      step ||= 1
      write(Array.new(size) { |i| start + (step * i) })
    end
    alias indgen seq

    # Sets the elements to uniform random numbers from +low+ up to, but not including, +high+.
    #
    # @overload rand(high = 1)
    # @overload rand(low, high)
    def rand(first = 1, second = nil)
      low, high = second ? [first, second] : [0, first]
      width = high - low
      write(DFloat.new(size).rand.to_a.map { |fraction| low + (width * fraction) })
    end

    private

    def with_elements(values) = result_of(shape, values)

    def put_element(coordinates, object)
      position = locate(coordinates) #: Integer
      writable_cells[position] = object
    end
  end
end
