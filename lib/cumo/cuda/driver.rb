# frozen_string_literal: true

module Cumo
  module CUDA
    # The driver's calls for linking and loading code. A failure raises {DriverError}, and so does a handle that Cumo
    # did not create or that was destroyed.
    module Driver
      CU_JIT_INPUT_CUBIN = 0
      CU_JIT_INPUT_PTX = 1
      CU_JIT_INPUT_FATBINARY = 2
      CU_JIT_INPUT_OBJECT = 3
      CU_JIT_INPUT_LIBRARY = 4

      # rubocop:disable-next Naming/MethodName
      class << self
        # Makes the device current, and gives the context that Cumo has for it.
        # A new context could not reach Cumo's arrays, so none is made and the flags are ignored.
        def cuCtxCreate(_flags, device)
          Runtime.cudaSetDevice(cuDeviceGet(device))
          cuCtxGetCurrent
        end

        # Adds a file of one of the +CU_JIT_INPUT_+ types to a link.
        def cuLinkAddFile(state, type, path) = cuLinkAddData(state, type, read(path), File.path(path))

        # Loads a file of PTX, a cubin or a fat binary on the current device, and gives the module's handle.
        def cuModuleLoad(path) = cuModuleLoadData(read(path))

        private

        def read(path)
          File.binread(File.path(path))
        rescue SystemCallError => e
          raise DriverError, e.message
        end
      end
    end
  end
end
