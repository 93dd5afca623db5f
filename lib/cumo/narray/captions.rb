# frozen_string_literal: true

# The text of arrays whose elements are no numbers.
module Cumo
  # Stands in for an array before the Inspector, with a String for each element.
  class Captions
    def initialize(array, &caption)
      @array = array
      @caption = caption
    end

    # The elements, or dots for an array that is met again among its own.
    def text
      open = Thread.current[:cumo_open_captions] ||= {}.compare_by_identity # steep:ignore UnannotatedEmptyCollection
      return "[...]" if open.key?(@array)

      begin
        open[@array] = true
        "\n#{Inspector.new(_ = self).text}"
      ensure
        open.delete(@array)
      end
    end

    def shape = @array.shape

    def ndim = @array.ndim

    def aref_cpu(position) = @caption.call(@array.aref_cpu(position))

    def extract_cpu = aref_cpu(0)
  end

  # Inspects an array whose elements are no numbers. The includer supplies +caption_of+.
  module Captioned
    # The class, the shape and the first elements.
    def inspect
      return super if empty? || !allocated?

      captions = Captions.new(self) { |element| caption_of(element) }
      "#{self.class}#{"(view)" if view?}#shape=[#{shape.join(",")}]#{captions.text}"
    end
  end
  private_constant :Captions, :Captioned
end
