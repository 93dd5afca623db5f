# frozen_string_literal: true

module Cumo
  module CUDA
    # What +CUMO_SHOW_WARNING+ prints. The engine calls it after a method that waited for a device.
    module WaitWarning
      # Names the innermost line outside Cumo. With +once+, each line is named one time.
      def self.report(once)
        place = UserCode.line
        warned = Ractor.current[:cumo_warned_lines] ||= Hash.new(false)
        return if place.nil? || (once && warned[place])

        warned[place] = true
        warn("#{place}: warning: Cumo waits for the device here")
      end
    end
    private_constant :WaitWarning
  end
end
