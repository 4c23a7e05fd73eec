"""Scoring a clustering against known classes."""

from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils import check_consistent_length


def matched_accuracy(truth: ArrayLike, labels: ArrayLike) -> float:
    """Return the share of rows that are right under the best one-to-one pairing of clusters with classes."""
    check_consistent_length(truth, labels)
    counts = contingency_matrix(truth, labels)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / counts.sum())
