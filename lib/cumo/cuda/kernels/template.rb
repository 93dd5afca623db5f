# frozen_string_literal: true

require_relative "definition"
require_relative "operand"
require_relative "parameter"

module Cumo
  module CUDA
    module Kernels
      # What the user wrote of an ElementwiseKernel or a ReductionKernel, and the plans that were made from it.
      class Template
        MOST_PLANS = 256

        attr_reader :inputs, :outputs, :code

        def initialize(definition, inputs, outputs, **code)
          @definition = definition
          @inputs = Parameter.list(definition.text(inputs, "inputs"), output: false)
          @outputs = Parameter.list(definition.text(outputs, "outputs"), output: true)
          @code = code.to_h { |role, text| [role, definition.text(text, role.name)] }
          @plans = {}
          @launchers = {}
          raise ArgumentError, "#{name} has no output" if @outputs.empty?

          forbid("i", *parameters.map(&:type_name))
          repeated, = parameters.map(&:name).tally.find { |_, count| count > 1 }
          raise ArgumentError, "#{name} has two parameters named #{repeated}" if repeated
        end

        def name = @definition.name
        def parameters = inputs + outputs
        def raws = parameters.select(&:raw?)
        def header(skeleton, code) = @definition.header(skeleton, code)
        def explain(error, source) = @definition.explain(error, source)
        def launcher(source, entry) = @launchers[[source, entry]] ||= @definition.launcher(source, entry, raws)

        def forbid(*names)
          taken = parameters.find { |parameter| names.include?(parameter.name) }
          raise ArgumentError, "a parameter of #{name} cannot be named #{taken.name}" if taken
        end

        # The plan for arguments of these dtypes and layouts, or else the block's.
        def plan(arguments, options)
          key = Launcher.layouts(arguments)
          key << options.inspect unless options.nil?
          @plans.fetch(key) do
            [@plans, @launchers].each(&:clear) if @plans.size >= MOST_PLANS
            @plans[key] = yield
          end
        end

        # Replaces each input that an output may overwrite before it is read with a copy.
        # With +pointwise+, an output may take the place of an input that is the same view.
        def separate(arguments, pointwise)
          return unless arguments.size == @inputs.size + @outputs.size

          Launcher.overlaps(arguments, @inputs.size)&.each do |earlier, later, same|
            resolve(arguments, earlier, later, same, pointwise)
          end
        end

        # An operand for each parameter. Those of outputs that were not given are fresh.
        def operands(arguments)
          counts = [inputs.size, parameters.size]
          Mistakes.refuse_count(name, arguments, counts.join(" or ")) unless counts.include?(arguments.size)
          parameters.each_with_index.map do |parameter, i|
            type = parameter.type || infer(parameter.type_name, arguments)
            Operand.new(parameter, type, arguments[i], i, i >= arguments.size)
          end
        end

        private

        def resolve(arguments, earlier, later, same, pointwise)
          first = parameters[earlier]
          second = parameters[later]
          if first.output?
            check_outputs(first, second, same) { Launcher.share?(arguments[earlier], arguments[later]) }
          elsif !(same && pointwise && [first, second].none?(&:raw?))
            arguments[earlier] = arguments[earlier].dup
          end
        end

        def check_outputs(first, second, same)
          both = "the outputs #{first.name} and #{second.name}"
          raise ArgumentError, "#{both} are the same array" if same
          raise ArgumentError, "#{both} overlap" if yield
        end

        # The first array of that letter decides. Without one, the numbers do.
        def infer(letter, arguments)
          own = arguments.select.with_index { |_, i| parameters[i].type_name == letter }
          raise ArgumentError, "no input of #{name} tells what #{letter} is: give the outputs too" if own.empty?

          own.filter_map { |argument| Type.of(argument) }.first || Type.holding(own)
        end
      end
    end
  end
end
