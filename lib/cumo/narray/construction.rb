# frozen_string_literal: true

module Cumo
  # Ways to make an array from nothing. None allocates until its elements are needed.
  class NArray
    # An array of the given shape, filled with 0.
    def self.zeros(*shape) = of_constant(shape, 0)

    # An array of the given shape, filled with 1.
    def self.ones(*shape) = of_constant(shape, 1)

    # Ones on the diagonal of the last two axes, and zeros elsewhere. One size gives a square.
    def self.eye(*shape) = new(*(shape.size == 1 ? shape * 2 : shape)).eye

    # The identity matrix of the given size.
    def self.identity(size) = new(size, size).eye

    # +count+ evenly spaced values from +first+ to +last+, both included.
    def self.linspace(first, last, count = 100)
      values = new(count) #: numeric_array
      first, last = [first, last].map { |bound| plain_number(bound) }
      too_far_apart?(first, last) ? spaced(values, first / 2, last / 2) * 2 : spaced(values, first, last)
    end

    # +count+ values from <tt>base**first</tt> to <tt>base**last</tt>, whose exponents are evenly spaced.
    def self.logspace(first, last, count = 50, base = 10)
      values = new(count) #: NArray & LogSequence
      first, last, base = [first, last, base].map { |number| plain_number(number) }
      values.logseq(first, step_between(first, last, values.size - 1), base)
      power = (base * 1.0)**last
      values[-1] = power if values.size > 1 && (power.real? || values.respond_to?(:imag))
      values
    end

    # An array of one element may stand for a number. An RObject counts with any object that has the arithmetic.
    def self.plain_number(value)
      value = value.to_a.flatten.first if value.is_a?(NArray) && value.size == 1
      return value if value.is_a?(Numeric) || (self <= RObject && value.respond_to?(:-) && !value.is_a?(Array))

      raise TypeError, "expected a number, not #{value.class}"
    end

    # Whether the span of two finite bounds overflows a Float.
    def self.too_far_apart?(first, last)
      numbers = [first, last, last - first] #: untyped
      numbers.all?(Numeric) && numbers.map { |number| (number * 1.0).finite? } == [true, true, false]
    end

    def self.spaced(values, first, last)
      step = step_between(first, last, values.size - 1)
      values.seq(first, step)
      reached = first + (step * (values.size - 1))
      values.size < 2 || reached == last ? values : ending_with(values, last)
    end

    # A whole step lets an integer dtype count exactly beyond 2**53.
    def self.step_between(first, last, steps)
      return 0 if steps < 1

      span = last - first
      span.is_a?(Integer) && (span % steps).zero? && method_defined?(:bincount) ? span / steps : span / steps.to_f
    end

    # A choice is deferred, which a write to the last element would not be.
    def self.ending_with(values, last)
      return values.tap { values[-1] = last + 0.0 } if values.is_a?(RObject)

      LinalgEngine.choose(Int64.new(values.size).seq.lt(values.size - 1), values, last)
    end
    private_class_method :plain_number, :too_far_apart?, :spaced, :step_between, :ending_with

    # An unallocated array of the same dtype and shape.
    def new_narray = self.class.new(shape) #: self

    # An array of the same dtype and shape, filled with +value+.
    def new_fill(value) = Placement.beside(self) { new_narray.fill(value) }

    # An array of the same dtype and shape, filled with 0.
    def new_zeros = new_fill(0)

    # An array of the same dtype and shape, filled with 1.
    def new_ones = new_fill(1)

    # Makes an unallocated array readable. Its elements start as 0.
    def allocate = allocated? ? self : fill(0)

    # Sets the diagonal of the last two axes, +offset+ columns to the right, to +value+ and all else to 0.
    def eye(value = 1, offset = 0)
      matrices = new_zeros
      matrices.diagonal(offset).fill(value) unless empty? && ndim >= 2
      store(matrices)
    end
  end
end
