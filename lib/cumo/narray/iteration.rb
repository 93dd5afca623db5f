# frozen_string_literal: true

module Cumo
  # Calls a block for each element, in row-major order. These run in Ruby, at Ruby's speed.
  class NArray
    # Yields each element.
    def each
      return enum_for(:each) { size } unless block_given?

      size.times { |position| yield aref_cpu(position) }
      self
    end

    # Yields each element and its coordinates.
    def each_with_index
      return enum_for(:each_with_index) { size } unless block_given?

      extents = shape
      size.times { |position| yield [aref_cpu(position), *coordinates_of(position, extents)] }
      self
    end

    # An array of the block's results, in the same dtype.
    def map
      return enum_for(:map) { size } unless block_given?

      with_elements(Array.new(size) { |position| yield aref_cpu(position) })
    end

    # Like #map, but yields each element's coordinates too.
    def map_with_index
      return enum_for(:map_with_index) { size } unless block_given?

      extents = shape
      with_elements(Array.new(size) { |position| yield [aref_cpu(position), *coordinates_of(position, extents)] })
    end

    private

    def coordinates_of(position, extents)
      extents.reverse.map do |extent|
        position, coordinate = position.divmod(extent)
        coordinate
      end.reverse
    end

    def with_elements(values)
      result = new_narray
      result.flatten.store(values)
      inplace? ? store(result) : result
    end
  end
end
