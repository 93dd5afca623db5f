# frozen_string_literal: true

module Cumo
  # The elements as Strings.
  class NArray
    # An RObject of the same shape, which holds <tt>pattern % element</tt>. Floats default to C's <tt>%g</tt>.
    def format(pattern = nil)
      RObject.allocate.marshal_load([MARSHAL_VERSION, shape, 0, format_to_a(pattern).flatten])
    end

    # The Strings of #format, nested as in #to_a.
    def format_to_a(pattern = nil) = format_nested(to_a, [ndim, 1].max, pattern && Argument.string("pattern", pattern))

    private

    # Counts the levels, because an element of an RObject may itself be an Array.
    def format_nested(value, depth, pattern)
      return value.map { |part| format_nested(part, depth - 1, pattern) } if depth.positive?
      return pattern % value if pattern

      is_a?(RObject) ? value.to_s : Inspector.format_number(value)
    end
  end
end
