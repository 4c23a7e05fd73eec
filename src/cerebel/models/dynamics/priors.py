"""How far each parameter is expected to move, and the free-run objective that weighs that against the data.

One rule serves a clean 65,000-row record and a noisy 150-row one. Each parameter has a Gaussian prior, and the data
counts as its number of independent residuals over their variance, so the prior fades as the evidence grows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cerebel.models.dynamics.plan import Plan
from cerebel.models.dynamics.structure import Structure
from cerebel.network import Network
from cerebel.network.free_run import FreeRunError, Segments
from cerebel.network.objective import Free, Objective
from cerebel.support.arrays import Floats

# The prior's standard deviation, in units of the parameter's effect on the output: 1 changes it by all its movement.
_BY_EFFECT = {"linear": 3.0, "mix.weights": 0.3, "rules": 0.3}
# The same, for parameters that are in standard units already.
_PLAIN = {"hidden": 2.0, "premises": 1.0, "sharpness.gain": 30.0, "knots": 1.0, "limits": 1.0, "regressor": 1.0}


def observer_deviation(structure: Structure, plan: Plan) -> float:
    """How far the weights that estimate a run's first state are expected to move."""
    if plan.horizon:  # training has thousands of starts to fit them on
        return 3.0
    # An integrating model never forgets the noise that it takes from its first rows.
    return 0.1 if any(structure.integrating) else 0.5


@dataclass(frozen=True)
class Prior:
    """The parameters that training moves. In each ``Free``, ``ridge`` is one over the prior's variance.

    ``units`` is a typical step in each, the network's first and then its initialiser's.
    """

    own: Free
    initialiser: Free
    units: Floats

    @classmethod
    def of(cls, network: Network, runs: Segments, observer: float) -> "Prior":
        """Centre a prior on an untrained network, measuring each weight's effect over some short runs.

        ``observer`` is the standard deviation for the initialiser's weights.
        """
        assert network.initialiser is not None
        own = Free.of(network, {name: deviation**-2 for name, deviation in (_BY_EFFECT | _PLAIN).items()})
        initialiser = Free.of(network.initialiser, observer**-2)
        by_effect = np.isin(own.index, Free.of(network, _BY_EFFECT).index)
        weighted = replace(runs, weights=np.broadcast_to(1.0 / _movement(runs), runs.outputs.shape))
        error = FreeRunError(network, weighted, Free(own.index, own.centre, 0.0 * own.ridge), _NONE)
        effect = np.sqrt(np.diag(error.normal_equations(error.start)[0]) * network.n_outputs)
        effect = np.nan_to_num(effect, nan=1.0, posinf=1.0)
        # A weight with no effect yet, as on a state that nothing reads, must not be left free to explode.
        effect = np.where(by_effect, effect.clip(max(0.03 * np.median(effect[by_effect]), 1e-3)), 1.0)
        units = np.concatenate([np.where(by_effect, 1.0 / effect, own.ridge**-0.5), initialiser.ridge**-0.5])
        return cls(replace(own, ridge=own.ridge * effect**2), initialiser, units)

    def of_initialiser(self) -> "Prior":
        """The same, with the network's own parameters held."""
        return Prior(_NONE, self.initialiser, self.units[len(self.own.index) :])


_NONE = Free(np.arange(0), np.empty(0), np.empty(0))


def _movement(runs: Segments) -> Floats:
    """How far each output typically moves from the start of a run."""
    moved = runs.outputs[runs.rows] - runs.outputs[np.repeat(runs.starts - 1, runs.lengths)]
    return np.sqrt(np.nanmean(moved**2, axis=0)).clip(1e-6)


def correlation_time(residuals: Floats) -> float:
    """How many consecutive residuals, (row, output), carry as much evidence as one independent one."""
    spectrum = np.abs(np.fft.rfft(residuals, 2 ** len(residuals).bit_length() * 2, axis=0)) ** 2
    correlation = np.fft.irfft(spectrum.sum(axis=1))[: max(2, len(residuals) // 20)]
    if correlation[0] == 0.0:
        return 1.0
    return float(2.0 * correlation[: np.argmax(np.append(correlation, -1.0) < 0.0)].sum() / correlation[0] - 1.0)


class Regularised(Objective):
    """The free-run error over one or more sets of runs, with theta in the prior's units.

    Each output in each set is weighed by its present error, and each set by its share. ``evidence`` caps the number of
    independent residuals that the data is credited with. A cost times ``variance`` is about a mean squared error.
    """

    def __init__(
        self, network: Network, shares: Sequence[tuple[Segments, float]], prior: Prior, evidence: float = np.inf
    ) -> None:
        free = [replace(part, ridge=0.0 * part.ridge) for part in (prior.own, prior.initialiser)]
        self._errors: list[FreeRunError] = []
        self._units = prior.units
        for runs, share in shares:
            with np.errstate(over="ignore", invalid="ignore"):
                errors = (runs.simulate(network) - runs.outputs[runs.rows]).clip(-1e3, 1e3)
            errors = np.nan_to_num(errors[~np.isnan(runs.outputs[runs.rows]).all(axis=1)])
            variances = np.mean(errors**2, axis=0)
            weights = variances.clip(max(0.01 * variances.mean(), 1e-24)) ** -0.5
            if not self._errors:
                self.variance, n_rows = max(float(variances.mean()), 1e-24), len(errors)
                overlap = len(runs.rows) / np.count_nonzero(np.bincount(runs.rows))
                repetition = max(correlation_time(errors * weights) * overlap, n_rows / evidence)
            weights = np.broadcast_to(weights * np.sqrt(share * n_rows / len(errors)), runs.outputs.shape)
            self._errors.append(FreeRunError(network, replace(runs, weights=weights), *free))
        main = self._errors[0]
        self.start, self.centre, self.n_residuals = (
            main.start / self._units,
            main.centre / self._units,
            main.n_residuals,
        )
        self.ridge = repetition * np.concatenate([prior.own.ridge, prior.initialiser.ridge]) * self._units**2

    def residuals(self, theta: Floats) -> Floats:  # noqa: D102
        return np.vstack([error.residuals(theta * self._units) for error in self._errors])

    def jacobian_blocks(self, theta: Floats) -> Iterator[tuple[Floats, Floats]]:  # noqa: D102
        for error in self._errors:
            for block, residuals in error.jacobian_blocks(theta * self._units):
                block *= self._units[:, None]
                yield block, residuals

    def parameters_at(self, theta: Floats) -> Floats:
        """All of the network's own parameters."""
        return self._errors[0].parameters_at(theta * self._units)

    def network_at(self, theta: Floats) -> Network:  # noqa: D102
        return self._errors[0].network_at(theta * self._units)
