# frozen_string_literal: true

module Cumo
  # Stands in for an array before the Inspector, with a String for each element.
  class Captions
    def initialize(array, &caption)
      @array = array
      @caption = caption
    end

    def shape = @array.shape

    def ndim = @array.ndim

    def aref_cpu(position) = @caption.call(@array.aref_cpu(position))

    def extract_cpu = aref_cpu(0)
  end
  private_constant :Captions
end
