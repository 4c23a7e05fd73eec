import numpy as np
import pytest

from cerebel.logs import gather
from cerebel.report.advice import advise, follows_outputs

RANDOM = np.random.default_rng(1).normal(size=2000)


@pytest.mark.parametrize("seed", range(5))
def test_a_good_model_of_a_sound_log_gets_no_advice(evidence_of, lag_log, seed):
    assert advise(evidence_of(lag_log(noise=0.5, seed=seed), test=lag_log(noise=0.5, seed=99))) == []


@pytest.mark.parametrize(
    ("log", "words"),
    [
        ({"noise": 10}, "Noise dominates y"),
        ({"u": RANDOM[:80]}, "only 80 rows"),
        ({"u": np.repeat([0, 1, 3.0], 300)}, "little excitation: u changes only 2 times"),
        ({"u": np.sin(np.arange(2000) / 7)}, "little excitation: u is one"),
        ({"u": np.sign(RANDOM)}, "u takes only two values"),
    ],
)
def test_each_fault_of_the_data_gets_its_own_advice_and_no_other(evidence_of, lag_log, log, words):
    (advice,) = advise(evidence_of(lag_log(**log)))
    assert words in advice


@pytest.mark.parametrize(
    ("second", "words"), [(3 - 2 * RANDOM, "correlated (u with v)"), (0 * RANDOM + 0.1, "never varies v")]
)
def test_a_useless_second_input_is_named(evidence_of, lag_log, second, words):
    (advice,) = advise(evidence_of(lag_log(RANDOM, v=second), "u,v"))
    assert words in advice


def test_a_model_with_the_wrong_gain_leaves_correlated_residuals(evidence_of, lag_log):
    (advice,) = advise(evidence_of(lag_log(), gain=0.8))
    assert "residuals still correlate with the inputs (y with u)" in advice


def test_a_drift_is_not_called_noise_or_blamed_on_the_input(evidence_of, lag_log):
    log = lag_log()
    (advice,) = advise(evidence_of(log | {"y": log["y"] + np.linspace(0, 20, 2000)}))
    assert "errors are not random" in advice


def test_a_model_that_fails_only_on_held_out_rows_is_not_blamed_on_noise(evidence_of, lag_log):
    evidence = evidence_of(lag_log())
    evidence.validation_scores["y"] = 5.0
    (advice,) = advise(evidence)
    assert "far better than it predicts held-out rows" in advice


def test_a_much_worse_test_score_is_pointed_out(evidence_of, lag_log):
    (advice,) = advise(evidence_of(lag_log(), test=lag_log(noise=1, seed=3)))
    assert "over twice the held-out error" in advice


def test_feedback_is_noticed(evidence_of):
    reference, level, rows = np.repeat(RANDOM[:20], 100), 0.0, []
    for wanted, noise in zip(reference, 0.3 * RANDOM, strict=True):
        rows.append((0.1 * (wanted - level - noise) + (rows[-1][0] if rows else 0) * 0.9, level + noise))
        level = 0.8 * level + rows[-1][0]
    assert any(
        "closed loop" in advice for advice in advise(evidence_of(dict(zip("uy", np.array(rows).T, strict=True))))
    )


@pytest.mark.parametrize(
    ("name", "closed"), [("emps", True), ("cascaded_tanks", False), ("silverbox", False), ("hair_dryer", False)]
)
def test_feedback_is_told_from_open_loop_on_real_logs(shared, name, closed):
    path = shared / "data" / "sysid" / f"{name}_train.csv"
    columns = [c for c in path.read_text().partition("\n")[0].split(",") if c not in ("time_s", "reference_m")]
    assert follows_outputs(gather(path, *columns).records[0]) == [closed]
