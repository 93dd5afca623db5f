# frozen_string_literal: true

module Cumo
  # Documents the elementwise functions of {NMath} and of each inexact dtype's Math module. Angles are in radians.
  #
  # @!method sqrt(x)
  #   The square root.
  # @!method cbrt(x)
  #   The cube root.
  # @!method exp(x)
  #   e to the power of x.
  # @!method exp2(x)
  #   2 to the power of x.
  # @!method exp10(x)
  #   10 to the power of x.
  # @!method log(x)
  #   The natural logarithm.
  # @!method log2(x)
  #   The logarithm to base 2.
  # @!method log10(x)
  #   The logarithm to base 10.
  # @!method sin(x)
  #   The sine.
  # @!method cos(x)
  #   The cosine.
  # @!method tan(x)
  #   The tangent.
  # @!method asin(x)
  #   The inverse sine.
  # @!method acos(x)
  #   The inverse cosine.
  # @!method atan(x)
  #   The inverse tangent.
  # @!method sinh(x)
  #   The hyperbolic sine.
  # @!method cosh(x)
  #   The hyperbolic cosine.
  # @!method tanh(x)
  #   The hyperbolic tangent.
  # @!method asinh(x)
  #   The inverse hyperbolic sine.
  # @!method acosh(x)
  #   The inverse hyperbolic cosine.
  # @!method atanh(x)
  #   The inverse hyperbolic tangent.
  # @!method sinc(x)
  #   The sine of x, divided by x.
  module Functions; end

  # Documents the functions that take no complex numbers.
  #
  # @!method atan2(y, x)
  #   The angle of the point (x, y), from -pi to pi.
  # @!method hypot(x, y)
  #   The distance of the point (x, y) from the origin.
  # @!method erf(x)
  #   The error function.
  # @!method erfc(x)
  #   1 minus the error function.
  # @!method expm1(x)
  #   <tt>exp(x) - 1</tt>, accurate near 0.
  # @!method log1p(x)
  #   <tt>log(1 + x)</tt>, accurate near 0.
  # @!method frexp(x)
  #   The fractions, of magnitude from 0.5 up to 1, and the exponents of 2.
  # @!method ldexp(x, exponent)
  #   x times 2 to the power of the exponent.
  module RealFunctions; end
end
