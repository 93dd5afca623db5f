# frozen_string_literal: true

module Bench
  # One piece of work at one size.
  #
  # work::      its name in ruby/ and python/; "topic.name" for one in their topics/
  # argument::  what that work needs besides the number of elements
  # peers::     the keys of the libraries that run it beside Cumo
  # limits::    for a peer, the largest size at which a call takes no more than a few seconds
  # goals::     the least speed-up over a named peer or over "eager", the fastest eager one; or share of "bandwidth".
  #             "best" is over the fastest peer of any kind, and "compiled" is the same for Cumo.compile
  # bytes::     the least that any implementation must read and write
  # yardstick:: whether this is the copy that measures its suite's bandwidth
  # tolerance:: how far results may differ, as a share of the largest sample
  # unchecked:: peers whose result is known to be wrong
  # steps::     how many of the reported units one call does
  # variables:: environment variables for the workers
  # slow::      whether CPU peers take long although the size is small
  # cold::      whether peers have nothing to compile and are slow to set up, so that they skip the warm-up
  # program::   whether it is checked after several calls, and its memory and first calls are measured too
  # compiled::  whether it also runs under Cumo.compile
  # group::     a name by which its suite picks it out for a mean
  # timer::     changes to TIMER
  Row = Struct.new(:label, :work, :elements, :peers, :limits, :goals, :bytes, :yardstick, :tolerance, :unchecked,
                   :steps, :variables, :slow, :cold, :program, :compiled, :group, :timer, :argument,
                   keyword_init: true) do
    def initialize(peers: [], limits: {}, goals: {}, tolerance: 1e-5, unchecked: [], steps: 1, variables: {}, **rest)
      super
    end

    def self.count(number)
      return number.to_s if number < 1000

      format("%.1e", number).sub(/(\.0)?e\+0?/, "e")
    end

    def title = elements ? "#{label}, n = #{Row.count(elements)}" : label

    def too_slow_for?(library) = limits.key?(library.key) && elements > limits[library.key]

    def request = { work:, size: elements, argument:, program:, timer: Row::TIMER.merge(timer || {}) }
  end

  # The settings of ruby/timer.rb and python/timer.py.
  Row::TIMER = { batch_seconds: 0.01, warm_up_batches: 3, timed_batches: 7, limit_seconds: 0.3 }.freeze
end
