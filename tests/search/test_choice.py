from types import SimpleNamespace

import numpy as np

from cerebel.search.committees import committees
from cerebel.search.contest import Trial, in_order_of_choice


def trial(family, error, n_parameters, lineage=None, charge=0.0):
    candidate = SimpleNamespace(family=family, lineage=lineage)
    return Trial(candidate, 0.0, [], np.zeros((1, 1)), np.zeros((1, 1, 1)), error, n_parameters, charge)


def test_the_smaller_model_wins_only_when_errors_are_close():
    small = trial("linear", 0.20, 4)
    assert in_order_of_choice([trial("NARX", 0.19, 1000), small])[0] is small
    assert in_order_of_choice([trial("NARX", 0.18, 1000), small])[0] is not small


def test_a_charge_for_lag_zero_counts_before_errors_are_compared():
    plain = trial("linear", 0.20, 4)
    assert in_order_of_choice([trial("linear", 0.18, 4, charge=0.15), plain])[0] is plain


def test_linear_models_cannot_outvote_the_rest_of_a_median():
    linear = [trial("linear", 0.20 + delay / 1000, 4, lineage=delay) for delay in range(5)]
    others = [trial("NARX", 0.25, 30, lineage=kind) for kind in "abcd"]
    medians = list(committees(linear + others, lambda predictions: 0.1, 7))
    assert [[m for m in median.candidate.members if m in linear] for median in medians] == [linear[:1]] * 2
