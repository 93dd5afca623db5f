# frozen_string_literal: true

require_relative "casting"

module Cumo
  class DataFrame
    # Arithmetic on dates and timestamps. As with Ruby's Date and Time, the unit is the day or the second.
    module Calendar
      class << self
        def arithmetic(operator, left, right)
          left, right = right, left if operator == :+ && right.type.temporal?
          return interval(left, right) if operator == :- && right.type.temporal?
          return shift(operator, left, right) if %i[+ -].include?(operator) && right.type.integer?

          raise TypeError, "#{left.type} #{operator} #{right.type} is not defined"
        end

        private

        def ticks_per_unit(type) = ((type.date? ? Type::DAY : 1) / type.tick).to_i

        # Wrapping on the way does no harm if the result fits.
        def shift(operator, moments, steps)
          type = moments.type
          exact, rough = [Int64, DFloat].map do |dtype|
            dtype.cast(moments.values).public_send(operator, dtype.cast(steps.values) * ticks_per_unit(type))
          end
          moments.with(type.dtype.cast(exact)).only(steps.validity).tap do |shifted|
            row = first_wrapped(shifted, rough)
            raise RangeError, "#{at(moments, row)} #{operator} #{at(steps, row)} does not fit #{type}" if row
          end
        end

        def first_wrapped(vector, rough)
          return if vector.empty?

          strays = vector.with(wrapped(vector.values, rough)).filled(0)
          strays.where.aref_cpu(0) if strays.count_true_cpu.positive?
        end

        # An integer that wrapped is at least its dtype's whole range away from the same result in floats.
        def wrapped(integers, rough) = (rough - integers).abs.gt(integers.class::MAX.to_f)

        def at(vector, row) = vector.take(Int64[row]).to_a.first

        def interval(left, right)
          left, right = Casting.unify([left, right])
          type, values = left.type.date? ? ["int64", days(left) - days(right)] : ["float64", seconds(left, right)]
          Vector.new(Type[type], values, left.validity).only(right.validity)
        end

        def days(dates) = Casting.floor_divide(Int64.cast(dates.values), ticks_per_unit(dates.type))

        # The integers keep the last ticks of a short interval, and the floats hold a long one.
        def seconds(left, right)
          return DFloat.zeros(0) if left.empty?

          exact = left.values - right.values
          rough = DFloat.cast(left.values) - right.values
          FrameRoutines.choose(wrapped(exact, rough), rough, DFloat.cast(exact)) / ticks_per_unit(left.type)
        end
      end
    end
    private_constant :Calendar
  end
end
