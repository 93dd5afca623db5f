# frozen_string_literal: true

module Cumo
  # The first Cumo's counts, which give an Integer whether or not compatible mode is on.
  class Bit
    # As #count_true, but a count without axes is always an Integer.
    def count_true_cpu(...) = on_host(count_true(...))

    # As #count_false, but a count without axes is always an Integer.
    def count_false_cpu(...) = on_host(count_false(...))

    alias count_cpu count_true_cpu
    alias count_1_cpu count_true_cpu
    alias count_0_cpu count_false_cpu

    private

    def on_host(count) = count.is_a?(NArray) ? count.extract_cpu : count
  end
end
