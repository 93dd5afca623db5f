# frozen_string_literal: true

require_relative "api/arguments"
require_relative "api/public_methods"
require_relative "api/scene"
require_relative "fuzzer"

module Fuzz
  # Every public method in turn, with fitting, wrong and hostile arguments. An input is the Ruby code of one call.
  class Api < Fuzzer
    include Arguments

    BLOCKS = ["{ |x| x }", "{ |x| x }", "{ 1 }", "{ |x, y| x * y }", "{ nil }", "{ |x| [x, x] }", "{ give_up }"].freeze
    DRAWS = 200

    def initialize(seed, number, path)
      super
      @owner, @scope, @name = PublicMethods::GROUPS[number % PublicMethods::GROUPS.size].sample(random:)
      @subject = Fitting::SUBJECTS.find { |methods, _| methods.match?("#{@owner}.#{@name}") }&.last || {}
    end

    def refusals = [Scene::Refused]

    # Hostile operands may raise before the call, so a case goes on until one of its calls enters its method.
    def accepted?
      DRAWS.times do
        accepted = super
        return accepted if entered?
      end
      raise WrongAnswer, "none of #{DRAWS} calls entered the #{@scope} method #{@name} of #{@owner}"
    end

    def input
      @dtype = @shape = nil
      call = [receiver, @name.inspect, *arguments].join(", ")
      "#{"stress; " if one_in?(16)}attempt(@receiver = #{call}) #{block}\n"
    end

    def check(code) = (@scene = Scene.new(code)).play(folder)

    def folder = FileUtils.mkdir_p("#{path}.files").first

    private

    # Another class's method of the same name does not count.
    def entered? = @scene.entered&.owner == PublicMethods.holder(@owner, @scope).instance_method(@name).owner

    def receiver = @scope == :class ? @owner.name : instance_of(@owner)

    def block
      return "{ give_up }" if @name == :cycle # It is meant never to end.

      one_in?(3) ? "{ |x| meddle(:#{pick(*Scene::MISCHIEF)}) && x }" : pick(*BLOCKS)
    end

    def arguments
      @hostility = pick(2, 3, 6, 20)
      positional, keywords = PublicMethods.parameters(@owner, @scope, @name).partition { !_1[0].start_with?("key") }
      positional.flat_map { |kind, name| Array.new(count_for(kind)) { argument(name) } } +
        keywords.flat_map { |kind, name| keywords_for(kind, name) }.uniq.map { |name| "#{name}: #{argument(name)}" }
    end

    def count_for(kind)
      return pick(0, 1, 2) if one_in?(40)

      pick(*{ req: [1], opt: [0, 1], rest: @subject.fetch(:counts, [0, 1, 1, 2, 3]) }.fetch(kind, [0]))
    end

    def usual_keywords = @subject.fetch(:takes, %i[axis keepdims nan])

    def keywords_for(kind, name)
      needed = @subject.fetch(:needs, [])
      return needed + usual_keywords.select { one_in?(6) } if kind == :keyrest

      kind == :keyreq || needed.include?(name) || one_in?(4) ? [name] : []
    end
  end
end
