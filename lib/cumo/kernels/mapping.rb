# frozen_string_literal: true

require_relative "check"
require_relative "definition"
require_relative "lowering"

module Cumo
  module Kernels
    # What elementwise kernels and reductions share: a block from the elements of its arguments to some values.
    module Mapping
      # The typed intermediate form of the kernel for such arguments, as text.
      # @return [String]
      def intermediate_form(*arguments, **keywords)
        compiled(arguments, keywords.except(*options)).text
      end

      private

      # Lists, Numo's arrays and other numbers are converted in `arguments` itself.
      def compiled(arguments, constants)
        signature = Native.signature(arguments) || Native.signature(convert(arguments))
        @definition.fetch(signature, arguments, constants) { compile(arguments, constants) }
      end

      def convert(arguments)
        arguments.map!.with_index do |argument, position|
          next argument if Native.signature([argument])
          next as_float(argument) if argument.is_a?(Numeric)

          array = NArray.cast(argument) if argument.respond_to?(:to_a) && !argument.is_a?(Hash)
          array && Native.signature([array]) ? array : refuse_argument(argument, position)
        end
      end

      def as_float(number) = number.is_a?(StandIn) ? number * 1.0 : Float(number)

      def refuse_argument(argument, position)
        name = @definition.name_of(position)
        @definition.mistake("argument #{name} must be a numeric array or a number, not #{argument.class},", TypeError)
      end

      # The trace, still open, and what its block gave.
      def trace_map(arguments, constants)
        trace = Trace.new(ElementScope)
        wide = Native.signature(arguments).to_i.odd?
        values = arguments.each_with_index.map do |argument, position|
          refuse_argument(argument, position) if argument.nil?
          is_array = argument.is_a?(NArray)
          is_array ? trace.argument(Type.of_array(argument)) : trace.number_argument(argument, position, wide:)
        end
        [trace, trace.run(@definition.block, values, constants)]
      end

      def results_of(trace, returned)
        results = returned.is_a?(Array) ? returned : [returned]
        valid = results.all? { |result| Variables.one_of?(result, [Value, Numeric]) }
        return results.map { |result| trace.operand(result) } if valid && !results.empty?

        raise KernelError, "#{@definition.line}: the block must give a value or an Array of them, not " \
                           "#{returned.inspect[0, 60]}"
      end
    end
    private_constant :Mapping
  end
end
