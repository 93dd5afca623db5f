# frozen_string_literal: true

require_relative "assembly"

module Cumo
  module Sparse
    # What {CSR} and {COO} share. A matrix never changes: it copies what it is given, and hands out copies.
    # Its entries are in row-major order, each place has at most one, and an entry may be zero.
    class Matrix
      MARSHAL_VERSION = 1
      INSPECTED_ENTRIES = 10
      private_constant :MARSHAL_VERSION, :INSPECTED_ENTRIES

      class << self
        # The elements of a two-dimensional array that are not zero. Integers become DFloat.
        def from_dense(array) = assemble(Assembly.from_dense(Input.array(array, "a dense matrix")))

        # The matrix that has <tt>values[i]</tt> in row <tt>rows[i]</tt> and column <tt>columns[i]</tt>.
        # They may come in any order, and values in the same place are summed.
        # @raise [IndexError] if an index is negative or outside +shape+
        def from_triplets(rows, columns, values, shape:)
          assemble(COO.new(rows, columns, values, shape:).send(:entries))
        end

        # The identity matrix.
        def eye(size, dtype: DFloat)
          shape = Input.shape([size, size])
          return assemble(Assembly.empty(shape, Input.dtype(dtype))) if size.zero?

          diagonal = Int32.new(size).seq
          assemble([Pattern.new(shape, diagonal, rows: diagonal), Input.dtype(dtype).ones(size)])
        end

        private

        def assemble(entries) = allocate.send(:adopt, entries)
      end

      # For {COO} this is {from_triplets}. For {CSR}, +rows+ are the row offsets: row +r+ has the entries from
      # <tt>rows[r]</tt> up to <tt>rows[r + 1]</tt>, in any order, and values in the same place are summed.
      def initialize(rows, columns, values, shape:)
        shape = Input.shape(shape)
        values = Input.values(values)
        columns = Input.indices(columns, shape[1], "column indices", values.size)
        adopt(Assembly.canonical(read_pattern(shape, rows, columns), values))
      end

      # The numbers of rows and of columns.
      def shape = pattern.shape.dup

      # Always 2.
      def ndim = 2

      # The number of entries.
      def nnz = pattern.size

      # SFloat, DFloat, SComplex or DComplex.
      def dtype = data.class

      # The number of the device that holds the entries, or nil when they are on the host.
      def device = data.device

      # Each entry's value.
      def values = data.dup

      # Each entry's row, as Int32.
      def row_indices = pattern.rows.dup

      # Each entry's column, as Int32.
      def column_indices = pattern.columns.dup

      # The same entries as a {CSR} matrix.
      def to_csr = CSR.send(:assemble, entries)

      # The same entries as a {COO} matrix.
      def to_coo = COO.send(:assemble, entries)

      # An array with zeros where there is no entry.
      def to_dense = dtype.zeros(shape).tap { |dense| dense[pattern.positions] = data unless pattern.empty? }

      # The same entries in another of the four dtypes.
      def cast_to(dtype) = Input.dtype(dtype) == self.dtype ? self : with_values(data_as(dtype))

      # The transposed matrix, in the same format. It is computed once, and kept as long as this one is.
      def transpose
        @memo.fetch(:transpose) do
          matrix = @is_traced ? transposed : Replay.aside { Placement.beside(data) { transposed } }
          @memo.frozen? ? matrix : @memo[:transpose] = matrix
        end
      end

      # The elements of the main diagonal, as an array.
      def diagonal
        result = dtype.zeros(pattern.shape.min)
        chosen = entries_where { pattern.rows.eq(pattern.columns) }
        result[pattern.columns[chosen]] = data[chosen] unless chosen.empty?
        result
      end

      # The matrix without its entries that are zero, such as those that cancelled in a sum.
      def drop_zeros
        kept = entries_where { data.ne(0) }
        return self if kept.size == nnz

        derive(kept.empty? ? Assembly.empty(shape, dtype) : [pattern.select(kept), data[kept].dup])
      end

      # Whether +other+ is a sparse matrix of the same shape and elements, whatever its format and its zero entries.
      def ==(other) = other.is_a?(Matrix) && shape == other.shape && drop_zeros.same_entries?(other.drop_zeros)

      # The format, dtype and shape, and the first entries.
      def inspect
        lines = Array.new([nnz, INSPECTED_ENTRIES].min) do |entry|
          place = [pattern.rows, pattern.columns].map { |indices| indices.aref_cpu(entry) }
          " (#{place.join(", ")}) #{Inspector.format_number(data.aref_cpu(entry))}"
        end
        lines << " ..." if nnz > INSPECTED_ENTRIES
        ["#{self.class}(#{dtype})#shape=[#{shape.join(",")}],nnz=#{nnz}", *lines].join("\n")
      end

      # What Marshal.dump writes: a version, the shape, and the three arrays that +new+ takes.
      def marshal_dump = [MARSHAL_VERSION, shape, *arrays]

      # Checks the data as +new+ does. A process must <tt>require "cumo/sparse"</tt> before it loads a matrix.
      def marshal_load(dump)
        unless dump.is_a?(Array) && dump.size == 5 && MARSHAL_VERSION.eql?(dump[0])
          raise ArgumentError, "the marshal data of #{self.class} must be [#{MARSHAL_VERSION}, shape, and three arrays]"
        end

        # A subclass's initialize may take anything.
        Matrix.instance_method(:initialize).bind_call(self, dump[2], dump[3], dump[4], shape: dump[1])
        self
      end

      protected

      attr_reader :pattern, :data

      def data_as(dtype) = pattern.empty? ? dtype.new(0) : dtype.cast(data)

      def same_entries?(other)
        nnz == other.nnz && (pattern.empty? || (pattern.positions == other.pattern.positions && data == other.data))
      end

      private

      def entries = [pattern, data]

      def adopt(entries)
        raise TypeError, "choose a format: CSR or COO" if instance_of?(Matrix)
        raise FrozenError.new("a #{self.class} never changes", receiver: self) if @memo

        @pattern, @data = entries
        @data.freeze
        @memo = {}
        @is_traced = !Replay.current.nil? # Otherwise what it keeps must outlast a compiled block's trace.
        self
      end

      def read_pattern(shape, rows, columns)
        Pattern.new(shape, columns, rows: Input.indices(rows, shape[0], "row indices", columns.size))
      end

      def derive(entries) = self.class.send(:assemble, entries)

      def with_values(values) = derive([pattern, values])

      def entries_where = pattern.empty? ? Int32.new(0) : yield.where

      def transposed
        return derive(Assembly.empty(shape.reverse, dtype)) if pattern.empty?

        flipped, order = pattern.transpose
        derive([flipped, data[order].dup])
      end
    end
  end
end
