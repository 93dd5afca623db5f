"""Programs that Cumo's engine is not tuned on."""

import math

from programs.topic import Topic, softmax

VELOCITIES = tuple((down, across) for down in (-1, 0, 1) for across in (-1, 0, 1))
SHARES = tuple(count / 36 for count in (1, 4, 1, 4, 16, 4, 1, 4, 1))
DECIMATION = 16
TAPS = 128
SAMPLES = 20


class Unseen(Topic):
    """The twins of ruby/programs/unseen.rb."""

    def kernel_classifier(self):
        count = math.isqrt(self.size // 2)
        x, support = self.random(2 * count, 64), self.random(count, 64)
        return self.peer.bind(classify, x, support, self.weights(count, 10), self.random(10))

    def lattice_boltzmann(self):
        length = math.isqrt(self.size // 9)
        shares, down, across = (self._floats(values).reshape(9, 1, 1) for values in (SHARES, *zip(*VELOCITIES)))
        start = shares * (1 + 0.1 * self.random(9, length, length))
        return self.peer.bind(lattice_boltzmann, start, shares, down, across)

    def winsorise(self):
        return self.peer.bind(winsorise, self.peer.xp.exp(3 * self.random(self.size // 1000, 1000)))

    def demodulate(self):
        xp, length = self.peer.xp, self.size // 128 // DECIMATION * DECIMATION
        time = self._floats(self.peer.numpy.arange(length))
        carrier = time % 8 * (math.pi / 4)
        signal = xp.cos(carrier + 4 * self.random(128, 1) * xp.sin(0.01 * time)) + 0.1 * self.random(128, length)
        return self.peer.bind(demodulate, signal, carrier)

    def warp(self):
        length = math.isqrt(self.size // 3)
        image = self.random(length, length, 3)
        return self.peer.bind(warp, image, 4 * self.random(length, length), 4 * self.random(length, length))

    def factorise(self):
        side = self.side
        x, w, h = (abs(self.random(*shape)) for shape in ((side, side), (side, 16), (16, side)))
        return self.peer.bind(factorise, x, w, h)

    def epidemics(self):
        xp = self.peer.xp
        contact, recovery, infected = (level * (1 + 0.5 * self.random(self.size)) for level in (0.4, 0.1, 0.02))
        return self.peer.bind(epidemics, xp.stack([1 - infected, infected, xp.zeros_like(infected)]), contact, recovery)

    def hidden_markov(self):
        model = [softmax(self.peer, 2 * self.random(*shape)) for shape in ((1, 16), (16, 16), (16, 50))]
        return self.peer.bind(forward, *model, self.indices(self.size // 24 * 24, 50).reshape(-1, 24))

    def cancel_echo(self):
        channels = self.size // TAPS
        return self.peer.bind(adapt, self.random(channels, TAPS + SAMPLES - 1), self.random(channels, SAMPLES))

    def equalise(self):
        length = math.isqrt(self.size // 3)
        image = self.indices(3 * length**2, 16) * self.indices(3 * length**2, 16)
        return self.peer.bind(equalise, image.reshape(length, length, 3))

    def _floats(self, values):
        return self.peer.from_numpy(self.peer.numpy.array(values, "float32"))


def classify(peer, x, support, coefficients, intercepts):
    distances = (x**2).sum(1)[:, None] + (support**2).sum(1) - 2 * (x @ support.T)
    return peer.xp.exp(-0.05 * distances) @ coefficients + intercepts


def lattice_boltzmann(peer, f, shares, down, across):
    for _ in range(2):
        density = f.sum(0)
        u, v = (f * down).sum(0) / density, (f * across).sum(0) / density
        along = 3 * (down * u + across * v)
        f = f + 1.2 * (shares * density * (1 + along + 0.5 * along**2 - 1.5 * (u**2 + v**2)) - f)
        f = peer.xp.stack([peer.xp.roll(f[i], velocity, (0, 1)) for i, velocity in enumerate(VELOCITIES)])
    return f


def winsorise(peer, x):
    ordered = peer.sort(x)
    lower, median, upper = ordered[:, 250], ordered[:, 500], ordered[:, 750]
    reach = 1.5 * (upper - lower)
    clipped = peer.xp.minimum(peer.xp.maximum(x, (lower - reach)[:, None]), (upper + reach)[:, None])
    return median, clipped.mean(1), peer.stddev(clipped, 1)


def demodulate(peer, signal, carrier):
    xp = peer.xp
    i, q = decimate(signal * xp.cos(carrier)), decimate(signal * -xp.sin(carrier))
    i0, q0, i1, q1 = i[:, :-1], q[:, :-1], i[:, 1:], q[:, 1:]
    return xp.arctan2(q1 * i0 - i1 * q0, i1 * i0 + q1 * q0)


def decimate(signal):
    return signal.reshape(signal.shape[0], -1, DECIMATION).mean(2)


def warp(peer, image, down, across):
    xp, length = peer.xp, image.shape[0]
    grid = xp.arange(length, dtype=xp.float32, **peer.placement)
    rows, columns = (grid[:, None] + down).clip(0, length - 1), (grid + across).clip(0, length - 1)
    top, left = xp.floor(rows).clip(0, length - 2), xp.floor(columns).clip(0, length - 2)
    corner = peer.to_int32(top) * length + peer.to_int32(left)
    pixels = image.reshape(-1, 3)
    upper, lower = [blend(pixels[index], pixels[index + 1], columns - left) for index in (corner, corner + length)]
    return blend(upper, lower, rows - top)


def blend(a, b, share):
    return a + (b - a) * share[:, :, None]


def factorise(_peer, x, w, h):
    for _ in range(15):
        h = h * (w.T @ x / (w.T @ w @ h + 1e-9))
        w = w * (x @ h.T / (w @ (h @ h.T) + 1e-9))
    return w, h


def epidemics(peer, y, contact, recovery):
    def sir(state):
        infections, recoveries = contact * state[0] * state[1], recovery * state[1]
        return peer.xp.stack([-infections, infections - recoveries, recoveries])

    for _ in range(5):
        y = runge_kutta(sir, y, 0.5)
    return y


def runge_kutta(slope, y, step):
    k1 = slope(y)
    k2 = slope(y + step / 2 * k1)
    k3 = slope(y + step / 2 * k2)
    k4 = slope(y + step * k3)
    return y + step / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


def forward(peer, belief, transitions, emissions, symbols):
    likelihood = 0
    for t in range(symbols.shape[1]):
        joint = belief * emissions[:, symbols[:, t]].T
        total = joint.sum(1)
        likelihood = likelihood + peer.xp.log(total)
        belief = (joint / total[:, None]) @ transitions
    return likelihood, belief


def adapt(peer, far, near):
    taps, errors = peer.xp.zeros_like(far[:, :TAPS]), []
    for t in range(SAMPLES):
        window = far[:, t : t + TAPS]
        error = near[:, t] - (taps * window).sum(1)
        taps = taps + (0.5 * error / ((window**2).sum(1) + 1e-3))[:, None] * window
        errors.append(error)
    return peer.xp.stack(errors, 1), taps


def equalise(peer, image):
    return peer.xp.stack([equalise_plane(peer, image[:, :, channel]) for channel in range(3)], 2)


def equalise_plane(peer, plane):
    shares = peer.to_float32(peer.bincount(plane.reshape(-1), 256)) / (plane.shape[0] * plane.shape[1])
    limited = shares.clip(0, 4 / 256)
    return peer.cumsum(limited + (1 - limited.sum()) / 256)[plane]
