from functools import partial

import numba
import numpy as np
import pytest
from scipy.optimize import Bounds, OptimizeResult

from cerebel import InputError
from cerebel.optimize import gro, sfla

SHIFT = np.random.default_rng(0).uniform(-2.5, 2.5, 30)
BOX = [(-5.12, 5.12)] * 8
PAPER_SFLA = partial(sfla, frogs=150, groups=30, step=3, leap=1, straight=True)
both = pytest.mark.parametrize("minimise", [sfla, gro])
every_form = pytest.mark.parametrize(
    "minimise", [sfla, PAPER_SFLA, gro, partial(gro, form="corrected"), partial(gro, form="literal")]
)


def sphere(x):
    return np.square(x.T - SHIFT[: len(x)]).sum(axis=-1)


def rastrigin(x):
    z = x.T - SHIFT[: len(x)]
    return (z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum(axis=-1)


@both
def test_solves_a_shifted_sphere(minimise):
    result = minimise(sphere, [(-5.12, 5.12)] * 30, seed=0, vectorized=True)
    assert isinstance(result, OptimizeResult)
    assert (result.success, result.nfev) == (True, 30_000)
    np.testing.assert_allclose(result.x, SHIFT, atol=1e-4)


@pytest.mark.parametrize(("form", "error"), [("adaptive", 1e-9), ("corrected", 1e-3), ("literal", 1.0)])
def test_gro_solves_a_shifted_rastrigin(form, error):
    assert gro(rastrigin, BOX, seed=0, vectorized=True, form=form).fun < error


def test_the_published_leap_stalls():
    assert PAPER_SFLA(sphere, BOX, seed=0, vectorized=True).fun > 1e-4
    assert PAPER_SFLA(sphere, BOX, seed=0, vectorized=True, leap=2).fun < 1e-8


def test_no_leap_is_longer_than_the_step():
    seen = []
    sfla(lambda x: seen.append(x) or -len(seen), BOX, seed=0, max_evals=60, frogs=10, groups=2, step=0.01)
    for count in range(10, 60):
        assert np.abs(np.array(seen[:count]) - seen[count]).max(axis=1).min() <= 0.01 + 1e-12


@both
def test_variables_may_differ_in_scale_or_be_fixed(minimise):
    answer, scale = np.array([3e-7, 1004.0, -2e5, 7.0]), np.array([1e-6, 10, 1e6, 1])
    bounds = Bounds([0, 1000, -1e6, 7], [1e-6, 1010, 1e6, 7])
    result = minimise(lambda x: np.square((x - answer) / scale).sum() - 50, bounds, seed=0, max_evals=6000)
    np.testing.assert_allclose(result.x, answer, rtol=1e-3)


@every_form
@pytest.mark.parametrize("budget", [1, 29, 101, 777])
def test_keeps_to_budget_and_bounds_and_returns_the_best_seen(minimise, budget):
    seen = []
    result = minimise(lambda x: seen.append(x) or sphere(x), [(0, 1)] * 5, seed=1, max_evals=budget)
    assert result.nfev == len(seen) == budget
    assert 0 <= np.min(seen) <= np.max(seen) <= 1
    assert result.fun == sphere(result.x) == min(map(sphere, seen)) == result.history[-1]
    assert len(result.history) == result.nit
    assert np.all(np.diff(result.history) <= 0)
    assert "max_evals" in result.message


@both
def test_plain_vectorised_and_jitted_objectives_agree(minimise):
    def cost(x, a, b):
        return (x[0] - a) * (x[0] - a) + abs(x[1] - b)

    run = partial(minimise, bounds=[(-1, 1)] * 2, args=(0.3, -0.6), seed=3, max_evals=900)
    plain = run(cost)
    for other in run(cost, vectorized=True), run(numba.njit(cost)):
        np.testing.assert_array_equal(other.history, plain.history)
    assert run(cost, seed=4).fun != plain.fun


@every_form
def test_nan_costs_are_never_chosen(minimise):
    result = minimise(lambda x: np.nan if x[0] < 0 else sphere(x), BOX[:2], seed=0, max_evals=3000)
    assert result.fun < 0.01
    hopeless = minimise(lambda x: np.nan, BOX, seed=0, max_evals=500)
    assert not hopeless.success
    assert "NaN" in hopeless.message


@both
def test_an_objective_may_overwrite_its_argument(minimise):
    def careless(x):
        x -= SHIFT[:2]
        return x @ x

    np.testing.assert_allclose(minimise(careless, BOX[:2], seed=0, max_evals=3000).x, SHIFT[:2], atol=1e-3)


@both
def test_starts_from_x0_and_stops_at_the_target(minimise):
    result = minimise(sphere, Bounds(-5, 5), x0=SHIFT, target=0)
    assert (result.fun, result.nit, result.message) == (0, 1, "Reached the target cost.")


@both
def test_max_iter_lifts_the_default_budget(minimise):
    result = minimise(sphere, BOX, seed=0, max_iter=1200, vectorized=True)
    assert result.nit == 1200
    assert result.nfev > 30_000


@both
def test_callbacks_take_scipys_forms(minimise):
    costs = []

    def watch(intermediate_result):
        costs.append(intermediate_result.fun)
        if len(costs) == 3:
            raise StopIteration

    result = minimise(sphere, BOX, seed=0, callback=watch)
    assert list(result.history) == costs
    assert (result.nit, result.success) == (3, False)
    assert minimise(sphere, BOX, callback=lambda xk: xk.shape == (8,)).nit == 1
    assert minimise(sphere, BOX, callback=lambda xk, convergence: True).nit == 1


@both
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bounds": [(1, 0)]}, "low <= high"),
        ({"bounds": [(0, None)]}, "finite"),
        ({"bounds": [0, 1]}, "pair per variable"),
        ({"x0": np.full(8, 9.0)}, "outside"),
        ({"x0": [0.0]}, "8 variables"),
        ({"max_evals": 0}, "max_evals"),
        ({"fun": lambda x: x}, "one cost per point"),
        ({"fun": lambda x: x.sum(axis=1), "vectorized": True}, "columns"),
    ],
)
def test_refuses_bad_arguments(minimise, arguments, message):
    with pytest.raises(InputError, match=message):
        minimise(**{"fun": sphere, "bounds": BOX, **arguments})
