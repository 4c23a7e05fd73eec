"""Kernel principal components that fit on a chip."""

from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import gen_batches
from sklearn.utils._param_validation import Interval
from sklearn.utils.extmath import svd_flip

from cerebel.cluster.centres import Seed
from cerebel.models.estimator import NetworkEstimator, channels_covering
from cerebel.models.gaussians import add_gaussians, gaussians, kmeans_centres
from cerebel.models.threads import one_blas_thread
from cerebel.models.trained import COUNT, POSITIVE
from cerebel.network import Graph, Scaling, with_scaling
from cerebel.support.arrays import Floats
from cerebel.support.errors import InputError

MOST_LANDMARKS = 4000


@dataclass(repr=False, eq=False)
class LandmarkKernelPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, NetworkEstimator):
    """Principal components under the kernel exp(-|x - x'|^2 / (2 width^2)), on standardised inputs.

    The components are those of all the rows, within the span of a few landmarks (Nystrom's method), so the model does
    not grow with the data. With every row a landmark this is exact kernel PCA.

    Parameters
    ----------
    n_components
        How many to keep or, below 1, the share of the kernel's variance that they should hold. Fewer result if the
        landmarks span no more.
    n_landmarks
        How many k-means centres stand for the data.
    width
        By default the root of the number of inputs.
    random_state
        Seed for the landmarks.

    Attributes
    ----------
    explained_variance_ratio_ : array (n_components_,)
        Each component's share of the variance in the kernel's feature space.
    n_components_ : int
    """

    n_components: float = 6
    _: KW_ONLY
    n_landmarks: int = 64
    width: float | None = None
    random_state: Seed = 0

    _parameter_constraints: ClassVar[dict] = {
        "n_components": [COUNT, Interval(Real, 0, 1, closed="neither")],
        "n_landmarks": [COUNT],
        "width": [POSITIVE, None],
        "random_state": ["random_state"],
    }

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the components of the rows (n, n_inputs)."""
        rows = self._start_fit(X)
        if (count := min(self.n_landmarks, len(rows))) > MOST_LANDMARKS:
            raise InputError(
                f"{count:,} landmarks need kernel matrices of {8 * count**2 / 1e9:,.1f} GB each; the limit is "
                f"{MOST_LANDMARKS:,} landmarks. A few hundred usually suffice."
            )
        scaling, width = Scaling.of(rows), self.width or np.sqrt(rows.shape[1])
        inputs = scaling.standardise(rows)
        landmarks = kmeans_centres(inputs, count, self.random_state)
        weights, mean = self._components(inputs, landmarks, width)
        graph = Graph(rows.shape[1])
        units = add_gaussians(graph, landmarks, width)
        core = graph.build(graph.affine(units, weights, -weights @ mean, name="project", learned=True))
        self.network_ = with_scaling(core, scaling, None)
        self.n_components_ = self._n_features_out = len(weights)
        self.outputs_ = channels_covering(core.evaluate(inputs), self.get_feature_names_out())
        return self

    def _components(self, inputs: Floats, landmarks: Floats, width: float) -> tuple[Floats, Floats]:
        """Give each component's weights on the landmarks' units, and those units' means."""
        powers, directions = linalg.eigh(gaussians(landmarks, landmarks, width), driver="evd")
        spanned = powers > 1e-8 * powers[-1]
        basis = directions[:, spanned] / np.sqrt(powers[spanned])
        mean, square = np.zeros(len(landmarks)), np.zeros((basis.shape[1],) * 2)
        for rows in gen_batches(len(inputs), 2048):
            units = gaussians(inputs[rows], landmarks, width)
            features = units @ basis
            mean += units.sum(axis=0) / len(inputs)
            square += features.T @ features / len(inputs)
        middle = mean @ basis
        variances, axes = linalg.eigh(square - np.outer(middle, middle), driver="evd")
        shares = variances[::-1].clip(min=0.0) / max(1.0 - middle @ middle, 1e-12)
        count = self.n_components if self.n_components >= 1 else np.searchsorted(shares.cumsum(), self.n_components) + 1
        self.explained_variance_ratio_ = shares[: int(count)]
        weights = (basis @ axes[:, ::-1][:, : int(count)]).T
        return svd_flip(None, weights, u_based_decision=False)[1], mean

    def transform(self, X: ArrayLike) -> Floats:
        """Give the components (n, n_components_) of the rows (n, n_inputs)."""
        rows = self._rows(X)
        return self.network_.evaluate(rows)
