# frozen_string_literal: true

# Renamed code asks for this where it loaded the part of Numo that is written in Ruby.
require_relative "../../cumo"
