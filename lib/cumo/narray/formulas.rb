# frozen_string_literal: true

# Adds the formulas to the dtypes that can compute them.
module Cumo
  # Arithmetic that composes from the elementwise operators, and so fuses with them.
  class NArray
    # Degrees as radians.
    def deg2rad
      degrees = self #: numeric_array
      degrees * (Math::PI / 180)
    end

    # Radians as degrees.
    def rad2deg
      radians = self #: numeric_array
      radians * (180 / Math::PI)
    end

    # The differences of neighbours along +axis+, taken +n+ times over.
    def diff(n = 1, axis: -1)
      axis = checked_axis(axis)
      possible = (0...shape.fetch(axis)).cover?(n)
      raise ShapeError, "cannot take #{n} differences along axis #{axis} of shape #{shape}" unless possible
      return dup if n.zero?

      numbers = self #: numeric_array
      n.times { numbers = numbers[*along(axis, 1..)] - numbers[*along(axis, 0...-1)] }
      numbers
    end
  end

  # Polynomials, for the dtypes that have arithmetic.
  module Polynomial
    # <tt>a0 + a1 * x + a2 * x**2 + ...</tt> for each element +x+, in this dtype. A coefficient may be an array.
    def poly(constant, *coefficients)
      terms = [constant, *coefficients].reverse.map { |term| self.class.cast(term).view } #: Array[numeric_array]
      x = view #: numeric_array
      result = terms.drop(1).reduce(terms.fetch(0)) { |total, term| (total * x) + term }
      result += new_zeros if coefficients.empty?
      inplace? && result.shape == shape ? store(result) : result
    end
  end

  # Geometric sequences, for the dtypes that hold fractions.
  module LogSequence
    # Sets element +i+ to <tt>base**(start + i * step)</tt>.
    def logseq(start, step, base = 10)
      wide = [start, step, base].any?(Complex) ? DComplex : DFloat
      exponents = wide.new(shape).seq(start, step) #: numeric_array
      bases = wide.cast(base) #: numeric_array
      store(bases**exponents)
    end
  end
  private_constant :Polynomial, :LogSequence

  inexact = [SFloat, DFloat, SComplex, DComplex]
  inexact << RObject if const_defined?(:RObject, false)
  [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, *inexact].each { |dtype| dtype.include(Polynomial) }
  inexact.each { |dtype| dtype.include(LogSequence) }
end
