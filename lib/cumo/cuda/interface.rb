# frozen_string_literal: true

require_relative "compile_error"
require_relative "compiler"
require_relative "device"
require_relative "driver"
require_relative "kernels"
require_relative "libraries"
require_relative "link_state"
require_relative "module"
require_relative "nvrtc_program"
require_relative "wait_warning"
