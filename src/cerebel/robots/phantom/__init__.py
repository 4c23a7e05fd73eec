"""Identifying the Phantom haptic arm, from torques to joint angles, with ANFIS and its rivals."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from cerebel import plots
from cerebel.control import Run
from cerebel.models.model import Model
from cerebel.network import Channel, Network
from cerebel.network.running import run_free
from cerebel.robots.outcome import Outcome, Study, Trial
from cerebel.robots.phantom.learners import LAGS, LINEAR, PAPERS_CHOICE, JointModels, learners
from cerebel.robots.phantom.mechanism import fit_mechanism
from cerebel.robots.phantom.plant import ANGLES, BIT, N_BITS, TORQUE, TORQUES, experiment, prbs_torques
from cerebel.support.arrays import Floats
from cerebel.support.parallel import Progress, no_progress

_TEST_BITS = 1000
_WARMUP = 3
_PLOTTED_ROWS = 160
_STRUCTURES = {"single-input": False, "three-input": True}


def run(seed: int = 0, *, progress: Progress = no_progress) -> Outcome:
    """Fit every model to one PRBS experiment, and test them all on a fresh random sequence."""
    random = np.random.default_rng(seed)
    training_noise, test_noise, learning = random.integers(2**31, size=3).tolist()
    training = experiment(prbs_torques(), training_noise)
    test = experiment(random.choice([-TORQUE, TORQUE], (_TEST_BITS, len(TORQUES))), test_noise)
    shown = experiment(test.commands[:_PLOTTED_ROWS], test_noise)

    fitted: dict[tuple[str, str], JointModels] = {}
    recipes = list(product(_STRUCTURES, learners(learning).items()))
    for structure, (name, learner) in recipes:
        progress("Fitting the paper's learners", len(fitted), len(recipes))
        fitted[structure, name] = JointModels.fit(learner, training, all_torques=_STRUCTURES[structure])
    networks = {
        "paper": (fitted["three-input", PAPERS_CHOICE].network(), "ANFIS for each joint, on all three torques"),
        "best": (
            fit_mechanism(training.commands, training.measured),
            "A network in the shape of a mechanism, which learns inertia, springs and friction in free run",
        ),
        "paper_single_input": (fitted["single-input", PAPERS_CHOICE].network(), "ANFIS for each joint, on its torque"),
        "linear": (fitted["single-input", LINEAR].network(), "Least squares for each joint, on its torque"),
    }
    angles = tuple(Channel.covering(angle.name, training[angle.name], angle.unit) for angle in ANGLES)
    models = {name: Model(network, TORQUES, angles, BIT, words) for name, (network, words) in networks.items()}
    return Outcome(
        title="Phantom haptic arm",
        source="a study that identifies the SensAble Phantom with Jang's ANFIS",
        summary=f"Every model is fitted to the same {N_BITS} bits of PRBS torque, and tested on {_TEST_BITS:,} fresh "
        "random bits. free_run_nrmse is the error from the torques alone, over each angle's deviation. mse, mae and "
        "sse are one step ahead, in radians, as the paper scores them. "
        f"The plots show the first {_PLOTTED_ROWS * BIT:g} s of each free run.",
        trials={name: _trial(model, test, shown) for name, model in models.items()},
        metric="free_run_nrmse",
        baselines=("linear",),
        axes=[angle.label for angle in ANGLES],
        wanted_path=shown.measured,
        studies=[_free_run_study(models, shown), *(_comparison(kind, fitted, test) for kind in _STRUCTURES)],
        files={
            "training.csv": _log(training),
            "test.csv": _log(test),
            **{"model.json" if name == "best" else f"{name}.json": model for name, model in models.items()},
        },
        notes=["The paper's own errors come from hardware data that is not available, so they cannot be compared."],
    )


def one_step_scores(errors: Floats) -> dict[str, float]:
    """The paper's figures for errors, (rows,) or (rows, joints). Its SSE is taken about each joint's mean error."""
    return {
        "sse": float(np.sum((errors - errors.mean(axis=0)) ** 2)),
        "mae": float(np.abs(errors).mean()),
        "mse": float(np.mean(errors**2)),
    }


def _free_run(network: Network, test: Run) -> Floats:
    return run_free(network, test.commands, test.measured[:_WARMUP])


def _free_run_nrmse(network: Network, test: Run) -> Floats:
    """For each joint."""
    errors = (_free_run(network, test) - test.measured)[_WARMUP:]
    return np.asarray(np.sqrt(np.mean(errors**2, axis=0)) / test.measured.std(axis=0))


def _log(run: Run) -> pd.DataFrame:
    return run.to_frame()[["time", *(channel.name for channel in TORQUES + ANGLES)]]


def _one_step_errors(model: Model, test: Run) -> Floats:
    return model.run(_log(test), _WARMUP, horizon=1).errors


def _trial(model: Model, test: Run, shown: Run) -> Trial:
    overall = float(np.sqrt(np.mean(_free_run_nrmse(model.network, test) ** 2)))
    scores = one_step_scores(_one_step_errors(model, test))
    path = _free_run(model.network, shown)
    return Trial(
        model.description,
        {"free_run_nrmse": overall, **scores, "parameters": model.n_parameters},
        replace(shown, measured=path),
        path=path,
        errors={f"error in {a.label}": error for a, error in zip(ANGLES, (path - shown.measured).T, strict=True)},
    )


def _free_run_study(models: dict[str, Model], shown: Run) -> Study:
    runs = {"measured": shown.measured, **{name: _free_run(models[name].network, shown) for name in ("best", "paper")}}
    panels = {angle.label: {name: y[:, j] for name, y in runs.items()} for j, angle in enumerate(ANGLES)}
    text = f"Each model reads {_WARMUP} rows of angles, and then only the torques."
    return Study("Free run", text, figure=plots.signals(shown.time, panels))


def _comparison(structure: str, fitted: dict[tuple[str, str], JointModels], test: Run) -> Study:
    rows = []
    for (kind, name), joints in fitted.items():
        if kind == structure:
            model = Model(joints.network(), TORQUES, ANGLES, BIT)
            errors, free = _one_step_errors(model, test), _free_run_nrmse(model.network, test)
            rows += [
                {"joint": j + 1, "learner": name, **one_step_scores(errors[:, j]), "free_run_nrmse": free[j]}
                for j in range(len(ANGLES))
            ]
    table = pd.DataFrame(rows).sort_values(["joint", "mse"], ignore_index=True)
    winners = "; ".join(f"joint {joint}, {name}" for joint, name in table.groupby("joint")["learner"].first().items())
    text = f"Each joint's angle from its last {LAGS} angles and torques. The least MSE one step ahead: {winners}."
    return Study(f"The paper's comparison, {structure} models", text, table)
