# frozen_string_literal: true

require_relative "check"

module Cumo
  module Kernels
    # Raises what a reduction's combine or finish would meet. It is the same reduction, with a fault as its result.
    class FoldCheck
      # How often the identity is combined depends on the back end, so no op counts as failing on it.
      EMPTY = -1

      # `parts` are the finished traces of map, identity, combine and finish. Nil if the last two cannot fail.
      def self.of(parts, line)
        return unless parts.last(2).any? { |part| CheckedTrace.needed_for?(part) }

        faults = [] #: Array[Fault]
        checked = parts.map { |part| CheckedTrace.new(part, faults:) }
        new(checked, faults, line) if checked.last(2).any?(&:fault)
      end

      def initialize(parts, faults, line)
        @faults = faults
        lowerings = parts[2].fault ? with_status(parts, line) : without_status(parts)
        @index_axes = lowerings.first.index_axes
        @function, *@folding = lowerings.map { |lowering| lowering.function(line) }
      end

      def run(arguments, shape, options)
        Check.report(@function.fold(arguments, @index_axes, shape, false, @folding, options), @faults)
      end

      private

      def lowered(part, results, arguments = part.arguments) = Lowering.new(part.finish(results), arguments)

      def without_status(parts)
        parts.map { |part| lowered(part, part.equal?(parts.last) ? [part.fault] : part.results) }
      end

      # One more total holds EMPTY, 0 or the number of a fault.
      def with_status(parts, line)
        map, identity, combine, finish = parts
        if map.results.size == Function::ACCUMULATORS
          raise KernelError, "#{line}: combine may fail, and #{map.results.size} totals leave no room to check it. " \
                             "Rule the failure out, as in x / maximum(y, 1)"
        end

        [lowered(map, [*map.results, map.number(0)]), lowered(identity, [*identity.results, identity.number(EMPTY)]),
         combining(combine), finishing(finish)]
      end

      def combining(combine)
        sides = combine.arguments.each_slice(combine.results.size).map { |totals| [*totals, status_argument(combine)] }
        statuses = sides.map(&:last)
        empty = combine.apply(:EQ, "==", [combine.apply(:MINIMUM, "minimum", statuses), combine.number(EMPTY)])
        status = combine.merged([*statuses, combine.choose(empty, combine.number(EMPTY), combine.fault)])
        lowered(combine, [*combine.results, status], sides.flatten)
      end

      def finishing(finish)
        *totals, count = finish.arguments
        status = status_argument(finish)
        lowered(finish, [finish.merged([status, finish.fault].compact)], [*totals, status, count])
      end

      def status_argument(part) = part.argument(CheckedTrace::MARK).instruction
    end
    private_constant :FoldCheck
  end
end
