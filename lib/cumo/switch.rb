# frozen_string_literal: true

module Cumo
  # The one rule for an environment variable that is on or off. The extension and its build read theirs here too.
  module Switch
    ON = %w[1 on yes true].freeze
    OFF = %w[0 off no false].freeze

    # True or false; or the default, if the variable is unset, empty or anything else. The last warns.
    # A default of nil leaves the choice to Cumo, which such a variable may also ask for as "auto".
    def self.read(name, default)
      text = ENV.fetch(name, "")
      word = text.b.downcase
      return ON.include?(word) if ON.include?(word) || OFF.include?(word)

      unless word.empty? || (default.nil? && word == "auto")
        warn "Cumo ignores #{name}=#{text.inspect}: use one of #{ON.join(", ")} or #{OFF.join(", ")}."
      end
      default
    end
  end
  private_constant :Switch
end
