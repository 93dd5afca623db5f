# frozen_string_literal: true

module Cumo
  module Linalg
    # Small operations on batches of matrices, which fuse and never wait. They all accept empty ones.
    module Matrices
      module_function

      def transpose(a) = a.swapaxes(-1, -2)

      def complex?(a) = a.respond_to?(:imag)

      def conjugate(a) = complex?(a) ? a.conj : a

      def adjoint(a) = conjugate(transpose(a))

      def batch(a) = a.shape[0...-2]

      def real_dtype(a) = a.is_a?(SFloat) || a.is_a?(SComplex) ? SFloat : DFloat

      def doubled(a) = (complex?(a) ? DComplex : DFloat).cast(a)

      def epsilon(a) = real_dtype(a)::EPSILON

      def exponents(sizes) = NMath.log2(sizes).floor

      # Dividing by it keeps squares in range, and rounds nothing.
      def nearby_power_of_two(sizes)
        limit = sizes.is_a?(SFloat) ? 126 : 1022
        NMath.exp2(exponents(sizes).clip(-limit, limit))
      end

      def choose(condition, chosen, other) = LinalgEngine.choose(condition, chosen, other)

      # For each element, how many columns right of the diagonal it is.
      def offsets(rows, columns) = Int32.new(1, columns).seq - Int32.new(rows, 1).seq

      def offsets_in(a) = offsets(a.shape[-2], a.shape[-1])

      def in_triangle(a, lower) = lower ? offsets_in(a).le(0) : offsets_in(a).ge(0)

      def on_diagonal(a) = offsets_in(a).eq(0)

      # One triangle of +a+, with +rest+ in the other.
      def triangle(a, lower, rest = 0) = choose(in_triangle(a, lower), a, rest)

      def with_unit_diagonal(a) = choose(offsets_in(a).ne(0), a, 1)

      # The Hermitian or symmetric matrices that one triangle describes.
      def mirror(a, lower, hermitian: true)
        return triangle(a, lower, transpose(a)) unless hermitian && complex?(a)

        choose(on_diagonal(a), a.class.cast(a.real), triangle(a, lower, adjoint(a)))
      end

      def identity(dtype, size) = dtype.cast(offsets(size, size).eq(0))

      # An identity matrix for each matrix of +a+.
      def identities(a, size = a.shape[-1]) = a.class.zeros([*batch(a), 1, 1]) + identity(a.class, size)

      # A view of the leading rows and columns.
      def corner(a, rows, columns)
        shape = [*batch(a), rows, columns]
        shape.include?(0) ? a.class.zeros(shape) : a[false, 0...rows, 0...columns]
      end

      def columns(a, range) = a.empty? ? a.class.zeros(a.shape[0...-1] + [range.size]) : a[false, range]

      # A copy without the last axis. It is an array even if that leaves no axis.
      def first_column(a) = a.empty? ? a.class.zeros(a.shape[0...-1]) : a[false, 0].dup

      def product(a, b)
        return a.dot(b) unless a.empty? || b.empty?

        a.send(:check_factors, b)
        a.class.zeros([*batch(a), a.shape[-2], 1]) + a.class.zeros([*batch(b), 1, b.shape[-1]])
      end

      # A number for each matrix, as a matrix that broadcasts against it.
      def spread(numbers) = numbers.expand_dims(-1).expand_dims(-1)

      # The same number for each matrix: what a reduction that leaves the batch would give.
      def constant(a, dtype, value) = a.ndim == 2 ? dtype.cast(value).extract : dtype.new(batch(a)).fill(value)
    end
    private_constant :Matrices
  end
end
