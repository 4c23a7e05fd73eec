import numpy as np
import pandas as pd
import pytest
from scipy import signal

from cerebel import Model
from cerebel.logs import gather
from cerebel.models.prediction import predict_records
from cerebel.network import Graph
from cerebel.network.compose import history_graph
from cerebel.report.evidence import Evidence, rms
from cerebel.search.result import Identification


@pytest.fixture
def lag_log():
    """Log y[k] = 0.8 y[k-1] + u[k-1] with noise; by default u is 2,000 rows of random steps."""

    def log(u=None, noise=0.05, seed=0, **others):
        random = np.random.default_rng(seed)
        u = np.repeat(random.normal(size=400), 5) if u is None else u
        return {"u": u, "y": signal.lfilter([0, 1], [1, -0.8], u) + noise * random.normal(size=len(u))} | others

    return log


@pytest.fixture
def evidence_of():
    """Stand in for a search: judge the model y[k] = pole y[k-1] + gain u[k-1], where u is the first input."""

    def evidence(logs, inputs="u", output="y", gain=1.0, pole=0.8, test=None, horizon=None):
        data = gather(logs, inputs, output)
        graph, (start, past_inputs, past_outputs) = Graph(len(data.inputs)), history_graph(1, len(data.inputs), 1)
        state = graph.state(1)
        graph.set_next(state, graph.affine([*state, graph.inputs[0]], [[pole, gain]], learned=True))
        first = start.build(start.affine([past_outputs[0, 0], past_inputs[0, 0]], [[pole, gain]]))
        model = Model(graph.build(state, first), data.inputs, data.outputs, data.sample_time, "first-order lag")
        runs = predict_records(model, data.records, None, horizon)[0]
        score = {output: rms(np.vstack(runs) - np.vstack([record.outputs for record in data.records]))}
        model.scores["validation_rmse"] = score
        rows = [("first-order lag", "linear", 3, 0.1, True), ("wild", "mlp", 40, np.inf, False)]
        table = pd.DataFrame(rows, columns=["model", "family", "parameters", "error", "chosen"])
        result = Identification(model, table, data, data.records, runs, score, horizon, data.notes, False)
        return Evidence(result, test and model.run(test, horizon=horizon))

    return evidence
