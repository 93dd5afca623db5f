# frozen_string_literal: true

module Cumo
  module Sparse
    # Where a matrix has entries: in row-major order, and each place once. Its arrays are frozen and never handed out.
    # It is given the entries' rows or the rows' offsets, and works out the other when that is first needed.
    class Pattern
      attr_reader :shape, :columns

      def self.empty(shape) = new(shape, Int32.new(0), rows: Int32.new(0))

      # From positions in the flattened matrix.
      def self.at(shape, positions)
        new(shape, Int32.cast(positions % shape[1]), rows: Int32.cast(positions / shape[1]))
      end

      def initialize(shape, columns, **rows_or_offsets)
        @shape = shape.freeze
        @columns = columns.freeze
        @known = rows_or_offsets.transform_values(&:freeze)
        @is_traced = !Replay.current.nil?
      end

      def size = columns.size

      def empty? = columns.empty?

      def rows = known(:rows) { empty? ? Int32.new(0) : ranks(offsets[1..], size)[0...size] }

      def offsets = known(:offsets) { empty? ? Int32.zeros(shape[0] + 1) : ranks(rows + 1, shape[0]) }

      # The same without the entries' rows, which take more memory than the offsets.
      def compressed = @known.key?(:rows) ? lasting { Pattern.new(shape, columns, offsets:) } : self

      # In the flattened matrix. The narrower dtype sorts in half the time.
      def positions
        dtype = shape[0] * shape[1] < 2**31 ? Int32 : Int64
        (dtype.cast(rows) * shape[1]) + columns
      end

      # The pattern of the listed entries.
      def select(entries) = Pattern.new(shape, columns[entries].dup, rows: rows[entries].dup)

      # The transposed pattern, and the entry of this one that each of its entries is. The sort is stable.
      def transpose
        order = columns.sort_index
        [Pattern.new([shape[1], shape[0]], rows[order].dup, rows: columns[order].dup), order]
      end

      # The matrix with these values, as the routines take it.
      def with(values) = [offsets, columns, values, shape[1]]

      # The product of the matrix that has these values with a dense array. No other object ever gets this one's id.
      def times(values, factor) = SparseRoutines.times_dense(with(values), object_id, longest_row, factor)

      # Only matrices that were computed from one another share their indices.
      def shared_with?(other) = columns.equal?(other.columns)

      private

      def longest_row = known(:longest_row) { (offsets[1..] - offsets[0...-1]).max.to_i }

      # How many of the numbers are at most 0, 1, and so on to +last+.
      def ranks(numbers, last) = Int32.cast(numbers.bincount(minlength: last + 1).cumsum)

      # Sharing between Ractors freezes the Hash.
      def known(name, &) = @known[name] || (@known.frozen? ? lasting(&) : (@known[name] = lasting(&).freeze))

      # What is kept with a pattern from outside a compiled block must outlast the block's trace.
      def lasting(&work) = @is_traced ? yield : Replay.aside { Placement.beside(columns, &work) }
    end
    private_constant :Pattern
  end
end
