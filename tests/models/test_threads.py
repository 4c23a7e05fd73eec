from contextlib import ExitStack

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from cerebel import ANFIS
from cerebel.models.threads import one_blas_thread


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_the_last_holder_lifts_the_limit():
    with threadpool_limits(2), ExitStack() as first, ExitStack() as second:
        before = blas_threads()
        first.enter_context(one_blas_thread())
        second.enter_context(one_blas_thread())
        first.close()
        assert blas_threads() <= {1}
        second.close()
        assert blas_threads() == before


def test_the_users_thread_count_does_not_change_a_fit():
    X = np.random.default_rng(0).normal(size=(500, 4))
    fits = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            fits.append(ANFIS(16, max_iter=5).fit(X, np.sin(X.prod(axis=1))).network_.parameters)
    np.testing.assert_array_equal(*fits)
