"""Choosing the arithmetic, and refusing where none will do."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import cerebel
from cerebel.control import pid
from cerebel.export import to_c
from cerebel.models.model import Model
from cerebel.network import Channel, Graph, ensemble
from cerebel.network.compose import history_graph


def cancelling(size):
    """size * (tanh(x + 1 / size) - tanh(x)), which is close to the slope of tanh."""
    graph = Graph(1)
    units = graph.function("tanh", graph.affine(graph.inputs, [[1.0], [1.0]], [1 / size, 0.0]))
    return graph.build(graph.affine(units, [[size, -size]]))


def carriage(friction=0.2):
    """A position that integrates a velocity, which has viscous and sharp dry friction; 1 ms a row."""
    graph, (start, _, past) = Graph(1), history_graph(1, 1, 1)
    position, velocity = state = graph.state(2)
    dry = graph.function("tanh", graph.scale([velocity], 300.0))
    weights = [[1.0, 1e-3, 0.0, 0.0], [0.0, 0.998, 2e-3, -2e-3 * friction]]
    graph.set_next(state, graph.affine([*state, *graph.inputs, *dry], weights))
    return graph.build([position], start.build([past[0, 0], *start.constant([0.0])]))


def slow_pair(radius):
    """Two poles at ``radius``, as lagged outputs, with unit gain."""
    graph, (start, _, past) = Graph(1), history_graph(2, 1, 1)
    state = graph.state(2)
    y = graph.affine([*state, *graph.inputs], [[2 * radius, -(radius**2), (1 - radius) ** 2]])
    graph.set_next(state, [*y, state[0]])
    return graph.build(y, start.build(past[::-1]))


def free_run_error(model, export, inputs):
    history = np.zeros((model.warmup, 1))
    wanted = model.network.simulate(inputs, model.network.initial_state(history, history))
    return np.abs(export.compile().runner(history, history)(inputs) - wanted).max() / 2


@pytest.mark.parametrize(
    ("size", "fixed", "arithmetic"),
    [(1, False, "float"), (1e5, False, "paired float"), (1, True, "16-bit"), (100, True, "32-bit")],
)
def test_the_arithmetic_widens_only_where_it_must(model_of, size, fixed, arithmetic):
    model, x = model_of(cancelling(size)), np.linspace(-1, 1, 999)
    export = to_c(model, fixed=fixed)
    error = np.abs(export.compile().predict(x)[:, 0] - model.predict(x)).max() / np.ptp(model.predict(x))
    assert export.arithmetic == arithmetic
    assert error < export.tolerance
    assert error < 1.5 * export.check.error + 1e-6, "the stated error must be honest"


def test_what_nothing_can_hold_is_refused(model_of):
    with pytest.raises(cerebel.InputError, match=r"off by .* large weights .* floating point"):
        to_c(model_of(cancelling(1e7)), fixed=True)


def test_a_steep_model_is_allowed_what_its_inputs_rounding_costs_unless_told_otherwise(model_of):
    graph = Graph(1)
    model = model_of(graph.build(graph.function("tanh", graph.scale(graph.inputs, 200.0))))
    assert "rounding its inputs" in to_c(model, fixed=True).notes[0]
    with pytest.raises(cerebel.InputError, match="rounding its inputs"):
        to_c(model, fixed=True, tolerance=1e-3)


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize(
    "network",
    [carriage(), slow_pair(0.995), ensemble([carriage(f) for f in (0.1, 0.2, 0.3)])],
    ids=["integrator", "slow", "median"],
)
def test_long_free_runs_do_not_drift(model_of, network, fixed):
    model = model_of(network, outputs=[(-1.0, 1.0)])
    export, time = to_c(model, fixed=fixed), np.arange(60_000) / 1000
    assert export.check.longest_run >= 20_000
    assert free_run_error(model, export, 0.8 * np.sign(np.cos(2 * time)) + 0.2 * np.sin(7 * time)) < export.tolerance


@pytest.mark.parametrize("fixed", [False, True])
def test_an_unstable_model_is_checked_while_it_stays_in_range(model_of, fixed):
    graph, (start, _, past) = Graph(1), history_graph(1, 1, 1)
    state = graph.state(1)
    y = graph.affine([*state, *graph.inputs], [[1.1, 0.02]])
    graph.set_next(state, y)
    model = model_of(graph.build(y, start.build(past)), outputs=[(-1.0, 1.0)])
    export = to_c(model, fixed=fixed)
    assert export.check.rows > 300
    assert free_run_error(model, export, np.full(20, 0.5)) < export.tolerance


def test_an_input_that_can_afford_it_gets_room_beyond_its_range(model_of):
    graph = Graph(1)
    last = graph.state(1)
    graph.set_next(last, graph.inputs)
    compiled = to_c(model_of(graph.build(graph.function("sin", last))), fixed=True).compile()
    assert compiled.runner()([6.0, 0.0])[1, 0] == pytest.approx(np.sin(6.0), abs=1e-3)


def test_a_start_that_needs_a_finer_output_step_gets_it(model_of):
    model = model_of(slow_pair(0.99), outputs=[(-1.0, 1.0)])
    roomy = to_c(model, fixed=True)
    finer = to_c(model, fixed=True, tolerance=0.95 * roomy.check.error)
    tight = to_c(model, fixed=True, tolerance=0.95 * finer.check.error)
    rooms = [export.formats.outputs.step[0] * 65536 / 2 for export in (roomy, finer, tight)]
    assert rooms == pytest.approx([4, 2, 1.125])
    assert "little more than their training range" in tight.notes[0]


def test_a_pipeline_is_calibrated_where_its_data_lie():
    """The rows follow a curve in 20 dimensions, which uniform samples of the ranges never come near."""
    along = np.random.default_rng(0).uniform(0, 6, (400, 1))
    X, y = np.sign(np.sin(along * np.arange(1, 21) / 5)) + 0.1 * along, np.sin(along[:, 0])
    fitted = make_pipeline(cerebel.LandmarkKernelPCA(4, n_landmarks=20, width=1.5), cerebel.SFCMNetwork(4, max_iter=2))
    compiled = to_c(fitted.fit(X, y), fixed=True).compile()
    np.testing.assert_allclose(compiled.predict(X)[:, 0], fitted.predict(X), atol=2e-3)


def test_a_controller_gives_the_same_closed_loop():
    controller = pid(3.0, 2.0, 0.05, sample_time=0.01, limits=(-1, 1), rate_limits=20.0)

    def closed_loop(step):
        y = [0.0]
        for reference in np.repeat([0.5, -0.8, 0.1], 300):
            y.append(0.98 * y[-1] + 0.02 * step([reference], y[-1:])[0])
        return y

    np.testing.assert_allclose(
        closed_loop(to_c(controller).compile().stepper()), closed_loop(controller.stepper()), atol=1e-5
    )
    with pytest.raises(cerebel.InputError, match="floating point only"):
        to_c(controller, fixed=True)


def test_a_model_that_is_undefined_over_its_range_is_refused():
    graph = Graph(1)
    model = Model(graph.build(graph.function("log", graph.inputs)), (Channel("x", "", -2, -1),), (Channel("y"),))
    with pytest.raises(cerebel.InputError, match="not finite"):
        to_c(model)


@pytest.mark.parametrize("name", ["anfis_gauss", "cubic_approximator", "invkine1", "slbb", "sltbu_fl", "tanksg"])
def test_matlab_systems(shared, name):
    model = cerebel.load(shared / "data" / "fis" / f"{name}.fis")
    X = np.column_stack([np.random.default_rng(i).uniform(c.low, c.high, 500) for i, c in enumerate(model.inputs)])
    wanted = model.predict(X)
    for fixed in (False, True):
        errors = np.abs(to_c(model, fixed=fixed).compile().predict(X)[:, 0] - wanted)
        assert np.quantile(errors, 0.95) < (1e-3 if fixed else 1e-5) * np.ptp(np.quantile(wanted, [0.05, 0.95]))


def test_an_integrator_does_not_magnify_the_rounding_of_its_first_rows(shared):
    log = cerebel.read(shared / "data" / "sysid" / "emps_train.csv")
    estimator = cerebel.NARX(integrate=True, friction=True, history=20, max_iter=10)
    assert to_c(estimator.fit(log["motor_voltage_V"], log["position_m"]), fixed=True).check.error < 0.01
