# frozen_string_literal: true

module Cumo
  # Mirrored and rotated views.
  class NArray
    # A view with the columns in reverse order.
    def fliplr = reverse(1)

    # A view with the rows in reverse order.
    def flipud = reverse(0)

    # A view turned +k+ quarter turns, from the first of +axes+ towards the second.
    def rot90(k = 1, axes = [0, 1])
      first, second = axes
      case Argument.integer("k", k) % 4
      when 0 then view
      when 1 then swapaxes(first, second).reverse(first)
      when 2 then reverse(first, second)
      else swapaxes(first, second).reverse(second)
      end
    end
  end
end
