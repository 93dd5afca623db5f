# frozen_string_literal: true

module Cumo
  # Documents what every dtype has. Operands broadcast, and promote by UPCAST.
  #
  # @!method eq(other)
  #   Whether each pair of elements is equal, as a Bit.
  module Comparison; end

  # Documents what every dtype but Bit has. Operands broadcast, and promote by UPCAST.
  #
  # @!method +(other)
  #   The sums. Integers wrap.
  # @!method -(other)
  #   The differences.
  # @!method *(other)
  #   The products of the elements. For a matrix product, see {NArray#dot}.
  # @!method /(other)
  #   The quotients. Integer dtypes round towards zero, and raise ZeroDivisionError.
  # @!method quo(other)
  #   The same as +/+. Complex calls it to divide by an array.
  # @!method **(other)
  #   The powers.
  # @!method pow(other)
  #   The same as <tt>**</tt>.
  # @!method -@
  #   Each element, negated.
  # @!method abs
  #   Each element's magnitude.
  # @!method reciprocal
  #   1 divided by each element.
  # @!method sign
  #   -1, 0 or 1 for each element, or for each part of a complex one.
  # @!method square
  #   Each element times itself.
  # @!method floor
  #   Each element, rounded down.
  # @!method ceil
  #   Each element, rounded up.
  # @!method round
  #   Each element, rounded to the nearest whole number, halves away from zero.
  # @!method trunc
  #   Each element, rounded towards zero.
  # @!method conj
  #   The complex conjugates. Of real numbers, a view.
  # @!method conjugate
  #   The same as {#conj}.
  # @!method im
  #   Each complex element times the imaginary unit. Of real numbers, a view.
  # @!method ne(other)
  #   Whether each pair of elements differs, as a Bit.
  # @!method nearly_eq(other)
  #   Whether each pair of elements is equal to within rounding, as a Bit.
  # @!method close_to(other)
  #   The same as {#nearly_eq}.
  # @!method seq(start = 0, step = 1)
  #   Fills the array with an arithmetic sequence, in row-major order.
  # @!method indgen(start = 0, step = 1)
  #   The same as {#seq}.
  # @!method rand(*bounds)
  #   Fills the array with uniform random numbers below a bound, or between two. Integers need a bound; for the
  #   others it is 1.
  module Arithmetic; end

  # Documents what the integers, floats and complex numbers have.
  #
  # @!method rint
  #   Each element, rounded to the nearest whole number, halves to the even one.
  module EvenRounding; end

  # Documents what the integers, the floats and RObject have.
  #
  # @!method %(other)
  #   The remainders. Except in RObject they have the dividend's sign, as in C.
  # @!method divmod(other)
  #   The whole quotients, and the remainders.
  # @!method clip(min, max)
  #   Each element, held between the bounds. One of them may be nil.
  # @!method gt(other)
  #   Whether each element is greater than the other's, as a Bit.
  # @!method ge(other)
  #   Whether each element is at least the other's, as a Bit.
  # @!method lt(other)
  #   Whether each element is less than the other's, as a Bit.
  # @!method le(other)
  #   Whether each element is at most the other's, as a Bit.
  # @!method >(other)
  #   The same as {#gt}.
  # @!method >=(other)
  #   The same as {#ge}.
  # @!method <(other)
  #   The same as {#lt}.
  # @!method <=(other)
  #   The same as {#le}.
  module RealArithmetic; end

  # Documents the class methods of the integers and floats.
  #
  # @!method maximum(left, right, nan: false)
  #   The larger of each pair of elements. NaN is skipped, unless +nan+ is true.
  # @!method minimum(left, right, nan: false)
  #   The smaller of each pair of elements. NaN is skipped, unless +nan+ is true.
  module Extremes; end

  # Documents what the integers, Bit and RObject have.
  #
  # @!method &(other)
  #   Bitwise and.
  # @!method |(other)
  #   Bitwise or.
  # @!method ^(other)
  #   Bitwise exclusive or.
  # @!method ~
  #   Each element with its bits inverted.
  module Logic; end

  # Documents what the integers and RObject have.
  #
  # @!method <<(count)
  #   Each element, shifted left.
  # @!method >>(count)
  #   Each element, shifted right, keeping its sign.
  module Shifts; end

  # Documents what the floats and complex numbers have.
  #
  # @!method copysign(other)
  #   Each element's magnitude with the other's sign.
  # @!method isnan
  #   Whether each element is NaN, as a Bit.
  # @!method isinf
  #   Whether each element is infinite, as a Bit.
  # @!method isposinf
  #   Whether each element is positive infinity, as a Bit.
  # @!method isneginf
  #   Whether each element is negative infinity, as a Bit.
  # @!method isfinite
  #   Whether each element is neither infinite nor NaN, as a Bit.
  # @!method rand_norm(mean = 0, deviation = 1)
  #   Fills the array with normally distributed random numbers.
  module InexactArithmetic; end

  # Documents what the floats have.
  #
  # @!method modf
  #   The fractional parts and the whole parts.
  # @!method signbit
  #   Whether each element's sign bit is set, as a Bit.
  module FloatArithmetic; end

  # Documents what SComplex and DComplex have.
  #
  # @!method real
  #   The real parts.
  # @!method imag
  #   The imaginary parts.
  # @!method arg
  #   Each element's phase, in radians.
  # @!method angle
  #   The same as {#arg}.
  # @!method set_real(value)
  #   Sets the real parts.
  # @!method set_imag(value)
  #   Sets the imaginary parts.
  # @!method real=(value)
  #   The same as {#set_real}.
  # @!method imag=(value)
  #   The same as {#set_imag}.
  module ComplexArithmetic; end
end
