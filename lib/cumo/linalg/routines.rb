# frozen_string_literal: true

module Cumo
  module Linalg
    # The engine's factorisations, on row-major matrices. They give transposed views, which the next routine takes
    # without a copy, so only a public function's result is copied back.
    module Routines
      AS_STORED = 0
      TRANSPOSED = 1
      ADJOINT = 2

      # From here on, cuSOLVER's polar SVD is well ahead of its QR iteration.
      POLAR_SIDE = 192

      module_function

      def flip(a) = Matrices.transpose(a)

      # Raises for the first matrix whose status is not 0. The message may have a %d for that status.
      def check(status, message)
        return if status.empty?
        return check_in_replays(status, message) if Replay.current
        return if status.ndim.zero? ? status.extract_cpu.zero? : status.eq(0).all?

        index = status.flatten.ne(0).where.aref_cpu(0)
        which = status.ndim.zero? ? "the matrix" : "matrix #{index} of the batch"
        raise LapackError, "#{which} #{message.sub("%d", status.flatten.aref_cpu(index).to_s)}"
      end

      # A replay does not find out which matrix it is, or what its status is.
      def check_in_replays(status, message)
        which = status.ndim.zero? ? "the matrix" : "a matrix of the batch"
        Operands.require_all(status.eq(0), LapackError, "#{which} #{message[/[^:]+/]}")
      end

      def check_regular(status) = check(status, "is singular: its pivot %d is zero")

      def check_converged(status) = check(status, "did not converge")

      # For a triangular factor that the caller supplied.
      def checked_factor(a)
        return a if Operands.require_finite(a).empty?

        zeros = Int32.cast(a.diagonal.eq(0)) * Int32.new(a.shape[-1]).seq(1)
        check_regular(Matrices.first_column(zeros.max(axis: -1, keepdims: true)))
        a
      end

      # The factors, the pivots and the status.
      def lu(a) = eliminate(Operands.require_finite(a))

      # cuBLAS's batched routine squares complex elements to compare them, so each column is brought near 1 for it.
      # That changes no pivot, and loses no column that is tiny beside another.
      def eliminate(a)
        is_squared = Matrices.complex?(a) && a.ndim > 2 && !a.empty?
        scales = Matrices.nearby_power_of_two(a.abs.max(axis: -2)) if is_squared
        factors, pivots, status = LinalgEngine.lu(flip(scales ? a * scales.reciprocal.expand_dims(-2) : a))
        [rescaled(flip(factors), scales), pivots, status]
      end

      def lu_solve(factors, pivots, b, transpose = AS_STORED)
        flip(LinalgEngine.lu_solve(flip(factors), pivots, flip(b), transpose:).first)
      end

      # Elimination ends whatever it is given, so one wait at the end serves both checks.
      def solve(a, b)
        factors, pivots, status = eliminate(a)
        solution = lu_solve(factors, pivots, b)
        return solution if a.empty? || (!Replay.current && solved?(a, status))

        Operands.require_finite(a)
        check_regular(status)
        solution
      end

      def solved?(a, status) = (a.isfinite.all?(axis: Array(0...a.ndim), keepdims: true) & status.eq(0)).all?

      # The other triangle is undefined. cuSOLVER is faster on lower triangles, which an upper one is to it as it lies.
      def cholesky(a, lower)
        half = Operands.require_finite(Matrices.triangle(lower ? flip(a) : a, false))
        factor, status = LinalgEngine.cholesky(half, lower: true)
        check(status, "is not positive definite: its leading minor of order %d is not positive")
        lower ? flip(factor) : factor
      end

      def triangular_solve(a, b, lower, transpose = AS_STORED)
        flip(LinalgEngine.triangular_solve(flip(a), flip(b), lower:, transpose:).first)
      end

      # How to read a Cholesky factor as the lower triangle, and then as the upper.
      def cholesky_steps(lower) = lower ? [AS_STORED, ADJOINT] : [ADJOINT, AS_STORED]

      def cholesky_solve(factor, b, lower)
        cholesky_steps(lower).reduce(b) { |sides, transpose| triangular_solve(factor, sides, lower, transpose) }
      end

      # Unlike LAPACK, cuSOLVER lets squares overflow and underflow. This gives each matrix with its largest element
      # brought between 1 and 2**+top+, and the factor that undoes that for a row of values. Shrinking may lose the
      # smallest elements, so by default it goes no further than LAPACK's own.
      def normalized(a, top = Matrices.real_dtype(a) == SFloat ? 40 : 459)
        return [a, 1] if a.empty?

        peaks = Operands.require_finite(a.abs.max(axis: [-2, -1], keepdims: true, nan: true))
        powers = Matrices.nearby_power_of_two(peaks)
        scales = powers / powers.clip(1, 2.0**top)
        [a * (1 / scales), scales[false, 0]]
      end

      # Of two factors in one matrix, the upper has the scales: one for each column, or one for all.
      def rescaled(packed, scales)
        scales.nil? || packed.empty? ? packed : Matrices.triangle(packed * scales.expand_dims(-2), false, packed)
      end

      # R and the reflectors in one matrix, and the reflectors' factors.
      def qr(a)
        unit, scales = normalized(a)
        packed, factors = LinalgEngine.qr(flip(unit))
        [rescaled(flip(packed), scales), factors]
      end

      # The values, +width+ left vectors and +height+ right ones.
      def svd(a, width, height, divide: true)
        polar = a.shape.last(2).min >= POLAR_SIDE && Cumo.backend == :cuda
        # In single precision the polar method perturbs all but the best conditioned matrices, and by far too much.
        unit, scales = polar ? normalized(Matrices.doubled(a), 0) : normalized(a)
        real = Matrices.real_dtype(a)
        tolerance = real::EPSILON
        _, values, left, right, status = LinalgEngine.svd(flip(unit), width:, height:, divide:, polar:, tolerance:)
        check_converged(status)
        [real.cast(values * scales), a.class.cast(flip(left)), a.class.cast(flip(right))]
      end

      def thin_svd(a) = a.shape.last(2).min.then { |count| svd(a, count, count) }

      def singular_values(a, divide: true) = svd(a, 0, 0, divide:).first

      def eigen(a, width, height)
        unit, scales = normalized(a)
        _, values, left, right, status = LinalgEngine.eigen(flip(unit), width:, height:)
        check_converged(status)
        [values * scales, flip(left), flip(right)]
      end

      def hermitian_eigen(a, lower, vectors:, divide:)
        unit, scales = normalized(a)
        basis, values, status = LinalgEngine.hermitian_eigen(flip(unit), lower:, vectors:, divide:)
        check_converged(status)
        [values * scales, (flip(basis) if vectors)]
      end
    end
    private_constant :Routines
  end
end
