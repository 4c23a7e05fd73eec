"""Clustering methods, as scikit-learn estimators."""

from cerebel.cluster.fuzzy import FuzzyCMeans, memberships
from cerebel.cluster.subtractive import SubtractiveClustering

__all__ = ["FuzzyCMeans", "SubtractiveClustering", "memberships"]
