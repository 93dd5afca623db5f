"""Filters of images."""

from programs.topic import Topic

BINOMIAL = (1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16)
SMOOTHING = (0.25, 0.5, 0.25)


class Images(Topic):
    def blur(self):
        return self.peer.bind(blur, self.random(self.side, self.side))

    def corners(self):
        return self.peer.bind(corners, self.random(self.side // 4 * 4, self.side // 4 * 4))


def blur(_peer, image):
    return filtered(image, BINOMIAL)


def corners(_peer, image):
    half = halve(image)
    responses = [harris(level) for level in (image, half, halve(half))]
    return [response / response.max() for response in responses]


def filtered(image, taps):
    rows, columns = image.shape[0] - len(taps) + 1, image.shape[1] - len(taps) + 1
    total = None
    for i, down in enumerate(taps):
        for j, across in enumerate(taps):
            term = down * across * image[i : i + rows, j : j + columns]
            total = term if total is None else total + term
    return total


def halve(image):
    return image.reshape(image.shape[0] // 2, 2, image.shape[1] // 2, 2).mean((1, 3))


def harris(image):
    dx = image[1:-1, 2:] - image[1:-1, :-2]
    dy = image[2:, 1:-1] - image[:-2, 1:-1]
    xx, yy, xy = [filtered(product, SMOOTHING) for product in (dx * dx, dy * dy, dx * dy)]
    return xx * yy - xy * xy - 0.04 * (xx + yy) ** 2
