"""Parameters and the trend as numbers, and the unit of the coordinates."""

import json
import pickle
from pathlib import Path

import geopandas
import krigo
import numpy as np
import pandas as pd
import pytest
import xarray as xr

FEET = "+proj=utm +zone=31 +datum=WGS84 +units=us-ft"
KERNEL = "exponential(variance=1, length=300)"


def test_the_numbers_are_those_of_the_command_line(meuse, root, command):
    options = "--value", "elev", "--covariates", "dist", "--kernel", "matern32", "--json", "s.json"
    command("fit", root / "examples/meuse.csv", *options, "-o", "m.json")
    summary = json.loads(Path("s.json").read_text())
    fitted = krigo.Kriging("matern32", coords=["x", "y"], covariates=["dist"])
    loaded = krigo.Kriging(model="m.json", coords=["x", "y"])
    for one in (
        fitted.fit(meuse, meuse.elev),
        pickle.loads(pickle.dumps(loaded.fit(meuse, meuse.elev))),
    ):
        for key, rows in (("parameters", one.parameters_), ("trend", one.trend_)):
            pd.testing.assert_frame_equal(pd.DataFrame(rows), pd.DataFrame(summary[key]))
    assert np.isnan(krigo.Model(KERNEL, 0.3).parameters[0].lower)
    assert krigo.Kriging(KERNEL, 0.5, 8).fit(meuse[["x", "y"]], meuse.elev).trend_ == []


@pytest.fixture
def metres(meuse):
    points = geopandas.points_from_xy(meuse.x, meuse.y)
    return geopandas.GeoDataFrame(meuse, geometry=points, crs=32631)


@pytest.fixture
def fitted(metres):
    return krigo.Kriging(KERNEL, 0.5, coords=["x", "y"]).fit(metres, metres.elev)


def test_a_model_in_metres_refuses_a_frame_in_feet(metres, fitted):
    assert pickle.loads(pickle.dumps(fitted.model_)).unit == "metre"
    moved = metres.to_crs(FEET)
    assert list(fitted.predict(moved)) == list(fitted.predict(metres))  # x and y have not moved
    feet = moved.assign(x=moved.geometry.x, y=moved.geometry.y)
    for call in (
        lambda: fitted.predict(feet),
        lambda: krigo.Kriging(model=fitted).fit(feet, feet.elev),
        lambda: fitted.model_.covariance(feet),
        lambda: krigo.place(metres, 2, model=fitted, existing=feet),
    ):
        with pytest.raises(krigo.InvalidInputError, match="foot"):
            call()
    rng = np.random.default_rng(0)
    assert (
        "foot"
        in krigo.learn(rng.normal(size=(40, 6)) + rng.normal(size=(40, 1)), feet[:6]).model.unit
    )


def test_a_grid_states_its_unit_by_its_axes_or_its_system(metres, fitted):
    grid = xr.Dataset(coords={"x": [179e3, 180e3], "y": [330e3, 331e3]})
    fitted.predict_grid(grid.assign_attrs(crs="EPSG:28992"))
    in_km = grid.assign_coords(x=grid.x.assign_attrs(units="km"))
    mapping = xr.Variable((), 0, {"crs_wkt": metres.to_crs(FEET).crs.to_wkt()})
    for other in (in_km, grid.assign_coords(spatial_ref=mapping)):
        with pytest.raises(krigo.InvalidInputError, match="unit"):
            fitted.predict_grid(other)


def test_a_frames_geometry_tells_the_unit_and_is_no_coordinate(metres):
    fitted = krigo.Kriging(KERNEL, 0.5).fit(metres[["x", "y", "geometry"]], metres.elev)
    assert fitted.model_.unit == "metre"
