from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

import cerebel
from cerebel.control import Plant, pid, simulate
from cerebel.control.tuning import learning
from cerebel.control.tuning.assessment import assess
from cerebel.control.tuning.cases import draw_cases
from cerebel.control.tuning.problem import pose
from cerebel.models.model import Model
from cerebel.network import Channel, Graph
from cerebel.network.compose import history_graph
from cerebel.storage import model_text


def linear_model(a, b):
    """y[k+1] = a y[k] + b u[k], with every signal logged between -1 and 1."""
    m, p = np.shape(b)[::-1]
    graph = Graph(m)
    y = graph.state(p)
    graph.set_next(y, graph.affine([*y, *graph.inputs], np.hstack([a, b])))
    start, inputs, outputs = history_graph(1, m, p)
    network = graph.build(y, start.build(start.affine([*outputs[0], *inputs[0]], np.hstack([a, b]))))
    names = [tuple(Channel(f"{letter}{i}") for i in range(n)) for letter, n in (("u", m), ("y", p))]
    return Model(network, *names, 0.1, scores={"noise": {channel.name: 0.004 for channel in names[1]}})


def waves(*periods):
    return sum(np.sin(2 * np.pi * np.arange(600) / period) for period in periods) * 0.5 / len(periods)


def rms(run):
    return np.sqrt(np.mean(run.errors[50:] ** 2))


LAG = linear_model([[0.9]], [[0.2]])


@pytest.fixture(scope="module")
def tuned():
    return cerebel.tune(LAG, waves(47, 110), (-1, 1), jobs=1)


def test_it_halves_the_error_of_the_pid_on_another_plant_and_reference(tuned):
    other = linear_model([[0.895]], [[0.21]])
    learned, plain = (simulate(other, c, waves(55, 130), noise=0.004) for c in (tuned.controller, tuned.pid))
    assert rms(learned) < rms(plain) / 2


def test_no_pid_of_the_same_margins_and_chatter_is_much_better(tuned):
    def figures(controller):
        usual = simulate(LAG, controller, waves(47, 110), noise=0.004)
        strained = [simulate(LAG, controller, np.full(600, 0.1), gain=g, delay=d) for g, d in [(1.8, 0), (1.3, 2)]]
        return rms(usual), np.diff(usual.commands[50:, 0]).std(), max(abs(run.errors[-100:]).max() for run in strained)

    error, chatter, _ = figures(tuned.pid)

    def penalised(x):
        rival = figures(pid(*np.exp(x), sample_time=0.1, derivative_weight=1.0, limits=(-1, 1)))
        return rival[0] + 10 * max(rival[1] - chatter, 0) + max(rival[2] - 0.001, 0)

    assert error < 1.25 * minimize(penalised, np.log([1.0, 1.0, 0.05]), method="Nelder-Mead").fun


def test_the_seed_alone_decides(tuned):
    again = cerebel.tune(LAG, {"y0": waves(47, 110)}, (-1, 1), jobs=2)
    assert [model_text(again.controller), model_text(again.pid)] == [
        model_text(tuned.controller),
        model_text(tuned.pid),
    ]


def test_an_unstable_plant_with_a_negative_gain_is_held_within_its_rate_limit():
    model = linear_model([[1.05]], [[-0.15]])
    result = cerebel.tune(model, waves(70, 150), (-1, 0.8), rate_limits=2.0, preview=0)
    run = simulate(model, result.controller, waves(90, 200), noise=0.004, gain=1.2, delay=1)
    assert result.controller.preview == 0
    assert rms(run) < 0.03
    assert np.abs(np.diff(run.commands[:, 0])).max() <= 0.2 + 1e-12


def test_commands_are_paired_with_the_outputs_that_they_move(monkeypatch):
    monkeypatch.setattr(learning, "ROUNDS", (1, 0))
    model = linear_model(0.85 * np.eye(2), [[0.03, 0.3], [-0.25, 0.05]])
    gains = cerebel.tune(model, np.column_stack([waves(50), waves(70)]), (-1, 1)).gains
    assert list(zip(gains.command, gains.measured, np.sign(gains.ki), strict=True)) == [
        ("u0", "y1", -1),
        ("u1", "y0", 1),
    ]


def test_one_command_can_hold_two_outputs_on_a_reference_that_never_moves(monkeypatch):
    monkeypatch.setattr(learning, "ROUNDS", (1, 0))
    model = linear_model([[1.03, 0.0], [0.1, 0.8]], [[0.2], [0.0]])
    result = cerebel.tune(model, np.zeros((100, 2)), (-1, 1))
    assert rms(simulate(model, result.controller, np.zeros((400, 2)), disturbance=np.full(400, 0.1))) < 0.02


def test_a_hand_written_plant_may_branch(monkeypatch):
    def valve(t, x, u, p, out):
        out[0] = (2.0 if u[0] > 0 else 1.5) * u[0] - x[0]

    monkeypatch.setattr(learning, "ROUNDS", (1, 1))
    plant = Plant(valve, {"flow": 0.0}, "opening")
    result = cerebel.tune(plant, waves(47, 60), (-1, 1), sample_time=0.1, noise=0.004, preview=2)
    learned, plain = (simulate(plant, c, waves(55), noise=0.004) for c in (result.controller, result.pid))
    assert rms(learned) < 0.6 * rms(plain)


def test_the_pid_is_delivered_if_nothing_beats_it(monkeypatch):
    monkeypatch.setattr(learning, "ROUNDS", (0, 0))
    result = cerebel.tune(LAG, 8 * waves(47), (-0.5, 0.5))
    assert result.controller is result.pid
    for remark in ("the controller is the PID", "leaves the range that the log covered", "than the plant can follow"):
        assert remark in " ".join(result.notes)


def test_the_figures_agree_with_a_loop_worked_by_hand():
    # An integrator under proportional control has the pole 1 - 0.3 gain. It bears a gain below 6.67, and a delay of
    # d rows while 0.3 < 2 sin(pi / (4 d + 2)), so 4 rows. A step is within 5% once 0.7^k is.
    problem = pose(linear_model([[1.0]], [[1.0]]), waves(50), (-10, 10), None, 0.0, None)
    controller = pid(0.3, sample_time=0.1, measured="y0", commands="u0")
    figures = assess(problem, controller, draw_cases(problem, np.random.default_rng(0), 400)).figures
    assert 6.67 / 1.1 < figures.highest_gain < 6.67
    assert figures.most_delay == pytest.approx(0.4)
    assert figures.settling_time == pytest.approx([0.9])
    assert figures.overshoot_percent < 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"limits": (1, -1)}, "low below high"),
        ({"limits": [(-1, 1)] * 2}, "Limits must be"),
        ({"limits": (0, np.inf)}, "finite limits"),
        ({"rate_limits": 0}, "must be positive"),
        ({"preview": 10_000}, "at most"),
        ({"reference": {"speed": [0.0, 1.0]}}, "y0"),
        ({"plant": replace(LAG, network=replace(LAG.network, initialiser=None))}, "static"),
        ({"plant": linear_model([[3.0]], [[0.01]])}, "No PID keeps"),
    ],
)
def test_bad_requests_name_their_cause(changes, message):
    with pytest.raises(cerebel.InputError, match=message):
        cerebel.tune(**{"plant": LAG, "reference": waves(47), "limits": (-1, 1)} | changes)
