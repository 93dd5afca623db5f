# frozen_string_literal: true

# N-dimensional arrays with Numo::NArray's interface, computed by fused kernels on a CUDA GPU or on the CPU.
module Cumo
  # @!method self.backend
  #   +:cuda+ or +:cpu+. It starts CUDA if there is a GPU.
  # @!method self.backend_description
  #   The card's name, or the CPU's features and why it was chosen.
  # @!method self.evaluate(*arrays)
  #   Computes the arrays in one plan, so that they share their passes over memory. It does not wait for a device.
  # @!method self.where(condition, chosen, other)
  #   +chosen+ where the Bit array +condition+ is 1, and +other+ elsewhere. They broadcast, and may be numbers.
  # @!method self.synchronize
  #   Evaluates the pending results that nothing consumed, then waits for the devices.
  # @!method self.stats
  #   A Hash of counters: launches, compiles, waits, bytes copied, allocations and collections.
  # @!method self.enable_compatible_mode
  #   Makes a result without axes a Ruby number, as in Numo. This is the default. Returns the earlier state.
  # @!method self.disable_compatible_mode
  #   Makes such a result a 0-dimensional array, which needs no wait. Returns the earlier state.
  # @!method self.compatible_mode_enabled?
  #   Whether results without axes are Ruby numbers.
  # @!method self.tf32?
  #   Whether the GPU may round the factors of SFloat products to TF32, which tensor cores take. Off by default.
  # @!method self.tf32=(allowed)
  #   Sets the default, for every thread. A +with_tf32+ block overrides it.
end
