# frozen_string_literal: true

module Cumo
  # An array of packed bits, which comparisons give and which masks other arrays.
  class Bit
    # @!method all?(*axes, axis: nil, keepdims: false)
    #   Whether every bit is set. Along some axes, a Bit.
    # @!method any?(*axes, axis: nil, keepdims: false)
    #   Whether some bit is set. Along some axes, a Bit.
    # @!method count_true(*axes, axis: nil, keepdims: false)
    #   The number of set bits.
    # @!method count(*axes, **options)
    #   The same as {#count_true}.
    # @!method count_1(*axes, **options)
    #   The same as {#count_true}.
    # @!method count_0(*axes, **options)
    #   The same as {#count_false}.
    # @!method count_cpu(*axes, **options)
    #   The same as {#count_true_cpu}.
    # @!method count_1_cpu(*axes, **options)
    #   The same as {#count_true_cpu}.
    # @!method count_0_cpu(*axes, **options)
    #   The same as {#count_false_cpu}.
    # @!method where
    #   The row-major positions of the set bits. It waits for the device.
  end
end
