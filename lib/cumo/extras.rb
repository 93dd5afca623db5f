# frozen_string_literal: true

require_relative "narray/axes"
require_relative "narray/inference"
require_relative "narray/parsing"
require_relative "narray/joining"
require_relative "narray/splitting"
require_relative "narray/repetition"
require_relative "narray/editing"
require_relative "narray/rotation"
require_relative "narray/triangles"
require_relative "narray/formulas"
require_relative "narray/statistics"
require_relative "narray/debugging"
