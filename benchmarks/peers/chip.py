"""C from emlearn and m2cgen for scikit-learn models of the benchmark's sizes, behind one entry point."""

import json
import sys
from pathlib import Path

import emlearn
import m2cgen
import numpy as np
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

data = np.load(sys.argv[1])
X, Y, rows = data["X"], data["Y"], data["rows"]

mlp = MLPRegressor(hidden_layer_sizes=(12,), activation="tanh", solver="lbfgs", max_iter=300, random_state=0).fit(X, Y)
headers = {path.name: path.read_text() for path in Path(emlearn.includedir).glob("*.h")}
network = emlearn.convert(mlp, method="loadable").save(name="net")
call = "void predict(const float *in, float *out) { net_regress(in, 6, out, 2); }"

# With no tube around the targets, each of the 50 rows becomes a support vector.
svr = SVR(C=10, epsilon=0, gamma=0.3).fit(X[:50], Y[:50, 0])
assert len(svr.support_) == 50
score = """
void predict(const float *in, float *out) {
    double x[6];
    for (int i = 0; i < 6; i++) x[i] = in[i];
    out[0] = (float)score(x);
}"""

results = {
    "emlearn": {"files": headers | {"peer.c": f"{network}\n{call}\n"}, "expected": mlp.predict(rows).tolist()},
    "m2cgen": {"files": {"peer.c": m2cgen.export_to_c(svr) + score}, "expected": svr.predict(rows)[:, None].tolist()},
}
print(json.dumps(results))
