# frozen_string_literal: true

require_relative "program"

module Cumo
  module Compile
    # The programs that one block has been traced into. Its table is replaced and never changed, so threads need no
    # lock. At worst one of them loses a program, and traces again.
    class Cache
      LIMIT = 64
      PATIENCE = 10

      def initialize
        @programs = {}
        @clock = @last_addition = @streak = 0
      end

      # What the newest program that fits the inputs gives, or MISS.
      def run(inputs, arguments)
        programs = @programs[inputs.digest] or return Program::MISS
        at = -1
        while (program = programs[at += 1])
          result = program.run(inputs, arguments)
          next if Program::MISS.equal?(result)

          program.last_use = (@clock += 1)
          return result
        end
        Program::MISS
      end

      # Programs whose state has changed hold arrays that may be garbage. One stays, for a flag that goes to and fro.
      def add(inputs, program)
        outdated = @programs[inputs.digest].to_a.select { |other| other.outdated_for?(inputs) }
        warn_if_unsettled(outdated.first)
        program.last_use = @last_addition = (@clock += 1)
        kept = @programs.values.flatten - outdated + outdated.max_by(1, &:last_use)
        @programs = [program, *kept].max_by(LIMIT, &:last_use).group_by(&:digest)
      end

      private

      # A block that is traced at every call is far slower than the plain one.
      def warn_if_unsettled(outdated)
        return if @streak == PATIENCE

        @streak = outdated && @clock == @last_addition ? @streak + 1 : 0
        return if @streak < PATIENCE

        warn "#{UserCode.line}: a compiled block is traced again at every call, because #{outdated&.changed_name} " \
             "changes. Pass it as an argument, or write into an array rather than replacing it"
      end
    end
  end
end
