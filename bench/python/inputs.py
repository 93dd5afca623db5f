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
        size = math.prod(shape)
        path = os.environ["BENCH_RANDOM_BYTES"]
        integers = self.peer.numpy.fromfile(path, dtype="int32", count=min(size, BLOCK), offset=4 * BLOCK * stream)
        block = self.peer.from_numpy(integers.astype("float32") * 2.0**-31)
        return self.peer.xp.tile(block, (math.ceil(size / BLOCK),))[:size].reshape(shape)
