# frozen_string_literal: true

module Cumo
  # Arithmetic and comparison, by the objects' own operators. Nothing is written until every result is known.
  class RObject
    class << self
      # The larger of each pair of elements.
      def maximum(left, right, **options) = extreme(left, right, :>=, **options)

      # The smaller of each pair of elements.
      def minimum(left, right, **options) = extreme(left, right, :<=, **options)

      private

      def extreme(left, right, test, nan: false) # rubocop:disable Lint/UnusedMethodArgument -- as in Numo
        cast(left).view.send(:combine, cast(right).view) { |x, y| x.public_send(test, y) ? x : y }
      end
    end

    # @!method +(other)
    #   Ruby's operator on each pair of elements. So too -, *, /, %, **, &, |, ^, <<, >> and quo, which
    #   Complex#/ calls.
    %i[+ - * / quo % ** & | ^ << >>].each do |name|
      body = ->(other) { combine(other) { |x, y| x.public_send(name, y) } } # steep:ignore
      define_method(name, Ractor.make_shareable(body)) # steep:ignore
    end

    # @!method eq(other)
    #   Ruby's comparison of each pair of elements, as a Bit. So too ne, gt, ge, lt and le.
    { eq: :==, ne: :!=, gt: :>, ge: :>=, lt: :<, le: :<= }.each do |name, operator|
      body = ->(other) { compare(other) { |x, y| x.public_send(operator, y) } } # steep:ignore
      define_method(name, Ractor.make_shareable(body)) # steep:ignore
    end

    # Each element, negated.
    def -@ = transform(&:-@)

    # Each element's complement.
    def ~ = transform(&:~)

    # Each element's magnitude.
    def abs = transform(&:abs)

    # Each element times itself.
    def square = transform { |x| x * x }

    # 1 divided by each element.
    def reciprocal = transform { |x| 1 / x }

    # -1, 0 or 1 for each element.
    def sign = transform { |x| x <=> 0 }

    # Each element, rounded down.
    def floor = transform(&:floor)

    # Each element, rounded up.
    def ceil = transform(&:ceil)

    # Each element, rounded to the nearest Integer.
    def round = transform(&:round)

    # Each element, rounded towards zero.
    def trunc = transform(&:truncate)

    # A view: as in Numo, objects count as real.
    def conj = view

    # The quotients and the remainders.
    def divmod(other)
      divisor = operand(other)
      remainders = view.combine(divisor.view) { |x, y| x.divmod(y).last }
      [combine(divisor) { |x, y| x.divmod(y).first }, remainders]
    end

    # Each element, held between the bounds. One of them may be nil.
    def clip(min, max)
      raise ArgumentError, "clip needs a min or a max" if min.nil? && max.nil?

      combine(min, max) do |x, low, high|
        raise OperationError, "min #{low.inspect} is greater than max #{high.inspect}" if low && high && low > high

        clamped(x, low, high)
      end
    end

    # Whether each pair of elements is equal to within a Float's rounding.
    def nearly_eq(other)
      compare(other) do |x, y|
        raise TypeError, "cannot compare #{x.class} and #{y.class} as numbers" unless [x, y].all?(Numeric)

        (x - y).abs <= (x.abs + y.abs) * Float::EPSILON * 2
      end
    end

    # Whether each element is NaN.
    def isnan = compare { |x, _| x.respond_to?(:nan?) && x.nan? }

    # Whether each element is an infinity.
    def isinf = compare { |x, _| infinity_of(x) }

    # Whether each element is positive infinity.
    def isposinf = compare { |x, _| infinity_of(x) == 1 }

    # Whether each element is negative infinity.
    def isneginf = compare { |x, _| infinity_of(x) == -1 }

    # Whether each element is a finite number.
    def isfinite = compare { |x, _| x.respond_to?(:finite?) && x.finite? }

    alias pow **
    alias > gt
    alias >= ge
    alias < lt
    alias <= le
    alias close_to nearly_eq
    alias conjugate conj
    alias im conj

    protected

    def combine(*others, &)
      operands = [self, *others.map { |other| factor(other) }]
      extents = common_shape(operands)
      target = operands.find { |array| array.inplace? && array.shape == extents }
      return result_of(extents, apply(operands, extents, &)) unless target

      target.repeats_rows? ? target.update(operands, &) : target.write(apply(operands, extents, &))
    end

    def repeats_rows? = ndim > 1 && !empty? && !positions[false, 0].flatten.to_a.uniq!.nil?

    # Rows go one after another, so that one which an index repeats is updated each time. The other operands are read
    # first.
    def update(operands)
      places = positions.flatten.to_a
      current = places.zip(objects).to_h
      columns = operands.map { |array| array.broadcast(shape) unless array.equal?(self) }
      each_row(places) do |row|
        current.merge!(row.to_h do |place, i|
          first, second, third = columns.map { |column| column ? column[i] : current[place] }
          [place, yield(first, second, third)]
        end)
      end
      write(places.map(&current))
    end

    private

    def each_row(places, &) = places.each_with_index.each_slice([shape.fetch(-1, 1), 1].max, &)

    def transform = combine { |x, _| yield x }

    def compare(*others, &)
      operands = [self, *others.map { |other| factor(other) }]
      extents = common_shape(operands)
      truths = apply(operands, extents, &).map { |truth| truth ? 1 : 0 }
      Bit.new(extents).tap { |bits| bits.flatten.store(truths) }
    end

    def factor(other) = other.is_a?(Range) ? RObject.cast(other) : operand(other)

    # The sum is never computed: the engine only broadcasts the shapes, or raises.
    def common_shape(operands)
      shapes = operands.map(&:shape).uniq.reject(&:empty?)
      shapes.size > 1 ? shapes.map { |extents| Int8.zeros(extents) }.reduce(:+).shape : shapes.first || []
    end

    def apply(operands, extents)
      first, second, third = operands.map { |array| array.broadcast(extents) }
      Array.new(extents.reduce(1, :*)) { |i| yield first&.at(i), second&.at(i), third&.at(i) }
    end

    def clamped(x, low, high)
      return low if low && x < low

      high && x > high ? high : x
    end

    def infinity_of(x) = x.respond_to?(:infinite?) && x.infinite?
  end
end
