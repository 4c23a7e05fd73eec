"""Clustering methods, as scikit-learn estimators."""

from cerebel.cluster.accuracy import matched_accuracy
from cerebel.cluster.fuzzy import FuzzyCMeans, memberships
from cerebel.cluster.mnnc import MNNC
from cerebel.cluster.repair import find_outliers, repair_outliers
from cerebel.cluster.subtractive import SubtractiveClustering

__all__ = [
    "MNNC",
    "FuzzyCMeans",
    "SubtractiveClustering",
    "find_outliers",
    "matched_accuracy",
    "memberships",
    "repair_outliers",
]
