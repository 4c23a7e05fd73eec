"""Exported C on an emulated Cortex-M0, beside emlearn and m2cgen."""

import tempfile
from pathlib import Path

import numpy as np

import cerebel
from benchmarks.harness import Table, run_peer
from cerebel.export import measure, to_c
from cerebel.export.c.cortex_m0 import Chip


def run(data):
    random = np.random.default_rng(0)
    X = random.uniform(0, 1, (2000, 6))
    friedman = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4]
    Y = np.column_stack([friedman, 10 * X[:, 0] * np.cos(3 * X[:, 5]) + 10 * X[:, 2] ** 2])
    Y += 0.1 * random.normal(size=Y.shape)
    return [_static_models(X, Y), *([_free_runs(data)] if data else [])]


def _static_models(X, Y):
    peers = _peers(X, Y)
    spherical = {"tune": (), "elliptical": False, "linear": False}
    cases = [
        ("MLP 6-12-2", cerebel.MLP((12,), max_iter=60), Y, "emlearn"),
        ("12 Sugeno rules, 6 inputs, 2 outputs", cerebel.ANFIS(12, max_iter=30), Y, None),
        (
            "RBF, 50 round units as wide as their spacing",
            cerebel.RBFNetwork(50, width="spacing", **spherical),
            Y[:, 0],
            "m2cgen",
        ),
        ("RBF, 50 units, default settings", cerebel.RBFNetwork(50, max_iter=15), Y[:, 0], "m2cgen"),
    ]
    rows = []
    for title, estimator, targets, peer in cases:
        estimator.fit(X, targets)
        for fixed in (True, False):
            export = to_c(estimator, fixed=fixed)
            cost = measure(export)
            ratio = f"{peers[peer][0] / cost.instructions:.1f}x {peer}" if peer else ""
            rows.append(
                [title, export.arithmetic, cost.instructions, cost.flash, cost.stack, 100 * export.check.error, ratio]
            )
    rows.append(["emlearn: MLP 6-12-2", "float", *peers["emlearn"], ""])
    rows.append(["m2cgen: RBF SVR, 50 vectors", "double", *peers["m2cgen"], ""])
    return Table(
        "Static models on a Cortex-M0",
        "Emulated, `arm-none-eabi-gcc -O2`; flash includes library routines. Fitted to 2,000 rows of Friedman 1 and a "
        "second smooth output. Instructions are the most over 12 rows. cerebel's error is the worst over the export's "
        "own 6,000 rows, corners and the rounding of inputs included; the peers' is over the 12. Targets in fixed "
        "point, each within 2 KB and 0.1%: 1,500 instructions for the MLP, 4,000 for the rules, 5,500 for the RBF.",
        ["Model", "Arithmetic", "Instructions", "Flash (B)", "Stack (B)", "Worst error (% of range)", "Fewer than"],
        rows,
    )


def _peers(X, Y):
    """Instructions, flash, stack and error for each peer. They export no scaling, so they get standardised data."""
    X, Y = ((values - values.mean(axis=0)) / values.std(axis=0) for values in (X, Y))
    rows, results = X[-12:].astype(np.float32), {}
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "data.npz"), X=X, Y=Y, rows=rows)
        exported = run_peer("chip", Path(folder, "data.npz"))
    for name, peer in exported.items():
        chip, expected = Chip(peer["files"], ["predict"]), np.array(peer["expected"])
        found = np.zeros(expected.shape, np.float32)
        instructions = max(chip.call("predict", row, result) for row, result in zip(rows, found, strict=True))
        error = (np.abs(found - expected) / np.ptp(Y, axis=0)[: found.shape[1]]).max()
        results[name] = [instructions, chip.flash, chip.stack, 100 * float(error)]
    return results


def _free_runs(data):
    cases = [
        ("emps", "motor_voltage_V", "position_m", cerebel.NARX(integrate=True, friction=True, history=20, max_iter=10)),
        ("cascaded_tanks", "pump_V", "level_V", cerebel.StateSpace(n_states=2, hidden=8, max_iter=30)),
        ("silverbox", "input_V", "output_V", cerebel.NARX(cerebel.ANFIS(5), max_iter=5)),
    ]
    rows = []
    for name, u, y, estimator in cases:
        train, test = (cerebel.read(data / "sysid" / f"{name}_{part}.csv") for part in ("train", "test"))
        model = estimator.fit(train[u][:25_000], train[y][:25_000]).to_model()
        warmup = model.warmup
        history, inputs = (test[u][:warmup], test[y][:warmup]), test[u][warmup:]
        expected = model.network.simulate(inputs, model.network.initial_state(*history))
        for fixed in (True, False):
            export = to_c(model, fixed=fixed)
            cost, found = measure(export), export.compile().runner(*history)(inputs)
            error = np.abs(found - expected).max() / (model.outputs[0].high - model.outputs[0].low)
            errors = [100 * export.check.error, 100 * float(error)]
            rows.append([name, model.description, export.arithmetic, cost.instructions, cost.flash, *errors])
    return Table(
        "Free runs in C",
        "The worst difference from Python, as a percentage of the output's training range: in the export's own check, "
        "and over the whole test record, which the export never saw. 1% is allowed in fixed point and 0.01% in floats.",
        ["Set", "Model", "Arithmetic", "Instructions", "Flash (B)", "Own check (%)", "Test record (%)"],
        rows,
    )
