# frozen_string_literal: true

require_relative "samples"

# Sample arrays of one shape whose elements lie in different ways.
module Layouts
  LAYOUTS = %i[dense misaligned transposed stepped indexed].freeze

  def laid_out(xm, layout, dtype, shape, **options)
    *outer, inner = shape
    make = ->(extents) { Samples.sample(xm, dtype, extents, **options) }
    case layout
    when :dense then make[shape]
    when :misaligned then make[[*outer, inner + 1]][false, 1..inner]
    when :transposed then make[shape.reverse].transpose
    when :stepped then make[[*outer, inner * 2]][false, ((inner * 2) - 1).step(0, -2)]
    when :indexed then make[shape][Array.new(shape.first) { |i| i * i % shape.first }, false]
    end
  end
end
