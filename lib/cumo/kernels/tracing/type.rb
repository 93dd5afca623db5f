# frozen_string_literal: true

module Cumo
  module Kernels
    # What is known of a value when a kernel is traced. A weak type is a Ruby number's: it gives way to an array's.
    class Type
      attr_reader :dtype, :shape, :kind, :token, :bytes

      def self.of_array(array) = new(array.class::UPCAST.fetch(Array))

      def self.of_number(number)
        case number
        when true, false then new(Bit)
        when Integer then new(number < 2**63 ? Int64 : UInt64, weak: true)
        when Complex then new(DComplex, weak: true)
        else new(DFloat, weak: true)
        end
      end

      # The type in which values combine, by the rules of arrays. Nil if their shapes do not broadcast.
      def self.common(types)
        shape = broadcast(types.map(&:shape))
        new(promote(types), shape, weak: types.all?(&:weak?)) if shape
      end

      def self.promote(types)
        weak, strong = types.partition(&:weak?)
        promoted = (strong.empty? ? weak : strong).map(&:dtype).reduce { |one, other| one::UPCAST.fetch(other) }
        weak.reduce(promoted) { |so_far, type| type.joined_to(so_far) }
      end

      def self.broadcast(shapes)
        rank = shapes.map(&:size).max
        columns = shapes.map { |shape| Array.new(rank - shape.size, 1) + shape }.transpose
        columns.map(&:max) if columns.all? { |extents| (extents - [1]).uniq.size <= 1 }
      end

      def initialize(dtype, shape = [], weak: false)
        @token, @kind, @bytes = Native.describe(dtype)
        @dtype = dtype
        @shape = shape
        @weak = weak
        freeze
      end

      def weak? = @weak
      def bit? = kind == :bit
      def integer? = %i[signed unsigned].include?(kind)
      def whole? = integer? || bit?
      def complex? = kind == :complex
      def half? = kind == :float && bytes == 2
      def size = shape.reduce(1, :*)
      def range = bit? ? 0..1 : dtype::MIN..dtype::MAX

      def with(dtype: @dtype, shape: @shape, weak: @weak) = Type.new(dtype, shape, weak:)

      # The dtype of an array after an op with this weak type. Bit has no arithmetic, so it counts as an Int32.
      def joined_to(dtype)
        return dtype::UPCAST.fetch(complex? ? Complex : Float) unless integer?

        dtype == Bit ? Int32 : dtype
      end

      def ==(other) = other.is_a?(Type) && [dtype, shape, weak?] == [other.dtype, other.shape, other.weak?]
      alias eql? ==
      def hash = [dtype, shape, weak?].hash

      def to_s
        name = weak? ? { float: "Float", complex: "Complex" }.fetch(kind, "Integer") : dtype.name.split("::").last
        shape.empty? ? name : "#{name}#{shape}"
      end
    end
    private_constant :Type
  end
end
