# frozen_string_literal: true

module Cumo
  # Singular values, and what follows from them. +driver+ chooses LAPACK's algorithm, and changes nothing on a GPU.
  module Linalg
    # Decides which singular values count as zero. They come from double precision whatever the dtype: in single
    # precision, the rounding of a long matrix's factorisation would hide values that matter.
    module Rank
      # Whether each divides and conquers.
      DRIVERS = { /\A(ge)?svd\z/i => false, /\A((ge)?sdd|turbo)\z/i => true }.freeze

      module_function

      # Which values exceed +rcond+ times the largest. Without it, or with a negative one, +usual+ serves.
      def kept(values, rcond, usual)
        share = Operands.number("rcond", rcond)
        return Bit.zeros(*values.shape) if values.empty?

        values.gt(values[false, 0..0] * (share.nil? || share.negative? ? usual : share))
      end

      # What rounding in a factorisation can make of a singular value that is zero, as a share of the largest.
      def roundoff(a) = a.shape.last(2).max * DFloat::EPSILON

      # The same with the rounding of the elements themselves, which does not grow with the longer side.
      def noise(a) = [roundoff(a), a.shape.last(2).min * Matrices.epsilon(a)].max

      # As in numo-linalg, pinv drops far more unless it is given a driver of lstsq.
      def inversion_cutoff(a, driver)
        wide = [Matrices.epsilon(a) * (Matrices.real_dtype(a) == SFloat ? 1e2 : 1e6), roundoff(a)].max
        Operands.option("driver", driver, Regexp.union(DRIVERS.keys) => wide, /\A(ge)?ls[dsy]\z/i => roundoff(a))
      end

      def of_matrix(a, values, rcond) = values.empty? ? 0 : kept(values, rcond, noise(a)).count_true_cpu

      # V times the reciprocals of the values that are kept.
      def weighted_basis(values, right, kept)
        Matrices.adjoint(right) * Matrices.choose(kept, 1 / values, 0).expand_dims(-2)
      end

      def least_squares(a, b, rcond, detailed)
        wide, sides = [a, b].map { |operand| Matrices.doubled(operand) }
        values, left, right = Routines.thin_svd(wide)
        kept = kept(values, rcond, roundoff(a))
        x = Matrices.product(weighted_basis(values, right, kept), Matrices.product(Matrices.adjoint(left), sides))
        real = Matrices.real_dtype(a)
        distances = residuals(wide, x, sides, kept) if detailed
        [a.class.cast(x), distances&.cast_to(real), count(a, kept), real.cast(values)]
      end

      # Only a tall matrix of full rank has them.
      def residuals(a, x, b, kept)
        return unless a.shape[-2] > a.shape[-1] && !x.empty? && full?(kept)

        (b - a.dot(x)).abs.square.sum(axis: -2)
      end

      # A replay gives results of the same kinds each time.
      def full?(kept)
        return kept.all? unless Replay.current

        Operands.require_all(kept, TraceError, 'in a compiled block, lstsq needs full rank, or driver: "lsy"')
        true
      end

      def count(a, kept) = a.empty? ? Matrices.constant(a, Int64, 0) : kept.count_true(axis: -1)
    end
    private_constant :Rank

    module_function

    # <tt>[s, u, vt]</tt>: the singular values in descending order, and the left and right vectors.
    # +job+ is "A" for square +u+ and +vt+, "S" for one vector a value, or "N" for nil in their place.
    def svd(a, driver: "svd", job: "A")
      a = Operands.matrix(a)
      sides = a.shape.last(2)
      counts = Operands.option("job", job, /\AA/i => sides, /\AS/i => [sides.min] * 2, /\AN/i => nil)
      divide = Operands.option("driver", driver, Rank::DRIVERS)
      return [Routines.singular_values(a, divide:), nil, nil] unless counts

      values, left, right = Routines.svd(a, counts.first, counts.last, divide:)
      return [values, left.dup, right.dup] unless a.empty? && counts == sides

      [values, Matrices.identities(a, sides.first), Matrices.identities(a, sides.last)]
    end

    # The singular values, in descending order.
    def svdvals(a, driver: "svd") = Linalg.svd(a, driver:, job: "N").first

    # Orthonormal columns that span those of +a+. Singular values up to +rcond+ times the largest count as zero.
    def orth(a, rcond: -1)
      a = Operands.require_single(Operands.matrix(a))
      values, left, = Linalg.svd(Matrices.doubled(a), job: "S")
      a.class.cast(Matrices.corner(left, a.shape[0], Rank.of_matrix(a, values, rcond))).dup
    end

    # Orthonormal columns that span the vectors which +a+ takes to zero. +rcond+ is as for {orth}.
    def null_space(a, rcond: -1)
      a = Operands.require_single(Operands.matrix(a))
      rows, columns = a.shape
      return Matrices.identity(a.class, columns) if a.empty?

      values, _, right = Routines.svd(Matrices.doubled(a), [rows, columns].min, columns, divide: false)
      rank = Rank.of_matrix(a, values, rcond)
      rank == columns ? a.class.zeros(columns, 0) : a.class.cast(Matrices.adjoint(right[rank.., true])).dup
    end

    # How many singular values exceed +tol+, which by default is their rounding error.
    def matrix_rank(m, tol: nil, driver: "svd")
      m = Operands.cast(m).first
      m = m.expand_dims(0) while m.ndim < 2
      values = Linalg.svdvals(Matrices.doubled(m), driver:)
      Operands.number("tol", tol) if tol.is_a?(Numeric)
      Rank.count(m, tol ? values.gt(tol) : Rank.kept(values, nil, Rank.noise(m)))
    end

    # The pseudo-inverse. Singular values up to +rcond+ times the largest count as zero.
    def pinv(a, driver: "svd", rcond: nil)
      a = Operands.matrix(a)
      usual = Rank.inversion_cutoff(a, driver)
      values, left, right = Routines.thin_svd(Matrices.doubled(a))
      kept = Rank.kept(values, rcond, usual)
      a.class.cast(Matrices.product(Rank.weighted_basis(values, right, kept), Matrices.adjoint(left)))
    end

    # <tt>[x, residuals, rank, s]</tt>: the shortest +x+ that brings <tt>a.dot(x)</tt> closest to +b+, the squared
    # distances if +a+ is tall and of full rank, its rank, and its singular values. Driver "lsy" gives nil for
    # +residuals+ and +s+. Singular values up to +rcond+ times the largest count as zero.
    def lstsq(a, b, driver: "lsd", rcond: -1)
      detailed = Operands.option("driver", driver, /\A(ge)?ls[ds]\z/i => true, /\A(ge)?lsy\z/i => false)
      a, b = Operands.cast(a, b)
      x, residuals, rank, values = Rank.least_squares(a, Operands.sides(a, b), rcond, detailed)
      x, residuals = [x, residuals].map { |part| part && Matrices.first_column(part) } if b.ndim == 1
      detailed ? [x, residuals, rank, values] : [x, nil, rank, nil]
    end
  end
end
