# frozen_string_literal: true

require_relative "masked"

module Cumo
  module Compile
    # A view whose place is known only in a replay: an index or a slice's start is a stand-in, or an Integer picks from
    # an axis that was gathered. Its shape is the same in every call.
    class Subscripts
      RESTS = [false, :~, :rest].freeze
      MARKS = %i[+ sum reduce].freeze

      # The binding calls this. `use` is :read, :write, :write_list or :slice, which keeps the axes of single indices.
      def self.select(array, indices, use) = new(array, indices, use).view

      # A store of one number through masks needs no list of their places. Nil if this is not such a store.
      def self.fill_masked(array, indices, number)
        view, mask = new(array, indices, :slice).masked_view if indices.any?(Bit)
        view.store(Cumo.where(mask, array.class.cast(number), view)) if mask
      end

      # The binding calls these two when a mask is traced.
      def self.take_masked(array, indices) = Masked.new(*new(array, indices, :slice).choose)
      def self.store_masked(array, indices, masked) = masked.store_in(*new(array, indices, :slice).choose)

      def initialize(array, indices, use)
        @array = array
        @indices = indices
        @use = use
      end

      # Each moving subscript first takes its whole axis, and is then narrowed.
      def view
        view = @array.slice(*@indices.map { |index| moving?(index) || index })
        axes = axes_of(view)
        axes.each_with_index do |index, axis|
          view = narrow(view, axis, index) or return pinned_view if moving?(index)
        end
        @use == :slice ? marked(view, axes) : drop_axes(view, axes)
      end

      # The view in which each mask takes its whole axis, and where they all hold. Listed indices may repeat.
      def masked_view
        return [@array, @indices.grep(Bit).find { |bits| bits.shape == @array.shape }] if @indices.size == 1
        return if @indices.grep_v(Bit).any? { |index| Variables.one_of?(index, [Array, NArray]) }

        view = @array.slice(*@indices.map { |index| index.is_a?(Bit) || index })
        [view, mask_for(view)]
      end

      # The same for one mask, which comes as a Masked::Choice.
      def choose
        source, *others = @indices.grep(Bit)
        Masked.refuse if source.nil? || others.any? || @array.inplace?
        copy = source.dup
        @indices = @indices.map { |index| source.equal?(index) ? copy : index }
        view, spread = masked_view
        Masked.refuse unless spread
        [view, Masked::Choice.new(source, copy, spread, [view.shape, spread.shape, dropped_axes(view)])]
      end

      private

      def dropped_axes(view) = axes_of(view).each_with_index.filter_map { |index, axis| axis if index.is_a?(Numeric) }

      # Nil if a mask does not fit its axis.
      def mask_for(view)
        masks = axes_of(view).each_with_index.select { |index, _| index.is_a?(Bit) }
        return unless masks.all? { |bits, axis| bits.shape == [view.shape[axis]] }

        masks.map { |bits, axis| with_trailing_axes(bits, view.ndim - 1 - axis) }.reduce(:&)
      end

      def with_trailing_axes(bits, count) = count.zero? ? bits : with_trailing_axes(bits.expand_dims(-1), count - 1)

      def axes_of(view)
        @indices.flat_map { |index| among?(RESTS, index) ? [true] * (view.ndim - @indices.size + 1) : [index] }
      end

      def range?(index) = Variables.one_of?(index, [Range, Enumerator::ArithmeticSequence])
      def moving?(index) = (range?(index) ? [index.begin, index.end] : [index]).any?(StandIn)
      def among?(symbols, index) = symbols.any? { |symbol| symbol.equal?(index) }

      # Nil if the subscript leaves the axis, or crosses from its end to its start.
      def narrow(view, axis, index)
        return narrow_by(view, axis, index.truncate, 0..0, nil) unless range?(index)

        start = index.begin
        distance = start.distance_to(index.end) if start.is_a?(StandIn)
        distance or Trace.refuse("a slice needs the same length in every call, as t...(t + 4) has. Take all that it " \
                                 "may cover and mask the rest, or make its length a keyword")
        step = index.is_a?(Range) ? 1 : Integer(index.step)
        narrow_by(view, axis, start, Range.new(0, distance, index.exclude_end?), step)
      end

      def narrow_by(view, axis, start, offsets, step)
        extent = view.shape.fetch(axis)
        count = (offsets % (step || 1)).size
        valid = valid_starts(extent, offsets, step || 1)
        return if count.zero?

        first = start.coordinate(valid, [0, -offsets.end].min, extent, step ? RangeError : IndexError) or return
        Native.pick(view, axis, count == 1 ? first.expand_dims(0) : Int64.new(count).seq(0, step) + first)
      end

      def valid_starts(extent, offsets, step)
        highest = offsets.exclude_end? && step.positive? ? extent : extent - 1
        [0, -offsets.end].max..[extent - 1, highest - offsets.end].min
      end

      # With the numbers themselves, the plain subscripts give their own answer or their own error.
      def pinned_view
        Subscripts.select(@array, @indices.map { |index| moving?(index) ? pinned(index) : index }, @use)
      end

      def pinned(index)
        return index.pinned unless range?(index)

        range = Range.new(index.begin.pinned, index.end.pinned, index.exclude_end?)
        index.is_a?(Range) ? range : range % index.step
      end

      def drop_axes(view, axes)
        return element(view) if axes.all?(Numeric)
        return single_axes_first(view, axes) if @use == :write

        axes.each_index.reverse_each { |axis| view = Native.drop_axis(view, axis) if axes[axis].is_a?(Numeric) }
        marked(view, axes.grep_v(Numeric))
      end

      # An array broadcasts over these as if they were gone, and dropping one would cost a kernel for its table.
      def single_axes_first(view, axes)
        view.transpose(*axes.each_index.partition { |axis| axes[axis].is_a?(Numeric) }.flatten)
      end

      # No view without axes can move. The binding itself takes the number from one that Integers select.
      def element(view)
        return view unless @use == :read

        Trace.refuse("a view without axes cannot move from call to call") unless @indices.all?(Numeric)
        copy = view.dup.flatten[0, false]
        @indices.any?(StandIn) ? copy.extract : copy
      end

      def marked(view, axes)
        marks = axes.map { |index| among?(MARKS, index) ? index : true }
        marks.all?(true) ? view : view[*marks]
      end
    end
  end
end
