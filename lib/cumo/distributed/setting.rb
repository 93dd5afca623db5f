# frozen_string_literal: true

module Cumo
  module Distributed
    # Reads environment variables. An empty one counts as unset.
    module Setting
      def self.text(name) = ENV.fetch(name, "").then { |value| value unless value.empty? }
    end
    private_constant :Setting
  end
end
