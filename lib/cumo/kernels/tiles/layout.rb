# frozen_string_literal: true

module Cumo
  module Kernels
    module Tiles
      WARP = 32

      # Which thread holds which elements of a tile: the Layout of device/tile.cuh. A kernel has one for each size.
      class Layout
        attr_reader :rows, :columns

        # Sixteen threads side by side fill a cache line, and leave each thread a nearly square share for dot.
        def initialize(rows, columns, threads:, widest:)
          @rows = rows
          @columns = columns
          @width = (rows * columns / threads).clamp(1, [columns, widest].min)
          @across = [columns / @width, [16, threads / rows].max, threads].min
          @down = [rows, threads / @across].min
        end

        def threads = @down * @across
        def name = "Tile#{rows}x#{columns}"
        def definition = "using #{name} = Layout<#{[rows, columns, @width, @down, @across].join(", ")}>;\n"

        # Among how many warps a row, or a column, is shared.
        def parts(of_rows) = of_rows ? [@across / WARP, 1].max : (threads / WARP).clamp(1, @down)
      end

      # A tile as a layout's threads see it. Each of its axes runs along the layout's :row or :column, or is broadcast.
      class Frame
        attr_reader :layout, :axes

        def initialize(layout, axes)
          @layout = layout
          @axes = axes
        end

        # The frame of an operand of this shape.
        def narrow(shape)
          Frame.new(layout, axes.last(shape.size).map.with_index { |axis, own| axis if shape[own] > 1 })
        end

        def key = uniform? ? nil : [layout, axes]
        def uniform? = axes.none?
        def coordinate(axis) = axes[axis] ? "#{layout.name}::#{axes[axis]}(r)" : "0"

        # Of the elements in an array where each axis has the given pitch.
        def position(pitches)
          terms = axes.each_index.select { |axis| axes[axis] }.map { |axis| "#{coordinate(axis)} * #{pitches[axis]}" }
          terms.empty? ? "0" : terms.join(" + ")
        end

        # The pitches of the layout's rows and columns in such an array.
        def pitches(of_axes) = %i[row column].map { |axis| axes.index(axis)&.then { |own| of_axes[own] } || 0 }
      end
    end
  end
end
