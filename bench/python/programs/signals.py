"""Filters of series."""

import math

from programs.topic import Topic

LEVELS = 8
ROOT_HALF = math.sqrt(0.5)
WINDOWS = (5, 10, 20, 30)


class Signals(Topic):
    def wavelet_denoise(self):
        return self.peer.bind(denoise, self.random(self.size >> LEVELS << LEVELS))

    def moving_averages(self):
        return self.peer.bind(moving_averages, self.random(256, self.size // 256))


def denoise(peer, signal):
    details = []
    for _ in range(LEVELS):
        even, odd = signal[0::2], signal[1::2]
        detail = (even - odd) * ROOT_HALF
        details.append(detail - detail.clip(-0.3, 0.3))
        signal = (even + odd) * ROOT_HALF
    for detail in reversed(details):
        # The compilers do better with this than with writes to every other element.
        signal = peer.xp.stack([(signal + detail) * ROOT_HALF, (signal - detail) * ROOT_HALF], 1).reshape(-1)
    return signal


def moving_averages(peer, series):
    sums, squares = series.cumsum(1), (series**2).cumsum(1)
    return [stray(peer, series[:, window:], moving(sums, window), moving(squares, window)) for window in WINDOWS]


def moving(sums, window):
    return (sums[:, window:] - sums[:, :-window]) / window


def stray(peer, series, mean, square):
    return (abs(series - mean) / peer.xp.sqrt(square - mean**2 + 0.1)).mean(1)
