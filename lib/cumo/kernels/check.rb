# frozen_string_literal: true

require_relative "lowering"
require_relative "tracing/checked_trace"

module Cumo
  module Kernels
    # Raises what an elementwise kernel or a reduction would meet, before it runs, as the ops of arrays do.
    class Check
      # Nil if the finished trace cannot fail. `line` is where its block begins.
      def self.of(trace, line)
        checked = CheckedTrace.new(trace) if CheckedTrace.needed_for?(trace)
        new(checked, line) if checked&.fault
      end

      # `numbers` is an array of the numbers of faults, with 0 for none.
      def self.report(numbers, faults)
        return report_in_replays(numbers, faults) if Replay.current

        number = numbers.empty? ? 0 : numbers.max.to_i
        faults.fetch(number - 1).then { |fault| raise fault.type, fault.message } if number.positive?
      end

      def self.report_in_replays(numbers, faults)
        faults.each.with_index(1) { |fault, at| Compile::Native.raise_if_any(numbers.eq(at), fault.type, fault.message) }
      end
      private_class_method :report_in_replays

      def initialize(checked, line)
        @faults = checked.faults
        prepare_screen(checked.merged(checked.origins), line)
        lowering = Lowering.new(checked.finish([checked.fault]))
        @function = lowering.function(line)
        @index_axes = lowering.index_axes
      end

      def run(arguments, shape)
        Check.report(@function.apply(arguments, @index_axes, shape, false), @faults) unless surely_passes?(arguments)
      end

      private

      # Where only Ruby's numbers can make an op fail, as in x / k, they can clear it with no pass over the arrays.
      def prepare_screen(fault, line)
        body = Body.of(fault)
        inputs = body.instructions.reject { |step| step.elementwise? || step.op == :constant }
        return unless inputs.all? { |input| input.op == :argument && input.type.weak? }

        @positions = inputs.map(&:detail)
        @screen = Lowering.new(Lowering::Code.new(body, [fault])).function(line)
      end

      def surely_passes?(arguments)
        return false unless @screen

        numbers = arguments.values_at(*@positions)
        Replay.current ? Compile::Trace.current.holds?(numbers) { |values| clears?(values) } : clears?(numbers)
      end

      def clears?(numbers)
        return true if Native.same?(numbers, @cleared)

        index_axes = [] #: Array[Integer?]
        return false unless @screen&.apply(numbers, index_axes, nil, false).to_i.zero?

        @cleared = numbers
        true
      end
    end
    private_constant :Check
  end
end
