# frozen_string_literal: true

require_relative "api_fuzzer"

module Fuzz
  # Takes a call that fits its method, and gives it arguments of the wrong kind, in one position or keyword at a time.
  # An input has a line for each of these calls.
  class ApiArgument < Api
    SEARCHES = 30
    # Besides nil and a Symbol.
    VALUES_A_PLACE = 3

    def accepted? = accepts?(input.tap { |code| File.binwrite(path, code) })

    def input
      receiver, arguments = fitting_call
      keywords, positional = arguments.partition { |code| code.match?(/\A\w+: /) }
      lists = positional.each_index.flat_map { |i| wrong_values.map { positional.dup.fill(_1, i, 1) + keywords } }
      lists += keyword_names.flat_map do |name|
        wrong_values.map { |value| [*positional, *keywords.grep_v(/\A#{name}: /), "#{name}: #{value}"] }
      end
      [arguments, *lists].map { |list| line(receiver, list) }.join
    end

    # It is accepted if its first call, the fitting one, is.
    def check(code)
      outcomes = code.lines.map { |call| plays?(call) }
      raise Scene::Refused unless outcomes.first
    end

    private

    def plays?(call)
      Scene.new(call).play(folder)
      true
    rescue Scene::Refused
      false
    rescue WrongAnswer => e
      raise WrongAnswer, "#{e.message}\nin #{call}"
    end

    def line(receiver, arguments)
      call = [receiver, @name.inspect, *arguments].join(", ")
      "attempt(@receiver = #{call}) #{@name == :cycle ? block : BLOCKS.first}\n"
    end

    # The first call that succeeds, or else the last that was tried.
    def fitting_call
      calls = Enumerator.produce { draw_call }.lazy.take(SEARCHES)
      calls.find { |call| plays?(line(*call).tap { File.binwrite(path, _1) }) } || draw_call
    end

    def draw_call
      @dtype = @shape = nil
      [receiver, arguments]
    end

    def argument(name) = fitting_argument(name)

    def wrong_values = ["nil", ":a", *Values::WRONG_KINDS.sample(VALUES_A_PLACE, random:)].map { expand(_1) }

    def keyword_names
      PublicMethods.parameters(@owner, @scope, @name).flat_map do |kind, name|
        next @subject.fetch(:needs, []) + usual_keywords if kind == :keyrest

        kind.start_with?("key") ? [name] : []
      end
    end
  end
end
