# frozen_string_literal: true

module Cumo
  # Comparison of whole arrays.
  class NArray
    # Whether +other+ has the same shape and equal elements. Beside floats, a Ruby number takes their precision.
    def ==(other)
      other = comparable(other)
      return false unless other.is_a?(NArray) && !other.is_a?(Struct) && shape == other.shape

      empty? || (is_a?(Bit) ? other.eq(self) : eq(other)).all?
    rescue TypeError
      false
    end

    private

    def comparable(other)
      return NumoBridge.import(other) unless other.is_a?(Array) || other.is_a?(Numeric)

      respond_to?(:isnan) ? coerce(other).first : NArray.cast(other)
    end
  end
end
