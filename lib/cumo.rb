# frozen_string_literal: true

require_relative "cumo/version"
require_relative "cumo/switch"
require "cumo/cumo"
require_relative "cumo/fork_hook"
require_relative "cumo/placement"
require_relative "cumo/signal_handler"
require_relative "cumo/narray/construction"
require_relative "cumo/narray/conversion"
require_relative "cumo/narray/structure"
require_relative "cumo/narray/iteration"
require_relative "cumo/narray/inspect"
require_relative "cumo/narray/products"
require_relative "cumo/narray/median"
require_relative "cumo/bit"
require_relative "cumo/aliases"
require_relative "cumo/extras"
require_relative "cumo/robject"
require_relative "cumo/struct"
require_relative "cumo/interchange"
require_relative "cumo/cuda/interface"
require_relative "cumo/profile/interface"
require_relative "cumo/kernels/interface"
require_relative "cumo/neural/interface"
require_relative "cumo/precision"
require_relative "cumo/files/interface"
require_relative "cumo/exchange"
require_relative "cumo/libraries"

# N-dimensional arrays with Numo::NArray's interface, computed by fused kernels on a CUDA GPU or on the CPU.
module Cumo
end
