# frozen_string_literal: true

module Cumo
  module Kernels
    # Stops a trace that has run away. A kernel's own limits apply once unused instructions are dropped, so they can be
    # checked only at the end. These are far above them.
    class Budget
      INSTRUCTIONS = 4096
      TILE_INSTRUCTIONS = 65_536
      LONGEST_CHAIN = 4096
      DEEPEST_KERNELS = 256
      DEEPEST_CALLS = 1024
      DEEPEST_TRACES = 8
      RECURSION = "A recursion must end by Ruby's numbers or by constants, since where computes both of its sides"

      def self.refuse(excess, advice)
        raise KernelError, "#{UserCode.line}: the kernel is too large: #{excess}. #{advice}"
      end

      def self.check_calls(depth)
        refuse("its blocks and methods nest more than #{DEEPEST_CALLS} deep", RECURSION) if depth > DEEPEST_CALLS
      end

      # A block that calls a kernel on arrays begins another trace, which every trace around it watches.
      def self.tracing
        outer = Thread.current[:cumo_open_traces] || 0
        refuse("calls of kernels on arrays nest more than #{DEEPEST_TRACES} deep", RECURSION) if outer >= DEEPEST_TRACES
        begin
          Thread.current[:cumo_open_traces] = outer + 1
          yield
        ensure
          Thread.current[:cumo_open_traces] = outer
        end
      end

      # The instructions so far. A loop takes back those of a pass that it throws away.
      attr_accessor :spent

      def initialize(instructions)
        @instructions = instructions
        @spent = 0
        @depth = 0
      end

      def spend(instruction)
        @spent += 1
        excess = "its block records more than #{@instructions} operations" if @spent > @instructions
        excess ||= "more than #{LONGEST_CHAIN} operations each need the one before" if instruction.chain > LONGEST_CHAIN
        Budget.refuse(excess, "Split it, or use repeat for Ruby's loops") if excess
      end

      # Around each kernel's block.
      def inlining
        @depth += 1
        Budget.refuse("kernels call kernels more than #{DEEPEST_KERNELS} deep", RECURSION) if @depth > DEEPEST_KERNELS
        yield
      ensure
        @depth -= 1
      end
    end
    private_constant :Budget
  end
end
