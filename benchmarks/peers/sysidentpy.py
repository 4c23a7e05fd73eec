"""Fit sysidentpy's polynomial NARX to the arrays in a file, and time its free run."""

import json
import sys
import time

import numpy as np
from sysidentpy.basis_function import Polynomial
from sysidentpy.model_structure_selection import FROLS
from sysidentpy.parameter_estimation import LeastSquares

u, y, u_test, y_test, truth = (array[:, None] for array in np.load(sys.argv[1]).values())
results = []
for degree in (2, 3):
    model = FROLS(ylag=3, xlag=3, n_info_values=25, estimator=LeastSquares(), basis_function=Polynomial(degree))
    start = time.perf_counter()
    model.fit(X=u, y=y)
    fitted = time.perf_counter()
    run = model.predict(X=u_test, y=y_test[: model.max_lag])
    error = np.sqrt(np.mean((run - truth) ** 2)) / truth.std()
    results.append([degree, len(model.theta), fitted - start, float(error), len(run) / (time.perf_counter() - fitted)])
print(json.dumps(results))
