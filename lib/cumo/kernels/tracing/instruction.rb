# frozen_string_literal: true

require_relative "ranges"

module Cumo
  module Kernels
    # One step of the intermediate form. Operands broadcast, and already have the dtypes that the op takes.
    #
    #   op                     operands                  detail
    #   ADD, EXP, ...          as in kernel/table.h          the row's T
    #   constant               none                      the number
    #   cast                   the value                 :exact if an integer that does not fit is a fault
    #   argument               none                      its position
    #   index                  none                      the axis, or nil
    #   loop                   count, initial values     the Body, which begins with its counter and variables
    #   break, next            (condition,) values       none
    #   result                 the loop                  the variable's position
    #   program_id, programs   none                      the grid's axis
    #   arange                 none                      none
    #   view                   a tile                    for each of its axes the view's, or nil
    #   load                   offsets, mask, other      the argument's position
    #   store, atomic_add      offsets, mask, value      the argument's position
    #   reduce                 a tile                    [op, axis]
    #   dot                    left, right, addend       none
    #   check                  a fault's number, or 0    none
    class Instruction
      WRITES = %i[store atomic_add].freeze
      STEERING = %i[argument counter variable break next].freeze

      attr_reader :op, :type, :operands, :detail, :body, :line

      # How many instructions, itself included, each need the one before.
      attr_reader :chain

      # What an integer or a Bit may hold, and nil for others.
      attr_accessor :range

      def initialize(op, type, operands, detail, body:, line:)
        @op = op
        @type = type
        @operands = operands
        @detail = detail
        @body = body
        @line = line
        @chain = 1 + (operands.map(&:chain).max || 0)
        @range = Ranges.of(self) if type.whole?
      end

      def dtype = type.dtype
      def shape = type.shape

      # Whether it is a row of the op table.
      def formula? = op.match?(/\A[A-Z]/)
      def elementwise? = formula? || op == :cast

      def writes? = WRITES.include?(op) || (op == :loop && detail.instructions.any?(&:writes?))

      def checks? = op == :check || (op == :loop && detail.instructions.any?(&:checks?))

      # Whether it stays even if nothing uses its value.
      def essential? = writes? || checks? || STEERING.include?(op)

      # The same integer, before any casts that keep its value.
      def uncast
        source = operands.first
        op == :cast && source.range && type.whole? && type.range.cover?(source.range) ? source.uncast : self
      end

      # The loop's variable, of a result.
      def variable = operands.fetch(0).detail.variables.fetch(detail)

      def inspect = "#<#{op} #{type}>"
    end
    private_constant :Instruction

    # The instructions of a kernel or of a loop, in order.
    class Body
      attr_reader :instructions, :known

      # A loop's step, which must not be 0.
      attr_reader :step

      # The instruction, after all that it depends on.
      def self.of(last) = new.tap { |body| body.instructions.concat(gather(last, {}).keys) }

      def self.gather(step, seen)
        step.operands.each { |operand| gather(operand, seen) unless seen.key?(operand) }
        seen.update(step => true)
      end
      private_class_method :gather

      def initialize(step = nil)
        @step = step
        @instructions = []
        @known = {}
      end

      def counter = instructions.first
      def variables = instructions.select { |instruction| instruction.op == :variable }

      # Every instruction, those inside loops included.
      def flatten
        instructions.flat_map { |step| step.op == :loop ? [step, *step.detail.flatten] : [step] }
      end

      # Drops what no essential instruction, and none of `needed`, depends on.
      def prune(needed)
        instructions.reverse_each do |instruction|
          next unless instruction.essential? || needed.key?(instruction)

          [instruction, *instruction.operands].each { |used| needed[used] = true }
          instruction.detail.prune(needed) if instruction.op == :loop
        end
        instructions.select! { |instruction| needed.key?(instruction) }
      end
    end
    private_constant :Body
  end
end
