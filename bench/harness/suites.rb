# frozen_string_literal: true

require_relative "../suites/chainer"
require_relative "../suites/cliffs"
require_relative "../suites/cpu"
require_relative "../suites/main"
require_relative "../suites/mnist"
require_relative "../suites/parity"
require_relative "../suites/startup"

module Bench
  # In the order that they run. The last two need quiet cores, and by then the CPU peers have finished.
  SUITES = [Suites::Main, Suites::Mnist, Suites::Chainer, Suites::Cliffs, Suites::Parity, Suites::Cpu, Suites::Startup]
           .to_h { |suite| [suite.key, suite] }.freeze
end
