"""Plants that `tune` meets only through their noisy logs, so that its defaults are not a fit to one or two."""

from dataclasses import dataclass

import numpy as np

from cerebel.control import Plant, open_loop, pid, signals, simulate
from cerebel.control.examples import loaded_motor


@dataclass
class Rig:
    """A true plant, how it is logged, and the range and pace (in Hz) of the references that it must follow."""

    plant: Plant
    sample_time: float
    limits: tuple
    noise: float
    span: tuple
    pace: float
    hold: tuple = (5, 60)
    delay: int = 0
    logged_under: tuple = ()  # PID gains, for a plant that cannot be logged in open loop
    unstable: bool = False

    def run(self, controller, reference, seed=0, **changes):
        conditions = {"noise": self.noise, "delay": self.delay, "substeps": 8, "seed": seed} | changes
        return simulate(self.plant, controller, reference, **conditions)

    def log(self, rows=4000):
        def levels(low, high, seed):
            count = len(self.plant.inputs)
            return np.column_stack(
                [signals.random_steps(rows, low, high, hold=self.hold, seed=seed + i) for i in range(count)]
            )

        if not self.logged_under:
            return self.run(open_loop(self.plant.inputs, self.sample_time), levels(*self.limits, 0)).to_frame()
        names = {"measured": self.plant.outputs, "commands": self.plant.inputs}
        loop = pid(*self.logged_under, sample_time=self.sample_time, limits=self.limits, **names)
        return self.run(loop, 1.2 * levels(*self.span, 0)).to_frame()

    def reference(self, seed, rows=2000, steps=False):
        """Four random sines for each output, or random steps."""
        rng, time, (low, high) = np.random.default_rng(seed), np.arange(rows)[:, None] * self.sample_time, self.span
        columns = []
        for _ in self.plant.outputs:
            if steps:
                hold = int(0.6 / self.pace / self.sample_time)
                columns.append(signals.random_steps(rows, low, high, hold=(hold, 2 * hold), seed=rng.integers(1000)))
            else:
                hertz = self.pace * np.array([0.2, 0.4, 0.65, 1.0]) * rng.uniform(0.85, 1.15, 4)
                waves = np.sin(2 * np.pi * hertz * time) @ (rng.choice([-1, 1], 4) * [1.0, 0.8, 0.5, 0.3])
                columns.append((low + high) / 2 + (high - low) / 2 * waves / np.abs(waves).max())
        return np.column_stack(columns)


def _actuator(t, x, u, p, out):
    out[0] = (1.5 * np.tanh(x[1] / 1.2) - x[0]) / 0.3
    out[1] = min(max((u[0] - x[1]) / 0.1, -15.0), 15.0)


def _coupled(t, x, u, p, out):
    out[0] = (np.tanh(x[2]) + 0.6 * x[3] - x[0] + 0.2 * x[1]) / 0.5
    out[1] = (0.9 * x[3] - 0.5 * x[2] - x[1] - 0.3 * x[1] ** 3) / 0.8
    out[2], out[3] = (u[0] - x[2]) / 0.08, (u[1] - x[3]) / 0.12


def _heater(t, x, u, p, out):
    out[0], out[1] = (x[1] - x[0]) / 20.0, (20.0 + 0.3 * u[0] + 0.003 * u[0] ** 2 - x[1]) / 6.0


def _dead_zone(t, x, u, p, out):
    out[0], out[1] = x[1], 60.0 * (u[0] - min(max(u[0], -0.25), 0.25) - x[0]) - 8.0 * x[1]


def _servo(t, x, u, p, out):
    out[0], out[1] = x[1], 25.0 * u[0] - 6.0 * x[1] - 3.0 * np.tanh(x[1] / 0.03)


def _wrong_way(t, x, u, p, out):
    out[0], out[1] = (x[1] - 0.15 * (u[0] - x[1]) / 0.2 - x[0]) / 0.4, (u[0] - x[1]) / 0.2


def _resonant(t, x, u, p, out):
    out[0], out[1], out[2] = x[1], -150.0 * (x[2] + x[0] + 0.3 * x[0] ** 3) - 1.5 * x[1], (u[0] - x[2]) / 0.04


def _balancing(t, x, u, p, out):
    out[0], out[1] = x[1], 25.0 * np.sin(x[0]) - 0.5 * x[1] + 20.0 * u[0]


def _plant(dynamics, states, inputs="u", outputs="y"):
    return Plant(dynamics, states if isinstance(states, dict) else dict.fromkeys(states, 0.0), inputs, outputs)


RIGS = {
    "motor with stiction and a gravity load": Rig(loaded_motor(), 0.01, (-5, 5), 0.003, (-0.6, 0.6), 0.5, (10, 120)),
    "lagging saturating actuator": Rig(_plant(_actuator, "ya"), 0.02, (-3, 3), 0.01, (-0.9, 0.9), 0.5, delay=2),
    "coupled two-input plant": Rig(
        _plant(_coupled, "yzab", ["u", "w"], ["y", "z"]), 0.02, (-2, 2), 0.005, (-0.5, 0.5), 0.4
    ),
    "heater with a long delay": Rig(
        _plant(_heater, {"y": 20.0, "w": 20.0}), 1.0, (0, 100), 0.15, (30, 55), 0.006, (10, 90), 12
    ),
    "dead zone": Rig(_plant(_dead_zone, "yv"), 0.02, (-1, 1), 0.004, (-0.5, 0.5), 0.7, (3, 40)),
    "integrating servo with friction": Rig(
        _plant(_servo, "yv"), 0.01, (-1, 1), 0.001, (-0.8, 0.8), 0.6, (10, 80), 0, (2.0, 0, 0.05)
    ),
    "non-minimum phase": Rig(_plant(_wrong_way, "ya"), 0.02, (-2, 2), 0.01, (-0.8, 0.8), 0.4),
    "resonant, with a negative gain": Rig(_plant(_resonant, "yva"), 0.02, (-1, 1), 0.005, (-0.5, 0.5), 0.7, (2, 25)),
    "balancing robot": Rig(
        _plant(_balancing, "yv"), 0.01, (-2, 2), 0.001, (-0.25, 0.25), 0.8, (10, 60), 0, (4.0, 0, 0.5), True
    ),
}
