from sklearn.utils.estimator_checks import parametrize_with_checks

import cerebel

# Small and briefly trained, since each is fitted a hundred times.
ESTIMATORS = [
    cerebel.MLP((4,), max_iter=10),
    cerebel.MLPClassifier((4,), max_iter=10),
    cerebel.ANFIS(max_iter=3),
    cerebel.RBFNetwork(3, max_iter=3),
    cerebel.SFCMNetwork(2, max_iter=3),
    cerebel.SFCMClassifier(2, max_iter=3),
    cerebel.LSSVR(gamma=10.0),
    cerebel.Linear(),
    cerebel.LandmarkKernelPCA(n_landmarks=10),
    cerebel.CorrelationScreen(),
]


@parametrize_with_checks(ESTIMATORS)
def test_follows_scikit_learn(estimator, check):
    check(estimator)
