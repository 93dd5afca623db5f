# frozen_string_literal: true

module Cumo
  module CUDA
    # A GPU, by its number. Each thread has its own current device.
    class Device
      COMPUTE_CAPABILITY_ATTRIBUTES = [75, 76].freeze
      private_constant :COMPUTE_CAPABILITY_ATTRIBUTES

      # The number of the current device. The first Cumo spelled it so.
      def self.get_currend_id = Runtime.cudaGetDevice # rubocop:disable Naming/AccessorMethodName

      # The device's number.
      attr_reader :id

      def initialize(id = nil)
        @id = id || Runtime.cudaGetDevice
      end

      # Makes this the current device.
      def use = Runtime.cudaSetDevice(id)

      # Makes this the current device for the block, and gives the block's value. No other thread or fiber sees that.
      def with(&) = DeviceScope.with(id, &)

      # Waits for this device's work, as {Cumo.synchronize} does for every device.
      def synchronize = with { Runtime.cudaDeviceSynchronize }

      # The major and minor version as one String, such as "90".
      def compute_capability
        COMPUTE_CAPABILITY_ATTRIBUTES.map { |attribute| Runtime.cudaDeviceGetAttributes(attribute, id) }.join
      end
    end
  end
end
