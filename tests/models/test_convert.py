import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import cerebel
from cerebel import ANFIS, CorrelationScreen, InputError, LandmarkKernelPCA, Linear, SFCMNetwork, as_model

X = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (80, 3)), columns=["a", "b", "c"])
Y = (X.a * X.b).rename("area")


@pytest.mark.parametrize(
    "fitted",
    [
        make_pipeline(CorrelationScreen(), LandmarkKernelPCA(4), SFCMNetwork(3, fit_by="local")),
        make_pipeline(StandardScaler(), "passthrough", make_pipeline(MinMaxScaler(clip=True), ANFIS(2))),
        make_pipeline(StandardScaler(with_mean=False), Linear()),
        make_pipeline(StandardScaler(), PCA(2, whiten=True), Linear()),
        GridSearchCV(Linear(), {"ridge": [0, 1]}, cv=2),
    ],
)
def test_pipelines_save_as_one_network(fitted, tmp_path):
    cerebel.save(fitted.fit(X, Y), tmp_path / "model.json")
    model = cerebel.load(tmp_path / "model.json")
    np.testing.assert_allclose(model.predict(X * 1.2), fitted.predict(X * 1.2), rtol=1e-9)
    assert (model.input_names, model.output_names) == (["a", "b", "c"], ["area"])
    assert not model.outside_range(X).any()
    assert model.outside_range(X + 30).all()


def test_a_classifying_pipeline_keeps_its_labels():
    fitted = make_pipeline(StandardScaler(), SFCMNetwork(2)).fit(X, np.where(Y > 20, "big", "small"))
    np.testing.assert_array_equal(as_model(fitted).predict(X), fitted.predict(X))


@pytest.mark.parametrize("regressor", [LinearRegression(), Ridge(fit_intercept=False), Lasso()])
def test_linear_regressors_need_their_inputs(regressor):
    regressor.fit(X, Y)
    with pytest.raises(InputError, match="training range"):
        as_model(regressor)
    model = as_model(regressor, X)
    np.testing.assert_allclose(model.predict(X), regressor.predict(X))
    assert model.inputs[0].high == X.a.max()


def test_what_cannot_be_saved_leaves_no_file(tmp_path):
    with pytest.raises(InputError, match="DecisionTreeRegressor cannot"):
        cerebel.save(DecisionTreeRegressor().fit(X, Y), tmp_path / "model.json")
    with pytest.raises(NotFittedError):
        cerebel.save(ANFIS(), tmp_path / "model.json")
    assert not list(tmp_path.iterdir())
