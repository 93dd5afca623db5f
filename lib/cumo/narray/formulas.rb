# frozen_string_literal: true

# Adds the formulas to the dtypes that can compute them.
module Cumo
  # Arithmetic that composes from the elementwise operators, and so fuses with them.
  class NArray
    # Degrees as radians.
    def deg2rad = as_numbers * (Math::PI / 180)

    # Radians as degrees.
    def rad2deg = as_numbers * (180 / Math::PI)

    # The differences of neighbours along +axis+, taken +n+ times over.
    def diff(n = 1, axis: -1)
      axis = checked_axis(axis)
      n = Argument.integer("n", n)
      possible = (0...shape.fetch(axis)).cover?(n)
      raise ShapeError, "cannot take #{n} differences along axis #{axis} of shape #{shape}" unless possible
      return dup if n.zero?

      (1..n).reduce(self) { |array, _| gaps(array[*along(axis, 0...-1)], array[*along(axis, 1..)]) }
    end

    private

    def gaps(earlier, later) = later - earlier

    # For the type checker: only the dtype, at run time, decides which arithmetic an array has.
    def as_numbers = self
  end

  # Polynomials, for the dtypes that have arithmetic.
  module Polynomial
    # <tt>a0 + a1 * x + a2 * x**2 + ...</tt> for each element +x+. A coefficient may be an array.
    def poly(constant, *coefficients)
      x = as_numbers.view
      terms = [constant, *coefficients].reverse.map { |term| term.is_a?(NArray) ? term.view : term } #: untyped
      result = coefficients.empty? ? x.new_zeros + terms[0] : terms.reduce { |total, term| (x * total) + term }
      inplace? && result.shape == shape && is_a?(result.class) ? as_numbers.store(result) : result
    end
  end

  # Geometric sequences, for the dtypes that hold fractions.
  module LogSequence
    # Sets element +i+ to <tt>base**(start + i * step)</tt>.
    def logseq(start, step, base = 10)
      wide = [start, step, base].any?(Complex) ? DComplex : DFloat
      Placement.beside(self) do
        exponents = wide.new(shape).seq(start, step) #: numeric_array
        bases = wide.cast(base) #: numeric_array
        store(bases**exponents)
      end
      self
    end
  end
  Placement.follow(Polynomial)
  private_constant :Polynomial, :LogSequence

  inexact = [HFloat, BFloat, SFloat, DFloat, SComplex, DComplex, RObject]
  [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, *inexact].each { |dtype| dtype.include(Polynomial) }
  inexact.each { |dtype| dtype.include(LogSequence) }
end
