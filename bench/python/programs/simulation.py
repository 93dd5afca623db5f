"""Particles, grids and a solver."""

import math

from programs.topic import Topic

LINKS = 4
INNER = (slice(1, -1), slice(1, -1))


class Simulation(Topic):
    def forces(self):
        return self.peer.bind(gravity, self.random(self.side, 3), self.random(self.side) + 2)

    def springs(self):
        size = self.size
        return self.peer.bind(springs, self.random(size, 3), self.random(size, 3), self.indices(size * LINKS, size))

    def heat(self):
        return self.peer.bind(heat, self.inputs.square())

    def reaction_diffusion(self):
        u, v = (0.2 * self.random(self.side, self.side) + level for level in (0.75, 0.25))
        return self.peer.bind(reaction_diffusion, u, v)

    def conjugate_gradient(self):
        xp, side, noise = self.peer.xp, self.side, self.inputs.square()
        matrix = (noise + noise.T) / (8 * math.sqrt(side)) + xp.eye(side, dtype=xp.float32, **self.peer.placement)
        return self.peer.bind(solve, matrix, self.inputs.array(1, side))


def gravity(peer, positions, masses):
    offsets = positions[None, :, :] - positions[:, None, :]
    squares = (offsets**2).sum(2) + 0.01
    return (offsets * (masses / (squares * peer.xp.sqrt(squares)))[:, :, None]).sum(1)


def springs(peer, positions, velocities, others):
    for _ in range(10):
        offsets = positions[others].reshape(-1, LINKS, 3) - positions[:, None, :]
        lengths = peer.xp.sqrt((offsets**2).sum(2)[:, :, None] + 0.01)
        velocities = 0.99 * velocities + 0.05 * (offsets * (1 - 0.5 / lengths)).sum(1)
        positions = positions + 0.05 * velocities
    return positions, velocities


def laplacian(grid):
    return grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:] - 4 * grid[INNER]


def heat(peer, start):
    grid = peer.copy(start)
    for _ in range(4):
        grid = peer.add_to(grid, INNER, 0.1 * laplacian(grid))
    return grid


def reaction_diffusion(peer, u, v):
    u, v = peer.copy(u), peer.copy(v)
    for _ in range(20):
        reaction = u[INNER] * v[INNER] * v[INNER]
        u = peer.add_to(u, INNER, 0.16 * laplacian(u) + (0.035 * (1 - u[INNER]) - reaction))
        v = peer.add_to(v, INNER, 0.08 * laplacian(v) + (reaction - 0.1 * v[INNER]))
    return u, v


def solve(peer, matrix, b):
    x = peer.xp.zeros_like(b)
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
