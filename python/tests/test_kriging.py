import pickle
from pathlib import Path

import cloudpickle
import krigo
import numpy as np
import pandas as pd
import pytest
from krigo import InvalidInputError, InvalidModelError, Kriging
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal, norm
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

pytestmark = pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
KERNEL = "exponential(variance=2, length=3)"


def k(a, b):
    return 2 * np.exp(-cdist(a, b) / 3)


def bordered(X, y, targets, noise, f=None, f_targets=None):
    """Universal kriging by its textbook system."""
    f = np.ones((len(X), 1)) if f is None else f
    f_targets = np.ones((len(targets), 1)) if f_targets is None else f_targets
    system = np.block([[k(X, X) + noise, f], [f.T, np.zeros((f.shape[1],) * 2)]])
    right = np.vstack([k(X, targets), f_targets.T])
    weights = np.linalg.solve(system, right)
    return weights[: len(X)].T @ y, k(targets, targets) - weights.T @ right


@pytest.mark.filterwarnings("ignore")
def test_it_is_a_scikit_learn_estimator():
    results = check_estimator(Kriging(threads=1), on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_pipelines_and_searches(field):
    X, y, _ = field
    assert cross_val_score(make_pipeline(StandardScaler(), Kriging()), X, y, cv=3).mean() > 0.7
    kernels = ["nugget(variance=1)", KERNEL]
    search = GridSearchCV(Kriging(), {"kernel": kernels}, cv=3).fit(X, y, noise_sd=np.full(60, 0.1))
    assert search.best_params_ == {"kernel": KERNEL}


def test_mean_sd_and_covariance(field):
    X, y, targets = field
    mean, covariance = bordered(X, y, targets, 0.01 * np.eye(60))
    model = Kriging(KERNEL, 0.1).fit(X, y)
    assert_allclose(model.predict(targets), mean, atol=1e-10)
    assert_allclose(model.predict(targets, return_std=True)[1] ** 2, np.diag(covariance))
    assert_allclose(model.predict(targets, return_cov=True)[1], covariance, atol=1e-10)
    every = model.predict_all(targets, above=0.5)
    assert_allclose(every.sd_obs**2, np.diag(covariance) + 0.01)
    assert_allclose(every.above, norm.sf(0.5, mean, every.sd), atol=1e-9)
    assert 0 < every.mean_bound.max() < 1e-6
    assert every.audit["roundoff"].status == every.audit["noise"].status == "pass"
    assert pd.DataFrame(every.to_dict()).shape == (25, 9)
    assert model.predict(np.empty((0, 2))).shape == (0,)


@pytest.mark.parametrize(("of", "sd"), [(None, "sd"), ("field", "sd"), ("reading", "sd_obs")])
def test_quantiles_and_draws_are_of_the_quantity(field, of, sd):
    model = Kriging(KERNEL, 1, of=of).fit(*field[:2])
    result = model.predict_all(field[2], quantiles=[0.9, 0.05])
    assert list(result.to_dict())[-2:] == ["q0.9", "q0.05"]
    for level, values in result.quantiles.items():
        assert_allclose(values, norm.ppf(level, result.mean, getattr(result, sd)))
    assert_allclose(model.sample_y(field[2], 4000).std(axis=1), getattr(result, sd), rtol=0.05)


@pytest.mark.parametrize("levels", [[5, 95], [0], [np.nan], [[0.5]], [0.5, 0.5], "median"])
def test_wrong_quantiles_are_refused(field, levels):
    with pytest.raises(InvalidInputError, match="quantiles"):
        Kriging(KERNEL, 1).fit(*field[:2]).predict_all(field[2], quantiles=levels)


def test_plug_in_is_the_fitted_model_as_if_stated(field):
    X, y, targets = field[0][:20], field[1][:20], field[2]
    averaged, best = (Kriging("matern32", plug_in=flag).fit(X, y) for flag in (False, True))
    assert averaged.model_.members > best.model_.members == 1
    assert not best.model_.spread_varies
    expected = Kriging(averaged.kernel_, averaged.noise_sd_).fit(X, y).predict(targets, True)
    for model in best, Kriging(model=averaged.model_, plug_in=True).fit(X, y):
        assert_allclose(model.predict(targets, return_std=True), expected)
    assert averaged.predict(targets, return_std=True)[1].mean() > expected[1].mean()


def test_validation_leaves_each_group_out(field):
    X, y, _ = field
    groups, y[3] = np.arange(60) % 4, -9999
    model = Kriging(KERNEL, 0.1, missing=-9999).fit(pd.DataFrame(X), y)
    result = model.validate(groups=groups)
    rest = clone(model).fit(X[groups != 3], y[groups != 3])
    assert_allclose(result.mean[3::4], [np.nan, *rest.predict(X[7::4])])
    assert_allclose(result.scores.rmse, np.nanmean((result.mean - y) ** 2) ** 0.5)
    tested = rest.validate(X[3::4], y[3::4])
    assert_allclose(tested.mean, result.mean[3::4])
    assert_allclose(tested.scores.mae, np.nanmean(abs(tested.mean - y[3::4])))
    for wrong, words in (
        ({"groups": groups[1:]}, "each of the 60 rows"),
        ({"groups": pd.Series(groups)[::-1]}, "different orders"),
        ({"X": X, "y": y, "folds": 3}, "either"),
        ({"y": y}, "either"),
        ({"X": X[:1], "y": [np.nan]}, "NaN"),
    ):
        with pytest.raises(InvalidInputError, match=words):
            model.validate(**wrong)


def test_a_block_is_the_average_of_its_points(field):
    X, y, _ = field
    model = Kriging("gaussian(variance=1, length=2)", 0.1).fit(X, y)
    steps = (np.arange(60) + 0.5) / 60 - 0.5
    points = np.stack(np.meshgrid(5 + steps, 5 + 2 * steps), -1).reshape(-1, 2)
    block = model.predict_all([[5, 5]], block=(1, 2))
    assert_allclose(block.mean, model.predict(points).mean(), atol=1e-3)


def test_log_likelihood(field):
    X, y, _ = field
    expected = multivariate_normal(np.ones(60), k(X, X) + 0.01 * np.eye(60)).logpdf(y)
    assert_allclose(Kriging(KERNEL, 0.1, 1, method="ml").fit(X, y).log_likelihood(), expected)


def test_draws_follow_the_posterior_and_the_seed(field):
    X, y, targets = field
    model = Kriging(KERNEL, 0.1).fit(X, y)
    mean, covariance = model.predict(targets, return_cov=True)
    draws = model.sample_y(targets, 20_000)
    assert_allclose(draws.mean(axis=1), mean, atol=0.03)
    assert_allclose(np.cov(draws), covariance, atol=0.04)
    assert_array_equal(model.sample_y(targets, 2, 7), model.sample_y(targets, 2, 7))
    for other in (8, None, np.random.default_rng(0), np.random.RandomState(0)):
        assert (model.sample_y(targets, 2, 7) != model.sample_y(targets, 2, other)).all()


def test_any_layout_gives_the_same_numbers(field):
    X, y, targets = field
    expected = Kriging(KERNEL, 0.1).fit(X, y).predict(targets)
    forms = [
        np.asfortranarray,
        np.ndarray.tolist,
        pd.DataFrame,
        lambda a: a.astype(">f8"),
        lambda a: np.repeat(a, 2, axis=0)[::2],
        lambda a: {"east": a[:, 0], "north": a[:, 1]},
        lambda a: np.rec.fromarrays(a.T, names="x,y"),
        lambda a: pd.DataFrame(a, columns=["x", "y"]).convert_dtypes(),
    ]
    for form in forms:
        assert_array_equal(Kriging(KERNEL, 0.1).fit(form(X), y).predict(form(targets)), expected)


def test_covariates_factors_and_noise_by_row(field):
    X, y, _ = field
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"soil": rng.choice(["clay", "sand"], 60), "x": X[:, 0], "y": X[:, 1]})
    frame = frame.assign(h=rng.normal(size=60), zone=rng.integers(3, size=60))
    frame["error"] = rng.uniform(0.05, 0.3, 60)
    f = np.c_[np.ones(60), frame.h, frame.soil == "sand", frame.zone == 1, frame.zone == 2]
    expected, _ = bordered(X[:40], y[:40], X[40:], np.diag(frame.error[:40] ** 2), f[:40], f[40:])
    model = Kriging(KERNEL, "error", covariates=["h", "soil", "factor(zone)"])
    model.fit(frame[:40], y[:40])
    shuffled = frame[40:].iloc[:, ::-1].assign(zone=lambda t: t.zone * 1.0, spare="text")
    every = model.predict_all(shuffled)
    assert_allclose(every.mean, expected)
    assert_allclose(every.sd_obs**2, every.sd**2 + frame.error[40:] ** 2)
    assert np.isnan(model.predict_all(shuffled.drop(columns="error")).sd_obs).all()
    categorical = frame.astype({"zone": "category"}).drop(columns="error")
    again = Kriging(KERNEL, covariates=["h", "soil", "zone"])
    again.fit(categorical[:40], y[:40], noise_sd=frame.error[:40])
    assert_allclose(again.predict(categorical[40:]), expected)
    with pytest.raises(InvalidModelError, match="peat"):
        model.predict(shuffled.assign(soil="peat"))


def test_correlated_noise(field):
    X, y, targets = field
    noise = 0.01 * (np.eye(60) + 0.5 * (np.arange(60) % 2 == np.arange(60)[:, None] % 2))
    model = Kriging(KERNEL).fit(X, y, noise_cov=noise)
    assert_allclose(model.predict(targets), bordered(X, y, targets, noise)[0])


def test_lon_and_lat_are_on_the_sphere_in_either_order():
    sites = pd.DataFrame({"Latitude": [0.0], "Longitude": [179.5]})
    model = Kriging("exponential(variance=1, length=200)", 0, mean=0).fit(sites, [1.0])
    chord = 2 * 6371.0088 * np.sin(np.radians(0.5))
    assert_allclose(model.predict(sites.assign(Longitude=-179.5)), np.exp(-chord / 200))
    assert_allclose(model.predict([[0, -179.5]]), np.exp(-chord / 200))
    with pytest.raises(InvalidInputError, match="needs 2 lengths"):
        clone(model).fit(sites.assign(depth=5), [1.0])


def test_the_model_file_goes_both_ways(meuse, root, command):
    data = root / "examples/meuse.csv"
    model = Kriging("matern32", coords=["x", "y"], covariates=["dist", "factor(ffreq)"], log=True)
    model.fit(meuse[["x", "y", "dist", "ffreq"]], meuse.zinc, name="zinc").save("ours.json")
    command("predict", data, "--model", "ours.json", "--at", data, "-o", "out.csv")
    assert_allclose(pd.read_csv("out.csv")["mean"], model.predict(meuse), rtol=1e-12)
    options = "--value zinc --kernel matern32 --covariates dist,factor(ffreq) --transform log"
    command("fit", data, *options.split(), "-o", "theirs.json")
    assert Path("theirs.json").read_text() == Path("ours.json").read_text()
    loaded = Kriging.load("theirs.json")
    with pytest.raises(ValueError, match="holds no readings"):
        loaded.predict(meuse)
    assert clone(loaded).fit(meuse[:50], meuse.zinc[:50] * 2).kernel_ == model.kernel_
    for X in (meuse, meuse[["x", "y", "dist", "ffreq"]].to_numpy()):
        assert_array_equal(
            Kriging.load("ours.json", X, meuse.zinc).predict(X), model.predict(meuse)
        )
    with pytest.raises(InvalidInputError, match="already settles what kernel"):
        Kriging("gaussian", model="ours.json").fit(meuse, meuse.zinc)


@pytest.mark.parametrize("engine", ["exact", "vecchia", "hilbert"])
def test_a_pickle_keeps_the_parameters_and_its_own_readings(field, engine, monkeypatch):
    X, y, targets = field
    model = Kriging("gaussian", engine=engine).fit(X, y, targets=targets)
    expected = model.predict(targets, return_std=True)
    X[:], y[:] = 0, 0
    monkeypatch.setattr(krigo._capi.lib, "krigo_fit", None)
    copy = pickle.loads(cloudpickle.dumps(pickle.loads(pickle.dumps(model))))
    assert copy.engine_ == engine
    assert copy.audit_ == model.audit_
    assert_array_equal(copy.predict(targets, return_std=True), expected)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"kernel": "matren32"}, "matren32"),
        ({"kernel": 3}, "expression"),
        ({"engine": "fast"}, "'vecchia'"),
        ({"mean": "zero"}, "'linear'"),
        ({"threads": -1}, "whole number"),
        ({"tolerance": 0}, "above 0"),
        ({"neighbors": 2.5}, "whole number"),
        ({"noise_sd": [0.1, 0.2]}, "each of the 60 rows"),
        ({"log": "no"}, "True or False"),
        ({"transform": "choose"}, "'boxcox', not"),
        ({"of": "default"}, "'field', 'reading'"),
        ({"plug_in": "yes"}, "True or False"),
        ({"coords": [0, 0]}, "twice"),
        ({"coords": ["east"]}, "no column 'east'"),
        ({"covariates": [0, 1]}, "left to be a coordinate"),
    ],
)
def test_wrong_options_are_named(field, options, words):
    with pytest.raises(InvalidInputError, match=words) as caught:
        Kriging(**options).fit(*field[:2])
    assert caught.value.audit.status == "invalid_input"


def test_masked_values_and_dates_are_not_taken_for_numbers(field):
    X, y, _ = field
    with pytest.raises(InvalidInputError, match="row 4"):
        Kriging(KERNEL, 0.1).fit(X, np.ma.array(y, mask=np.arange(60) == 3))
    for zone in (None, "UTC"):
        with pytest.raises(InvalidInputError, match="dates"):
            Kriging(KERNEL, 0.1).fit({"t": pd.date_range("2020", periods=60, tz=zone)}, y)


def test_a_frame_is_not_misread(meuse):
    with pytest.raises(InvalidInputError, match="'zinc', are also a column"):
        Kriging().fit(meuse[["x", "y", "zinc"]], meuse.zinc)
    with pytest.raises(InvalidInputError, match="different orders"):
        Kriging().fit(meuse[["x", "y"]], meuse.zinc.sort_values())
