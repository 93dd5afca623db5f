# frozen_string_literal: true

require_relative "calls"
require_relative "cliffs/catalogue"
require_relative "inputs"
require_relative "programs"
require_relative "timer"
require_relative "training"

module Bench
  # Answers a request to measure one row, on a library with Numo's interface.
  class Measurer
    SAMPLES = 64
    # A CPU peer has nothing to compile, so a first call as slow as this is its only one.
    ONE_CALL_SECONDS = 0.2

    def initialize(xm)
      @xm = xm
      @cumo = xm.name == "Cumo"
    end

    def answer(request)
      @inputs = Inputs.new(@xm, request[:size]) unless @inputs && @inputs.size == request[:size]
      GC.start # No row pays for the garbage of the one before.
      # Many workers warm up on one card.
      Cumo::CUDA::MemoryPool.free_all_blocks if request[:warm_up]
      request[:work] == "cliff" ? cliff(request) : measure(find(request), request) { |result| fingerprint(result) }
    end

    private

    def find(request)
      topic, _, name = request[:work].rpartition(".")
      owner(topic, name).new(@inputs).public_send(name, *request[:argument])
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

    def fingerprint(result)
      case result
      when Numeric then { shape: [], samples: [result.to_f] }
      when String then sampled([result.bytesize / 4]) { |index| result.unpack1("f", offset: 4 * index) }
      else sampled(result.shape) { |index| result[index].to_f }
      end
    end

    def sampled(shape)
      last = shape.reduce(1, :*) - 1
      { shape:, samples: Array.new(last.negative? ? 0 : SAMPLES) { |index| yield(index * last / (SAMPLES - 1)) } }
    end
  end
end
