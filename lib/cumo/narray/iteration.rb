# frozen_string_literal: true

module Cumo
  # Calls a block for each element, in row-major order.
  class NArray
    # Yields each element.
    def each(&)
      return enum_for(:each) { size } unless block_given?

      visit_elements(false, &)
    end

    # Yields each element and its coordinates.
    def each_with_index(&)
      return enum_for(:each_with_index) { size } unless block_given?

      visit_elements(true, &)
    end

    # An array of the block's results, in the same dtype. An +inplace+ array takes each one at once.
    def map(&)
      return enum_for(:map) { size } unless block_given?

      map_elements(false, &)
    end

    # Like #map, but yields each element's coordinates too.
    def map_with_index(&)
      return enum_for(:map_with_index) { size } unless block_given?

      map_elements(true, &)
    end
  end
end
