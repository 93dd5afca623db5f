# frozen_string_literal: true

require_relative "../inputs"

module Bench
  module Cliffs
    # A view of an array of small random integers. It is both a recipe for Cumo and a model in plain Ruby, which knows
    # each element's value and the memory that the view covers.
    class View
      SECTOR = 32
      # The values repeat with this prime period, which makes a long reduction quick to predict.
      PERIOD = 10_007
      VALUES = Array.new(2) { |seed| Random.new(seed).then { |random| Array.new(PERIOD) { random.rand(61) } } }.freeze
      ELEMENT_BYTES = { Bit: 1 / 8r, Int8: 1, UInt8: 1, Int16: 2, Int32: 4, Int64: 8, SFloat: 4, DFloat: 8,
                        SComplex: 8, DComplex: 16 }.freeze

      attr_reader :dtype, :shape, :strides

      # `index` has, for each axis of the array, `true` or [first, last, step]. `order` then permutes the axes.
      def initialize(dtype, base, index: [true] * base.size, order: [*0...base.size], stream: 0)
        @dtype = dtype
        @base = base
        @index = index
        @order = order
        @stream = stream
        lay_out(index.zip(base).map { |cut, length| cut == true ? [0, length - 1, 1] : cut })
      end

      # The same view of other values.
      def twin = View.new(dtype, @base, index: @index, order: @order, stream: 1)

      def size = shape.reduce(:*)

      def element_bytes = ELEMENT_BYTES.fetch(dtype)

      def build
        array = Inputs.tile(Cumo.const_get(dtype).cast(values), @base).evaluate
        array = array[*@index.map { |cut| cut == true ? true : cut[0].step(cut[1], cut[2]) }] unless @index.all?(true)
        @order == @order.sort ? array : array.transpose(*@order)
      end

      # The element at `position`, whose last coordinates are used as in broadcasting.
      def at(position) = values[address(position) % PERIOD]

      # At most one period of the elements along `axis`, from `position` on.
      def run(position, axis)
        first = address(position)
        Array.new([shape[axis], PERIOD].min) { |step| values[(first + (step * strides[axis])) % PERIOD] }
      end

      # The sum of `count` elements along `axis`, from `position` on.
      def total(position, axis, count)
        values = run(position, axis)
        periods, rest = count.divmod(values.size)
        (periods * values.sum) + values.first(rest).sum
      end

      # The bytes in the sectors that hold the view. Gaps shorter than a sector save nothing.
      def touched_bytes
        span = element_bytes
        apart = axes_in_memory.drop_while { |stride, length| stride - span < SECTOR && span += stride * (length - 1) }
        aligned = apart.all? { |stride, _| (stride % SECTOR).zero? }
        # Runs that start anywhere in a sector overhang by this much on average.
        bytes = aligned ? span.fdiv(SECTOR).ceil * SECTOR : span + SECTOR - element_bytes
        (bytes * apart.map(&:last).reduce(1, :*)).ceil
      end

      private

      def lay_out(cuts)
        steps = @base.each_index.map { |axis| @base.drop(axis + 1).reduce(1, :*) }
        @offset = cuts.zip(steps).sum { |(first), step| first * step }
        @shape = cuts.map { |first, last, by| ((last - first) / by) + 1 }.values_at(*@order)
        @strides = cuts.zip(steps).map { |(_, _, by), step| by * step }.values_at(*@order)
      end

      def axes_in_memory = strides.map { |stride| stride.abs * element_bytes }.zip(shape).reject { _2 == 1 }.sort

      def address(position)
        @offset + position.last(shape.size).zip(shape, strides).sum { |i, length, stride| length == 1 ? 0 : i * stride }
      end

      def values
        @values ||= case dtype
                    when :Bit then VALUES[@stream].map { |value| value & 1 }
                    when :SComplex, :DComplex then VALUES[@stream].map { |value| Complex(value, value % 7) }
                    else VALUES[@stream]
                    end
      end
    end
  end
end
