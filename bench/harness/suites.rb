# frozen_string_literal: true

module Bench
  # In the order that they run. The last two need quiet cores, and by then the CPU peers have finished.
  SUITES = %w[main programs mnist chainer kernels linalg neural half sparse random files frame
              loader cliffs parity cpu startup].to_h do |key|
    require_relative "../suites/#{key}"
    [key, Suites.const_get(key.capitalize)]
  end.freeze
end
