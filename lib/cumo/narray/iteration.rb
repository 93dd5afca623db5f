# frozen_string_literal: true

module Cumo
  # Calls a block for each element, in row-major order. These run in Ruby, at Ruby's speed.
  class NArray
    # Yields each element.
    def each(&)
      return enum_for(:each) { size } unless block_given?

      visit_elements(false, nil, &)
      self
    end

    # Yields each element and its coordinates.
    def each_with_index(&)
      return enum_for(:each_with_index) { size } unless block_given?

      visit_elements(true, nil, &)
      self
    end

    # An array of the block's results, in the same dtype. An +inplace+ array takes each one at once.
    def map(&)
      return enum_for(:map) { size } unless block_given?

      inplace? ? visit_elements(false, self, &) : with_elements(visit_elements(false, [], &))
    end

    # Like #map, but yields each element's coordinates too.
    def map_with_index(&)
      return enum_for(:map_with_index) { size } unless block_given?

      inplace? ? visit_elements(true, self, &) : with_elements(visit_elements(true, [], &))
    end

    private

    def with_elements(values)
      result = new_narray
      Placement.beside(self) { result.flatten.store(values) }
      result
    end

    # The value is converted as an item of a list is.
    def put_element(coordinates, value) = self[*coordinates, :new].store([value])
  end
end
