"""Time scikit-fuzzy's c-means. Arguments: a .npy file of rows, the number of clusters, and of iterations."""

import json
import sys
import time

import numpy as np
import skfuzzy

columns, clusters, iterations = np.load(sys.argv[1]).T.copy(), int(sys.argv[2]), int(sys.argv[3])
times = []
for _ in range(2):
    start = time.perf_counter()
    history = skfuzzy.cmeans(columns, clusters, 2.0, error=0.0, maxiter=iterations, seed=0)[4]
    times.append(time.perf_counter() - start)
print(json.dumps({"seconds": min(times), "objective": history[-1], "version": skfuzzy.__version__}))
