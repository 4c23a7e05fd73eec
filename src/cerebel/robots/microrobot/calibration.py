"""Pairs of commanded and travelled directions, and the networks that learn to undo the difference."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from sklearn.cluster import DBSCAN

from cerebel.cluster import MNNC
from cerebel.control import Plant, call, simulate, trace
from cerebel.logs import Log, read
from cerebel.models.rbf import RBFNetwork
from cerebel.network import Network, Scaling
from cerebel.robots.microrobot import coils
from cerebel.robots.microrobot.plant import NOISE, PLANT, travel
from cerebel.robots.paths import numbers
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

UNITS = 59
_FEWEST_ROWS, _MOST_ROWS = 30, 20_000
_SIDES = ("commanded", "travelled")


class Calibration(NamedTuple):
    """Unit vectors, (n, 3) each."""

    commanded: Floats
    travelled: Floats

    def to_frame(self) -> pd.DataFrame:
        """The table that ``read_calibration`` takes."""
        return pd.DataFrame(np.hstack(self), columns=[f"{side}_{axis}" for side in _SIDES for axis in "xyz"])

    def rows(self, chosen: Any) -> "Calibration":
        """Some of the pairs."""
        return Calibration(self.commanded[chosen], self.travelled[chosen])


def unit(vectors: Floats) -> Floats:
    """Scale each row to length 1."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def degrees_between(a: Floats, b: Floats) -> Floats:
    """The angle between each pair of rows."""
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=1), (a * b).sum(axis=1)))


def experiment(count: int, seed: int) -> Calibration:
    """Swim one step in each of ``count`` directions, uniform on the sphere, and watch through the noisy camera."""
    random = np.random.default_rng([seed, 1])
    commanded = unit(random.standard_normal((count + 1, 3)))
    steps = np.column_stack([commanded, np.full(count + 1, coils.STEP)])
    run = simulate(PLANT, coils.driver(), steps, noise=NOISE, seed=int(random.integers(2**32)))
    return Calibration(commanded[:-1], unit(np.diff(run.measured, axis=0)))


def read_calibration(source: Any) -> Calibration:
    """Read ``commanded_x`` to ``travelled_z``, of any length; or ``commanded_polar`` to ``travelled_azimuth``."""
    log = read(source)
    pairs = [_directions(log, side) for side in _SIDES]
    if not _FEWEST_ROWS <= len(pairs[0]) <= _MOST_ROWS:
        raise InputError(
            f"A calibration needs {_FEWEST_ROWS} to {_MOST_ROWS:,} rows; {log.name} has {len(pairs[0]):,}."
        )
    if (still := ~(pairs[0].any(axis=1) & pairs[1].any(axis=1))).any():
        raise InputError(f"Data row {still.argmax() + 1} of {log.name} has a direction of length zero.")
    return Calibration(*map(unit, pairs))


def _directions(log: Log, side: str) -> Floats:
    for spelling in (side, side.replace("ll", "l")):
        if f"{spelling}_x" in log:
            return np.column_stack([numbers(log, f"{spelling}_{axis}") for axis in "xyz"])
        if f"{spelling}_polar" in log:
            return np.column_stack(coils.from_angles(*(_radians(log, f"{spelling}_{a}") for a in ("polar", "azimuth"))))
    raise InputError(
        f"A calibration needs the columns {side}_x, {side}_y and {side}_z, or {side}_polar and {side}_azimuth in "
        f"degrees, but {log.name} has: {', '.join(log.channels)}."
    )


def _radians(log: Log, name: str) -> Floats:
    values, written = numbers(log, name), log.units[log.require(name)[1]]
    if not written and np.abs(values).max() <= 2 * np.pi:
        raise InputError(f"{name} never passes 2 pi, so it may be in radians. Name it {name}_rad or {name}_deg.")
    return values if written.startswith("rad") else np.radians(values)


def fit_plant(pairs: Calibration) -> tuple[Plant, float]:
    """Give the swimmer whose field and drift explain the pairs best, and its mean miss in degrees."""
    fields = coils.amplitudes(*coils.to_angles(pairs.commanded.T))

    def predict(p: Floats) -> Floats:
        return np.column_stack(travel(fields[:3], fields[3:], p))

    # The field's strength does not change the direction, so a weak pull towards no distortion settles it.
    ideal = np.concatenate([np.eye(3).ravel(), np.zeros(3)])
    p = least_squares(lambda p: np.concatenate([(predict(p) - pairs.travelled).ravel(), 1e-3 * (p - ideal)]), ideal).x
    return PLANT.with_parameters(field=p[:9], drift=p[9:]), float(degrees_between(predict(p), pairs.travelled).mean())


def paper_network(pairs: Calibration, centres: str, seed: int) -> tuple[Network, int]:
    """The paper's recipe: two angles in and out, trained by gradient descent. Also give its number of units.

    ``centres`` is "mnnc", "kmeans" or "dbscan".
    """
    commanded, travelled = (np.column_stack(coils.to_angles(side.T)) for side in pairs)
    count = min(UNITS, len(travelled) // 4)
    clusterer = MNNC() if centres == "mnnc" else _dbscan(travelled, count) if centres == "dbscan" else centres
    estimator = RBFNetwork(
        count,
        centres=clusterer,
        width="spacing",
        tune=("widths",),
        elliptical=False,
        linear=False,
        solve_first=False,
        trainer="momentum",
        trainer_options={"rate": 0.09, "momentum": 0.03},
        max_iter=5000,
        tol=0.0,
        random_state=seed,
    ).fit(travelled, commanded)

    def correct(direction: Any, networks: Any) -> Any:
        return coils.from_angles(*call(networks, 0, coils.to_angles(direction)))

    return trace(correct, 3, networks=[estimator.network_]), estimator.n_units_


def _dbscan(rows: Floats, count: int) -> DBSCAN:
    """DBSCAN cannot be told a number of clusters, so take the radius that comes nearest to it."""
    scaled = Scaling.of(rows).standardise(rows)
    options = [DBSCAN(radius / np.sqrt(len(rows)), min_samples=2) for radius in np.geomspace(8.0, 1.5, 25)]
    return min(options, key=lambda option: abs(option.fit_predict(scaled).max() + 1 - count))


def best_network(pairs: Calibration, seed: int) -> Network:
    """Unit vectors in and out, which neither wrap nor degenerate at the poles, with a linear term."""
    count = min(12, len(pairs.travelled) // 8)
    return RBFNetwork(count, max_iter=50, random_state=seed).fit(pairs.travelled, pairs.commanded).network_
