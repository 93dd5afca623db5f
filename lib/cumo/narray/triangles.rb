# frozen_string_literal: true

module Cumo
  # Diagonals and triangles of the last two axes. Diagonal +k+ lies +k+ columns right of the main one.
  class NArray
    class << self
      # The flat positions of diagonal +k+ in a matrix of +m+ rows and +n+ columns.
      def diag_indices(m, n, k = 0)
        m = Argument.integer("m", m)
        n = Argument.integer("n", n)
        k = Argument.integer("k", k)
        row = [-k, 0].max
        count = [m - row, n - row - k].min
        (m * n > Int32::MAX ? Int64 : Int32).new([count, 0].max).seq(count.positive? ? (row * (n + 1)) + k : 0, n + 1)
      end

      # The flat positions on and above diagonal +k+ in a matrix of +m+ rows and +n+ columns.
      def triu_indices(m, n, k = 0) = diagonal_numbers(m, n).ge(k).where

      # The flat positions on and below diagonal +k+ in a matrix of +m+ rows and +n+ columns.
      def tril_indices(m, n, k = 0) = diagonal_numbers(m, n).le(k).where

      private

      def diagonal_numbers(m, n) = Int64.new(1, n).seq - Int64.new(m, 1).seq
    end

    # Square matrices that have the last axis as diagonal +k+, and zeros elsewhere.
    def diag(k = 0)
      raise ShapeError, "diag needs at least one axis, not shape #{shape}" if ndim.zero?

      k = Argument.integer("k", k)
      side = shape.fetch(-1) + k.abs
      matrices = Placement.beside(self) { self.class.zeros(*shape.take(ndim - 1), side, side) }
      matrices.diagonal(k).store(self) unless empty?
      matrices
    end

    # The sum of a diagonal of two axes, by default the last two.
    def trace(offset = nil, axes = nil, nan: false) = as_numbers.diagonal(offset, axes).sum(axis: -1, nan: nan)

    # The flat positions of diagonal +k+ in one matrix.
    def diag_indices(k = 0) = Placement.beside(self) { NArray.diag_indices(matrix_extent(-2), matrix_extent(-1), k) }

    # The flat positions on and above diagonal +k+ in one matrix.
    def triu_indices(k = 0) = Placement.beside(self) { NArray.triu_indices(matrix_extent(-2), matrix_extent(-1), k) }

    # The flat positions on and below diagonal +k+ in one matrix.
    def tril_indices(k = 0) = Placement.beside(self) { NArray.tril_indices(matrix_extent(-2), matrix_extent(-1), k) }

    # A copy with zeros below diagonal +k+.
    def triu(k = 0) = dup.triu!(k)

    # A copy with zeros above diagonal +k+.
    def tril(k = 0) = dup.tril!(k)

    # Writes zeros below diagonal +k+.
    def triu!(k = 0) = clear_in_each_matrix(diagonal_numbers.lt(k))

    # Writes zeros above diagonal +k+.
    def tril!(k = 0) = clear_in_each_matrix(diagonal_numbers.gt(k))

    private

    def diagonal_numbers = NArray.send(:diagonal_numbers, matrix_extent(-2), matrix_extent(-1))

    def matrix_extent(axis)
      raise ShapeError, "a matrix needs at least two axes, not shape #{shape}" if ndim < 2

      shape.fetch(axis)
    end

    # A compiled block cannot list the places, whose number is known only when the mask has been computed.
    def clear_in_each_matrix(mask)
      return empty? ? self : store(Cumo.where(mask, 0, self)) if Replay.current

      positions = mask.where
      return self if positions.empty? || empty?

      area = matrix_extent(-2) * matrix_extent(-1)
      self[ndim == 2 ? positions : (Int64.new(size / area, 1).seq(0, area) + positions).flatten] = 0
      self
    end
  end
end
