# frozen_string_literal: true

# N-dimensional arrays with Numo::NArray's interface.
module Cumo
  autoload :Compiled, "#{__dir__}/compiled"

  # One trace of a compiled block. The engine has the rest of it.
  class Replay
    # Runs the block at once, also during a trace, to which no other fiber belongs.
    def self.aside(&) = current ? Fiber.new(&).resume : yield
  end

  # Records the block's array work once for each kind of arguments, and then replays it without running any Ruby.
  # docs/compile.md is the guide.
  # @example
  #   standardise = Cumo.compile { |x, floor| (x - x.mean) / (x.stddev + floor) }
  #   standardise.call(Cumo::DFloat[1, 2, 3], 0.0).to_a # => [-1.0, 0.0, 1.0]
  # @return [Compiled]
  def self.compile(&block) = SignalHandler.load { Compiled }.send(:new, block)
end
