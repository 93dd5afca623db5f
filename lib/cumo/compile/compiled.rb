# frozen_string_literal: true

require_relative "cache"
require_relative "trace"

module Cumo
  # A block whose array work is recorded and replayed. {Cumo.compile} makes one.
  class Compiled
    # Another thread may outdate a trace before it has run.
    ATTEMPTS = 3
    private_constant :ATTEMPTS
    private_class_method :new

    # How many times the block has been traced. It stops growing once a loop has settled.
    # @return [Integer]
    attr_reader :trace_count

    def initialize(block)
      raise ArgumentError, "Cumo.compile needs a block" unless block

      @block = block
      @cache = Compile::Cache.new
      @trace_count = 0
      @stays_plain = false
    end

    # Does what the block would. Inside another compiled block, it becomes part of that one.
    # @param arguments arrays and numbers, and Arrays, Hashes and Structs of them
    # @param constants the block's keywords. Each value has a trace of its own
    # @return [Object] what the block gives, with new arrays
    # @raise [TraceError] if the block does what a replay could not repeat
    def call(*arguments, **constants)
      return @block.call(*arguments, **constants) if Replay.current || @stays_plain

      inputs = Compile::Native.inputs(arguments, constants)
      result = @cache.run(inputs, arguments)
      Compile::Program::MISS.equal?(result) ? trace_and_run(inputs, arguments, constants) : result
    end

    # Lets it be a block, as in <tt>batches.map(&step)</tt>.
    def to_proc = proc { |*arguments, **constants| call(*arguments, **constants) } # steep:ignore

    # Names the line that defines the block.
    def inspect = "#<#{self.class} at #{@block.source_location&.first(2)&.join(":") || @block.inspect}>"

    private

    attr_reader :block

    def trace_and_run(inputs, arguments, constants)
      ATTEMPTS.times do
        @trace_count += 1
        program = trace(inputs, arguments, constants) or return @block.call(*arguments, **constants)
        @cache.add(inputs, program)
        result = program.run(inputs, arguments)
        return result unless Compile::Program::MISS.equal?(result)
      end
      @block.call(*arguments, **constants)
    end

    # A GPU gives up only until a kernel has been tuned. The CPU interprets tile kernels, which no trace can hold.
    def trace(inputs, arguments, constants)
      Compile::Trace.new(@block).record(inputs, arguments, constants)
    rescue Compile::Abandoned
      @stays_plain = Cumo.backend != :cuda
      nil
    end
  end
end
