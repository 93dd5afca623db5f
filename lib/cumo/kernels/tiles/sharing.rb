# frozen_string_literal: true

module Cumo
  module Kernels
    module Tiles
      # Which of a call's arrays may share elements. A GPU gets a copy of one that is not dense, and would miss or lose
      # the writes that reach its elements another way. Both back ends refuse such a call.
      class Sharing
        def initialize(definition, written)
          @definition = definition
          @written = written
        end

        # Whether a written array may have its elements at other offsets of another. It raises if the call is refused.
        def shifted?(arguments)
          @written.each { |position| refuse_repeats(position) if Launcher.repeats?(arguments[position]) }
          pairs = Launcher.overlaps(arguments, 0) or return false
          pairs = pairs.select { |one, other, same| !same && @written.intersect?([one, other]) }
          pairs.each { |one, other| check_pair(arguments, one, other) }.any?
        end

        private

        def refuse_repeats(position)
          @definition.mistake("argument #{@definition.name_of(position)} is written, so its indices must not repeat,")
        end

        def check_pair(arguments, one, other)
          first, second = arguments.values_at(one, other)
          return unless (Launcher.copies?(first) || Launcher.copies?(second)) && Launcher.share?(first, second)

          @definition.mistake("arguments #{@definition.name_of(one)} and #{@definition.name_of(other)} overlap, and " \
                              "one is written, so they must be the same view, or both contiguous and not Bit,")
        end
      end
    end
  end
end
