# frozen_string_literal: true

module Cumo
  module CUDA
    # Compiles CUDA source. An +arch+ is written as 90, "90", "compute_90" or "sm_90".
    class Compiler
      # Whether +name+ is a C identifier.
      def self.valid_kernel_name?(name) = /\A[A-Za-z_]\w*\z/.match?(name)

      # The PTX for +arch+, or else for the current device. With neither, NVRTC chooses.
      # @raise [CompileError]
      def compile_using_nvrtc(source, options: [], arch: nil)
        arch ||= Device.new.compute_capability if Cumo.backend == :cuda
        with_program(source) { |program| program.compile(options: targeted(options, "compute", arch)) }
      end

      # A {Module}, loaded on the current device. The cubin is kept in +cache_dir+, or else in +CUMO_CACHE_DIR+.
      # The cache cannot see included files: give their text as +extra_source+, which is compared and not compiled.
      # @raise [CompileError]
      def compile_with_cache(source, options: [], arch: nil, cache_dir: nil, extra_source: nil)
        options = targeted(options, "sm", arch || Device.new.compute_capability)
        key = "// NVRTC #{NVRTC.nvrtcVersion.join(".")}, #{[options, extra_source].inspect}\n#{source}"
        folder = cache_dir && File.path(cache_dir)
        cubin = load_cached(folder, key)
        unless cubin
          cubin = with_program(source) { |program| program.compile_to_cubin(options:) }
          store_cached(folder, key, cubin)
        end
        Module.new.tap { |loaded| loaded.load(cubin) }
      end

      private

      # An architecture among the options wins.
      def targeted(options, prefix, arch)
        options = Argument.list("options", options)
        return options if arch.nil? || options.any?(/\A(-arch|--gpu-architecture)\b/)

        [*options, "-arch=#{prefix}_#{arch.to_s.sub(/\A(compute|sm)_/, "")}"]
      end

      def with_program(source)
        program = NVRTCProgram.new(source, name: "kernel.cu")
        begin
          yield program
        ensure
          program.destroy
        end
      end
    end
  end
end
