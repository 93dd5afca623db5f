"""Networks over sequences."""

import math

from programs.topic import Topic, normalise, sigmoid, softmax

HEADS = 12
CONTEXT = 256
POSITION = 200


class Sequences(Topic):
    def attention(self):
        numpy, length = self.peer.numpy, math.isqrt(self.size // 32)
        queries, keys, values = (self.random(32, length, 64) for _ in range(3))
        mask = self.peer.from_numpy(numpy.triu(numpy.full((length, length), -1e9, "float32"), 1))
        return self.peer.bind(attention, queries, keys, values, mask)

    def next_token(self):
        width = self.side // HEADS * HEADS
        token = self.random(1, width)
        layers, caches = zip(*[self._layer(width) for _ in range(12)])
        return self.peer.bind_state(next_token, (self.peer.xp.zeros_like(token), list(caches)), token, layers)

    def lstm(self):
        side = self.side
        sequence = self.random(16, side // 2, side)
        weights = self.weights(side, 4 * side), self.weights(side, 4 * side), self.random(4 * side)
        return self.peer.bind(lstm, sequence, *weights, self.random(side // 2, side), self.random(side // 2, side))

    def _layer(self, width):
        random, weights = self.random, self.weights
        attending = (random(width), random(width)), weights(width, 3 * width), weights(width, width)
        feeding = (random(width), random(width)), weights(width, 4 * width), weights(4 * width, width)
        return attending + feeding, tuple(random(HEADS, CONTEXT, width // HEADS) for _ in range(2))


def attention(peer, queries, keys, values, mask):
    return softmax(peer, queries @ keys.swapaxes(1, 2) / 8 + mask) @ values


def next_token(peer, state, x, layers):
    caches = []
    for (norm1, qkv, out, norm2, up, down), (keys, values) in zip(layers, state[1]):
        projected = (normalise(peer, x, *norm1) @ qkv).reshape(3, HEADS, -1)
        keys = peer.put(keys, (slice(None), POSITION), projected[1])
        values = peer.put(values, (slice(None), POSITION), projected[2])
        caches.append((keys, values))
        x = x + mix(peer, projected[0], keys[:, : POSITION + 1], values[:, : POSITION + 1]).reshape(1, -1) @ out
        x = x + gelu(peer, normalise(peer, x, *norm2) @ up) @ down
    return x, caches


def mix(peer, query, keys, values):
    scores = (keys * query[:, None, :]).sum(2) / math.sqrt(query.shape[1])
    return (softmax(peer, scores)[:, :, None] * values).sum(1)


def gelu(peer, x):
    return 0.5 * x * (1 + peer.xp.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def lstm(peer, sequence, from_input, from_hidden, bias, hidden, cell):
    width = cell.shape[1]
    for step in range(16):
        gates = sequence[step] @ from_input + hidden @ from_hidden + bias
        admit, forget, candidate, output = [gates[:, part * width : (part + 1) * width] for part in range(4)]
        cell = sigmoid(peer, forget) * cell + sigmoid(peer, admit) * peer.xp.tanh(candidate)
        hidden = sigmoid(peer, output) * peer.xp.tanh(cell)
    return hidden, cell
