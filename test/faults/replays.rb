# frozen_string_literal: true

module Faults
  # The scenario's compiled blocks.
  module Replays
    # Each trial traces anew, and a second call shows that the first has left the replay sound.
    def self.twice(*arguments, &)
      Cumo.compile(&).then { |compiled| Array.new(2) { Scenario.plain(compiled.call(*arguments)) } }
    end

    def self.layer(matrix)
      gathered = matrix[[3, 0, 3] * 4, true]
      twice(matrix, 0.5) do |x, rate|
        hidden = (x * rate) + gathered + Cumo::DFloat.cast(Scenario::VALUES[0])
        [Cumo::DFloat.vstack([hidden, x]), hidden.sum]
      end
    end

    def self.scatter(matrix)
      twice(matrix, Cumo::Int32[3, 0, 3]) { |x, rows| x.dup[rows, true].inplace + x[0..2, true] }
    end
  end
end
