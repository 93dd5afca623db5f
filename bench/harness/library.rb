# frozen_string_literal: true

require "rbconfig"

module Bench
  # An array library, and how to start a worker for it. `warmers` is how many processes share its compiling.
  Library = Struct.new(:key, :name, :language, :warmers) do
    def command(device)
      folder = File.expand_path("..", __dir__)
      return [*Library::RUBY, "#{folder}/ruby/worker.rb", key] if language == :ruby

      [ENV.fetch("PYTHON", "python3"), "-B", "#{folder}/python/worker.py", key, device]
    end

    # The library whose worker runs this one. A graph captures what torch.compile has compiled there.
    def host = { "graph" => Library::PEERS["compile"], "replay" => Library::CUMO }.fetch(key, self)

    def cumo? = host == Library::CUMO

    def compiler? = Library::COMPILERS.include?(host.key)

    def cpu_only? = warmers.zero?
  end

  class Library
    RUBY = [RbConfig.ruby, "-I#{File.expand_path("../../lib", __dir__)}"].freeze

    # These compile a whole row, slowly, and keep the result in the memory of their process.
    COMPILERS = %w[compile jax].freeze

    CUMO = new("cumo", "Cumo", :ruby, 6)
    REPLAY = new("replay", "Cumo.compile", :ruby, 6)
    PEERS = [
      new("numo", "Numo", :ruby, 0),
      new("openblas", "Numo+OpenBLAS", :ruby, 0),
      new("numpy", "NumPy", :python, 0),
      new("cupy", "CuPy", :python, 3),
      new("torch", "PyTorch", :python, 1),
      new("compile", "torch.compile", :python, 11),
      new("graph", "torch.compile+graph", :python, 1),
      new("jax", "JAX", :python, 4),
      new("triton", "Triton", :python, 2),
      # It is on the CPU, but takes every core, so it is timed alone as the GPU's peers are.
      new("pyarrow", "pyarrow", :python, 1)
    ].to_h { |library| [library.key, library] }.freeze
  end
end
