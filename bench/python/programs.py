"""The twins of ruby/programs.rb. Scalars stay on the device, as they do in code written for these libraries."""

import math

RATE = 0.02
VOLATILITY = 0.3
CLUSTERS = 10
FEATURES = 10


class Programs:
    def __init__(self, inputs):
        self.inputs = inputs
        self.peer = inputs.peer
        self.xp = inputs.peer.xp

    def black_scholes(self):
        xp, erf = self.xp, self.peer.erf()
        a, b, c = self.inputs.vectors(3)
        spot, strike, years = a * 10 + 30, b * 10 + 30, c + 1.25

        def normal_cdf(x):
            return 0.5 * (1 + erf(x / math.sqrt(2)))

        def work():
            spread = VOLATILITY * xp.sqrt(years)
            d1 = (xp.log(spot / strike) + (RATE + VOLATILITY**2 / 2) * years) / spread
            return spot * normal_cdf(d1) - strike * xp.exp(-RATE * years) * normal_cdf(d1 - spread)

        return work

    def heat(self):
        start = self.inputs.square()

        def work():
            grid = self.peer.copy(start)
            for _ in range(4):
                centre = grid[1:-1, 1:-1]
                neighbours = grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]
                centre += 0.1 * (neighbours - 4 * centre)
            return grid

        return work

    def k_means(self):
        points = self.inputs.array(0, self.inputs.size // (CLUSTERS * FEATURES), FEATURES)

        def work():
            centres = points[:CLUSTERS]
            for _ in range(3):
                nearest = ((points[:, None, :] - centres) ** 2).sum(2).argmin(1)
                members = self.peer.to_float32(nearest[:, None] == self.xp.arange(CLUSTERS, **self.peer.placement))
                centres = members.T @ points / members.sum(0)[:, None]
            return centres

        return work

    def softmax(self):
        xp, x = self.xp, self.inputs.square()

        def work():
            exponentials = xp.exp(x - xp.amax(x, 1)[:, None])
            return exponentials / exponentials.sum(1)[:, None]

        return work

    def conjugate_gradient(self):
        xp, side, noise = self.xp, self.inputs.side, self.inputs.square()
        identity = xp.eye(side, dtype=xp.float32, **self.peer.placement)
        matrix = (noise + noise.T) / (8 * math.sqrt(side)) + identity
        b = self.inputs.array(1, side)

        def work():
            x = xp.zeros_like(b)
            residual = direction = b
            norm = residual @ residual
            for _ in range(10):
                image = matrix @ direction
                step = norm / (direction @ image)
                x += step * direction
                residual = residual - step * image
                previous, norm = norm, residual @ residual
                direction = residual + norm / previous * direction
            return x

        return work
