# frozen_string_literal: true

require_relative "topic"

module Bench
  module Programs
    # Networks over sequences.
    class Sequences < Topic
      HEADS = 12
      CONTEXT = 256
      POSITION = 200

      Layer = Struct.new(:norm1, :qkv, :out, :norm2, :up, :down, :keys, :contents)

      # The size counts the scores.
      def attention
        length = Integer.sqrt(size / 32)
        queries, keys, values = Array.new(3) { random(32, length, 64) }
        mask = ready(xm::SFloat.new(length, length).fill(-1e9).triu(1))
        proc { softmax_of((queries.dot(keys.transpose(0, 2, 1)) / 8) + mask).dot(values) }
      end

      # The size is the square of the width. Each layer writes one row of its cache, and attends to those up to it.
      def next_token
        width = side / HEADS * HEADS
        token = random(1, width)
        layers = Array.new(12) { layer(width) }
        proc do
          layers.reduce(token) do |x, layer|
            x += attend(normalise(x, *layer.norm1), layer)
            x + gelu(normalise(x, *layer.norm2).dot(layer.up)).dot(layer.down)
          end
        end
      end

      # The size is the square of the width.
      def lstm
        sequence = random(16, side / 2, side)
        from_input, from_hidden, bias = lstm_weights(4 * side)
        start = Array.new(2) { random(side / 2, side) }
        proc do
          16.times.reduce(start) do |(hidden, cell), step|
            lstm_cell(sequence[step, true, true].dot(from_input) + hidden.dot(from_hidden) + bias, cell)
          end
        end
      end

      private

      def layer(width)
        Layer.new([random(width), random(width)], weights(width, 3 * width), weights(width, width),
                  [random(width), random(width)], weights(width, 4 * width), weights(4 * width, width),
                  *Array.new(2) { random(HEADS, CONTEXT, width / HEADS) })
      end

      def attend(x, layer)
        projected = x.dot(layer.qkv).reshape(3, HEADS, x.size / HEADS)
        keys = append(layer.keys, projected[1, true, true])
        values = append(layer.contents, projected[2, true, true])
        mix(projected[0, true, true], keys, values).reshape(1, x.size).dot(layer.out)
      end

      def append(cache, row)
        cache[true, POSITION, true] = row
        cache[true, 0..POSITION, true]
      end

      def mix(query, keys, values)
        scores = (keys * query[true, :new, true]).sum(axis: 2) / Math.sqrt(query.shape[1])
        (softmax_of(scores)[true, true, :new] * values).sum(axis: 1)
      end

      def gelu(x) = 0.5 * x * (1 + math.tanh(0.7978845608 * (x + (0.044715 * x * x * x))))

      def lstm_weights(gates) = [weights(side, gates), weights(side, gates), random(gates)]

      def lstm_cell(gates, cell)
        input, forget, candidate, output = gates.split(4, axis: 1)
        cell = (sigmoid(forget) * cell) + (sigmoid(input) * math.tanh(candidate))
        [sigmoid(output) * math.tanh(cell), cell]
      end
    end
  end
end
