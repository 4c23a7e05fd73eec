"""The runs that a controller is judged on: variations of the reference, on plants that differ from the model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.interpolate import Akima1DInterpolator
from scipy.ndimage import gaussian_filter1d

from cerebel.control import signals
from cerebel.control.plant import Plant
from cerebel.control.simulation import Scenario
from cerebel.control.tuning.problem import Problem
from cerebel.support.arrays import Floats

MOST_DELAY = 2
_MOST_DOUBT = 0.03
_FEWEST_ROWS, _MOST_VALUES = 400, 2400


@dataclass(frozen=True)
class Group:
    """Runs of one kind.

    Attributes
    ----------
    share, chatter_share
        The powers of their error and of their chatter in the cost.
    calm
        The RMS change of a command between rows, over its range, below which chatter costs little.
    load
        The size of the steps added to the commands, over their range.
    changes
        One run's gain, and its added delay in rows, for each run.
    """

    name: str
    share: float
    chatter_share: float
    calm: float
    load: float
    changes: tuple[tuple[float, int], ...]


GROUPS = USUAL, STRESSED, STEPS, QUIET = (
    Group("usual", 0.6, 0.2, 0.04, 0.005, tuple((gain, 0) for gain in np.linspace(0.95, 1.05, 10))),
    Group("stressed", 0.2, 0.05, 0.05, 0.02, ((0.75, 0), (0.85, 1), (1.3, 1), (1.0, MOST_DELAY))),
    Group("steps", 0.1, 0.04, 0.02, 0.005, ((0.9, 0), (1.0, 0), (1.2, 1))),
    # Little here calls for a moving command, so chatter is noise or ringing, and is dear.
    Group("quiet", 0.1, 2.0, 0.08, 0.03, ((0.7, 0), (1.8, 0), (1.3, MOST_DELAY))),
)


@dataclass(frozen=True)
class Case:
    """One run. Its first ``lead_in`` rows bring the plant from rest to the reference, and are not scored."""

    group: Group
    scenario: Scenario
    lead_in: int


def draw_cases(problem: Problem, rng: np.random.Generator, rows: int, severity: float = 1.0) -> list[Case]:
    """Draw each group's runs, dealing out the plant's variants in turn. ``severity`` scales the gains and delays."""
    cases: list[Case] = []
    for group in GROUPS:
        for gain, delay in group.changes:
            plant = problem.variants[len(cases) % len(problem.variants)]
            rest, lead_in = problem.at_rest(plant), 0
            if group is STEPS:
                reference = problem.levels((_steps(rng, rows, 4, len(rest)) + 1) / 2)
            elif group is USUAL and len(cases) % 3 == 0:
                reference = _from_rest(_variation(problem, rng, 2 * rows), rest)
            else:
                lead_in = rows // 5
                reference = led_in(_variation(problem, rng, rows, gentle=group is QUIET), rest, lead_in // 2)
            load = _load(problem, group, rng, rows)
            seed = int(rng.integers(2**31))
            run = scenario(problem, plant, reference, gain**severity, int(delay * severity), load, seed)
            cases.append(Case(group, run, lead_in))
    return cases


def scenario(
    problem: Problem, plant: Plant, reference: Floats, gain: Floats | float, delay: int, load: Floats | float, seed: int
) -> Scenario:
    """A run with the problem's noise. The gain acts about zero, or about the middle of a one-sided range."""
    low, high = problem.limits.T
    pivot = np.where((low < 0) & (high > 0), 0.0, (low + high) / 2)
    disturbance = np.broadcast_to(load + (1 - gain) * pivot, (len(reference), len(pivot)))
    changes: dict[str, Any] = {"gain": gain, "delay": delay, "disturbance": disturbance}
    return Scenario(plant, reference, problem.noise, substeps=problem.substeps, seed=seed, **changes)


def _load(problem: Problem, group: Group, rng: np.random.Generator, rows: int) -> Floats:
    """A few steps of load, and many more that stand for what the model misses."""
    m, missed = len(problem.inputs), min(3 * problem.doubt, _MOST_DOUBT)
    return (group.load * _steps(rng, rows, 3, m) + missed * _steps(rng, rows, 24, m)) * problem.command_span


def led_in(reference: Floats, rest: Floats, rows: int) -> Floats:
    """Bend the first ``rows`` of a reference so that it leaves the outputs at ``rest`` smoothly."""
    return reference + _fading(len(reference), rows) * (rest - reference)


def _from_rest(reference: Floats, rest: Floats) -> Floats:
    """Keep half of a reference, from where it passes nearest to ``rest``: the plant must set off at full speed."""
    rows = len(reference) // 2
    kept = reference[np.linalg.norm(reference[:rows] - rest, axis=1).argmin() :][:rows]
    return kept + _fading(rows, rows // 2) * (rest - kept[0])


def _fading(rows: int, over: int) -> Floats:
    return (1 + np.cos(np.pi * np.minimum(np.arange(rows)[:, None] / over, 1.0))) / 2


def run_length(reference: Floats) -> int:
    """Enough rows for a run to hold several of the reference's moves."""
    allowed = _FEWEST_ROWS, _MOST_VALUES // reference.shape[1]
    moving = reference[:, np.ptp(reference, axis=0) > 0]
    if not moving.size:
        return int(np.clip(len(reference), *allowed))
    spectra = np.abs(np.fft.rfft((moving - moving.mean(axis=0)) / moving.std(axis=0), 2 * len(moving), axis=0)) ** 2
    correlation = np.fft.irfft(spectra.sum(axis=1))
    return int(np.clip(14 * np.argmax(correlation < correlation[0] / 2), *allowed))


def _variation(problem: Problem, rng: np.random.Generator, rows: int, gentle: bool = False) -> Floats:
    example = problem.reference
    speed = 0.4 if gentle else rng.uniform(0.7, 1.35)
    size = 0.3 if gentle else rng.uniform(0.7, 1.1) / max(speed / 1.1, 1.0)
    # With fewer inputs than outputs, only the example shows which outputs can go together.
    apart = len(problem.inputs) >= len(problem.outputs) and rng.random() < 0.5
    parts = np.hsplit(example, example.shape[1] if apart else 1)
    return np.hstack([_vary(part, rng, rows, size, speed) for part in parts])


def _vary(example: Floats, rng: np.random.Generator, rows: int, size: float, speed: float) -> Floats:
    """Play the example from anywhere, either way round and either way up, turning back gently at its ends."""
    last, middle, reach = len(example) - 1, (example.max(axis=0) + example.min(axis=0)) / 2, np.ptp(example, axis=0) / 2
    if not reach.any():
        return np.tile(middle, (rows, 1))
    travelled = rng.uniform(0, 2 * last) + speed * np.arange(-rows, 2 * rows)
    places = gaussian_filter1d(np.abs(travelled % (2 * last) - last), min(rows, last) / 40)[rows : 2 * rows]
    near = np.arange(max(int(places.min()) - 2, 0), min(int(places.max()) + 3, last) + 1)
    played = Akima1DInterpolator(near, example[near], extrapolate=True)(places)
    shift = rng.uniform(-1, 1) * max(1 - size, 0) * reach
    return np.asarray(middle + shift + rng.choice([-size, size]) * (played - middle))


def _steps(rng: np.random.Generator, rows: int, count: int, columns: int) -> Floats:
    """About ``count`` steps between -1 and 1 in each column."""
    hold = (2 * rows // (3 * count), 4 * rows // (3 * count))
    return np.column_stack([signals.random_steps(rows, hold=hold, seed=s) for s in rng.integers(2**31, size=columns)])
