"""Simulated plants of many kinds, so that the search's defaults are not a fit to a few public records.

Each takes a random generator and a row count, and gives the input, the measured output and the noise-free output.
"""

import numpy as np
from scipy import signal


def steps(rng, rows, longest=20):
    return np.repeat(rng.uniform(-1, 1, rows), rng.integers(2, longest, rows))[:rows]


def smooth_noise(rng, rows, cutoff):
    noise = signal.lfilter(*signal.butter(3, cutoff), rng.normal(size=rows + 200))[200:]
    return 0.5 * noise / np.sqrt(cutoff)


def second_order(u, frequency, damping):
    lag = signal.cont2discrete(([frequency**2], [1, 2 * damping * frequency, frequency**2]), 1.0)
    return signal.lfilter(lag[0][0], lag[1], u)


def measured(rng, u, y, noise=0.03):
    return u, y + noise * y.std() * rng.normal(size=len(y)), y


def integrate(slope, u, size, substeps=8):
    state, path = np.zeros(size), []
    for command in u:
        path.append(state[0])
        for _ in range(substeps):
            state = state + slope(state + slope(state, command) / (2 * substeps), command) / substeps
    return np.array(path)


def delay(rng, rows):
    u = steps(rng, rows)
    return measured(rng, u, second_order(np.r_[np.zeros(11), u[:-11]], 0.3, 0.8))


def resonance(rng, rows):
    u = smooth_noise(rng, rows, 0.4)
    return measured(rng, u, second_order(u, 0.25, 0.03) + 0.5 * second_order(u, 0.9, 0.02))


def coloured_noise(rng, rows):
    u = steps(rng, rows)
    y = second_order(np.tanh(1.5 * u), 0.25, 0.6)
    return u, y + 0.02 * signal.lfilter([1], [1, -0.95], rng.normal(size=rows)), y


def dead_zone(rng, rows):
    u = steps(rng, rows)
    return measured(rng, u, second_order(np.clip(u - np.clip(u, -0.25, 0.25), -0.55, 0.55), 0.25, 0.5))


def backlash(rng, rows):
    u = smooth_noise(rng, rows, 0.12)
    held = np.zeros(rows)
    for k in range(1, rows):
        held[k] = np.clip(held[k - 1], u[k] - 0.2, u[k] + 0.2)
    return measured(rng, u, second_order(held, 0.5, 0.7))


def wiener_hammerstein(rng, rows):
    u = smooth_noise(rng, rows, 0.4)
    middle = second_order(u, 0.6, 0.5)
    return measured(rng, u, second_order(np.where(middle > 0, np.tanh(3 * middle) / 3, middle), 0.4, 0.4))


def curved_sensor(rng, rows):
    u = steps(rng, rows, 40)
    return measured(rng, u, np.exp(1.2 * second_order(u, 0.15, 0.4)))


def pendulum(rng, rows):
    u = smooth_noise(rng, rows, 0.1)
    return measured(
        rng, u, integrate(lambda x, c: np.array([x[1], 0.045 * c - 0.09 * np.sin(x[0]) - 0.1 * x[1]]), u, 2)
    )


def friction(rng, rows):
    u = steps(rng, rows, 30)
    return measured(rng, u, integrate(lambda x, c: 0.12 * (c - x - 0.25 * np.tanh(x / 0.02)), u, 1))


def valve_and_vessel(rng, rows):
    u = steps(rng, rows, 60)

    def slope(x, c):
        return np.array(
            [0.05 * (x[1] + 1.1 - np.sqrt(max(x[0], 0.0)) * (1 + 0.3 * x[1])), np.clip(0.3 * (c - x[1]), -0.06, 0.06)]
        )

    return measured(rng, u, integrate(slope, u, 2))


def overflow(rng, rows):
    """Two vessels that seldom fill to the brim, with a wandering inflow that the log does not show."""
    u = smooth_noise(rng, rows, 0.03)

    def slope(x, c):
        out = np.sqrt(x.clip(0.0))
        rates = np.array([0.035 * (out[1] - out[0]), 0.045 * (max(0.75 + 0.45 * c, 0.0) - out[1])])
        return np.where(x > [0.9, 1.1], rates.clip(max=0.0), rates)

    y = integrate(slope, np.r_[np.zeros(150), u + 0.04 * smooth_noise(rng, rows, 0.01)], 2, 2)[150:]
    return measured(rng, u, y, 0.01)


def ringing_valve(rng, rows):
    """A lightly damped pressure whose damping grows with the valve's opening, in a log with few distinct moves."""
    u = second_order(np.repeat(rng.uniform(-1, 1, rows), rng.integers(20, 90, rows))[:rows], 0.25, 1.0)

    def slope(x, c):
        return np.array([x[1], 0.05 * (np.tanh(2.5 * c) - x[0]) - (0.025 + 0.25 * max(c, 0) ** 2) * x[1]])

    return measured(rng, u, integrate(slope, u + 0.08 * smooth_noise(rng, rows, 0.1), 2, 2))


def closed_loop(rng, rows):
    """A servo with friction, whose position integrates, logged under a PD controller."""
    target, noise = steps(rng, rows, 50), 0.002 * rng.normal(size=rows)
    u, y, position, speed = np.zeros(rows), np.zeros(rows), 0.0, 0.0
    for k in range(rows):
        y[k] = position
        u[k] = np.clip(2 * (target[k] - position - noise[k]) - 6 * speed, -1, 1)
        for _ in range(10):
            speed += 0.1 * (0.015 * u[k] - 0.1 * speed - 0.002 * np.tanh(speed / 0.003))
            position += 0.1 * speed
    return u, y + noise, y


PLANTS = [delay, resonance, coloured_noise, dead_zone, backlash, wiener_hammerstein, curved_sensor, pendulum]
PLANTS += [friction, valve_and_vessel, overflow, ringing_valve, closed_loop]
