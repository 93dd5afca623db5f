# frozen_string_literal: true

module Cumo
  # The matrix exponential.
  module Linalg
    # Scaling and squaring, after Al-Mohy and Higham, "A new scaling and squaring algorithm for the matrix exponential"
    # (2009). Each halving too many costs a binary digit, so it takes as few as the Pade approximant needs.
    module Exponential
      ORDER = 13

      # The coefficients of the approximant's numerator. Those of its denominator alternate in sign.
      COEFFICIENTS = (1..ORDER).each_with_object([1r]) do |k, terms|
        terms << (terms.last * (ORDER - k + 1) / (k * ((2 * ORDER) - k + 1)))
      end.map(&:to_f).freeze

      # The approximant is exact to rounding for a matrix of up to this size.
      REACH = 4.25

      # Its error starts with the matrix to this power, times this factor.
      ERROR_POWER = (2 * ORDER) + 1
      ERROR_FACTOR = (COEFFICIENTS.last**2) / ERROR_POWER

      module_function

      # A lower triangle is turned over, since elimination keeps only an upper one's zeros exact.
      def of(a)
        is_lower = triangular?(a, true)
        upright = Matrices.choose(is_lower, Matrices.transpose(a), a)
        result = scaled_and_squared(upright, triangular?(upright, false))
        Matrices.choose(is_lower, Matrices.transpose(result), result)
      end

      def triangular?(a, lower) = (Matrices.in_triangle(a, lower) | a.eq(0)).all?(axis: [-2, -1], keepdims: true)

      def scaled_and_squared(a, is_triangle)
        counts = halvings(a)
        has_triangles = is_triangle.any?
        power = approximant(halved(a, counts)).dup
        (0..Integer(counts.max)).each do |done|
          power = Matrices.choose(counts.ge(done), power.dot(power), power) if done.positive?
          restore_band(power, halved(a, DFloat.maximum(counts - done, 0)), is_triangle[false, 0]) if has_triangles
        end
        power
      end

      def halved(a, counts) = a * NMath.ldexp(counts.new_ones, -counts)

      def norm(a) = Norms.of_matrices(a, 1, [-2, -1])

      # The norms of powers may grow far more slowly than the powers of the norm, which serves if they overflow.
      def halvings(a)
        most = halvings_of(norm(a) / REACH)
        counts = DFloat.minimum(halvings_of(growth(a) / REACH), most)
        DFloat.minimum(counts + halvings_for_rounding(halved(a, counts).abs), most)
      end

      def halvings_of(ratios) = (Matrices.exponents(ratios) + 1).clip(0, Float::MAX_EXP + 32)

      # A bound on the k-th root of the norm of the k-th power, for the powers in the approximant's error.
      def growth(a)
        _, fourth, sixth = even_powers(a)
        roots = { 6 => sixth, 8 => fourth.dot(fourth), 10 => fourth.dot(sixth) }.map { |k, x| norm(x)**(1.0 / k) }
        DFloat.maximum(DFloat.minimum(roots.first, roots.last), roots.fetch(1), nan: true)
      end

      # Where powers are small only by cancellation, the rounding of the approximant follows the elements' sizes.
      def halvings_for_rounding(sizes)
        sums = sizes.sum(axis: -2, keepdims: true)
        (ERROR_POWER - 1).times { sums = sums.dot(sizes) }
        error = sums.max(axis: -1, keepdims: true, nan: true) / norm(sizes) * ERROR_FACTOR
        halvings_of((error / (Float::EPSILON / 2))**(1.0 / (ERROR_POWER - 1)))
      end

      def even_powers(a)
        square = a.dot(a)
        fourth = square.dot(square)
        [square, fourth, fourth.dot(square)]
      end

      def approximant(a)
        powers = [Matrices.identity(a.class, a.shape[-1]), *even_powers(a)]
        even, odd = COEFFICIENTS.each_slice(2).to_a.transpose.map do |factors|
          powers.last.dot(combination(powers.drop(1), factors.drop(4))) + combination(powers, factors)
        end
        odd = a.dot(odd)
        Routines.solve(even - odd, even + odd)
      end

      def combination(powers, factors) = powers.zip(factors).map { |power, factor| power * factor }.reduce(:+)

      # A triangle's exponential has formulas for its diagonal and the one above it, which squaring cannot wear away.
      def restore_band(power, a, is_triangle)
        diagonal = a.diagonal.dup
        restore(power.diagonal, NMath.exp(diagonal), is_triangle)
        return if a.shape[-1] == 1

        above = a.diagonal(1)
        slopes = slopes(diagonal[false, 0...-1], diagonal[false, 1..])
        restore(power.diagonal(1), Matrices.choose(above.ne(0), above * slopes, 0), is_triangle)
      end

      def restore(band, values, is_triangle) = band.store(Matrices.choose(is_triangle, values, band))

      # (exp(y) - exp(x)) / (y - x), which would cancel as it stands where the two are close.
      def slopes(x, y)
        half = (y / 2) - (x / 2)
        close = NMath.exp(x + half) * Matrices.choose(half.ne(0), NMath.sinh(half) / half, 1)
        Matrices.choose(half.abs.lt(1), close, (NMath.exp(y) - NMath.exp(x)) / half / 2)
      end
    end
    private_constant :Exponential

    module_function

    # The matrix exponential, in double precision. +ord+ is numo-linalg's order of approximation, and changes nothing.
    def expm(a, ord = 8)
      raise ArgumentError, "ord must be positive, not #{ord}" if Operands.integer("ord", ord) < 1

      a = Matrices.doubled(Operands.square(a))
      a.empty? ? a.dup : Exponential.of(Operands.require_finite(a))
    end
  end
end
