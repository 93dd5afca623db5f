# frozen_string_literal: true

module Cumo
  module Data
    # Computes each step's value in a thread while the caller uses the one before. No thread waits for the caller,
    # so none is left when an Enumerator is abandoned.
    class Lookahead
      # Killing a thread can leave what it was using half changed, so it first has this long to reach a checkpoint.
      GRACE_SECONDS = 0.5

      # The work gets a step, and a checkpoint to call wherever it may be stopped.
      def initialize(steps, &work)
        @steps = steps
        @work = work
        @step = 0
        @closing = false
      end

      # The next value. What the block raised is raised here.
      def take
        start if @step.zero?
        outcome = @thread&.value or raise ThreadError, "the thread that was reading samples has been killed"
        raise outcome if outcome.is_a?(Exception)

        start if @step < @steps
        outcome
      end

      def close
        @closing = true
        @thread&.join(GRACE_SECONDS) || @thread&.kill&.join
      end

      private

      def start
        @thread = Thread.new((@step += 1) - 1, Cumo.tf32?) do |step, allows_tf32|
          Cumo.with_tf32(allows_tf32) { @work.call(step, -> { Thread.exit if @closing }) }
        rescue Exception => e # rubocop:disable Lint/RescueException
          e
        end
      end
    end
    private_constant :Lookahead
  end
end
