# frozen_string_literal: true

module Bench
  # How labels and numbers are written in a table. A missing number stays nil.
  module Cells
    module_function

    # A label with a call, an index or an operator in it is code.
    def label(text) = text.match?(/\w\.[a-z]|\w[(\[]|[*+]|_/) && !text.include?("`") ? "`#{text}`" : text

    # At least three significant digits.
    def milliseconds(seconds)
      seconds && format("%.*f", (2 - Math.log10(seconds * 1000).floor).clamp(0..), seconds * 1000)
    end

    def megabytes(bytes) = bytes && format("%.1f", bytes / 1e6)

    def ratio(value) = value && format("%.*f×", value < 100 ? 2 : 0, value)

    def percent(value) = value && format("%.0f%%", 100 * value)
  end
end
