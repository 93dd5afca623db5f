"""The operands of ruby/inputs.rb."""

import math
import os

BLOCK = 1_000_003


class Inputs:
    def __init__(self, peer, size):
        self.peer = peer
        self.size = size
        self.side = size and math.isqrt(size)
        self._vectors = []

    def vectors(self, count):
        while len(self._vectors) < count:
            self._vectors.append(self.array(len(self._vectors), self.size))
        return self._vectors[:count]

    def square(self, stream=0):
        return self.array(stream, self.side, self.side)

    def array(self, stream, *shape):
        return self.starting_at(BLOCK * stream, shape)

    def starting_at(self, offset, shape):
        size = math.prod(shape)
        block = self.block(offset, size)
        if size <= BLOCK:
            return self.peer.from_numpy(block.reshape(shape))
        tiled = self.peer.xp.tile(self.peer.from_numpy(block), (math.ceil(size / BLOCK),))
        return self.peer.copy(tiled[:size].reshape(shape))

    def block(self, offset, size):
        """The numbers that an operand repeats, on the host."""
        path = os.environ["BENCH_RANDOM_BYTES"]
        integers = self.peer.numpy.fromfile(path, dtype="int32", count=min(size, BLOCK), offset=4 * offset)
        return integers.astype("float32") * 2.0**-31
