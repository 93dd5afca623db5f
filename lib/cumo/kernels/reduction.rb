# frozen_string_literal: true

require_relative "elementwise"
require_relative "mapping"

module Cumo
  module Kernels
    # Maps elements and folds them along axes, in one kernel. {Cumo.reduction_kernel} makes one.
    class Reduction
      include Mapping

      OPTIONS = %i[axis keepdims shape].freeze
      EXTREMES = { max: :maximum, min: :minimum }.freeze
      Compiled = ::Struct.new(:function, :index_axes, :folding, :dtypes, :gives_list, :narrowings, :text)
      private_constant :OPTIONS, :EXTREMES, :Compiled
      private_class_method :new

      def initialize(map, combine:, identity:, finish:)
        @definition = Definition.new(map || proc { |x| x }, OPTIONS, parts: [combine, finish])
        @operator = combine
        @combine = combine.is_a?(Symbol) ? combiner_for(combine) : combine
        @finish = finish || proc { |total| total }
        @several = identity.is_a?(Array)
        @identities = [identity].flatten.freeze
        check_parts
      end

      # Reduces arrays and numbers, which broadcast, along the given axes or all.
      # @return [NArray, Numeric, Array] as +sum+ would; an Array if +finish+, or else the map, gives one
      def call(*arguments, axis: nil, keepdims: false, shape: nil, **constants)
        kernel = compiled(arguments, constants)
        totals = kernel.function.fold(arguments, kernel.index_axes, shape, false, kernel.folding, { axis:, keepdims: })
        results = [totals].flatten.zip(kernel.dtypes).map { |total, dtype| dtype.cast(total).extract }
        kernel.gives_list ? results : results.first
      end

      # The CUDA source of the kernel for such arguments. It needs no GPU.
      # @return [String]
      def source(*arguments, axis: nil, keepdims: false, shape: nil, **constants)
        kernel = compiled(arguments, constants)
        kernel.function.fold(arguments, kernel.index_axes, shape, true, kernel.folding, { axis:, keepdims: })
      end

      # Names the line that defines the kernel.
      def inspect = "#<#{self.class} at #{@made_at}>"

      private

      def options = OPTIONS

      def combiner_for(name)
        return proc { |x, y| public_send(EXTREMES.fetch(name), x, y) } if EXTREMES.key?(name)
        return proc { |x, y| x.public_send(name, y) } if %i[+ * & | ^].include?(name)

        raise ArgumentError, "combine: is a lambda, or one of :+, :*, :&, :|, :^, :max and :min, not #{name.inspect}"
      end

      def check_parts
        @made_at = UserCode.line
        { combine: @combine, finish: @finish }.each do |name, part|
          next if part.is_a?(Proc) && part.source_location

          raise ArgumentError, "#{name}: must be a lambda written in Ruby"
        end
        numbers = @identities.all? { |number| Variables.one_of?(number, [Numeric, true, false]) }
        return if numbers && @identities.size.between?(1, Function::ACCUMULATORS)

        raise ArgumentError, "identity: is a number, or an Array of 1 to #{Function::ACCUMULATORS}"
      end

      def compile(arguments, constants)
        map, combine = trace_map_and_combine(arguments, constants)
        dtypes = combine.results.map(&:dtype)
        finish, result_dtypes, gives_list = trace_finish(dtypes)
        check_constants([map, combine, finish])
        text = { map:, combine:, finish: }.map { |name, trace| "#{name}:\n#{trace.to_s.gsub(/^/, "  ")}" }.join
        lowerings = [map, trace_identity(dtypes), combine, finish].map { |part| Lowering.new(part) }
        functions = lowerings.map { |lowering| lowering.function(@made_at) }
        Compiled.new(functions.first, lowerings.first.index_axes, functions.drop(1), result_dtypes, gives_list,
                     map.narrowings, text)
      end

      # The parts become one program.
      def check_constants(traces)
        count = traces.sum { |trace| trace.body.flatten.count { |step| step.op == :constant } }
        return if count <= Function::CONSTANTS

        raise KernelError, "#{@made_at}: the kernel is too large: its parts have #{count} constants, " \
                           "and the limit is #{Function::CONSTANTS}"
      end

      def trace_map_and_combine(arguments, constants)
        map, returned = trace_map(arguments, constants)
        mapped = totals_of(map, returned)
        combine = settled_combine(mapped.zip(@identities).map { |value, start| starting_dtype(value, start) })
        [map.finish(mapped.zip(combine.results.map(&:dtype)).map { |value, dtype| map.cast(value, dtype) }), combine]
      end

      def totals_of(trace, returned)
        totals = results_of(trace, returned)
        return totals if totals.size == @identities.size

        raise KernelError, "#{@made_at}: the identity has #{@identities.size} values, but a total has #{totals.size}"
      end

      # An infinite identity stands for an integer's extreme, and 0 or 1 for a Bit.
      def starting_dtype(value, start)
        keeps = (start.is_a?(Float) && start.infinite? && !value.type.bit?) || [0, 1].any? { |bit| bit.eql?(start) }
        keeps ? value.dtype : Type.promote([value.type.with(weak: false), Type.of_number(start)])
      end

      # The totals widen until combining two gives the same dtypes again.
      def settled_combine(dtypes)
        trace = Trace.new(Scope)
        pair = Array.new(2) { total_argument(trace, dtypes) }
        combined = totals_of(trace, trace.run(@combine, pair))
        wider = combined.zip(dtypes).map { |value, dtype| Type.promote([value.type, Type.new(dtype)]) }
        return settled_combine(wider) unless wider == dtypes

        trace.finish(combined.zip(dtypes).map { |value, dtype| trace.cast(value, dtype) })
      end

      def total_argument(trace, dtypes)
        values = dtypes.map { |dtype| trace.argument(Type.new(dtype)) }
        @several ? values : values.first
      end

      def trace_identity(dtypes)
        trace = Trace.new(Scope)
        trace.finish(@identities.zip(dtypes).map do |number, dtype|
          type = Type.new(dtype)
          trace.constant(type.integer? ? whole_identity(number, dtype) : number, type)
        end)
      end

      # One that wrapped round would win a max or a min. For &, -1 is all ones in every dtype.
      def whole_identity(number, dtype)
        return number.positive? ? dtype::MAX : dtype::MIN if number.is_a?(Float)
        return number if !number.is_a?(Integer) || number.between?(dtype::MIN, dtype::MAX)
        return dtype::MAX if number == -1 && @operator == :&

        raise KernelError, "#{@made_at}: the identity #{number} does not fit in #{Type.new(dtype)}. " \
                           "An infinity stands for any dtype's extreme"
      end

      # Neighbouring results cannot share a word, so a Bit is stored as a byte.
      def trace_finish(dtypes)
        trace = Trace.new(Scope)
        arguments = [total_argument(trace, dtypes), trace.argument(Type.of_number(0))]
        returned = trace.run(@finish, @finish.lambda? ? arguments.first(@finish.parameters.size) : arguments)
        results = results_of(trace, returned)
        raise KernelError, "#{@made_at}: finish gives too many values" if results.size > Function::ACCUMULATORS

        trace.finish(results.map { |result| result.type.bit? ? trace.cast(result, UInt8) : result })
        [trace, results.map(&:dtype), returned.is_a?(Array)]
      end
    end
  end
end
