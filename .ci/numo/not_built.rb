# frozen_string_literal: true

require_relative "api"

module NumoConformance
  # The names in the tables of docs/not-built.md.
  class NotBuilt
    # Snippets reach these methods through Marshal too.
    CALLERS = { "marshal_dump" => /\bMarshal\.dump\b/, "marshal_load" => /\bMarshal\.load\b/ }.freeze

    def initialize(path, api)
      @api = api
      @listed = File.read(path).scan(/^\|[^|]+\|([^|]+)\|(.+)\|$/).flat_map do |owners, names|
        NumoConformance.owners(owners).product(names.scan(/`(#|\.|::)([^`]+)`/)).map do |owner, (kind, name)|
          Entry.new(owner == "Cumo" ? "" : owner, kind, name)
        end
      end
    end

    # Each way in which the list is wrong.
    def mistakes
      [*@listed.select(&:built?).map { |entry| "#{entry} is listed, but exists" },
       *(@listed - @api).map { |entry| "#{entry} is listed, but is not in api.txt" },
       *unlisted.map { |entry| "#{entry} is neither built nor listed" }]
    end

    # The first listed name that a case's snippet uses or its answer holds, or nil.
    def used_by(test_case)
      text = "#{test_case["code"]} #{test_case["want"]}"
      patterns.find { |_, pattern| pattern.match?(text) }&.first
    end

    private

    def unlisted
      absent_classes = @listed.select { |entry| entry.owner.empty? }.map(&:name)
      (@api - @listed).reject { |entry| entry.built? || absent_classes.include?(entry.owner) }
    end

    # A snippet's text does not tell the receiver's class, so a method that some other dtype has excuses no case.
    def patterns
      @patterns ||= begin
        built = @api.select(&:built?).map(&:name)
        @listed.reject { |entry| built.include?(entry.name) }.to_h { |entry| [entry.name, pattern_for(entry)] }
      end
    end

    # A constant, or a method that is called or stands in a list of symbols to send.
    def pattern_for(entry)
      name = /#{Regexp.escape(entry.name).sub(/=\z/, " ?=")}(?![\w!?])/
      entry.kind == "::" ? /XM::(?:\w+::)?#{name}/ : Regexp.union(/(?:\.|%i\[[\w ]*\b)#{name}/, *CALLERS[entry.name])
    end
  end
end
