# frozen_string_literal: true

# Loads the readers and writers now, where `require "cumo"` waits for the first use.
require_relative "../cumo"
require_relative "files/binary"
require_relative "files/text"
