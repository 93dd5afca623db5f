# frozen_string_literal: true

require_relative "suite"

module Bench
  module Suites
    # One iteration of examples/red_chainer, on Cumo and on Numo.
    class Chainer < Suite
      TITLE = "red-chainer's MNIST iteration"
      NOTE = "red-chainer renamed to Cumo, against the gem as it is, on random images. OpenBLAS has one thread."

      def rows
        [Row.new(label: "red-chainer iteration", work: "chainer", peers: %w[numo openblas], tolerance: 1e-2, slow: true,
                 goals: gpu_goals("Numo" => 100, "Numo+OpenBLAS" => 6), variables: { "OPENBLAS_NUM_THREADS" => "1" },
                 # Batches long enough to hold their share of garbage collections.
                 timer: { batch_seconds: 0.08, limit_seconds: 1.5 })]
      end
    end
  end
end
