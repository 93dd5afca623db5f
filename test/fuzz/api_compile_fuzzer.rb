# frozen_string_literal: true

require_relative "api/compiled_scene"
require_relative "api_fuzzer"

module Fuzz
  # The same calls, in a compiled block. Each must end as the plain call does, or raise Cumo::TraceError.
  class ApiCompile < Api
    FAMILIES = /\A(numeric(::Math)?|Cumo::(Bit|NMath|Linalg))\z/
    # These answer from Ruby's own state or for an object that a trace replaces, or give values that were never set.
    EXEMPT = /\A(srand|profile|inspect|pretty_print|debug_info|allocate|new|empty|free|device|upcast)|contiguous/
    TURNS = PublicMethods::GROUPS.each_index.select do |turn|
      owner, _, name = PublicMethods::GROUPS[turn].first
      FAMILIES.match?(PublicMethods.family(owner)) && !EXEMPT.match?(name)
    end.freeze

    def initialize(seed, number, path)
      super(seed, (number * PublicMethods::GROUPS.size) + TURNS[number % TURNS.size], path)
    end

    def input = super.delete_prefix("stress; ")

    def check(code) = (@scene = CompiledScene.new(code)).play(folder)

    private

    def block = pick("{ |x| x }", "{ |x, y| x * y }", "{ 1 }")
  end
end
