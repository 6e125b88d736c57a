"""Rows and columns are never paired against what their labels say."""

from fractions import Fraction
from types import SimpleNamespace

import krigo
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from krigo import InvalidInputError, Kriging
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
KERNEL = "exponential(variance=1, length=3)"
MODEL = krigo.Model(KERNEL, 0.2)


@pytest.fixture
def sites(field):
    X, y, _ = field
    return pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "z": y, "sd": 0.1 + X[:, 0] / 20})[:12]


def test_whatever_goes_with_the_rows_must_be_in_their_order(sites):
    X, other = sites[["x", "y"]], sites[::-1]
    noise, K = pd.DataFrame(np.diag(sites.sd)), pd.DataFrame(MODEL.covariance(sites))
    for call in (
        lambda: Kriging(KERNEL).fit(X, sites.z, noise_sd=other.sd),
        lambda: Kriging(KERNEL).fit(X, sites.z, noise_cov=noise.iloc[::-1, ::-1]),
        lambda: Kriging(KERNEL).fit(dict(X), other.z),
        lambda: Kriging(KERNEL).fit({"x": sites.x, "y": other.y}, sites.z),
        lambda: Kriging(KERNEL, 0.1).fit(X, sites.z).predict_all(X, noise_sd=other.sd),
        lambda: krigo.place(sites, model=MODEL, cost=other.sd, budget=1),
        lambda: krigo.place(sites, 2, model=MODEL, existing=other.x > 7),
        lambda: krigo.condition(K, K, K, other.z, noise_sd=1),
    ):
        with pytest.raises(InvalidInputError, match="different orders"):
            call()


def test_a_slice_of_a_frame_keeps_its_labels(sites):
    design = krigo.place(sites[1::2], 3, model=MODEL)
    assert design.ids == list(2 * design.sites + 1)


def test_evenly_spaced_ids_are_still_ids(sites):
    values = np.random.default_rng(3).multivariate_normal(sites.z, MODEL.covariance(sites), 60)
    ids = pd.RangeIndex(1, 13)
    pilot, places = pd.DataFrame(values, columns=ids), sites.set_axis(ids)
    model = krigo.learn(pilot.iloc[:, ::-1], places, shrinkage=0).model
    assert_allclose(np.diag(model.covariance(sites)) + model.noise_sd**2, pilot.var())
    with pytest.raises(InvalidInputError, match="different orders"):
        krigo.learn(pd.DataFrame(values), sites[::-1])
    with pytest.raises(InvalidInputError, match="order of time"):
        krigo.learn(pilot[::-1], places)


def test_latitude_is_not_taken_for_longitude(sites):
    frame = sites.rename(columns={"x": "lat", "y": "lon"})
    model = Kriging("exponential(variance=1, length=300)", 0.1, coords=["lat", "lon"])
    expected = model.fit(frame, frame.z).predict(frame)
    assert_array_equal(model.predict(frame[["lat", "lon"]].to_numpy()), expected)
    model.set_params(coords=None, geometry="sphere").fit(frame[["lon", "lat"]].to_numpy(), frame.z)
    assert_array_equal(model.predict(frame[["lon", "lat"]]), expected)
    with pytest.raises(InvalidInputError, match="Put lon first"):
        model.predict(frame[["lat", "lon"]])


def test_coordinates_go_by_the_command_lines_names():
    records = {"decimalLatitude": [0, 1], "decimalLongitude": [5, 6]}
    assert Kriging(KERNEL, 0).fit(records, [1, 2]).model_.geometry == "sphere"


def test_ids_and_values_do_not_become_coordinates(meuse):
    for y in (np.log(meuse.zinc), meuse.zinc.to_numpy()):
        with pytest.raises(InvalidInputError, match="'zinc', are also a column"):
            Kriging().fit(meuse[["x", "y", "zinc"]], y)
    with pytest.raises(InvalidInputError, match="'id' of X would count"):
        Kriging().fit(meuse[["id", "x", "y"]], meuse.zinc)


def test_a_model_file_does_not_name_a_column_that_it_was_not_fitted_to(meuse):
    model = Kriging(KERNEL, 0.1, coords=["x", "y"])
    assert "zinc" in model.fit(meuse, meuse.zinc).model_.to_json()
    assert "zinc" not in model.fit(meuse, np.log(meuse.zinc)).model_.to_json()


def test_a_models_covariates_are_the_columns_that_coords_leaves(sites):
    frame = sites[["sd", "x", "y"]].assign(sd=sites.x * sites.y)
    first = Kriging(KERNEL, 0.1, covariates=["sd"]).fit(frame, sites.z)
    again = Kriging(model=first.model_, coords=[1, 2]).fit(frame.to_numpy(), sites.z)
    assert_array_equal(again.predict(frame.to_numpy()), first.predict(frame))
    with pytest.raises(InvalidInputError, match="lacks columns"):
        again.set_params(coords=[0, 1]).fit(frame.to_numpy()[:, 1:], sites.z)


@pytest.mark.parametrize("lazy", [False, True])
def test_a_raw_rasters_no_data_value_is_no_covariate(sites, lazy):
    model = Kriging(KERNEL, 0.1, covariates=["h"])
    model.fit(sites[["x", "y"]].assign(h=sites.x * sites.y), sites.z)
    grid = xr.Dataset(coords={"x": [1.0, 2, 3], "y": [5.0]})
    grid["h"] = ("y", "x"), np.int16([[50, -9999, 150]]), {"_FillValue": -9999, "scale_factor": 0.1}
    grid["land"] = ("y", "x"), np.uint8([[1, 1, 255]]), {"_FillValue": 255}
    mean = model.predict_grid(grid.chunk(2) if lazy else grid, mask="land")["mean"]
    expected = [*model.predict([[1, 5, 5]]), np.nan, np.nan]
    assert_allclose(mean.compute(scheduler="threads")[0], expected)


def test_existing_sensors_bring_their_own_noise(sites):
    def value(offered, noise_sd, existing):
        return krigo.place(offered, 2, model=MODEL, noise_sd=noise_sd, existing=existing).value

    assert_allclose(value(sites[3:], "sd", sites[:3]), value(sites, "sd", [0, 1, 2]))
    only_theirs = sites.sd.where(sites.index < 3)
    assert_allclose(value(sites[["x", "y"]], "sd", sites[:3]), value(sites, only_theirs, [0, 1, 2]))
    assert value(sites, Fraction(1, 2), [0]) == value(sites, 0.5, [0])


def test_one_kind_of_thing_is_not_taken_for_another(sites):
    with pytest.raises(InvalidInputError, match="booleans"):
        krigo.place(sites, 2, model=MODEL, existing=(sites.x > 7).astype(int))
    with pytest.raises(InvalidInputError, match="one number, not False"):
        krigo.Model(KERNEL, mean=False)
    dask_frame = SimpleNamespace(to_dask_array=None)  # a real one needs pyarrow
    with pytest.raises(InvalidInputError, match="to_dask_array"):
        Kriging(KERNEL, 0.1).fit(sites[["x", "y"]], sites.z).predict(dask_frame)
