# frozen_string_literal: true

module Cumo
  # Packed truth values, which comparisons give and which index other arrays as masks.
  class Bit
    # How many elements are 0, along the axes.
    def count_false(*axes, **options) = (~view).count_true(*reduced_axes(*axes, **options), **options.except(:axis))

    # Whether no element is 1, along the axes.
    def none?(*axes, **options)
      found = any?(*axes, **options)
      found.is_a?(Bit) ? ~found : !found
    end

    # The flat positions of the ones, and those of the zeros.
    def where2 = [where, (~view).where]

    # The view of +array+ where this mask is 1.
    def mask(array) = Argument.having(:new_narray, "what is masked", "an array", array)[self]

    alias count count_true
    alias count_1 count_true
    alias count_0 count_false
  end
end
