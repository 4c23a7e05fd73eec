"""Train one ANFIS or RBF package for longer and longer until it reaches a test error. Prints the result as JSON."""

import json
import sys
import time
import timeit
import warnings
from functools import partial

import numpy as np

LONGEST_FIT = 15.0  # seconds; a learner that has used this much gets no longer run
BATCH_ROWS = 100_000


def race(make, iterations, problem, target):
    """Double the iterations until make(iterations) reaches the target RMSE. Only the last fit's time counts."""
    X, y, X_test, y_test = problem
    make(1).fit(X[:200], y[:200])  # imports and compilation
    for _ in range(10):
        model, start = make(iterations), time.perf_counter()
        model.fit(X, y)
        seconds = time.perf_counter() - start
        rmse = float(np.sqrt(np.mean((np.ravel(model.predict(X_test)) - y_test) ** 2)))
        if rmse <= target or seconds > LONGEST_FIT:
            break
        iterations *= 2
    batch = np.resize(X_test, (BATCH_ROWS, X.shape[1]))
    return {
        "seconds": seconds,
        "rmse": rmse,
        "rows_per_second": BATCH_ROWS / min(timeit.repeat(lambda: model.predict(batch), number=1, repeat=3)),
        "one_row": min(timeit.repeat(lambda: model.predict(batch[:1]), number=50, repeat=3)) / 50,
    }


def anfis_toolbox(epochs):
    from anfis_toolbox import ANFISRegressor

    return ANFISRegressor(n_mfs=2, mf_type="bell", optimizer="hybrid_adam", epochs=epochs, random_state=0)


def xanfis(epochs, scale_inputs):
    """Its hybrid learner, which is far quicker than its gradient one. It scales nothing itself."""
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from xanfis import AnfisRegressor

    class Regressor(AnfisRegressor):
        def __sklearn_is_fitted__(self):  # a Pipeline asks, and xanfis does not answer
            return True

    settings = {"optim_params": {"lr": 0.02}, "early_stopping": False, "valid_rate": None, "verbose": False}
    model = Regressor(16, "GBell", epochs=epochs, batch_size=10**6, device="cpu", **settings)
    model = make_pipeline(StandardScaler(), model) if scale_inputs else model
    return TransformedTargetRegressor(model, transformer=StandardScaler())


def erbf(iterations):
    from erbf import ERBFRegressor

    return ERBFRegressor(40, alpha=1e-6, width_optim_iters=iterations, random_state=0)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    name, path, target = sys.argv[1:]
    makers, first = {
        "anfis-toolbox": ([anfis_toolbox], 10),
        "xanfis": ([partial(xanfis, scale_inputs=scale) for scale in (False, True)], 50),
        "erbf": ([erbf], 25),
    }[name]
    results = [race(make, first, list(np.load(path).values()), float(target)) for make in makers]
    print(json.dumps(min(results, key=lambda result: (max(result["rmse"], float(target)), result["seconds"]))))
