from dataclasses import replace

import numpy as np
import pytest

from cerebel.control import Plant, pid, simulate
from cerebel.control.tuning.cases import draw_cases
from cerebel.control.tuning.cost import Cost
from cerebel.control.tuning.laws import learned_law, pid_law
from cerebel.control.tuning.loops import closed_loop
from cerebel.models.model import Model
from cerebel.network import Channel, Graph
from cerebel.network.objective import Free


def fitted(problem, feedthrough):
    """The same problem, on a nonlinear plant that is a network."""
    graph = Graph(2)
    state = graph.state(2)
    bent = graph.function("tanh", graph.inputs)
    following = graph.affine([*state, *bent], [[0.9, 0, 0.15, 0.03], [0, 0.8, -0.05, 0.2]])
    graph.set_next(state, following)
    network = graph.build(following if feedthrough else state)
    plant = Plant.from_model(Model(network, (Channel("u"), Channel("w")), (Channel("y"), Channel("z")), 0.1))
    return replace(problem, plant=plant, variants=[plant])


def shaken(problem, gains, size=0.02):
    rng = np.random.default_rng(0)
    law = learned_law(problem, gains, 6, 10, [problem.reference], rng)
    parameters, index = law.parameters.copy(), law.parameter_index(array="weights")
    parameters[index] += size * rng.standard_normal(len(index))
    return law.with_parameters(parameters)


def test_the_reported_gains_give_the_same_commands_in_the_plain_pid(coupled):
    problem, gains = coupled
    tuned = problem.controller(pid_law(problem, gains), 0)
    settings = gains.in_units(problem).drop(columns=["command", "measured"]).to_dict("list")
    names = {"measured": problem.outputs, "commands": problem.inputs}
    plain = pid(**settings, **names, sample_time=0.1, limits=problem.limits, rate_limits=problem.rate_limits)
    runs = [simulate(problem.plant, c, 2 * problem.reference, noise=0.01, command=[0.3, 0.1]) for c in (tuned, plain)]
    assert runs[0].commands[:, 0].max() == 1.2
    np.testing.assert_allclose(runs[0].commands, runs[1].commands, atol=1e-9)


def test_the_learned_law_starts_as_the_pid(coupled):
    problem, gains = coupled
    law = learned_law(problem, gains, 6, 10, [problem.reference], np.random.default_rng(0))
    controllers = problem.controller(law, 6), problem.controller(pid_law(problem, gains), 0)
    first, second = (simulate(problem.plant, c, problem.reference).commands for c in controllers)
    np.testing.assert_allclose(first, second, atol=1e-9)


@pytest.mark.parametrize("slope", [0.0, 0.002])
def test_only_a_reference_that_starts_moving_gets_a_push_and_it_fades(coupled, slope):
    problem, gains = coupled
    law = learned_law(problem, gains, 6, 10, [problem.reference], np.random.default_rng(0))
    pushing = law.parameters.copy()
    pushing[law.parameter_index("forward", "weights").reshape(2, -1)[:, -6:]] = 0.01
    reference = slope * np.arange(200)[:, None] * [1.0, 0.5]
    plain, pushed = (
        simulate(problem.plant, problem.controller(each, 6), reference).commands
        for each in (law, law.with_parameters(pushing))
    )
    push = np.abs(pushed - plain).max(axis=1)
    assert (push[0] > 1e-4) == (slope > 0)
    assert push[-1] <= 1e-3 * push[0]


def test_whatever_it_has_learned_it_leaves_no_steady_error(coupled):
    problem, gains = coupled
    run = simulate(problem.plant, problem.controller(shaken(problem, gains), 6), np.tile([0.4, 0.2], (400, 1)))
    assert np.abs(run.errors[-1]).max() < 1e-6


@pytest.mark.parametrize("feedthrough", [False, True])
def test_the_loop_that_is_trained_is_the_loop_that_is_simulated(coupled, feedthrough):
    problem = replace(fitted(coupled[0], feedthrough), noise=np.zeros(2))
    law, runs = shaken(problem, coupled[1]), [c.scenario for c in draw_cases(problem, np.random.default_rng(0), 60)]
    index = law.parameter_index()
    joined = closed_loop(problem, law, 6, index, runs).residuals(law.parameters[index])
    simulated = np.vstack([run.run(problem.controller(law, 6)).errors for run in runs])
    np.testing.assert_allclose(-joined[:, :2], simulated, atol=1e-9)


@pytest.mark.parametrize("analytic", [True, False])
def test_the_slope_of_the_cost_matches_finite_differences(coupled, analytic):
    problem = fitted(coupled[0], False) if analytic else coupled[0]
    law, cases = shaken(problem, coupled[1].softened(0.3), 0.002), draw_cases(problem, np.random.default_rng(0), 60)
    cost = Cost(problem, law, 6, Free.of(law, {"kp.weights": 0.0, "forward.bias": 0.1}), cases)
    theta, cost.wary = cost.start + 0.001, False
    expected = [(cost.cost(theta + step) - cost.cost(theta - step)) / 2e-7 for step in 1e-7 * np.eye(len(theta))]
    np.testing.assert_allclose(2 * cost.normal_equations(theta)[1], expected, atol=5e-3 * np.abs(expected).max())
