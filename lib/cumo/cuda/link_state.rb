# frozen_string_literal: true

module Cumo
  module CUDA
    # Links PTX into a cubin for the current device.
    class LinkState
      # With a block, yields the link state and then destroys it.
      def initialize
        @handle = Driver.cuLinkCreate
        @destroyed = false
        return unless block_given?

        begin
          yield self
        ensure
          destroy
        end
      end

      # Adds PTX to the link.
      def add_ptr_data(ptx, name) = Driver.cuLinkAddData(@handle, Driver::CU_JIT_INPUT_PTX, ptx, name)

      # The cubin, as a binary String.
      def complete = Driver.cuLinkComplete(@handle)

      # Releases the link state. A second call does nothing.
      def destroy
        Driver.cuLinkDestroy(@handle) unless @destroyed
        @destroyed = true
        nil
      end
    end
  end
end
