# frozen_string_literal: true

require_relative "programs/images"
require_relative "programs/learning"
require_relative "programs/sequences"
require_relative "programs/signals"
require_relative "programs/simulation"
require_relative "programs/statistics"
require_relative "programs/unseen"

module Bench
  # Whole programs, as a Numo user would write them. python/programs/ has their twins. They need no harness:
  #
  #   ruby -Ilib -rcumo -r./bench/ruby/programs -e 'p Bench::Programs.build("blur", Cumo, 10_000).call'
  module Programs
    TOPICS = [Images, Learning, Sequences, Signals, Simulation, Statistics, Unseen].freeze

    # By name: the label, and the size on a GPU.
    LARGE = {
      "layer_norm" => ["Layer norm", 16_384 * 4096],
      "forces" => ["Forces among bodies", 8192**2],
      "nearest_centres" => ["Nearest of 256 centres", 100_000 * 256],
      "blur" => ["5 by 5 blur", 8192**2],
      "gathered_means" => ["Means of gathered rows", 16_384 * 32 * 128],
      "attention" => ["Causal attention, 32 heads", 32 * (1024**2)],
      "standardise" => ["Standard scores and moments of columns", 262_144 * 256],
      "black_scholes" => ["Black-Scholes", 100_000_000],
      "heat" => ["Heat stencil, 4 steps", 100_000_000],
      "conjugate_gradient" => ["Conjugate gradient, 10 steps", 100_000_000]
    }.freeze

    LAUNCH_BOUND = {
      "adam" => ["Adam on 64 tensors", 64 * (256**2)],
      "next_token" => ["One token through 12 layers", 768**2],
      "reaction_diffusion" => ["Reaction and diffusion, 20 steps", 512**2],
      "lstm" => ["LSTM, 16 steps", 256**2],
      "springs" => ["Network of springs, 10 steps", 65_536],
      "logistic_regression" => ["Logistic regression, 20 steps", 8192 * 64],
      "mixture" => ["Gaussian mixture, 5 steps", 16_384 * 8 * 4],
      "wavelet_denoise" => ["Haar denoising, 8 levels", 2**20],
      "moving_averages" => ["Moving averages, 4 windows", 256 * 1024],
      "corners" => ["Harris corners, 3 scales", 512**2]
    }.freeze

    ALL = LARGE.merge(LAUNCH_BOUND, Unseen::LARGE, Unseen::LAUNCH_BOUND).freeze

    # Makes the operands of a program on `xm`, which is Cumo or Numo, and gives the block that runs it.
    def self.build(name, xm, size = ALL.fetch(name).last, compiled: false)
      topic = TOPICS.find { |candidate| candidate.public_method_defined?(name, false) }
      block = topic.new(Inputs.new(xm, size)).public_send(name)
      program = compiled ? xm.compile(&block) : block
      return program if block.parameters.empty?

      calls = 0
      proc { program.call(calls += 1) }
    end
  end
end
