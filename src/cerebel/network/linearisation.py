"""A network's small-signal behaviour about an operating point."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cerebel.network.jacobian import linearise
from cerebel.network.network import Network
from cerebel.support.arrays import Bools, Floats

_SETTLING_ROWS = 20_000
_NEWTON_STEPS = 40
_RUNAWAY = 1e12


@dataclass(frozen=True, eq=False)
class Linearisation:
    """dx[k+1] = A dx[k] + B du[k] and dy[k] = C dx[k] + D du[k], where d is the departure from an operating point.

    It unpacks as A, B, C, D: ``scipy.signal.dlti(*linear, dt=linear.dt)`` or ``control.ss(*linear, linear.dt)``.
    Inputs and outputs are in users' units. States that cannot reach an output there are left out.

    Attributes
    ----------
    dt
        Seconds between rows, or 1 where time is counted in rows.
    inputs, outputs
        The operating point.
    steady
        Whether the point is an equilibrium, or for an integrating model a constant speed. It is false only where
        neither was found.
    """

    A: Floats
    B: Floats
    C: Floats
    D: Floats
    dt: float
    inputs: Floats
    outputs: Floats
    steady: bool

    def __iter__(self) -> Iterator[Floats]:
        return iter((self.A, self.B, self.C, self.D))

    @property
    def poles(self) -> NDArray[np.complex128]:
        """The eigenvalues of A, largest in magnitude first."""
        poles = np.linalg.eigvals(self.A).astype(np.complex128)
        return poles[np.argsort(-np.abs(poles), kind="stable")]

    def response(self, frequencies: ArrayLike) -> NDArray[np.complex128]:
        """Give C (zI - A)^-1 B + D at z = exp(2 pi i f dt) for each frequency f, shaped (f, output, input)."""
        points, identity = np.exp(2j * np.pi * self.dt * np.ravel(frequencies)), np.eye(len(self.A))
        return np.array([self.C @ np.linalg.solve(z * identity - self.A, self.B) + self.D for z in points])


def linearise_at(network: Network, inputs: Floats, outputs: Floats, dt: float) -> Linearisation:
    """Linearise where held ``inputs`` keep the network steady, choosing the point nearest to ``outputs``."""
    start = network.initial_state(np.tile(inputs, (network.warmup, 1)), np.tile(outputs, (network.warmup, 1)))
    found = _steady_states(network, inputs, start) if network.n_states else [start]
    points = np.array([[*inputs, *state] for state in found or [start]])
    reached = network.evaluate(points)
    best = np.linalg.norm(reached - outputs, axis=1).argmin()
    a, b, c, d = linearise(network, inputs, points[best, len(inputs) :])
    seen = _reaches_an_output(a, c)
    return Linearisation(a[np.ix_(seen, seen)], b[seen], c[:, seen], d, dt, inputs, reached[best], bool(found))


def _steady_states(network: Network, inputs: Floats, start: Floats) -> list[Floats]:
    """Search from the start, which finds unstable points too, and from a long run, which copes with sharp friction."""
    guesses = [start]
    end = network.trajectory(np.tile(inputs, (_SETTLING_ROWS, 1)), start)[1][-1]
    if (np.abs(end) < _RUNAWAY).all():
        free = _integrating_directions(linearise(network, inputs, end)[0])
        guesses.append(end - free @ free.T @ (end - start))
    return [state for guess in guesses if (state := _newton(network, inputs, guess)) is not None]


def _newton(network: Network, inputs: Floats, state: Floats) -> Floats | None:
    """Find a state that stays put, or that drifts only along its integrating directions."""

    def change_at(state: Floats) -> Floats:
        return network.evaluate([[*inputs, *state]], network.next_state)[0] - state

    for _ in range(_NEWTON_STEPS):
        slope, change = linearise(network, inputs, state)[0], change_at(state)
        if not (np.isfinite(slope).all() and (np.abs(change) < _RUNAWAY).all()):
            break
        free = _integrating_directions(slope)
        drift = free @ free.T @ change
        if np.abs(change - drift).max() <= 1e-11 * (1 + np.abs(state).max()):
            # A flat stretch, such as a saturation, only looks like an integrator from close by.
            return state if np.allclose(change_at(state + _SETTLING_ROWS * drift), change, rtol=1e-3) else None
        step = np.linalg.lstsq(np.hstack([slope - np.eye(len(state)), -free]), -change, rcond=1e-13)[0]
        state = state + step[: len(state)]
    return None


def _integrating_directions(slope: Floats) -> Floats:
    """Give orthonormal columns that span the eigenvectors of eigenvalue 1."""
    _, sizes, directions = np.linalg.svd(np.nan_to_num(slope) - np.eye(len(slope)))
    return directions[sizes < 1e-12 * max(1.0, sizes[0])].T


def _reaches_an_output(a: Floats, c: Floats) -> Bools:
    seen = np.asarray(c.any(axis=0))
    for _ in range(len(a)):
        seen = seen | a[seen].any(axis=0)
    return seen
