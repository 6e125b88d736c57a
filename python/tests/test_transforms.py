"""Transforms, stated or chosen, and that a chosen one changes no result's units."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import dask.array as da
import krigo
import numpy as np
import pytest
from krigo import InvalidInputError, Kriging
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

pytestmark = pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
KERNEL = "matern32(variance=1, length=3)"


@pytest.fixture
def chosen(skewed):
    model = Kriging().fit(*skewed[:2])
    assert model.transform_ == "boxcox"
    return model


@pytest.fixture
def plain(skewed):
    return Kriging(transform="none").fit(*skewed[:2])


@pytest.fixture
def fits(monkeypatch):
    """Grows with each fit from here on."""
    calls, fit = [], krigo._capi.lib.krigo_fit
    monkeypatch.setattr(krigo._capi.lib, "krigo_fit", lambda *a: calls.append(1) or fit(*a))
    return calls


def codes(audit):
    return {said.code for finding in audit for said in finding.statements}


def test_only_the_default_model_chooses(skewed, field, chosen):
    assert "boxcox.power" in [row.name for row in chosen.parameters_]
    assert "transform='boxcox'" in repr(chosen.model_)
    assert Kriging().fit(*field[:2]).transform_ == "none"
    for stated in {"kernel": "matern32"}, {"noise_sd": 1}, {"mean": 50}, {"transform": "none"}:
        assert Kriging(**stated).fit(*skewed[:2]).transform_ == "none"


@pytest.mark.parametrize(
    ("name", "there", "back"), [("log", np.log, np.exp), ("sqrt", np.sqrt, np.square)]
)
def test_a_stated_transform_is_kriging_on_its_scale(skewed, name, there, back):
    X, y, targets = skewed
    expected = back(Kriging(KERNEL, 0.3).fit(X, there(y)).predict(targets))
    model = krigo.Model(KERNEL, 0.3, transform=name)
    for fitted in Kriging(KERNEL, 0.3, transform=name).fit(X, y), Kriging(model=model).fit(X, y):
        assert fitted.transform_ == name
        assert_allclose(fitted.predict_all(targets).median, expected)
        with pytest.raises(InvalidInputError, match=f"{name} transform .* not jointly normal"):
            fitted.predict(targets, return_cov=True)


def test_a_transform_is_stated_once(skewed):
    assert krigo.Model(KERNEL, log=True).to_json() == krigo.Model(KERNEL, transform="log").to_json()
    with pytest.raises(InvalidInputError, match="both state"):
        Kriging(log=True, transform="log").fit(*skewed[:2])
    with pytest.raises(InvalidInputError, match="already settles what transform"):
        Kriging(model=krigo.Model(KERNEL, 1), transform="none").fit(*skewed[:2])


def test_scikit_learn_sees_a_parameter_and_no_transformer(skewed):
    pipeline = make_pipeline(StandardScaler(), Kriging(KERNEL, 0.3)).set_output(transform="pandas")
    pipeline = pickle.loads(pickle.dumps(clone(pipeline.set_params(kriging__transform="sqrt"))))
    assert not hasattr(pipeline, "transform")
    assert "transform='sqrt'" in repr(pipeline)
    assert pipeline.fit(*skewed[:2])[-1].transform_ == "sqrt"


@pytest.mark.parametrize("of", [None, "field", "reading"])
def test_the_covariance_is_in_the_datas_units(skewed, chosen, of):
    mean, sd = chosen.set_params(of=of).predict(skewed[2], return_std=True)
    joint, covariance = chosen.predict(skewed[2], return_cov=True)
    assert_allclose([joint, np.diag(covariance)], [mean, sd**2], rtol=1e-9)
    assert np.linalg.eigvalsh(covariance)[0] > 0


def test_a_targets_noise_comes_from_one_untransformed_fit(skewed, chosen, plain, fits):
    targets = skewed[2][:3]
    points, expected = chosen.predict(targets), plain.predict_all(targets, noise_sd=1)
    assert fits == []
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: chosen.predict_all(targets, noise_sd=1), range(4)))
    for result in results:
        assert_array_equal([result.mean, result.sd], [expected.mean, expected.sd])
        assert codes(result.audit) == codes(expected.audit) | {"transform_set_aside"}
    x, y = targets[0]
    assert fits == [1]
    assert_array_equal(chosen.predict(targets), points)
    assert chosen.predict_grid({"x": [x], "y": [y]}).model_transform == "boxcox"


def test_the_second_fit_survives_a_pickle_and_not_a_refit(skewed, field, chosen, plain, fits):
    targets = skewed[2][:3]
    expected = plain.predict_all(targets, noise_sd=1).mean
    for module in pickle, cloudpickle:
        chosen = pickle.loads(module.dumps(chosen))
        assert_array_equal(chosen.predict_all(targets, noise_sd=1).mean, expected)
        assert fits == [1]
    result = chosen.fit(*field[:2]).predict_all(targets, noise_sd=1)
    assert abs(result.mean).max() < 3 < expected.min()


def test_the_second_fit_has_the_same_options_and_readings(skewed):
    X, y, targets = skewed
    y[5] = -9999
    options = {"mean": "linear", "method": "ml", "missing": -9999, "plug_in": True}
    model = Kriging(**options).fit(X, y)
    assert model.transform_ == "boxcox"
    result = pickle.loads(pickle.dumps(model)).predict_all(targets[:3], noise_sd=1)
    expected = Kriging(transform="none", **options).fit(X, y).predict_all(targets[:3], noise_sd=1)
    assert_array_equal(result.sd, expected.sd)
    assert {"rows_left_out", "parameters_known"} <= codes(result.audit)


@pytest.mark.parametrize("options", [{"k": 3}, {"k": 3, "noise_sd": 20}, {"target_sd": 60}])
def test_place_works_in_the_datas_units(skewed, chosen, plain, options):
    options = options | {"criterion": "variance"}
    expected = krigo.place(skewed[2], model=plain, **options)
    design = krigo.place(skewed[2], model=[chosen], **options)
    assert len(design.ids) > 0
    assert_array_equal(design.sd_after, expected.sd_after)
    assert codes(design.audit) == codes(expected.audit) | {"transform_set_aside"}


def test_a_bare_model_keeps_its_transform(skewed, chosen):
    X, y, targets = skewed
    with pytest.raises(InvalidInputError, match="fit the model with transform='none'"):
        krigo.place(targets, model=chosen.model_, target_sd=60)
    given = Kriging(model=chosen.model_).fit(X, y)
    assert_array_equal(given.predict(targets), chosen.predict(targets))
    with pytest.raises(InvalidInputError, match=r"fit it with transform='none'"):
        given.predict_all(targets, noise_sd=1)
    with pytest.warns(krigo.AuditWarning, match="not in the data's units"):
        chosen.model_.covariance(targets)


def test_cures_name_keywords(skewed, chosen):
    audit = chosen.predict_all(skewed[2]).audit
    assert "transform='none' would" in audit["choice"].message
    assert any("use of='field'." in said.message for said in audit["target"].statements)
    with pytest.warns(krigo.AuditWarning, match="transform='boxcox'"):
        Kriging("matern32").fit(*skewed[:2]).predict(skewed[2])


def test_lazy_results_follow_of(skewed, chosen):
    means = []
    for of in "field", "reading":
        means.append(chosen.set_params(of=of).predict(skewed[2]))
        lazy = chosen.predict(da.from_array(skewed[2], (10, 2))).compute(scheduler="threads")
        assert_allclose(lazy, means[-1])
        x, y = skewed[2][0]
        grid = chosen.predict_grid({"x": [x], "y": [y]}, columns=[], quantiles=[0.9], chunks=1)
        expected = chosen.predict_all(skewed[2][:1], quantiles=0.9).quantiles[0.9]
        assert_allclose(grid["q0.9"].compute(scheduler="threads")[0], expected)
    assert (means[0] < means[1]).all()


def test_constant_readings_choose_nothing(skewed):
    model = Kriging(plug_in=True).fit(skewed[0], np.full(60, 7.0))
    assert model.transform_ == "none"
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(skewed[2]), 7)
