# frozen_string_literal: true

require_relative "cases"

module Bench
  module Cliffs
    # The cases of the sweep. An operand has about as many bytes as `size` floats, whatever its dtype.
    class Catalogue
      DTYPES = %i[Int8 Int16 Int32 Int64 SFloat DFloat SComplex DComplex].freeze
      HUGE = (2**32) + 1001
      MOST_BITS = (2**31) - 64

      def initialize(size)
        @size = size
      end

      # The first is the plain copy that the others are held against.
      def cases
        [Copy.new("SFloat dup", vector(:SFloat)), *dtypes, *bits, *vectors, *transposes, *slices, *broadcasts, *ranks,
         *matrix_reductions, *other_reductions, *scans]
      end

      def huge_cases
        view = View.new(:UInt8, [HUGE])
        [add("UInt8 past 2**32", view, View.new(:UInt8, [1], stream: 1)),
         Reduce.new("UInt8 past 2**32 sum", view, :sum)]
      end

      private

      def count(dtype) = (4 * @size / View::ELEMENT_BYTES.fetch(dtype)).to_i.clamp(..MOST_BITS)

      def vector(dtype) = View.new(dtype, [count(dtype)])

      def side(dtype = :SFloat) = Integer.sqrt(count(dtype))

      def even_shape(rank) = [(@size**(1.0 / rank)).round] * rank

      def name(view) = "#{view.dtype} #{view.shape.join("×")}"

      def add(label, view, other = view.twin) = Combine.new("#{label} a + b", view, other)

      def reduce(view, method, axis, label = name(view))
        Reduce.new("#{label} #{method}(axis: #{axis})", view, method, axis)
      end

      def dtypes
        reductions = DTYPES.product(%i[sum]) + %i[Int8 SFloat DFloat].product(%i[max argmax])
        DTYPES.map { |dtype| add(dtype, vector(dtype)) } +
          reductions.map { |dtype, op| Reduce.new("#{dtype} #{op}", vector(dtype), op) }
      end

      def bits
        whole = vector(:Bit)
        shifted = View.new(:Bit, whole.shape, index: [[3, whole.size - 1, 1]])
        { "Bit" => whole, "Bit misaligned" => shifted }.flat_map do |label, view|
          [Combine.new("#{label} a ^ b", view, view.twin), Reduce.new("#{label} count_true", view, :count_true)]
        end + %i[Int8 SFloat].map { |dtype| Compare.new("#{dtype} a > 30", vector(dtype)) }
      end

      def vectors
        %i[Int8 SFloat].flat_map do |dtype|
          cuts(count(dtype)).flat_map do |kind, cut|
            view = View.new(dtype, [count(dtype)], index: [cut])
            [add("#{dtype} #{kind}", view), Reduce.new("#{dtype} #{kind} sum", view, :sum)]
          end
        end
      end

      def cuts(length)
        last = length - 1
        { "odd size" => [0, last - 3, 1], "misaligned" => [1, last, 1], "reversed" => [last, 0, -1],
          "step 2" => [0, last, 2], "step 16" => [0, last, 16] }
      end

      def transposes
        shapes = [*%i[Int8 SFloat DComplex].map { |dtype| [dtype, [side(dtype) - 1, side(dtype) + 1]] },
                  [:SFloat, [@size / 3, 3]], [:SFloat, [3, @size / 3]]]
        square = View.new(:SFloat, [side, side], order: [1, 0])
        shapes.map do |dtype, shape|
          Copy.new("#{dtype} #{shape.join("×")} transpose.dup", View.new(dtype, shape, order: [1, 0]))
        end + [add("SFloat one transposed", square, View.new(:SFloat, square.shape)),
               add("SFloat both transposed", square), *[0, 1].map { reduce(square, :sum, _1, "SFloat transposed") }]
      end

      def slices
        last = side - 1
        { "interior" => [[side, side], [[1, last - 1, 1]] * 2],
          "rows reversed" => [[side, side], [true, [last, 0, -1]]],
          "every other row" => [[side, side], [[0, last, 2], true]],
          "3 of 4 columns" => [[@size / 4, 4], [true, [0, 2, 1]]] }.map do |kind, (shape, index)|
          add("SFloat #{kind}", View.new(:SFloat, shape, index:))
        end
      end

      def broadcasts
        odd = side - 1
        long = @size / 3
        [[:SFloat, [odd, odd], [odd]], [:SFloat, [odd, odd], [odd, 1]], [:SFloat, [odd, 1], [1, odd]],
         [:SFloat, [long, 3], [3]], [:SFloat, [long, 3], [long, 1]], [:SFloat, [3, long], [3, 1]],
         [:Int8, [4 * long, 3], [3]]].map { |dtype, left, right| broadcast(dtype, left, right) }
      end

      def broadcast(dtype, left, right)
        view = View.new(dtype, left)
        Combine.new("#{name(view)} + #{right.join("×")}", view, View.new(dtype, right, stream: 1))
      end

      def ranks
        (3..6).flat_map do |rank|
          shape = even_shape(rank)
          reversed = View.new(:SFloat, shape, order: [*0...rank].reverse)
          [Copy.new("#{name(reversed)} transpose.dup", reversed),
           broadcast(:SFloat, shape, shape.map.with_index { |length, axis| axis.odd? ? 1 : length })]
        end
      end

      def matrix_reductions
        shapes = [[side - 1, side + 1], [@size / 3, 3], [3, @size / 3]]
        shapes.product(%i[sum max argmax], [0, 1]).map { |shape, op, axis| reduce(View.new(:SFloat, shape), op, axis) }
      end

      def scans
        view = View.new(:SFloat, [side - 1, side + 1])
        [0, 1].map { |axis| Scan.new("#{name(view)} cumsum(axis: #{axis})", view, axis) }
      end

      def other_reductions
        views = [View.new(:SFloat, [@size / 100, 100]), View.new(:Int8, [side(:Int8)] * 2),
                 View.new(:DComplex, [side(:DComplex)] * 2), *(3..6).map { View.new(:SFloat, even_shape(_1)) }]
        views.flat_map { |view| view.shape.each_index.map { |axis| reduce(view, :sum, axis) } }
      end
    end
  end
end
