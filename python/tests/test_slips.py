"""The package screens for slips by the library's rules, and names its own keywords."""

import pickle

import krigo
import numpy as np
import pandas as pd
import pytest
from krigo import AuditWarning, InvalidInputError, InvalidModelError, Kriging
from numpy.testing import assert_allclose

KERNEL = "matern32(variance=1, length=3)"


@pytest.fixture
def frame(field):
    X, y, _ = field
    return pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "h": (500 + 30 * X[:, 0]).round(), "v": y})


@pytest.mark.filterwarnings("ignore:sensitivity")
def test_codes_are_refused_or_left_out(frame):
    options = {"coords": ["x", "y"], "covariates": ["h"]}
    want = Kriging(KERNEL, 0.1, **options).fit(frame[3:], frame.v[3:]).predict(frame)
    coded = frame.assign(v=frame.v.mask(frame.index < 2, -999.9).astype("float32"))
    with pytest.raises(InvalidInputError, match=r"y, row 1: .*missing=\[-999.9\]"):
        Kriging(KERNEL, 0.1, **options).fit(coded, coded.v)
    coded["h"] = coded.h.astype(object).mask(coded.index == 2, "MM")
    model = Kriging(KERNEL, 0.1, missing=[-999.9, "mm"], **options)
    with pytest.warns(AuditWarning, match="rows 1, 2, 3"):
        got = model.fit(coded, coded.v).predict(coded)
    assert_allclose(got, np.where(frame.index == 2, np.nan, want), atol=1e-5)
    assert list(np.isnan(model.sample_y(coded[:4], 2)[:, 1])) == [False, False, True, False]
    assert np.isnan(model.predict(coded[:4], return_cov=True)[1]).sum() == 7
    assert np.isnan(model.predict(coded[2:3])).all()
    with pytest.raises(InvalidInputError, match="covariate 'h', row 1: -32768"):
        model.predict(frame.assign(h=-32768))
    kept = Kriging(KERNEL, 0.1, missing="none", **options).fit(frame, frame.v)
    assert np.isfinite(kept.predict(frame.assign(h=-32768))).all()


@pytest.mark.filterwarnings("ignore:fit")
def test_codes_in_a_pilot(field):
    record = np.random.default_rng(2).normal(10, 1, (40, 5))
    gappy = record.copy()
    record[3, 1], gappy[3, 1] = 9999, np.nan
    with pytest.raises(InvalidInputError, match="readings, row 4: 9999"):
        krigo.learn(record, field[0][:5])
    got = krigo.learn(record, field[0][:5], missing=9999, stationary=True)
    assert got.model.to_json() == krigo.learn(gappy, field[0][:5], stationary=True).model.to_json()


def test_pasted_rows_count_once_even_after_pickling(field):
    X, y, targets = field
    want = Kriging("matern52").fit(X, y).predict(targets, return_std=True)
    with pytest.warns(AuditWarning, match="rows 61, 62 and 63"):
        model = Kriging("matern52").fit(np.r_[X, X[:3]], np.r_[y, y[:3]])
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert_allclose(copy.predict(targets, return_std=True), want, rtol=1e-9)


def test_degrees(frame):
    sites = pd.DataFrame({"LAT_DEG": 58 + frame.y / 6, "LONG_DEG": 14 + frame.x / 3})
    model = Kriging("matern32(variance=1, length=60)", 0.1).fit(sites, frame.v)
    assert (model.model_.geometry, model.model_.coords) == ("sphere", ["LONG_DEG", "LAT_DEG"])
    with pytest.raises(InvalidInputError, match=r"swapped.*geometry='sphere'"):
        model.predict(sites.set_axis(["LONG_DEG", "LAT_DEG"], axis=1))
    with pytest.raises(InvalidInputError, match="targets projected"):
        model.predict_grid({"LONG_DEG": [4e5, 5e5], "LAT_DEG": [64e5, 65e5]})
    with pytest.raises(InvalidInputError, match="in km"):
        Kriging("matern32(length=1)").fit(sites, frame.v)


def test_a_stray_draws_a_warning(field):
    X, y, _ = field
    with pytest.warns(AuditWarning, match="row 1, at"):
        Kriging(KERNEL, 0.1).fit(np.r_[[[0, 0]], X[1:] + 500], y)


def test_a_given_model(frame):
    model = Kriging(KERNEL, 0).fit(frame[["x", "y"]], frame.v).model_
    days = pd.concat([frame.assign(date=f"2024-01-0{day}", v=frame.v + day) for day in (1, 2)])
    with pytest.raises(InvalidInputError, match=r"'date'.*coords="):
        Kriging(model=model).fit(days, days.v)
    with pytest.raises(InvalidModelError, match="fit anew"):
        Kriging(model=model, coords=["x", "y"]).fit(days, days.v)
