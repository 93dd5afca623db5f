# frozen_string_literal: true

module Cumo
  module Compile
    # Ruby's tests that ask nothing of their operand, and so answer no for a stand-in or a placeholder where they might
    # answer yes in the plain block. An event shows the receiver and the answer, but not the operand.
    class BlindTests
      SAMENESS = %i[equal? eql?].freeze
      IDENTITIES = %i[object_id __id__ hash].freeze
      BY_IDENTITY = %i[compare_by_identity uniq uniq! tally].freeze

      def initialize(state, arguments)
        @state = state
        @arguments = arguments
        @reduced = []
      end

      # The block may hold this number that comes from an array.
      def made(number) = @reduced |= [number.class]

      # A method that is written in C has answered the user's code.
      def answered(receiver, name, answer)
        return test_array(receiver) if IDENTITIES.include?(name)
        return @arguments.need_identities(@state.outside_arrays) if BY_IDENTITY.include?(name)

        denied(receiver, name) if false.equal?(answer)
      end

      private

      def denied(receiver, name)
        if SAMENESS.include?(name)
          Variables.one_of?(receiver, [Numeric]) ? test_number(receiver.class, name) : test_array(receiver)
        elsif name == :=== && StandIn::CLASSES.include?(receiver)
          test_number(receiver, name)
        end
      end

      def test_array(array)
        return unless Variables.one_of?(array, [NArray]) && (@arguments.placeholder?(array) || @state.outside?(array))

        @arguments.need_identities(@state.outside_arrays)
      end

      def test_number(type, name)
        return @arguments.need_values unless @reduced.include?(type)

        Trace.refuse "Ruby cannot test (#{type}, #{name}) what may be a number that comes from an array, since a " \
                     "replay runs no Ruby. Use is_a?(#{type}) for a class, and eq with Cumo.where for a value"
      end
    end
  end
end
