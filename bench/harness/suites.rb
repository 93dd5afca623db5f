# frozen_string_literal: true

module Bench
  # In the order that they warm up and run. What the peers take longest to compile comes early. The last three need
  # quiet cores, and by then the CPU peers have finished.
  SUITES = %w[main mnist programs unseen chainer kernels linalg neural half sparse random files frame
              loader cliffs parity loops cpu cpu_programs startup].to_h do |key|
    require_relative "../suites/#{key}"
    [key, Suites.const_get(key.split("_").map(&:capitalize).join)]
  end.freeze
end
