# frozen_string_literal: true

require_relative "programs/learning"

module Bench
  # Loops whose scalars or sizes differ in each of 400 rounds: `adam`, and those below.
  # A block takes the round's number, from 1.
  class Loops < Programs::Learning
    WIDTH = 64
    ROUNDS = 400

    # Each round writes one more row, and attends to all that are written.
    def cache
      keys, values = Array.new(2) { random(rows + ROUNDS + 1, WIDTH) }
      query = random(WIDTH)
      proc do |round|
        last = rows + round
        keys[last, true] = values[last - 1, true]
        softmax_of(keys[0..last, true].dot(query) / 8).dot(values[0..last, true])
      end
    end

    # No two rounds have the same number of samples.
    def batches
      samples = random(rows + ROUNDS, WIDTH)
      hidden, output = Array.new(2) { weights(WIDTH, WIDTH) }
      extras = (0...ROUNDS).to_a.shuffle(random: Random.new(0))
      proc do |round|
        batch = samples[0..(rows + extras.fetch(round - 1)), true]
        softmax_of(math.tanh(batch.dot(hidden)).dot(output)).mean(axis: 0)
      end
    end

    private

    def rows = size / WIDTH
  end
end
