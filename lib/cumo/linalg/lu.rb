# frozen_string_literal: true

module Cumo
  # LU factors, and determinants.
  module Linalg
    # LAPACK's pivots: row +i+ was exchanged with row <tt>pivots[i]</tt>, counting from 1.
    module Pivots
      module_function

      def permutation(pivots, size)
        order = Array.new(size) { _1 }
        pivots.to_a.each_with_index { |other, row| order[row], order[other - 1] = order[other - 1], order[row] }
        Int32.cast(order)
      end

      # The diagonal of U, negated where rows were exchanged. Its product is the determinant.
      def signed_diagonal(a)
        factors, pivots, = Routines.lu(a)
        diagonal = factors.diagonal
        Matrices.choose(pivots.eq(Int32.new(a.shape[-1]).seq(1)), diagonal, -diagonal)
      end

      # A private copy, since the libraries index by them unchecked.
      def checked(value, size)
        pivots = Int64.cast(Operands.array(value)).dup
        raise NArray::ShapeError, "#{size} rows cannot have pivots of shape #{pivots.shape}" if pivots.shape[-1] != size
        return pivots if pivots.empty?

        Operands.require_all(pivots.ge(1) & pivots.le(size), ArgumentError, "pivots must be from 1 to #{size}")
        pivots
      end
    end
    private_constant :Pivots

    module_function

    # <tt>[p, l, u]</tt>, whose product is +a+; or with +permute_l+, <tt>[p.dot(l), u]</tt>.
    def lu(a, permute_l: false)
      factors, pivots, = Routines.lu(Operands.require_single(Operands.matrix(a)))
      rows, columns = factors.shape
      l = Matrices.with_unit_diagonal(Matrices.triangle(Matrices.corner(factors, rows, pivots.size), true))
      u = Matrices.triangle(Matrices.corner(factors, pivots.size, columns), false)
      order = Pivots.permutation(pivots, rows)
      return [DFloat.cast(Int32.new(rows, 1).seq.eq(order)), l, u] unless permute_l

      [l.empty? ? l : l[order.sort_index, true].dup, u]
    end

    # <tt>[lu, ipiv]</tt>: both factors in one matrix, and LAPACK's pivots. The matrix may be singular.
    def lu_fact(a)
      factors, pivots, = Routines.lu(Operands.matrix(a))
      [factors.dup, pivots]
    end

    # Solves with what {lu_fact} gave. +trans+ is "N" for the matrix, "T" for its transpose or "C" for its adjoint.
    def lu_solve(lu, ipiv, b, trans: "N")
      Operands.solving(lu, b) do |factors, sides|
        pivots = Pivots.checked(ipiv, factors.shape[-1])
        Routines.lu_solve(Routines.checked_factor(factors), pivots, sides, Operands.transpose(trans))
      end
    end

    # The inverse, from what {lu_fact} gave.
    def lu_inv(lu, ipiv)
      lu = Operands.square(lu)
      Linalg.lu_solve(lu, ipiv, Matrices.identity(lu.class, lu.shape[-1]))
    end

    # The determinant.
    def det(a)
      a = Operands.square(a)
      a.empty? ? Matrices.constant(a, a.class, 1) : Pivots.signed_diagonal(a).prod(axis: -1)
    end

    # <tt>[sign, log]</tt> of the determinant, which is <tt>sign * exp(log)</tt> and may be too large for a Float.
    def slogdet(a)
      a = Operands.square(a)
      return [Matrices.constant(a, a.class, 1), Matrices.constant(a, Matrices.real_dtype(a), 0)] if a.empty?

      diagonal = Pivots.signed_diagonal(a)
      sizes = diagonal.abs
      [Matrices.choose(sizes.ne(0), diagonal / sizes, 0).prod(axis: -1), NMath.log(sizes).sum(axis: -1)]
    end
  end
end
