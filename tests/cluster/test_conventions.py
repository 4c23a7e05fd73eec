from sklearn.utils.estimator_checks import parametrize_with_checks

from cerebel import MNNC, FuzzyCMeans, SubtractiveClustering


@parametrize_with_checks([MNNC(), FuzzyCMeans(), SubtractiveClustering()])
def test_follows_scikit_learn(estimator, check):
    check(estimator)
