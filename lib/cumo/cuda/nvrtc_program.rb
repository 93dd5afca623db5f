# frozen_string_literal: true

module Cumo
  module CUDA
    # CUDA source and its headers, for NVRTC to compile. Needs the CUDA Toolkit, but no GPU.
    class NVRTCProgram
      # +headers+ are texts, which the source includes by their +include_names+.
      def initialize(source, name: "default_program", headers: [], include_names: [])
        @source = source
        @name = name
        @handle = NVRTC.nvrtcCreateProgram(source, name, headers, include_names)
        @destroyed = false
      end

      # The PTX.
      # @raise [CompileError] with NVRTC's log
      def compile(options: [])
        run_compiler(options)
        NVRTC.nvrtcGetPTX(@handle)
      end

      # The cubin, for the card that an option such as <tt>-arch=sm_90</tt> names.
      # @raise [CompileError] with NVRTC's log
      def compile_to_cubin(options:)
        run_compiler(options)
        cubin = NVRTC.nvrtcGetCUBIN(@handle)
        cubin.empty? ? raise(ArgumentError, "the options #{options} give no cubin: name an sm_ architecture") : cubin
      end

      # Releases the program. A second call does nothing.
      def destroy
        NVRTC.nvrtcDestroyProgram(@handle) unless @destroyed
        @destroyed = true
        nil
      end

      private

      def run_compiler(options)
        NVRTC.nvrtcCompileProgram(@handle, options)
      rescue NVRTCError => e
        raise if @destroyed

        log = NVRTC.nvrtcGetProgramLog(@handle)
        error = CompileError.new(log.empty? ? e.message : log, source: @source, name: @name, options:)
        error.dump($stderr) if NVRTC.send(:dumps_source?)
        raise error
      end
    end
  end
end
