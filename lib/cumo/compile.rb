# frozen_string_literal: true

# Loads Cumo.compile now, where `require "cumo"` waits for the first use.
require_relative "../cumo"
require_relative "compile/compiled"
