"""Layers, clustering and an optimiser."""

from programs.topic import Topic, normalise, softmax

CLUSTERS = 10
FEATURES = 10
BAG = 32
EMBEDDING = 128


class Learning(Topic):
    def layer_norm(self):
        width = self.side // 2
        return self.peer.bind(normalise, self.random(2 * self.side, width), self.random(width), self.random(width))

    def softmax(self):
        return self.peer.bind(softmax, self.inputs.square())

    def nearest_centres(self):
        return self.peer.bind(nearest, self.random(self.size // 256, 32), self.random(256, 32))

    def k_means(self):
        return self.peer.bind(k_means, self.inputs.array(0, self.size // (CLUSTERS * FEATURES), FEATURES))

    def gathered_means(self):
        bags = self.size // (BAG * EMBEDDING)
        return self.peer.bind(gathered_means, self.random(16 * bags, EMBEDDING), self.indices(bags * BAG, 16 * bags))

    def adam(self):
        tensors = [self._adam_state(self.side // 8 + index % 4, self.side // 8) for index in range(64)]
        weights, slopes, means, squares = map(list, zip(*tensors))
        steps = self.peer.from_numpy(self.peer.numpy.zeros(1, "float32"))
        return self.peer.bind_state(adam, (weights, means, squares, steps), slopes)

    def _adam_state(self, *shape):
        return self.random(*shape), self.random(*shape), self.random(*shape), abs(self.random(*shape)) + 0.01


def nearest(_peer, points, centres):
    return ((points[:, None, :] - centres) ** 2).sum(2).argmin(1)


def k_means(peer, points):
    centres = points[:CLUSTERS]
    for _ in range(3):
        members = peer.to_float32(nearest(peer, points, centres)[:, None] == peer.xp.arange(CLUSTERS, **peer.placement))
        centres = members.T @ points / members.sum(0)[:, None]
    return centres


def gathered_means(_peer, table, words):
    return table[words].reshape(-1, BAG, EMBEDDING).mean(1)


def adam(peer, state, slopes):
    """The count of steps is an array, so that one compiled function or graph serves every step."""
    weights, means, squares, steps = state
    steps += 1
    rate = 0.01 * peer.xp.sqrt(1 - 0.999**steps) / (1 - 0.9**steps)
    for index, slope in enumerate(slopes):
        means[index] += 0.1 * (slope - means[index])
        squares[index] += 0.001 * (slope * slope - squares[index])
        weights[index] -= rate * means[index] / (peer.xp.sqrt(squares[index]) + 1e-8)
    return weights, means, squares, steps
