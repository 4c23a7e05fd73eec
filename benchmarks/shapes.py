"""Synthetic shape sets with known clusters. Each maker takes a generator and returns a list of point arrays."""

import numpy as np


def curve(random, rows, path, noise, even=False):
    t = np.linspace(0, 1, rows) if even else random.random(rows)
    points = np.column_stack(path(t))
    return points + random.normal(0, noise, points.shape)


def arc(radius, start=0.0, turns=1.0, centre=(0, 0)):
    def path(t):
        angle = 2 * np.pi * (start + turns * t)
        return centre[0] + radius * np.cos(angle), centre[1] + radius * np.sin(angle)

    return path


def blob(random, rows, centre, spread=1.0):
    return random.normal(centre, spread, (rows, len(centre)))


def patch(random, spacing, inside):
    """Nearly even points within a region of the square +-10, like a set drawn with a mouse."""
    grid = np.mgrid[-10:10:spacing, -10:10:spacing].reshape(2, -1).T
    points = grid + random.normal(0, 0.22 * spacing, grid.shape)
    return points[inside(*points.T)]


def disc(x0, y0, radius):
    return lambda x, y: np.hypot(x - x0, y - y0) < radius


def spirals(random, rows=110, arms=3, noise=0.01, even=True):
    def arm(phase):
        return lambda t: ((0.5 + 2 * t) * np.cos(7 * t + phase), (0.5 + 2 * t) * np.sin(7 * t + phase))

    return [curve(random, rows, arm(2 * np.pi * i / arms), noise, even) for i in range(arms)]


def moons(random, rows=(200, 200), noise=(0.07, 0.07), even=False):
    paths = arc(1, 0, 0.5), arc(1, 0.5, 0.5, (1, 0.5))
    return [curve(random, *each, even) for each in zip(rows, paths, noise, strict=True)]


def linked_rings(random):
    return [
        curve(random, 500, lambda t: (*arc(1)(t), 0 * t), 0.06),
        curve(random, 500, lambda t: (arc(1)(t)[0] + 1, 0 * t, arc(1)(t)[1]), 0.06),
    ]


def core_and_shell(random):
    shell = blob(random, 400, [0, 0, 0])
    return [blob(random, 400, [0, 0, 0], 0.08), shell / np.linalg.norm(shell, axis=1, keepdims=True)]


def bridged_discs(random):
    left = patch(random, 0.45, lambda x, y: disc(-4, 0, 3)(x, y) | ((abs(y) < 0.3) & (x > -2) & (x < 0)))
    right = patch(random, 0.45, lambda x, y: disc(3, 0, 2.2)(x, y) | ((abs(y) < 0.3) & (x > 0) & (x < 2)))
    return [left, right, patch(random, 0.45, disc(3, 4.1, 1.8)), patch(random, 0.45, disc(-3, -6, 1.5))]


def ball_in_cup(random):
    def cup(x, y):
        return disc(0, 0, 6.2)(x, y) & ~disc(0, 0, 3.6)(x, y) & (y < -0.5)

    return [patch(random, 0.5, disc(0, 0, 3.1)), patch(random, 0.5, cup)]


def zigzag_and_circles(random):
    zigzag = curve(random, 300, lambda t: (8 * t, 2 * abs(8 * t % 2 - 1)), 0.03, even=True)
    return [zigzag, *(curve(random, 80, arc(0.7, centre=(x, 3.5)), 0.02, even=True) for x in (1, 4, 7))]


def bars(random):
    return [random.uniform([0, 0], [4, 0.8], (200, 2)), random.uniform([0, 1.5], [1, 5], (120, 2))]


SHAPES = {
    "three spirals": spirals,
    "noisy spirals": lambda r: spirals(r, 500, 2, 0.07, even=False),
    "moons": moons,
    "large moons": lambda r: moons(r, (500, 500), (0.06, 0.06), even=True),
    "small moons": lambda r: moons(r, (75, 75), (0.05, 0.05), even=True),
    "dense and sparse moons": lambda r: moons(r, (300, 90), (0.06, 0.08), even=True),
    "rings": lambda r: [curve(r, n, arc(size), 0.05) for n, size in [(150, 0.4), (400, 1.2), (600, 2)]],
    "small rings": lambda r: [curve(r, 70, arc(size), 0.04, even=True) for size in (0.5, 1)],
    "thin rings": lambda r: [curve(r, 600, arc(size), 0.0) for size in (1, 2)],
    "ring round blobs": lambda r: [
        curve(r, 130, arc(7), 0.2, even=True),
        *(blob(r, 100, [x, 0], 0.9) for x in (-2.6, 2.6)),
    ],
    "waves": lambda r: [curve(r, 200, lambda t, y=y: (10 * t, y + np.sin(20 * t)), 0.005, even=True) for y in (0, 2.5)],
    "ellipses": lambda r: [curve(r, 300, lambda t, a=a: np.multiply(arc(a)(t), [[3], [1]]), 0, True) for a in (1, 2)],
    "zigzag and circles": zigzag_and_circles,
    "bars and blob": lambda r: [*bars(r), blob(r, 100, [3, 3], 0.35)],
    "bridged discs": bridged_discs,
    "ball in cup": ball_in_cup,
    "small blobs": lambda r: [blob(r, 20, centre) for centre in ([0, 0], [8, 0], [3, 8])],
    "touching blobs": lambda r: [blob(r, 250, [4.6 * i + 2.3 * j, 4 * j]) for i in range(4) for j in range(3)],
    "25 blobs": lambda r: [blob(r, 50, [6 * i, 6 * j]) for i in range(5) for j in range(5)],
    "unequal blobs": lambda r: [blob(r, 1500, [0, 0], 0.4), blob(r, 300, [7, 0], 1.5), blob(r, 60, [0, 7], 0.8)],
    "stretched blobs": lambda r: [blob(r, 300, [0, y], [5, 0.5]) for y in (0, 3, 6)],
    "linked rings, 3-D": linked_rings,
    "core and shell, 3-D": core_and_shell,
    "blobs, 10-D": lambda r: [blob(r, 200, 5 * centre) for centre in np.eye(10)[:5]],
    "heavy tails": lambda r: [r.standard_t(3, (400, 2)) + centre for centre in ([0, 0], [12, 0], [0, 12])],
    "blobs, 4-D": lambda r: [blob(r, 60, 5 * centre) for centre in np.eye(4)],
    "blobs, 1-D": lambda r: [blob(r, 200, [x]) for x in (0, 9, 18)],
    "small squares": lambda r: [r.random((100, 2)) + corner for corner in ([0, 0], [1.5, 0], [0, 1.5])],
    "one blob": lambda r: [blob(r, 1000, [0, 0])],
    "one small square": lambda r: [r.random((200, 2))],
    "one square": lambda r: [r.random((2000, 2))],
}


def make(name, seed):
    """Return the shuffled points of one set, and their labels."""
    random = np.random.default_rng(seed)
    parts = SHAPES[name](random)
    labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    order = random.permutation(len(labels))
    return np.vstack(parts)[order], labels[order]
