# frozen_string_literal: true

module Cumo
  module CUDA
    # What +CUMO_SHOW_WARNING+ prints. The engine calls it after a method that waited for a device.
    module WaitWarning
      LIBRARY = File.dirname(File.realpath(__FILE__), 2)

      @warned = {}

      # Names the innermost line outside Cumo. With +once+, each line is named one time.
      def self.report(once)
        frames = caller_locations || []
        outside = frames.index { |frame| !frame.path.to_s.start_with?("#{LIBRARY}/", "<internal:") }
        return unless outside

        place = "#{frames[outside].path}:#{frames[outside].lineno}"
        return if once && @warned[place]

        @warned[place] = true
        warn("#{place}: warning: Cumo waits for the device here")
      end
    end
    private_constant :WaitWarning
  end
end
