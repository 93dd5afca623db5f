# frozen_string_literal: true

require_relative "elementwise"
require_relative "fold_check"
require_relative "mapping"
require_relative "totals"

module Cumo
  module Kernels
    # Maps elements and folds them along axes, in one kernel. {Cumo.reduction_kernel} makes one.
    class Reduction
      include Mapping

      OPTIONS = %i[axis keepdims shape].freeze
      EXTREMES = { max: :maximum, min: :minimum }.freeze
      HALVES = [HFloat, BFloat].freeze
      Compiled = ::Struct.new(:function, :index_axes, :folding, :dtypes, :gives_list, :narrowings, :text,
                              :check, :fold_check)
      private_constant :OPTIONS, :EXTREMES, :HALVES, :Compiled
      private_class_method :new

      def initialize(map, combine:, identity:, finish:)
        @definition = Definition.new(map || proc { |x| x }, OPTIONS)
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
        options = { axis:, keepdims: }
        kernel.check&.run(arguments, shape)
        kernel.fold_check&.run(arguments, shape, options)
        totals = kernel.function.fold(arguments, kernel.index_axes, shape, false, kernel.folding, options)
        results = [totals].flatten.zip(kernel.dtypes).map { |total, dtype| result_of(total, dtype) }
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

      # As with sum, a half that becomes a Ruby number is not rounded to a half first.
      def result_of(total, dtype) = (total.ndim.zero? && HALVES.include?(dtype) ? total : dtype.cast(total)).extract

      def compile(arguments, constants)
        map, combine, plain = trace_map_and_combine(arguments, constants)
        dtypes = combine.results.map(&:dtype)
        plain_dtypes = plain.results.map(&:dtype)
        finish, result_dtypes, gives_list = trace_finish(dtypes, plain_dtypes, Totals.pairing(plain))
        check_constants([map, combine, finish])
        parts = [map, trace_identity(dtypes, plain_dtypes), combine, finish]
        lowerings = parts.map { |part| Lowering.new(part) }
        function, *folding = lowerings.map { |lowering| lowering.function(@made_at) }
        Compiled.new(function, lowerings.first.index_axes, folding, result_dtypes, gives_list, map.narrowings,
                     listing(map:, combine:, finish:), Check.of(map, @made_at), FoldCheck.of(parts, @made_at))
      end

      def listing(**traces) = traces.map { |name, trace| "#{name}:\n#{trace.to_s.gsub(/^/, "  ")}" }.join

      # The parts become one program.
      def check_constants(traces)
        count = traces.sum { |trace| trace.body.flatten.count { |step| step.op == :constant } }
        return if count <= Function::CONSTANTS

        raise KernelError, "#{@made_at}: the kernel is too large: its parts have #{count} constants, " \
                           "and the limit is #{Function::CONSTANTS}"
      end

      # Also gives the combine of totals that are not widened.
      def trace_map_and_combine(arguments, constants)
        map, returned = trace_map(arguments, constants)
        mapped = totals_of(map, returned)
        plain = settled_combine(mapped.zip(@identities).map { |value, start| starting_dtype(value, start) })
        map, combine = widened(map, mapped, plain, Totals.widened(plain))
        [map, combine, plain]
      end

      def widened(map, mapped, plain, dtypes)
        if (pairing = Totals.pairing(plain))
          dtype = dtypes.first
          return [map.finish(pairing.split(map, map.cast(mapped.first, dtype))), pairing.combine(dtype)]
        end

        combine = dtypes == plain.results.map(&:dtype) ? plain : settled_combine(dtypes)
        [map.finish(mapped.zip(combine.results.map(&:dtype)).map { |value, total| map.cast(value, total) }), combine]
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

      def total_argument(trace, dtypes, pairing = nil)
        totals = dtypes.map { |dtype| trace.argument(Type.new(dtype)).instruction }
        totals = [pairing.join(trace, totals.first, totals.last)] if pairing
        values = totals.map { |total| trace.value_of(total) }
        @several ? values : values.first
      end

      def trace_identity(dtypes, plain_dtypes)
        trace = Trace.new(Scope)
        trace.finish(dtypes.zip(@identities + [0], plain_dtypes).map do |dtype, number, plain|
          type = Type.new(dtype)
          number = whole_identity(number, number.is_a?(Float) ? plain : dtype) if type.integer?
          trace.constant(number, type)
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

      # Floats are finished while they are wide, and then take the dtypes that plain totals would have given.
      def trace_finish(dtypes, plain_dtypes, pairing)
        trace, results, gives_list = run_finish(dtypes, pairing)
        narrow = plain_dtypes.zip(dtypes).map { |plain, dtype| Type.new(dtype).whole? ? dtype : plain }
        result_dtypes = (narrow == dtypes ? results : run_finish(narrow, nil)[1]).map(&:dtype)
        trace.finish(results.zip(result_dtypes).map do |result, dtype|
          trace.cast(result, Totals.stored(result, dtype))
        end)
        [trace, result_dtypes, gives_list]
      end

      def run_finish(dtypes, pairing)
        trace = Trace.new(Scope)
        total = total_argument(trace, dtypes, pairing)
        arguments = [total, trace.argument(Type.of_number(0), range: 1..Ranges::COUNTS.end)]
        returned = trace.run(@finish, @finish.lambda? ? arguments.first(@finish.parameters.size) : arguments)
        results = results_of(trace, returned)
        raise KernelError, "#{@made_at}: finish gives too many values" if results.size > Function::ACCUMULATORS

        [trace, results, returned.is_a?(Array)]
      end
    end
  end
end
