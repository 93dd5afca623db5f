# frozen_string_literal: true

require_relative "mistakes"

module Cumo
  module CUDA
    module Kernels
      # A kernel's name and options, and the line of Ruby that made it.
      class Definition
        MACRO = /\A(?:-D\s*|--define-macro[= ])([^=]+)(?:=(.*))?\z/

        attr_reader :name

        def initialize(name, options)
          @name = text(name.is_a?(Symbol) ? name.name : name, "name")
          unless Compiler.valid_kernel_name?(@name)
            raise ArgumentError, "a kernel's name is a C identifier, not #{name.inspect}"
          end

          Mistakes.refuse("options", "an Array", options) unless options.is_a?(Array)
          texts = options.map { |option| text(option, "an option") }
          @options = texts.grep_v(MACRO)
          @macros = texts.filter_map { |option| MACRO.match(option) }.map { |own| "#define #{own[1]} #{own[2] || 1}" }
          @line = UserCode.line
        end

        # What comes before the user's code. Macros follow the skeleton, which one such as -DT=float would break.
        def header(skeleton, code)
          lines = ["#include \"backend/cuda/kernels/device/custom_#{skeleton}.cuh\""]
          lines.unshift("#define CUMO_USES_COMPLEX") if [code, *@macros].any?(/complex/)
          (lines + @macros).join("\n")
        end

        def text(string, role)
          Mistakes.refuse(role, "a String", string) unless string.is_a?(String)
          raise ArgumentError, "#{role} has a NUL byte" if string.b.include?("\0")

          string.dup.force_encoding(Encoding::UTF_8).scrub.freeze
        end

        # Functions need no __device__, which NVRTC allows on no lambda. Products and sums contract, as with nvcc.
        # +raws+ are the parameters whose indices the source checks.
        def launcher(source, entry, raws = [])
          contraction = "--fmad=true" if @options.none?(/fmad|use_fast_math/)
          on_device = "-default-device" if @options.none?(/default-device|device-as-default/)
          Launcher.new(source, entry, [*@options, contraction, on_device].compact)
                  .with_sites(raws.map { IndexError }, raws.map { |raw| stray_message(raw) }.join("\0"))
        end

        def explain(error, source)
          return Mistakes.at_users_line(error) unless error.is_a?(CompileError)

          log = error.message.scrub.delete_prefix("NVRTC_ERROR_COMPILATION: ")
          message = "#{name}, defined at #{@line}, does not compile:\n#{log}"
          explained = CompileError.new(message, source:, name:, options: @options)
          explained.set_backtrace(error.backtrace.to_a)
          Mistakes.at_users_line(explained)
        end

        private

        # The two bytes stand for numbers that the kernel logs.
        def stray_message(raw) = "#{name}, defined at #{@line}, reaches index \4 of #{raw.name}, which has \5 elements"
      end
    end
  end
end
