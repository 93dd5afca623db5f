# frozen_string_literal: true

# Compiles kernels written in Ruby with NVRTC, for the architecture in the argument. Needs no GPU.

require "cumo"
Dir.glob("../../examples/kernels/*.rb", base: __dir__).each { |example| require_relative example }

# Uses what the examples do not.
medley = Cumo.tile_kernel do |x, counts|
  offsets = arange(16)[true, :new] + (arange(8) * 16)
  tile = load(x, offsets)
  repeat(3) do
    break_if load(counts, 0).positive?
    tile = where(tile.sum(axis: 0).eq(1), tile, load(x, offsets.transpose).transpose)
  end
  store(x, offsets, tile)
  atomic_add(counts, arange(4), 1)
end

# Its checks follow a fault through a product, a loop and a reduction.
dividing = Cumo.tile_kernel do |x, step|
  offsets = (arange(16)[true, :new] * 16) + arange(16)
  tile = load(x, offsets)
  repeat(9, step:) { tile = (tile / tile.transpose).dot(tile) }
  store(x, arange(16), tile.sum(axis: 0), mask: arange(16) < step)
end

float = Cumo::SFloat[1]
sources = [
  Examples::ESCAPE_TIME.source(float, float, 9),
  Cumo.reduction_kernel(combine: ->(x, y) { [x[0] + y[0], x[1] | y[1]] }, identity: [0, false]) { [_1, _1.nan?] }
      .source(float),
  dividing.source(Cumo::Int32[1], 1),
  Cumo.tile_kernel(check_bounds: false) { |y, far| store(y, arange(256), far) }.source(float, 2**40),
  Examples::SOFTMAX.source(float, float, 1, block: 1024),
  *[Cumo::Int8, Cumo::BFloat, Cumo::SComplex].map do |dtype|
    Examples::MATMUL.source(*[dtype[1]] * 3, 1, 1, 1, height: 32, width: 32, depth: 4)
  end,
  *[Cumo::Bit, Cumo::UInt16, Cumo::HFloat, Cumo::DComplex].map { |dtype| medley.source(dtype[1], Cumo::Int64[0]) }
]
sources.each { |source| Cumo::CUDA.const_get(:Launcher).new(source, "cumo_kernel", []).compile(ARGV.fetch(0)) }
puts "#{sources.size} kernels written in Ruby compiled."
