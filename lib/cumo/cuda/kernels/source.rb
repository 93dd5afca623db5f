# frozen_string_literal: true

require_relative "launch"

module Cumo
  module CUDA
    module Kernels
      # Writes the CUDA source of a plan. Extents and strides become parameters, so that one source serves many shapes.
      class Source
        LARGEST_NARROW = 1 << 31

        # The value and dtype of each of those parameters.
        attr_reader :numbers

        # Threads take runs of +width+ points +along+ one group of axes. A reduction has another +across+ it.
        def initialize(template, operands, width, along, across = nil)
          @template = template
          @operands = operands
          @width = width
          @along = along
          @across = across
          @numbers = []
          @number_declarations = []
        end

        def entry = "#{@template.name}_kernel"

        private

        def groups = [@along, @across].compact
        def walked = @operands.select(&:walked?)
        def type_name(operand) = operand.parameter.type_name

        def wide?
          groups.map { |axes| [axes.size, 1].max }.inject(:*) >= LARGEST_NARROW ||
            walked.any? { |operand| groups.sum { |axes| axes.reach(operand) } >= LARGEST_NARROW }
        end

        # All that comes before the user's functions.
        def opening(skeleton, constant)
          position = wide? ? "long long" : "int"
          letters = @operands.reject { |operand| operand.parameter.type }.uniq { |operand| type_name(operand) }
          <<~CUDA
            namespace cumo {
            using Index = unsigned #{position};
            using Position = #{position};
            constexpr int WIDTH = #{@width}, RANK = #{@along.rank}, CROSS_RANK = #{@across&.rank || 1};
            constexpr bool STRADDLES = #{@along.straddles?(@width)}, #{constant};
            }
            #{@template.header(skeleton, [*@template.code.values, *@operands.map { |operand| operand.type.element }].join)}

            #{letters.map { |operand| "using #{type_name(operand)} = #{operand.type.value};" }.join("\n")}
            #{quote(:preamble)}
          CUDA
        end

        # The user's code, numbered from 1 under its own name in NVRTC's messages.
        def quote(role, default = "") = "#line 1 \"#{role}\"\n#{@template.code.fetch(role, default)}\n"

        def kernel(name, declarations)
          declarations += ["const cumo_checks _checks"] if @template.raws.any?
          "extern \"C\" __global__ void __launch_bounds__(#{Launch::BLOCK_THREADS}) #{name}(#{declarations.join(", ")})"
        end

        def pass(value, c_type = "cumo::Position", dtype = wide? ? Int64 : Int32)
          numbers << [value, dtype]
          "_number#{numbers.size}".tap { |name| @number_declarations << "#{c_type} #{name}" }
        end

        # The first extent is never needed.
        def axes(group)
          size, *extents = [group.size, *group.extents.drop(1)].map { |count| pass(count, "cumo::Index") }
          "{#{size}, {#{["0", *extents].join(", ")}}}"
        end

        def stride(value) = value.abs <= 1 ? value.to_s : pass(value)

        def spacing(group, operand)
          strides = group.strides(operand)
          group.even?(operand) ? "{#{stride(strides.last)}}" : "{0, {#{strides.map { |own| stride(own) }.join(", ")}}}"
        end

        def vectors?(operand)
          operand.aligned?(@width) && @along.vectors?(operand, @width) &&
            (@across&.strides(operand) || []).all? { |stride| (stride % @width).zero? }
        end

        def array(operand, vectors, spacings)
          use = operand.fresh? ? "FILLS" : "UPDATES"
          traits = [operand.type.element, operand.type.value, "cumo::#{operand.output? ? use : "READS"}", vectors]
          "cumo::Array<#{traits.join(", ")}>{#{[operand.c_name, *spacings].join(", ")}}"
        end

        # The expression through which the skeleton reaches an operand. +shape+ is that of a fresh output.
        def access(operand, shape = [])
          return array(operand, vectors?(operand), groups.map { |group| spacing(group, operand) }) if operand.walked?
          return "cumo::Uniform<#{operand.type.value}>{#{operand.c_name}}" if operand.number?

          size = pass(operand.size(shape), "long long", Int64)
          strays = "cumo::Strays{_checks, #{@template.raws.index(operand.parameter)}, #{size}}.address()"
          "cumo::Uniform<#{operand.raw_type}>{{#{operand.c_name}, #{size}, #{strays}}}"
        end
      end
    end
  end
end
