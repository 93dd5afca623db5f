# frozen_string_literal: true

module Cumo
  # Ways to join arrays, each of them one concatenation. Called on a dtype, they give that dtype.
  class NArray
    class << self
      # Joins along the first axis. A vector counts as a row.
      def vstack(arrays)
        concatenate(stackable(arrays, 2) { 0 }, axis: 0)
      end

      # Joins along the second axis, or vectors end to end.
      def hstack(arrays)
        parts = stackable(arrays, 1) { 0 }
        concatenate(parts, axis: parts.any? { |part| part.ndim > 1 } ? 1 : 0)
      end

      # Joins along the third axis. A matrix counts as a layer, and a vector as a layer of one row.
      def dstack(arrays)
        concatenate(stackable(arrays, 3) { |rank| rank == 2 ? -1 : 0 }, axis: 2)
      end

      # Joins along the second axis. A vector counts as a column.
      def column_stack(arrays)
        concatenate(stackable(arrays, 2) { -1 }, axis: 1)
      end

      private

      # Arrays of at least +rank+ axes. The block says where an array of a given rank gets its next axis.
      def stackable(arrays, rank)
        Argument.list("arrays", arrays).map do |item|
          part = item.is_a?(NArray) ? item : cast(item)
          part = part.expand_dims(yield(part.ndim)) while part.ndim < rank
          part
        end
      end
    end

    # A copy with +other+ at the end of +axis+, in this dtype. Without an axis, both are flattened.
    def append(other, axis: nil)
      other = self.class.cast(other)
      return self.class.hstack([flatten, other.flatten]) unless axis
      raise DimensionError, "cannot append shape #{other.shape} to shape #{shape}" unless other.ndim == ndim

      self.class.concatenate([self, other], axis: axis)
    end
  end
end
