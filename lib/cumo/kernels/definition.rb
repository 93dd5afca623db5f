# frozen_string_literal: true

require_relative "tracing/trace"
require_relative "variants"

module Cumo
  module Kernels
    # A kernel's block, and what has been compiled from it for each set of argument types and constants.
    class Definition
      attr_reader :block, :line

      # `reserved` names the keywords of the kernel's own call. Those that are `passed` come among the constants.
      def initialize(block, reserved, passed: [])
        raise ArgumentError, "a kernel needs a block written in Ruby" unless block&.source_location

        @block = block
        @line = block.source_location.first(2).join(":")
        @names = block.parameters.group_by(&:first).transform_values { |pairs| pairs.map(&:last) }
        @passed = passed
        @variants = Variants.new
        taken = (keywords & reserved).first
        raise KernelError, "#{line}: #{taken}: is an option of call, so a constant needs another name" if taken
      end

      # The block compiles, if this is the first such call since the state that the kernel reads last changed.
      def fetch(signature, arguments, constants, &)
        variants = @variants.outdated? ? @variants = Variants.new : @variants
        compiled = variants.find(signature, constants) || compile(variants, signature, arguments, constants, &)
        check_ranges(compiled.narrowings, arguments) if signature.odd?
        depend_on(variants) if Replay.current
        compiled
      end

      def check_arguments(given)
        least = @block.arity.negative? ? -@block.arity - 1 : @block.arity
        least -= 1 if @names.key?(:keyreq)
        most = @names.key?(:rest) ? nil : names(:req, :opt).size
        return if (least..most).cover?(given)

        mistake "wrong number of arguments (given #{given}, expected #{least == most ? least : (least..most)})"
      end

      def check_constants(constants)
        missing = names(:keyreq) - constants.keys
        unknown = constants.keys - keywords - @passed
        mistake "missing constant #{missing.first}:" if missing.any?
        mistake "unknown constant #{unknown.first}:" if unknown.any? && !@names.key?(:keyrest)
        name, = constants.find { |_, value| !fixed?(value) }
        mistake "#{name}: is compiled in, so it cannot be an array or an object that may change," if name
      end

      def mistake(message, type = ArgumentError)
        raise type, "#{UserCode.line}: #{message} for the kernel at #{line}"
      end

      def name_of(position) = names(:req, :opt)[position] || "number #{position + 1}"

      private

      def compile(variants, signature, arguments, constants, &)
        check_arguments(arguments.size)
        check_constants(constants)
        variants.add(signature, constants, &)
      end

      # A compiled block that calls the kernel must be traced again when the kernel must.
      def depend_on(variants)
        return unless Compile::Trace.current.formulas.guard(variants.captures, :changed?)

        Compile::Trace.refuse "the kernel at #{line} is traced again at every call, so a replay cannot call it"
      end

      # As with arrays, a large Integer is refused and not cut short.
      def check_ranges(narrowings, arguments)
        narrowings.each do |position, dtype|
          number = arguments[position]
          number = number.misfit(dtype) || 0 if number.is_a?(StandIn)
          Native.convert(number, dtype)
        rescue RangeError
          mistake("argument #{name_of(position)}, #{number}, does not fit in #{Type.new(dtype)}",
                  RangeError)
        end
      end

      def names(*kinds) = kinds.flat_map { |kind| @names.fetch(kind, []) }
      def keywords = names(:key, :keyreq)

      def fixed?(value)
        case value
        when Module, Proc, Elementwise then true
        when NArray then false
        else Variables.plain?(value) || Ractor.shareable?(value)
        end
      end
    end
    private_constant :Definition
  end
end
