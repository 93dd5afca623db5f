# frozen_string_literal: true

module Cumo
  module CUDA
    # Devices, by the names of CUDA's runtime.
    #
    # @!method self.cudaGetDeviceCount
    #   The number of usable GPUs.
    # @!method self.cudaGetDevice
    #   The current thread's device.
    # @!method self.cudaSetDevice(device)
    #   Chooses the device for the current thread's new arrays.
    # @!method self.cudaDeviceSynchronize
    #   Waits until the queued work is done.
    # @!method self.cudaDriverGetVersion
    #   The newest CUDA that the driver runs, as 1000 * major + 10 * minor.
    # @!method self.cudaRuntimeGetVersion
    #   The CUDA that Cumo was built with, in the same form.
    # @!method self.cudaDeviceGetAttributes(attribute, device)
    #   One value, by its number in CUDA's cudaDeviceAttr.
    module Runtime; end

    # The cache of memory blocks of the current device, or of the host on the CPU back end.
    #
    # @!method self.enable
    #   Keeps released blocks for reuse. Returns the earlier state.
    # @!method self.disable
    #   Makes each array an allocation of its own. Returns the earlier state.
    # @!method self.enabled?
    #   Whether released blocks are kept.
    # @!method self.free_all_blocks(stream = nil)
    #   Gives the unused blocks back to the system. The stream is ignored.
    # @!method self.n_free_blocks
    #   The number of unused blocks.
    # @!method self.used_bytes
    #   The bytes that arrays hold.
    # @!method self.free_bytes
    #   The bytes kept for reuse.
    # @!method self.total_bytes
    #   The used and the free bytes together.
    # @!method self.peak_bytes
    #   The most bytes that arrays have held at once, since the start or {reset_peak}. Uncollected garbage counts.
    # @!method self.reset_peak
    #   Lowers {peak_bytes} to {used_bytes}.
    module MemoryPool; end

    # NVIDIA's run-time compiler. Programs are Integer handles, and failures raise NVRTCError.
    #
    # @!method self.nvrtcVersion
    #   The major and minor version.
    # @!method self.nvrtcCreateProgram(source, name, headers, include_names)
    #   A new program's handle.
    # @!method self.nvrtcCompileProgram(program, options)
    #   Compiles the program. If that fails, its log says why.
    # @!method self.nvrtcGetPTX(program)
    #   The compiled program's PTX.
    # @!method self.nvrtcGetCUBIN(program)
    #   Its cubin, which is empty unless it was compiled for an sm_ architecture.
    # @!method self.nvrtcGetProgramLog(program)
    #   The compiler's messages.
    # @!method self.nvrtcDestroyProgram(program)
    #   Releases the program.
    module NVRTC; end

    # The CUDA driver's linker and loader. Objects are Integer handles. A failure raises DriverError, and so does a
    # handle that Cumo did not create or that was destroyed.
    #
    # @!method self.cuDeviceGet(ordinal)
    #   The handle of a device.
    # @!method self.cuCtxGetCurrent
    #   The handle of the current device's context.
    # @!method self.cuLinkCreate
    #   The handle of a new link.
    # @!method self.cuLinkAddData(state, type, data, name)
    #   Adds an input, whose type is one of the CU_JIT_INPUT constants.
    # @!method self.cuLinkComplete(state)
    #   The linked cubin. Nothing can be added afterwards.
    # @!method self.cuLinkDestroy(state)
    #   Releases the link.
    # @!method self.cuModuleLoadData(image)
    #   Loads a cubin or PTX, and returns the module's handle.
    # @!method self.cuModuleGetFunction(handle, name)
    #   The handle of one of the module's kernels.
    # @!method self.cuModuleGetGlobal(handle, name)
    #   The bytes that one of the module's variables holds now.
    # @!method self.cuModuleUnload(handle)
    #   Releases the module.
    module Driver; end
  end
end
