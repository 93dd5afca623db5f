"""Summaries, fits and prices."""

import math

from programs.topic import Topic, sigmoid, softmax

RATE = 0.02
VOLATILITY = 0.3
COMPONENTS = 8


class Statistics(Topic):
    def black_scholes(self):
        a, b, c = (self.inputs.array(stream, self.size) for stream in range(3))
        return self.peer.bind(call_price, a * 10 + 30, b * 10 + 30, c + 1.25)

    def standardise(self):
        return self.peer.bind(standardise, self.peer.xp.exp(self.random(self.size // 256, 256)))

    def logistic_regression(self):
        x = self.random(self.size // 64, 64)
        return self.peer.bind(descend, x, self.peer.to_float32(x[:, 0] > x[:, 1]), self.random(64), self.random(1))

    def mixture(self):
        random = self.random
        points = random(self.size // (COMPONENTS * 4), 1, 4)
        start = random(COMPONENTS, 4), abs(random(COMPONENTS, 4)) + 0.2, abs(random(COMPONENTS)) + 0.2
        return self.peer.bind(mixture, points, *start)


def call_price(peer, spot, strike, years):
    xp = peer.xp
    spread = VOLATILITY * xp.sqrt(years)
    d1 = (xp.log(spot / strike) + (RATE + VOLATILITY**2 / 2) * years) / spread
    return spot * normal_cdf(peer, d1) - strike * xp.exp(-RATE * years) * normal_cdf(peer, d1 - spread)


def normal_cdf(peer, x):
    return 0.5 * (1 + peer.erf(x / math.sqrt(2)))


def standardise(peer, x):
    centred = x - x.mean(0)
    scores = centred / peer.xp.sqrt((centred**2).mean(0))
    squares = scores**2
    return scores, (squares * scores).mean(0), (squares**2).mean(0)


def descend(peer, x, labels, slopes, intercept):
    for _ in range(20):
        errors = sigmoid(peer, x @ slopes + intercept) - labels
        slopes = slopes - 0.5 * (errors @ x / errors.shape[0] + 0.01 * slopes)
        intercept = intercept - 0.5 * errors.mean()
    return slopes, intercept


def mixture(peer, points, means, variances, shares):
    log = peer.xp.log
    for _ in range(5):
        memberships = softmax(peer, log(shares) - 0.5 * ((points - means) ** 2 / variances + log(variances)).sum(2))
        counts = memberships.sum(0)
        parts = (memberships / counts)[:, :, None]
        means = (parts * points).sum(0)
        variances = (parts * (points - means) ** 2).sum(0) + 1e-3
        shares = counts / points.shape[0]
    return means, variances, shares
