# frozen_string_literal: true

module Cumo
  module Linalg
    # Converts and checks the arguments of Linalg's functions.
    module Operands
      module_function

      # A view, so that arithmetic never writes into an operand that is marked +inplace+.
      def array(value)
        value = NumoBridge.import(value)
        value = NArray.cast(value) if value.is_a?(Array)
        value.is_a?(NArray) ? value.view : raise(TypeError, "expected an array, not #{value.class}")
      end

      # As in numo-linalg, integers count as DFloat when they come first, and else follow the others.
      def dtype(arrays)
        raise TypeError, "invalid data type for BLAS/LAPACK" unless numeric?(arrays)

        double = !arrays.first.respond_to?(:isnan) || arrays.any?(DFloat) || arrays.any?(DComplex)
        return double ? DComplex : SComplex if arrays.any? { |item| Matrices.complex?(item) }

        double ? DFloat : SFloat
      end

      def numeric?(arrays) = arrays.any? && arrays.none?(RObject) && arrays.none?(Struct)

      def cast(*values)
        arrays = values.map { |value| array(value) }
        common = dtype(arrays)
        arrays.map { |item| common.cast(item) }
      end

      def matrix(value) = require_matrix(cast(value).first)

      def square(value) = require_square(cast(value).first)

      def require_matrix(a)
        a.ndim >= 2 ? a : raise(NArray::ShapeError, "a matrix needs at least two axes, not shape #{a.shape}")
      end

      def require_square(a)
        require_matrix(a).shape[-1] == a.shape[-2] or raise NArray::ShapeError, "shape #{a.shape} is not square"
        a
      end

      def require_single(a)
        a.ndim == 2 ? a : raise(NArray::ShapeError, "this takes one matrix, not a batch of shape #{a.shape}")
      end

      # Raises unless all the bits are set. In a compiled block, each replay does.
      def require_all(bits, type, message)
        return Compile::Native.raise_if_any(~bits, type, message) if Replay.current

        raise type, message unless bits.all?
      end

      # Otherwise an iteration need not end, and elimination may give finite nonsense.
      def require_finite(a)
        require_all(a.isfinite, LapackError, "the matrix contains NaN or Infinity") unless a.empty?
        a
      end

      # The right-hand sides as matrices. One axis is a single column.
      def sides(a, b)
        columns = b.ndim == 1 ? b.expand_dims(1) : b
        return columns if columns.shape[-2] == require_matrix(a).shape[-2]

        raise NArray::ShapeError, "a matrix of shape #{a.shape} cannot have right-hand sides of shape #{b.shape}"
      end

      # Yields both in one dtype, with +b+ as matrices, and gives the block's solution the form of +b+.
      def solving(a, b)
        a, b = cast(a, b)
        solution = yield(require_square(a), sides(a, b))
        b.ndim == 1 ? Matrices.first_column(solution) : solution.dup
      end

      # What +value+ means among the choices, each of which is a pattern for its name.
      def option(name, value, choices)
        choices.each { |pattern, meaning| return meaning if pattern.match?(value.to_s) }
        raise ArgumentError, "invalid #{name}: #{value.inspect}"
      end

      def integer(name, value)
        value.is_a?(Integer) ? value : raise(ArgumentError, "#{name} must be an Integer, not #{value.inspect}")
      end

      # A real number, or nil. Nothing exceeds NaN, so as a threshold it would silently drop every value.
      def number(name, value)
        return value if value.nil? || (value.is_a?(Numeric) && value.real? && (-Float::INFINITY..).cover?(value))

        raise ArgumentError, "#{name} must be a real number, not #{value.inspect}"
      end

      def lower?(uplo) = option("uplo", uplo, /\AU/i => false, /\AL/i => true)

      def transpose(trans)
        option("trans", trans,
               /\AN/i => Routines::AS_STORED, /\AT/i => Routines::TRANSPOSED, /\AC/i => Routines::ADJOINT)
      end
    end
    private_constant :Operands
  end
end
