# frozen_string_literal: true

# Loads the kernels that are written in Ruby now, where `require "cumo"` waits for the first use.
require_relative "../cumo"
require_relative "kernels/autotuned"
require_relative "kernels/elementwise"
require_relative "kernels/reduction"
require_relative "kernels/tiled"
