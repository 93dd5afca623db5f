"""The twins of ruby/calls.rb. Each method makes its operands and gives the function to time.

Where Cumo gives a Ruby number, and so waits for the device, these give a Python number.
"""


def expression(a, b, c):
    return (a * b + c) * 2 - a / 3


def distance(a, b):
    return ((a - b) ** 2).sum()


class Calls:
    def __init__(self, inputs):
        self.inputs = inputs
        self.peer = inputs.peer
        self.xp = inputs.peer.xp

    def ones(self):
        xp, size, placement = self.xp, self.inputs.size, self.peer.placement
        return lambda: xp.ones(size, dtype=xp.int32, **placement) * 2

    def expression(self):
        a, b, c = self.inputs.vectors(3)
        function = self.peer.compile(expression)
        return lambda: function(a, b, c)

    def distance(self):
        a, b = self.inputs.vectors(2)
        function = self.peer.compile(distance)
        return lambda: function(a, b).item()

    def add(self):
        a, b = self.inputs.vectors(2)
        return lambda: a + b

    def copy(self):
        return self._on_vector(self.peer.copy)

    def exp(self):
        return self._on_vector(self.xp.exp)

    def tanh(self):
        return self._on_vector(self.xp.tanh)

    def sum(self):
        return self._on_vector(lambda a: a.sum().item())

    def square_sum0(self):
        return self._axis_sum(self.inputs.square(), 0)

    def square_sum1(self):
        return self._axis_sum(self.inputs.square(), 1)

    def tall_sum0(self):
        return self._axis_sum(self.inputs.array(0, self.inputs.size // 4, 4), 0)

    def tall_sum1(self):
        return self._axis_sum(self.inputs.array(0, self.inputs.size // 4, 4), 1)

    def add_row(self):
        m, row = self.inputs.square(), self.inputs.array(1, self.inputs.side)
        return lambda: m + row

    def transpose(self):
        m = self.inputs.square()
        return lambda: self.peer.copy(m.T)

    def select(self):
        a = self.inputs.vectors(1)[0] + 1
        return lambda: a[a > 1]

    def cumsum(self):
        return self._on_vector(self.peer.cumsum)

    def sort(self):
        return self._on_vector(self.peer.sort)

    def dot(self):
        m, m2 = self.inputs.square(), self.inputs.square(1)
        return lambda: m @ m2

    def from_binary(self):
        binary = self.to_binary()()
        return lambda: self.peer.from_numpy(self.peer.numpy.frombuffer(binary, dtype="float32"))

    def to_binary(self):
        return self._on_vector(lambda a: self.peer.to_numpy(a).tobytes())

    def _on_vector(self, function):
        (a,) = self.inputs.vectors(1)
        return lambda: function(a)

    def _axis_sum(self, m, axis):
        return lambda: m.sum(axis)
