# frozen_string_literal: true

$LOAD_PATH.unshift(File.expand_path("../lib", __dir__))

require "test/unit"
require "cumo"
require "numo/narray"
require_relative "support/child"
require_relative "support/engine"
require_relative "support/oracle"
require_relative "support/samples"

Test::Unit::TestCase.include(Child, Engine, Oracle, Samples)
