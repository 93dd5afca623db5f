# frozen_string_literal: true

require_relative "../kernels/elementwise"

module Cumo
  # The parts of Cumo.compile. They find the state that a block reads in the way that kernels do.
  module Compile
    Bytecode = Kernels.const_get(:Bytecode)
    Captures = Kernels.const_get(:Captures)
    KernelNative = Kernels.const_get(:Native)
    NativeCalls = Kernels.const_get(:NativeCalls)
    Snapshot = Kernels.const_get(:Snapshot)
    Variables = Kernels.const_get(:Variables)
  end
end
