"""Several variables as a 2-D y, against the command line."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from front_ends import assert_same_columns, codes, own_codes, program, scatter
from krigo import InvalidInputError, Kriging
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
KERNEL = "matern32(variance=[[1, 0.8], [0.8, 2]], length=3)"
AT = scatter(7, seed=5)


@pytest.fixture
def obs(field):
    X, y, _ = field
    rng = np.random.default_rng(6)
    table = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "a": y, "b": y + rng.normal(3, 0.2, 60)})
    table.loc[::3, "a"] = table.loc[::7, "b"] = np.nan  # some rows have neither
    return table


@pytest.fixture
def fitted(obs):
    fitted = Kriging(KERNEL, [0.1, 0.2]).fit(obs, ["a", "b"])
    fitted.save("m.json")
    obs.to_csv("obs.csv", index=False)
    return fitted


def test_the_default_model_is_the_command_lines(obs):
    call = "predict", "obs.csv", "--value", "a,b", "--at", "at.csv", "--above", "0,3"
    got, summary = program(*call, "--quantiles", 0.1, obs=obs, at=AT)
    fitted = Kriging().fit(obs[["x", "y"]], obs[["a", "b"]], targets=AT)
    result = pickle.loads(pickle.dumps(fitted)).predict_all(AT, above=[0, 3], quantiles=[0.1])
    assert_same_columns(result, got, "a_mean")
    assert own_codes(result.audit) == codes(summary)
    assert (fitted.transform_, fitted.noise_sd_) == (summary["transform"], summary["noise_sd"])
    assert list(dict(fitted.trend_)) == ["a.constant", "b.constant"]


def test_shapes_are_scikit_learns(obs, fitted):
    mean, sd = fitted.predict(AT, return_std=True)
    assert mean.shape == sd.shape == (7, 2)
    arrays = Kriging(KERNEL, [0.1, 0.2]).fit(obs[["x", "y"]].to_numpy(), obs[["a", "b"]].to_numpy())
    assert_array_equal(arrays.predict(AT.to_numpy()), mean)
    assert_array_equal(Kriging.load("m.json", obs).predict(AT), mean)
    lazy = arrays.predict(da.from_array(AT.to_numpy(), 3), return_std=True)
    assert_allclose(da.compute(*lazy, scheduler="synchronous"), (mean, sd), rtol=1e-9)
    grid = fitted.predict_grid({"x": AT.x[:1], "y": AT.y[:1]}, chunks=1).compute()
    assert list(grid) == ["a_mean", "a_sd", "b_mean", "b_sd"]
    assert_allclose(grid.to_array().squeeze(), np.c_[mean[0], sd[0]].ravel(), rtol=1e-9)


def test_draws_are_joint(fitted):
    got, _ = program("simulate", "obs.csv", "--model", "m.json", "--at", "at.csv", "-n", 3, at=AT)
    assert_allclose(fitted.sample_y(AT, 3).reshape(7, 6), got.loc[:, "a_sim_1":], rtol=1e-12)


def test_validation_hides_one_variable_or_all(obs, fitted):
    call = "validate", "obs.csv", "--model", "m.json", "--above", "0,3"
    test = obs[1:9].assign(x=obs.x + 0.5)
    for words, keywords in (
        (["--folds", 4], {"folds": 4}),
        (["--hide", "b"], {"hide": "b"}),
        (["--test", "test.csv"], {"X": test, "y": ["a", "b"]}),
    ):
        got, summary = program(*call, *words, test=test)
        result = fitted.validate(above=[0, 3], **keywords)
        read = ~np.isnan(result.observed).all(axis=1)
        assert_same_columns(pd.DataFrame(result.to_dict())[read], got, "a_mean")
        assert list(result.scores) == list(summary["scores"])
        for name, scores in result.scores.items():
            assert dict(scores) == pytest.approx(summary["scores"][name], rel=1e-12)


def test_cross_variograms(obs, fitted):
    lines = obs.assign(line=obs.index % 2)
    got, _ = program("variogram", "obs.csv", "--model", "m.json", "--group", "line", obs=lines)
    found = fitted.variogram(groups=lines.line)
    assert_same_columns(found, got, "distance")
    assert list(found.first + found.second) == list(got["first"] + got.second)


def test_what_does_not_go_with_several_is_refused(obs, fitted):
    for call, words in (
        (lambda: fitted.predict_all(AT, above=[1, 2, 3]), "one for each"),
        (lambda: fitted.predict_all(AT, block=1), "several variables"),
        (lambda: fitted.predict(AT, return_cov=True), "several variables"),
        (lambda: fitted.validate(hide="c"), "'a', 'b'"),
        (lambda: fitted.update(obs, obs[["b", "a"]]), "order: a, b"),
        (lambda: fitted.update(obs, "a"), "NaN for what was not measured"),
        (lambda: Kriging(KERNEL, [1, 2, 3]).fit(obs, ["a", "b"]), "each column of y"),
        (lambda: Kriging.load("m.json", obs, ["b", "a"]), "in its order"),
    ):
        with pytest.raises(InvalidInputError, match=words):
            call()
