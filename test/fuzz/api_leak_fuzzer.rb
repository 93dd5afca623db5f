# frozen_string_literal: true

require "fiddle"
require_relative "api_fuzzer"

module Fuzz
  # Repeats a batch of Api's calls, most of which raise, and asks the sanitizer whether the heap keeps growing.
  # Its build keeps no spare engine objects and the pool is off, so both count as malloc does.
  class ApiLeak < Fuzzer
    BATCH = 20
    # Ruby's own caches fill in the first rounds.
    ROUNDS = 8
    # Numo 0.9.2.1 never frees the shape of an empty array, whoever made it.
    EMPTY_TO_NUMO = /[\[,]0[,\]].*:to_numo\b/
    HEAP = Fiddle::Function.new(Fiddle::Handle::DEFAULT["__sanitizer_get_current_allocated_bytes"], [], Fiddle::TYPE_SIZE_T)

    def initialize(seed, number, path)
      super
      @is_first = number.zero?
      @calls = Array.new(BATCH) { |i| Api.new(seed, (number * BATCH) + i, path) }
    end

    def input = @calls.map { |call| call.input.delete_prefix("stress; ") }.join

    def check(code)
      raise WrongAnswer, "a planted leak went unnoticed" if @is_first && !leaks? { Fiddle.malloc(16) }

      scenes = code.lines.grep_v(EMPTY_TO_NUMO).to_h { |line| [line, Scene.new(line)] }
      culprit, = scenes.find { |_, scene| leaks? { play(scene) } } if leaks? { scenes.each_value { play(_1) } }
      raise WrongAnswer, "memory leaks in #{culprit}" if culprit
    end

    private

    def play(scene)
      scene.play(@calls.first.folder)
    rescue Scene::Refused
      nil
    end

    # A thread of its own leaves nothing on the stack that the collector might take for alive.
    def leaks?(&)
      sizes = Enumerator::Lazy.new(0..ROUNDS) do |measured|
        Thread.new(&).join
        GC.start
        Cumo.stats # Any call releases what the collector has freed.
        measured << HEAP.call
      end
      sizes.each_cons(2).all? { |before, after| after > before }
    end
  end
end
