# frozen_string_literal: true

module Cumo
  module Data
    # Samples that stay where batches are made: the rows of one array for each field.
    class ResidentRows
      attr_reader :fields

      # If the arrays are snapshots, their +originals+ are kept alive, since the engine would copy what has no owner.
      def initialize(fields, arrays, originals = nil)
        @fields = fields
        @arrays = arrays
        @originals = originals
      end

      def size = @arrays.fetch(0).shape.fetch(0)

      def read = @arrays.fetch(0)

      def settle(chosen, _resident)
        arrays = fields.zip(@arrays).map do |field, array|
          rows = chosen ? array[chosen, false] : array
          rows.contiguous? && !rows.is_a?(Bit) ? rows : field.stored_dtype.cast(rows).dup
        end
        # A later write to a source must not reach the batches.
        ResidentRows.new(fields, FileRoutines.snapshots(arrays), arrays)
      end

      def open(_feed, _column, _steps) = self

      def take = @arrays

      def close = nil
    end
    private_constant :ResidentRows
  end
end
