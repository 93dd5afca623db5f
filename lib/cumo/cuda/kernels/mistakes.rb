# frozen_string_literal: true

module Cumo
  module CUDA
    module Kernels
      # How errors are put to the user.
      module Mistakes
        def self.at_users_line(error)
          error.set_backtrace(error.backtrace.to_a.drop_while { |frame| UserCode.library?(frame) })
          error
        end

        def self.refuse(subject, wanted, given)
          shown = given.is_a?(Numeric) || [true, false, nil].include?(given) ? given.inspect : "a #{given.class}"
          raise TypeError, "#{subject} must be #{wanted}, not #{shown}"
        end

        def self.refuse_count(name, arguments, expected)
          raise ArgumentError, "wrong number of arguments for #{name} (given #{arguments.size}, expected #{expected})"
        end
      end
    end
  end
end
