"""Updates against a fresh solve, gradients against differences, and terms against the formulas."""

import pickle

import dask.array as da
import krigo
import numpy as np
import pandas as pd
import pytest
from krigo import InvalidInputError, Kriging
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

pytestmark = pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
KERNEL = "matern52(variance=1, length=3)"
PAIR = "matern32(variance=[[1, 0.8], [0.8, 2]], length=3)"


@pytest.fixture
def obs(field):
    X, y, _ = field
    rng = np.random.default_rng(7)
    table = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "v": y, "s": rng.uniform(0.1, 0.3, 60)})
    return table.assign(
        w=(y + rng.normal(0, 0.2, 60)) * np.where(table.index % 4, 1, np.nan),
        soil=np.where(table.index > 56, "peat", rng.choice(["clay", "sand"], 60)),
        count=rng.poisson(10 * table.s * np.exp(y)),
        nd=(table.index > 54) & (y < 0),
        coded=np.where(table.index % 11 == 0, -9999, y),
        day=pd.date_range("2024", periods=60),
    )


@pytest.mark.parametrize(
    ("value", "options"),
    [
        ("v", {"kernel": "matern52"}),
        ("v", {"kernel": KERNEL, "noise_sd": "s", "covariates": ["soil"]}),
        ("v", {"kernel": KERNEL, "noise_sd": 0.1, "censored": "nd"}),
        ("v", {"kernel": "matern32(length=3, time_length=90)", "noise_sd": 0.1, "time": "day"}),
        ("v", {"kernel": KERNEL, "noise_sd": 0.1, "engine": "vecchia"}),
        ("coded", {"kernel": KERNEL, "noise_sd": 0.1, "missing": -9999}),
        ("count", {"kernel": KERNEL, "noise_sd": 0, "family": "poisson", "exposure": "s"}),
        (["v", "w"], {"kernel": PAIR, "noise_sd": 0.2}),
    ],
)
def test_an_update_equals_a_fresh_solve(obs, value, options):
    fitted = Kriging(coords=["x", "y"], **options).fit(obs[:50], value)
    kernel = fitted.kernel_
    for rows in slice(50, 51), slice(51, 56), slice(56, 60):
        assert fitted.update(obs[rows], value) is fitted
    kept = {key: options[key] for key in ("missing", "engine") if key in options}
    fresh = Kriging(model=fitted.model_, **kept).fit(obs)
    targets = obs[::7].assign(x=obs.x + 0.4)
    expected = fresh.predict(targets, return_std=True)
    close = 1e-2 if "engine" in options else 1e-8
    for one in fitted, pickle.loads(pickle.dumps(fitted)):
        assert one.kernel_ == kernel
        assert_allclose(one.predict(targets, return_std=True), expected, rtol=close)
        assert_allclose(one.trend_, fresh.trend_, rtol=close)
        assert float(f"{one.trend_[0]}") == one.trend_[0]
    groups = obs.index % 3
    left_out = fitted.validate(groups=groups).mean
    assert_allclose(left_out, fresh.validate(groups=groups).mean, rtol=close)


def test_one_reading_may_come_as_a_row(obs):
    options = {"kernel": KERNEL, "noise_sd": 0.1, "coords": ["x", "y"]}
    fitted, X = Kriging(**options).fit(obs[:52], "v"), obs[["x", "y"]].to_numpy()
    fitted.update(X[52], obs.v[52]).update(tuple(X[53]), obs.v[53]).update(obs.iloc[54][::-1], "v")
    fitted.update(obs.iloc[55].to_dict()).update(obs[56:58])
    fitted.update(X[58], "<-1").update(X[59], -1, censored=True)
    fresh = Kriging(**options).fit(obs, obs.v.astype(object).mask(obs.index > 57, "<-1"))
    assert_allclose(fitted.predict(obs), fresh.predict(obs))

    pair, y = Kriging(PAIR, 0.2), obs[["v", "w"]]
    expected = pair.fit(X, y).predict(X)
    pair.fit(X[:58], y[:58]).update(X[58], y.to_numpy()[58]).update(X[59], y.iloc[59])
    assert_allclose(pair.predict(X), expected)
    for other in y.iloc[1][::-1], obs[["v", "s"]].iloc[1]:
        with pytest.raises(InvalidInputError, match="the fit's order: v, w"):
            pair.update(X[0], other)

    line, x = Kriging(KERNEL, 0.1), X[:, :1]
    expected = line.fit(x, obs.v).predict(x)
    line.fit(x[:57], obs.v[:57]).update(x[57, 0], obs.v[57]).update(obs.x[58:], obs.v[58:])
    assert_allclose(line.predict(x), expected)


def test_noise_comes_with_the_new_rows(field):
    X, y, targets = field
    noise = np.kron(np.eye(6), 0.01 * (np.eye(10) + 0.5))
    fitted = Kriging(KERNEL).fit(X[:50], y[:50], noise_cov=noise[:50, :50])
    with pytest.raises(InvalidInputError, match="had noise_cov"):
        fitted.update(X[50:], y[50:])
    fitted.update(X[50:], y[50:], noise_cov=noise[50:, 50:])
    assert_allclose(
        fitted.predict(targets), Kriging(KERNEL).fit(X, y, noise_cov=noise).predict(targets)
    )
    fitted.fit(X[:50], y[:50], noise_sd=np.full(50, 0.1)).update(X[50:], y[50:], noise_sd=0.1)
    assert_allclose(fitted.predict(targets), Kriging(KERNEL, 0.1).fit(X, y).predict(targets))


def test_a_refusal_leaves_the_estimator_as_it_was(field):
    X, y, targets = field
    fitted = Kriging(KERNEL, 0).fit(X[:20], y[:20])
    before, mean = dict(vars(fitted)), fitted.predict(targets)
    for wrong in (
        (X[:1], y[:1] + 1, {}),
        (X[20:22], [1, np.nan], {}),
        (X[20:22], [1, -9999], {}),
        (X[20:22, :1], y[20:22], {}),
        (X[20:22], y[20:22], {"noise_sd": 0.5}),
    ):
        with pytest.raises(krigo.Error):
            fitted.update(*wrong[:2], **wrong[2])
        assert all(vars(fitted)[name] is value for name, value in before.items())
    assert_array_equal(fitted.predict(targets), mean)


def test_a_cure_that_update_cannot_take_says_to_fit_anew(skewed):
    X, y, _ = skewed
    fitted = Kriging(KERNEL, 0.1, transform="log").fit(X, y)
    for value, cure in (-1, "Drop the transform"), (-9999, "missing="):
        with pytest.raises(krigo.Error, match=f"{cure}.* fit anew on all the readings"):
            fitted.update([1, 1], value)


def test_stale_parameters_are_warned_of(field):
    X, y, _ = field
    fitted = Kriging("matern52").fit(X[:30], y[:30])
    with pytest.warns(krigo.AuditWarning):
        for row in range(30, 60):
            fitted.update(X[[row]], y[[row]] + (-1) ** row)
    assert "parameters_stale" in [said.code for one in fitted.audit_ for said in one.statements]


def test_a_warning_holds_no_good_news_and_says_which_fit_it_is_of(field, meuse):
    X, y, _ = field
    with pytest.warns(krigo.AuditWarning, match="^output: The readings are very unlikely"):
        fitted = Kriging(KERNEL, 0.1).fit(X, 30 * y)
    assert fitted.audit_["output"].statements[0].status == "pass"
    chosen = Kriging(coords=["x", "y"]).fit(meuse, "zinc")
    with pytest.warns(krigo.AuditWarning, match="^skew: This result is from a second fit"):
        chosen.predict(meuse[:1], terms="trend")


def test_an_update_neither_fits_nor_factors_anew(skewed, monkeypatch):
    X, y, targets = skewed
    early, late = (Kriging().fit(X[:55], y[:55]) for _ in range(2))
    assert early.transform_ == "boxcox"
    early.predict(targets, terms="trend")
    with monkeypatch.context() as patch:
        for name in "krigo_fit", "krigo_posterior_new":
            patch.setattr(krigo._capi.lib, name, None)
        for row in range(55, 60):
            early.update(X[[row]], y[[row]])
            late.update(X[[row]], y[[row]])
        assert "predict" in dir(late)
        found = early.predict(targets, terms=early.terms_)
    plain = Kriging(transform="none").fit(X[:55], y[:55]).update(X[55:], y[55:])
    assert_allclose(found, plain.predict(targets, terms=plain.terms_))
    assert_allclose(late.predict(targets, terms=late.terms_), found)


@pytest.mark.parametrize(
    ("value", "options", "steps"),
    [
        ("v", {"kernel": "matern52", "coords": ["y", "x"]}, {"y": 1, "x": 1}),
        ("s", {"kernel": KERNEL, "noise_sd": 0.3, "transform": "log"}, {"x": 1, "y": 1}),
        (["v", "w"], {"kernel": PAIR, "noise_sd": 0.2}, {"x": 1, "y": 1}),
        (
            "v",
            {"kernel": "gaussian(length=3, time_length=9)", "noise_sd": 0.1, "time": "day"},
            {"day": pd.Timedelta("1D"), "x": 1, "y": 1},
        ),
    ],
)
def test_the_gradient_is_that_of_the_mean(obs, value, options, steps):
    columns = sorted(steps) + ([value] if isinstance(value, str) else value)
    fitted, at = Kriging(**options).fit(obs[columns], value), obs[:5].assign(x=obs.x + 0.3)
    slopes = [
        fitted.predict(at.assign(**{name: at[name] + step / 8640}))
        - fitted.predict(at.assign(**{name: at[name] - step / 8640}))
        for name, step in steps.items()
    ]
    assert_allclose(fitted.predict_gradient(at), 4320 * np.stack(slopes, 1), rtol=1e-5, atol=1e-7)


def test_the_gradients_sd_and_the_order_of_degrees(field):
    X, y, targets = field
    fitted = Kriging("gaussian(variance=1, length=2)", 0.1).fit(X, y)
    pair = targets[0] + [[0, -1e-3], [0, 1e-3]]
    variance = [-500, 500] @ fitted.predict(pair, return_cov=True)[1] @ [-500, 500]
    assert_allclose(fitted.predict_gradient(targets, True)[1][0, 1] ** 2, variance, rtol=1e-4)
    northward = pd.DataFrame({"lat": X[:, 0], "lon": X[:, 1]})
    sphere = Kriging("gaussian(variance=99, length=2000)", 0.01).fit(northward, X[:, 0])
    assert_allclose(sphere.predict_gradient([[5, 5]]), [[1 / 111.195, 0]], atol=2e-5)


def test_terms_follow_the_formulas(field):
    X, y, targets = field
    parts = {
        "gaussian": lambda a, b: np.exp(-(cdist(a, b) ** 2) / 32),
        "exponential": lambda a, b: 0.2 * np.exp(-cdist(a, b)),
    }
    kernel = "gaussian(variance=1, length=4) + exponential(variance=0.2, length=1)"
    fitted = Kriging(kernel, 0.1, mean=0.5).fit(X, y)
    assert fitted.terms_ == ["trend", *parts]
    inverse = np.linalg.inv(sum(k(X, X) for k in parts.values()) + 0.01 * np.eye(60))
    for name, k in parts.items():
        mean, sd = fitted.predict(targets, return_std=True, terms=name)
        assert_allclose(mean, k(targets, X) @ inverse @ (y - 0.5))
        assert_allclose(
            sd**2, np.diag(k(targets, targets) - k(targets, X) @ inverse @ k(X, targets))
        )
    assert_allclose(fitted.predict(targets, terms="trend"), 0.5)
    lazy = fitted.predict(da.from_array(targets, 9), True, terms=fitted.terms_)
    assert_allclose(da.compute(*lazy, scheduler="synchronous"), fitted.predict(targets, True))
    for wrong, words in ("season", "exponential"), ([], "terms_"), (0, "terms_"):
        with pytest.raises(InvalidInputError, match=words):
            fitted.predict(targets, terms=wrong)


def test_the_terms_of_several_variables_add_up(obs):
    fitted = Kriging(PAIR, 0.2, coords=["x", "y"]).fit(obs, ["v", "w"])
    assert fitted.terms_ == ["trend", "matern32"]
    assert_allclose(
        sum(fitted.predict(obs, terms=name) for name in fitted.terms_), fitted.predict(obs)
    )
