"""The paper's learners, each fitted one step ahead and one joint at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from cerebel.control import Run
from cerebel.models.anfis import ANFIS
from cerebel.models.convert import as_network
from cerebel.models.linear import Linear
from cerebel.models.lssvr import LSSVR
from cerebel.models.mlp import MLP
from cerebel.models.rbf import RBFNetwork
from cerebel.network import Graph, Network
from cerebel.network.compose import history_graph
from cerebel.support.arrays import Floats
from cerebel.support.parallel import run_tasks

LAGS = 2
PAPERS_CHOICE, LINEAR = "ANFIS", "Least squares"


def learners(seed: int) -> dict[str, Any]:
    """ANFIS, the five learners that the paper compares it with, and least squares."""
    perceptron: dict[str, Any] = {"scaling": "range", "ridge": 0, "patience": 6, "max_iter": 1000, "random_state": seed}
    return {
        PAPERS_CHOICE: ANFIS(radius=0.5, trainer="hybrid", max_iter=100, ridge=0.1, random_state=seed),
        "MLP, momentum": MLP((6, 8), trainer="momentum", **perceptron),
        "MLP, adaptive rate": MLP((6, 8), trainer="adaptive", **perceptron),
        "MLP, Levenberg-Marquardt": MLP((6, 8), trainer="lm", **perceptron),
        "RBF network": RBFNetwork(
            150, centres="greedy", width=0.849, tune=(), linear=False, ridge=0, random_state=seed
        ),
        "LS-SVR": LSSVR(470, 7.5),
        LINEAR: Linear(),
    }


@dataclass(frozen=True)
class JointModels:
    """For each joint, a regressor from its own last two angles and the last two torques to its angle.

    With ``all_torques`` each reads the torques of all joints, and otherwise its own alone.
    """

    regressors: Sequence[Network]
    all_torques: bool

    @classmethod
    def fit(cls, learner: Any, record: Run, *, all_torques: bool) -> "JointModels":
        """Fit a copy of ``learner`` to each joint."""
        past = _lagged(record.commands), _lagged(record.measured)

        def fit_joint(joint: int) -> Network:
            return as_network(clone(learner).fit(_regressors(*past, joint, all_torques), record.measured[LAGS:, joint]))

        return cls(list(run_tasks(fit_joint, range(record.measured.shape[1]))), all_torques)

    def network(self) -> Network:
        """Join them into one dynamic network, which reads its own past angles."""
        n = len(self.regressors)
        graph = Graph(n)
        torques, angles = graph.delay_line(graph.inputs, LAGS), graph.state(LAGS * n).reshape(LAGS, n)
        now = [
            graph.call(net, _regressors(torques, angles, j, self.all_torques)) for j, net in enumerate(self.regressors)
        ]
        graph.set_next(angles, np.vstack([np.concatenate(now), angles[:-1]]))
        start, past_torques, past_angles = history_graph(LAGS, n, n)
        return graph.build(now, start.build([past_torques[::-1], past_angles[::-1]]))


def _lagged(values: Floats) -> Floats:
    """(rows - LAGS, LAGS, joints), newest first."""
    return np.stack([values[LAGS - lag : -lag] for lag in range(1, LAGS + 1)], axis=1)


def _regressors(torques: np.ndarray, angles: np.ndarray, joint: int, all_torques: bool) -> np.ndarray:
    """Pick one joint's inputs from past values or slots, each (..., LAGS, joints)."""
    driving = range(torques.shape[-1]) if all_torques else [joint]
    return np.concatenate([*(torques[..., j] for j in driving), angles[..., joint]], axis=-1)
