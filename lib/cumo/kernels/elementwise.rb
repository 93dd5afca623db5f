# frozen_string_literal: true

require_relative "mapping"

module Cumo
  module Kernels
    # A function of single elements, applied to whole arrays. {Cumo.kernel} makes one.
    class Elementwise
      include Mapping

      OPTIONS = %i[shape out].freeze
      Compiled = ::Struct.new(:function, :index_axes, :gives_list, :narrowings, :text, :check)
      private_constant :OPTIONS, :Compiled
      private_class_method :new

      def initialize(block)
        @definition = Definition.new(block, OPTIONS)
      end

      # Applies the kernel to arrays and numbers, which broadcast. Inside another kernel, it becomes part of that one.
      # @param shape [Array<Integer>] broadcast with the arguments' shapes; for a kernel that works from +index+
      # @param out [NArray, Array<NArray>] where to store the results
      # @param constants the block's own keywords, which are compiled in
      # @return [NArray, Array<NArray>] an Array if the block gives one
      def call(*arguments, shape: nil, out: nil, **constants)
        return inline(arguments, constants) if !Native.signature(arguments) && arguments.any?(Value)

        kernel = compiled(arguments, constants)
        target_shape = shape_of(out) if out
        result = apply(kernel, arguments, shape || target_shape)
        out ? store(result, out) : result
      end

      # The CUDA source of the kernel for such arguments, with any pending expressions fused in. It needs no GPU.
      # @return [String]
      def source(*arguments, shape: nil, **constants)
        kernel = compiled(arguments, constants)
        kernel.function.apply(arguments, kernel.index_axes, shape, true)
      end

      # Lets the kernel be a block, as in <tt>arrays.map(&kernel)</tt>.
      def to_proc = method(:call).to_proc

      # Names the line that defines the kernel.
      def inspect = "#<#{self.class} at #{@definition.line}>"

      private

      def options = OPTIONS
      def block = @definition.block

      def compile(arguments, constants)
        trace, returned = trace_map(arguments, constants)
        lowering = Lowering.new(trace.finish(results_of(trace, returned)))
        Compiled.new(lowering.function(@definition.line), lowering.index_axes, returned.is_a?(Array),
                     trace.narrowings, trace.to_s, Check.of(trace, @definition.line))
      end

      def apply(kernel, arguments, shape)
        kernel.check&.run(arguments, shape)
        result = kernel.function.apply(arguments, kernel.index_axes, shape, false)
        kernel.gives_list && !result.is_a?(Array) ? [result] : result
      end

      def inline(arguments, constants)
        @definition.check_arguments(arguments.size)
        @definition.check_constants(constants)
        trace = arguments.grep(Value).first.trace
        returned = trace.inline(@definition.block, arguments.map { trace.value_of(trace.operand(_1)) }, constants)
        results = results_of(trace, returned).map { |result| trace.wrap(result) }
        returned.is_a?(Array) ? results : results.first
      end

      def shape_of(out)
        targets = [out].flatten
        @definition.mistake("out: takes Cumo arrays", TypeError) if targets.empty? || !targets.all?(NArray)
        targets.first.shape
      end

      # All that can fail is tried before the first store.
      def store(result, out)
        results = [result].flatten
        targets = [out].flatten
        @definition.mistake("out: needs #{results.size} arrays, not #{targets.size},") if targets.size != results.size
        fitted = targets.zip(results).map { |target, source| fit(source, target) }
        targets.zip(fitted) { |target, source| target.store(source) }
        out
      end

      def fit(result, target)
        @definition.mistake("out: is frozen", FrozenError) unless Native.writable?(target)
        return target.class.cast(result) if target.shape == result.shape

        @definition.mistake("out: has shape #{target.shape}, not #{result.shape},", NArray::ShapeError)
      end
    end
  end
end
