# frozen_string_literal: true

# Loads convolution, pooling and normalisation now, where `require "cumo"` waits for the first use.
require_relative "../cumo"
require_relative "neural/convolution"
require_relative "neural/normalization"
require_relative "neural/pooling"
