import tracemalloc

import numpy as np
import pytest

from cerebel import InputError
from cerebel.control import Plant, Scenario, open_loop, pid, sweep


def first_order(t, x, u, p, out):
    out[0] = p[0] * x[0] + u[0]


PLANT = Plant(first_order, {"y": 1.0}, "u", parameters={"pole": 0.5}, discrete=True)
PROPORTIONAL = pid(0.5, sample_time=1.0)


def test_the_failure_rate_is_the_share_of_unstable_plants():
    # The loop's pole is pole - 0.5, so the top quarter of the range is unstable.
    result = sweep(Scenario(PLANT, np.zeros(3000), bound=10), PROPORTIONAL, {"pole": (0.0, 2.0)}, runs=400)
    unstable = [result.values(i)["pole"] > 1.5 for i in range(400)]
    assert result.failure_rate == pytest.approx(np.mean(unstable), abs=0.003)
    assert result.failure_rate == pytest.approx(0.25, abs=0.06)
    assert result.replay().failed_at is not None
    assert np.isfinite(list(result.spread.values())).all()


def test_the_worst_case_replays_alone_and_cores_change_nothing():
    scenario, ranges = Scenario(PLANT, np.ones(50), noise=0.1), {"y": (-1, 1), "gain": (0.8, 1.2), "delay": (0, 1)}
    one, two = (sweep(scenario, PROPORTIONAL, ranges, runs=70, fail_above=0.55, jobs=jobs) for jobs in (1, 2))
    assert np.array_equal(one.scores, two.scores)
    assert np.sqrt(np.mean(one.replay().errors ** 2)) == one.spread["max"] == one.scores[one.worst]
    assert 0 < one.failure_rate == np.mean(one.scores > 0.55) < 1
    assert {one.values(i)["delay"] for i in range(70)} == {0, 1}
    assert f"Worst: run {one.worst}" in repr(one)


def test_each_run_has_its_own_noise():
    scenario = Scenario(PLANT, np.zeros(100), noise=2.0)
    result = sweep(scenario, open_loop("u", 1.0), runs=100, metric=lambda run: (run.measured - run.outputs).mean())
    assert result.spread["std"] == pytest.approx(0.2, rel=0.25)


def test_runs_are_not_kept():
    def peak(runs):
        tracemalloc.start()
        sweep(Scenario(PLANT, np.ones(5000), noise=0.1), PROPORTIONAL, runs=runs, jobs=1)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(200) < 1.5 * peak(20)


@pytest.mark.parametrize(
    ("ranges", "message"),
    [({"pol": (0, 1)}, "Did you mean 'pole'"), ({"pole": (1, 0)}, "low, high"), ({"delay": (0, 1.5)}, "whole")],
)
def test_bad_ranges_are_named(ranges, message):
    with pytest.raises(InputError, match=message):
        sweep(Scenario(PLANT, np.ones(5)), PROPORTIONAL, ranges)
