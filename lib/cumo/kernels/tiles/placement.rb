# frozen_string_literal: true

require_relative "layout"

module Cumo
  module Kernels
    module Tiles
      # Chooses the threads of a program, and the frame in which each tile is made.
      class Placement
        MOST_REGISTERS = 256
        SUMS = Ractor.make_shareable({ [0, 0] => 0, [0, 1] => 1, [1, 0] => 1 }) # Of strides.

        attr_reader :threads

        def initialize(trace, warps)
          @steps = trace.body.flatten
          @multiplies = @steps.any? { |step| step.op == :dot }
          largest = @steps.max_by { |step| step.type.size }
          @threads = warps ? warps * WARP : threads_for(largest&.type&.size || 1)
          @layouts = {}
          @strides = {}
          @turned = {}
          @held = {}
          check_room(largest) if largest
        end

        def layouts = @layouts.values

        # A product waits for its loads unless another block can work meanwhile, which takes few enough registers.
        # Left alone, the compiler also spends registers on checks, so a checked kernel with light tiles is kept to 80.
        def blocks_at_once(is_checked)
          return words_of(:dot) <= 64 * threads ? [512 / threads, 1].max : 1 if @multiplies

          is_checked && words_of(:load, :variable) <= 48 * threads ? (768 / threads).clamp(1, 16) : 1
        end

        def frame(shape, turned: false)
          long = shape.each_index.select { |axis| shape[axis] > 1 }
          long.reverse! if turned
          extents = ([1, 1] + long.map { |axis| shape[axis] }).last(2)
          layout = @layouts[extents] ||= Layout.new(extents.first, extents.last, threads:, widest:)
          names = long.zip(%i[row column].last(long.size)).to_h
          Frame.new(layout, shape.each_index.map { |axis| names[axis] })
        end

        # The frame in which the tile is at hand, or in which an access's neighbouring threads touch neighbours.
        def natural_frame(tile) = frame(tile.shape, turned: turned?(tile))

        # Whether the integers surely rise by one along the axis, counted from the end.
        def consecutive?(tile, axis) = stride(tile, axis) == 1

        private

        def words_of(*ops) = @steps.sum { ops.include?(_1.op) ? _1.type.size * [_1.type.bytes / 4, 1].max : 0 }

        def threads_for(size)
          return size.clamp(WARP, 128) if size <= 1024

          (size / (@multiplies ? 64 : 16)).clamp(128, 1024)
        end

        # A run is 16 bytes of the narrowest array, within reason.
        def widest
          narrowest = @steps.select { |step| %i[load store].include?(step.op) }.map { |step| step.type.bytes }.min
          @multiplies || narrowest.nil? ? 4 : (16 / narrowest).clamp(1, 8)
        end

        def check_room(tile)
          return if tile.type.size <= MOST_REGISTERS * threads

          raise LimitError, "#{tile.line}: #{tile.type} is too large for #{threads / WARP} warps: make it smaller, " \
                            "or ask for more"
        end

        def turned?(tile)
          return false unless tile.shape.size == 2 && tile.shape.min > 1

          @turned.fetch(tile) { @turned[tile] = made_turned?(tile) }
        end

        def made_turned?(tile)
          first = tile.operands.first
          case tile.op
          when :load, :store, :atomic_add then consecutive?(first, -2) && !consecutive?(first, -1)
          when :view then tile.detail == [1, 0] && !turned?(first)
          else tile.elementwise? && tile.operands.any? { |operand| held?(operand) && turned?(operand) }
          end
        end

        # Whether it depends on values in registers. Offsets and masks do not, and can be computed in any frame.
        def held?(tile)
          @held.fetch(tile) { @held[tile] = tile.op == :load || tile.operands.any? { |operand| held?(operand) } }
        end

        # 0, 1 or, when it is not known, nil.
        def stride(tile, axis)
          return 0 if (tile.shape[axis] || 1) == 1

          @strides.fetch([tile, axis]) { @strides[[tile, axis]] = stride_by_op(tile, axis) }
        end

        def stride_by_op(tile, axis)
          case tile.op
          when :arange then 1
          when :cast then stride(tile.operands.first, axis)
          when :view then stride_of_view(tile, axis)
          when :ADD then SUMS[tile.operands.map { stride(_1, axis) }]
          end
        end

        def stride_of_view(tile, axis)
          own = tile.detail.index(axis + tile.shape.size)
          own ? stride(tile.operands.first, own - tile.detail.size) : 0
        end
      end
    end
  end
end
