"""What the programs share. Each method of a subclass makes the operands and gives the function to time."""

STRIDE = 5003


class Topic:
    def __init__(self, inputs):
        self.inputs = inputs
        self.peer = inputs.peer
        self.size = inputs.size
        self.side = inputs.side
        self._operands = 0

    def random(self, *shape):
        return self.inputs.starting_at(self._next_offset(), shape)

    def weights(self, rows, columns):
        return self.random(rows, columns) * rows**-0.5

    def indices(self, count, limit):
        numpy = self.peer.numpy
        numbers = numpy.resize(self.inputs.block(self._next_offset(), count), count)
        return self.peer.from_numpy((abs(numbers) * 2**23).astype("int64") % limit)

    def _next_offset(self):
        self._operands += 1
        return STRIDE * self._operands


def sigmoid(peer, x):
    return 1 / (1 + peer.xp.exp(-x))


def softmax(peer, x):
    exponentials = peer.xp.exp(x - peer.xp.amax(x, -1)[..., None])
    return exponentials / exponentials.sum(-1)[..., None]


def normalise(peer, x, gain, bias):
    centred = x - x.mean(-1)[..., None]
    return centred / peer.xp.sqrt((centred**2).mean(-1)[..., None] + 1e-5) * gain + bias
