# frozen_string_literal: true

module Cumo
  # Norms and condition numbers.
  module Linalg
    # Each norm keeps its axes, with an extent of 1.
    module Norms
      INFINITIES = { "inf" => Float::INFINITY, "-inf" => -Float::INFINITY }.freeze

      module_function

      def order(ord)
        ord.nil? || ord.is_a?(Numeric) ? Operands.number("ord", ord) : INFINITIES.fetch(ord.to_s, ord.to_s)
      end

      def axes(a, axis)
        listed = axis.nil? ? Array(-a.ndim.clamp(1, 2)..-1) : listed_axes(a, axis)
        resolved = listed.grep(Integer).grep(-a.ndim...a.ndim).map { |number| number % a.ndim }.uniq
        return resolved if resolved.size == listed.size && resolved.size.between?(1, 2)

        raise ArgumentError, "a norm needs one or two different axes of shape #{a.shape}, not #{listed}"
      end

      # A range counts as in a reduction, and keeps its direction, which tells a matrix's rows from its columns.
      def listed_axes(a, axis)
        return Array(NArray.send(:bounded, axis)) unless axis.respond_to?(:exclude_end?)

        Int32.new(a.ndim).seq.slice(axis).to_a
      rescue RangeError, TypeError
        raise ArgumentError, "a norm needs one or two different axes of shape #{a.shape}, not #{axis.inspect}"
      end

      def of_vectors(sizes, order, axes)
        raise ArgumentError, "ord (#{order}) is invalid for vector norm" unless order.is_a?(Numeric)
        return sizes.class.cast(sizes.ne(0)).sum(axis: axes, keepdims: true) if order.zero?
        return sizes.sum(axis: axes, keepdims: true) if order == 1

        extreme = extreme(sizes, order, axes)
        order.infinite? ? extreme : root_of_powers(sizes, order, axes, scale_for(extreme, order))
      end

      def of_matrices(a, order, axes)
        case order
        when nil, "fro" then of_vectors(a.abs, 2, axes)
        when 1, -1 then extreme(a.abs.sum(axis: axes.first, keepdims: true), order, axes)
        when Float::INFINITY, -Float::INFINITY then extreme(a.abs.sum(axis: axes.last, keepdims: true), order, axes)
        when 2, -2 then extreme(singular_values(a, axes), order, axes)
        when "nuc" then singular_values(a, axes).sum(axis: axes, keepdims: true)
        else raise ArgumentError, "ord (#{order}) is invalid for matrix norm"
        end
      end

      def extreme(sizes, order, axes)
        sizes.public_send(order.positive? ? :max : :min, axis: axes, keepdims: true, nan: true)
      end

      # A power of two rounds nothing, but a high power of what it leaves may still overflow. Powers below the first
      # stay in range by themselves, and the root of their scaled sum might not.
      def scale_for(extreme, order)
        return 1 if order.abs < 1

        power = Matrices.nearby_power_of_two(extreme)
        order == 2 ? power : Matrices.choose(extreme.isfinite & extreme.ne(0), extreme, power)
      end

      def root_of_powers(sizes, order, axes, scale)
        total = ((sizes / scale)**order).sum(axis: axes, keepdims: true)
        (order == 2 ? NMath.sqrt(total) : total**(1.0 / order)) * scale
      end

      # They lie along the last of the axes.
      def singular_values(a, axes)
        arrangement = (Array(0...a.ndim) - axes) + axes
        values = Routines.singular_values(a.transpose(*arrangement)).expand_dims(-2) #: NArray
        values.transpose(*Array(0...a.ndim).sort_by { |position| arrangement[position] })
      end

      def without(norms, axes)
        indices = Array.new(norms.ndim) { |axis| axes.include?(axis) ? 0 : true } #: Array[index]
        norms[*indices].dup
      end

      def spectral_ratio(a, order)
        values = Routines.singular_values(a)
        largest = values[false, 0..0]
        least = values[false, -1..]
        ratios = Matrices.choose(least.ne(0), largest / least, Float::INFINITY)
        order == -2 ? 1 / ratios : ratios
      end

      def product_with_inverse(a, order)
        factors, pivots, status = Routines.eliminate(a)
        inverse = Routines.lu_solve(factors, pivots, Matrices.identity(a.class, a.shape[-1]))
        axes = axes(a, nil)
        regular = Matrices.spread(status.eq(0)) & inverse.isfinite.all?(axis: axes, keepdims: true)
        products = of_matrices(a, order, axes) * of_matrices(Matrices.choose(regular, inverse, 0), order, axes)
        without(Matrices.choose(regular, products, Float::INFINITY), axes)
      end
    end
    private_constant :Norms

    module_function

    # The norm of the vectors along one +axis+, or of the matrices along two: by default the last two, or the only one.
    # For vectors +ord+ is any number, "inf" or "-inf", and 2 by default. For matrices it is "fro", the default, "nuc",
    # 1, -1, 2, -2, "inf" or "-inf".
    def norm(a, ord = nil, axis: nil, keepdims: false)
      a = Operands.cast(a).first
      raise NArray::ShapeError, "an empty array has no norm" if a.empty?

      axes = Norms.axes(a, axis)
      order = Norms.order(ord)
      norms = axes.size == 1 ? Norms.of_vectors(a.abs, order || 2, axes) : Norms.of_matrices(a, order, axes)
      keepdims ? norms : Norms.without(norms, axes)
    end

    # The condition number in a matrix {norm}, which is Infinity if it overflows or there is no inverse.
    # Without +ord+ it is the ratio of the extreme singular values, and is an array even for one matrix.
    def cond(a, ord = nil)
      a = Operands.matrix(a)
      raise NArray::ShapeError, "an empty matrix has no condition number" if a.empty?

      order = Norms.order(ord)
      a, = Routines.normalized(a, 0) # Scaling leaves the number as it is, and keeps both norms in range.
      return Norms.product_with_inverse(Operands.require_square(a), order) unless [nil, 2, -2].include?(order)

      ratios = Matrices.first_column(Norms.spectral_ratio(a, order))
      order ? ratios.extract : ratios
    end
  end
end
