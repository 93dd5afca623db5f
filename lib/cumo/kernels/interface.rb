# frozen_string_literal: true

# N-dimensional arrays with Numo::NArray's interface.
module Cumo
  # A mistake in a kernel written in Ruby. The message begins with the file and the line.
  class KernelError < StandardError
  end

  # Kernels written in Ruby. docs/kernels.md is their guide.
  module Kernels
    autoload :Elementwise, "#{__dir__}/elementwise"
    autoload :Reduction, "#{__dir__}/reduction"
    autoload :Tiled, "#{__dir__}/tiled"
    autoload :Autotuned, "#{__dir__}/autotuned"
  end

  # A kernel whose block computes one element of the result.
  # @example
  #   softplus = Cumo.kernel { |x, limit| where(x > limit, x, log1p(exp(x))) }
  #   softplus.call(a, 20)
  # @return [Kernels::Elementwise]
  def self.kernel(&block) = SignalHandler.load { Kernels::Elementwise }.send(:new, block)

  # A kernel that maps elements with the block, and folds them with +combine+.
  # @example
  #   norm = Cumo.reduction_kernel(combine: :+, identity: 0, finish: ->(total) { sqrt(total) }) { |x| x * x }
  #   norm.call(a, axis: 1)
  # @param combine [Proc, Symbol] two totals into one; associative and commutative. A Symbol names an operator,
  #   +:max+ or +:min+
  # @param identity [Numeric, Array<Numeric>] the total that changes no other; an Array if the map gives one
  # @param finish [Proc, nil] the total, and optionally the number of elements, into the result
  # @return [Kernels::Reduction]
  def self.reduction_kernel(combine:, identity:, finish: nil, &map)
    SignalHandler.load { Kernels::Reduction }.send(:new, map, combine:, identity:, finish:)
  end

  # A kernel whose block is one program of a grid, and works on tiles.
  # @example
  #   double = Cumo.tile_kernel do |x, size, block:|
  #     i = (program_id * block) + arange(block)
  #     store(x, i, load(x, i, mask: i < size) * 2, mask: i < size)
  #   end
  #   double.call(a, a.size, grid: (a.size + 1023) / 1024, block: 1024)
  # @param check_bounds [Boolean] with +false+ a GPU trusts every offset, and a bad one can corrupt other arrays
  # @return [Kernels::Tiled]
  def self.tile_kernel(check_bounds: true, &block)
    SignalHandler.load { Kernels::Tiled }.send(:new, block, check_bounds)
  end
end
