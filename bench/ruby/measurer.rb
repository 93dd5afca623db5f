# frozen_string_literal: true

require_relative "calls"
require_relative "cliffs/catalogue"
require_relative "fingerprint"
require_relative "inputs"
require_relative "program_measurer"
require_relative "programs"
require_relative "timer"
require_relative "training"

module Bench
  # Answers a request to measure one row, on a library with Numo's interface.
  class Measurer
    # A CPU peer has nothing to compile, so a first call as slow as this is its only one.
    ONE_CALL_SECONDS = 0.2

    def initialize(xm)
      @xm = xm
      @cumo = xm.name == "Cumo"
    end

    def answer(request)
      return program(request) if request[:program]

      @inputs = Inputs.new(@xm, request[:size]) unless @inputs && @inputs.size == request[:size]
      GC.start # No row pays for the garbage of the one before.
      # Many workers warm up on one card.
      Cumo::CUDA::MemoryPool.free_all_blocks if request[:warm_up]
      request[:work] == "cliff" ? cliff(request) : measure(find(request), request) { |result| Fingerprint.of(result) }
    end

    private

    def program(request)
      @inputs = nil
      ProgramMeasurer.new(request).answer
    end

    def find(request)
      topic, _, name = request[:work].rpartition(".")
      options = request[:peer] == "replay" ? { compiled: true } : {}
      owner(topic, name).new(@inputs).public_send(name, *request[:argument], **options)
    end

    def owner(topic, name)
      return [Calls, *Programs::TOPICS, Training].find { _1.public_method_defined?(name, false) } if topic.empty?

      require_relative "topics/#{topic}"
      Topics.const_get(topic.capitalize)
    end

    def cliff(request)
      size, index = request[:argument]
      catalogue = Cliffs::Catalogue.new(size)
      example = (catalogue.cases + catalogue.huge_cases).fetch(index)
      measure(example.prepare, request) { |result| example.verify(result) }
    end

    def measure(work, request)
      timer = Timer.new(request[:timer]) { Cumo.synchronize if @cumo }
      result = nil
      first = timer.time_batch(1, false) { result = work.call }
      evaluate = result.respond_to?(:evaluate)
      fingerprint = yield(result)
      result = nil
      return { fingerprint:, seconds: first } if request[:one_call] && first > ONE_CALL_SECONDS

      seconds = timer.measure(evaluate:, &work) unless request[:warm_up]
      { fingerprint:, seconds:, counters: (counters { timer.time_batch(1, evaluate, &work) } if @cumo) }
    end

    # What one warm call adds to Cumo.stats.
    def counters
      before = Cumo.stats
      yield
      Cumo.stats.to_h { |name, count| [name, count - before[name]] }.reject { |_, count| count.zero? }
    end
  end
end
