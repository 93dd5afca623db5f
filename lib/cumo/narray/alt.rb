# frozen_string_literal: true

# Renamed code asks for this where it loaded numo-narray-alt.
require_relative "../../cumo"
