# frozen_string_literal: true

require_relative "cpu"
require_relative "programs"

module Bench
  module Suites
    # The whole programs on the CPU back end of a machine that has a GPU. Without one, Programs measures the same.
    class CpuPrograms < Programs
      TITLE = "Whole programs on the CPU"
      NOTE = "Cumo and the BLAS of each library have two threads, and JAX has every core. " \
             "The large programs have a sixteenth of their size."
      VARIABLES = { **Cpu::VARIABLES, "OPENBLAS_NUM_THREADS" => "2", "BENCH_DEVICE" => "cpu" }.freeze

      def self.key = "cpu_programs"

      def rows = setup.gpu? ? super : []

      def on_gpu? = false

      private

      def row(...) = Row.new(**super.to_h, variables: VARIABLES, compiled: false)

      def first_calls(_scored_rows) = []
    end
  end
end
