# frozen_string_literal: true

# Loads the profiler now, where `require "cumo"` waits for the first use.
require_relative "../cumo"

Cumo.const_get(:Profile) # Its parts reopen the class, which would start the autoload inside a require.
