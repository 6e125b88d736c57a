"""GeoDataFrames as readings, targets and zones, against the command line."""

import pickle

import geopandas as gpd
import krigo
import numpy as np
import pytest
import xarray as xr
from front_ends import assert_same_columns, program
from krigo import InvalidInputError, Kriging
from numpy.testing import assert_allclose, assert_array_equal
from shapely import MultiPolygon, box

pytestmark = pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
KERNEL = "matern32(variance=0.5, length=400)"
STATED = "--value", "zinc", "--kernel", KERNEL, "--noise-sd", 0.3, "--transform", "log"


@pytest.fixture
def wells(meuse):
    meuse.to_csv("obs.csv", index=False)
    return gpd.GeoDataFrame(meuse, geometry=gpd.points_from_xy(meuse.x, meuse.y), crs=28992)


@pytest.fixture
def fitted(wells):
    return Kriging(KERNEL, 0.3, transform="log").fit(wells, "zinc")


@pytest.fixture
def parcels():
    holed = box(179000, 330000, 179600, 330600) - box(179200, 330200, 179400, 330400)
    parts = MultiPolygon([box(180000, 331500, 180200, 331700), box(180500, 332500, 180800, 332700)])
    zones = gpd.GeoDataFrame({"name": list("abc")}, geometry=[holed, None, parts], crs=28992)
    zones.to_file("zones.gpkg")
    return zones


def on_zones(command, *words):
    return program(
        command, "obs.csv", *STATED, "--crs", "EPSG:28992", "--zones", "zones.gpkg", *words
    )[0]


def test_points_are_coordinates_in_the_readings_system(meuse, wells, fitted):
    expected = Kriging(KERNEL, 0.3, coords=["x", "y"], transform="log").fit(meuse, "zinc")
    assert_array_equal(fitted.predict(meuse), expected.predict(meuse))
    assert fitted.model_.unit == "metre"
    moved = wells.to_crs(4326).assign(x=0.0)
    for targets in moved, moved.geometry:
        found = pickle.loads(pickle.dumps(fitted)).predict(targets)
        assert_allclose(found, expected.predict(meuse), rtol=1e-4)
    stated = Kriging(KERNEL, 0.3, transform="log", crs=28992).fit(moved.geometry, meuse.zinc)
    assert_allclose(stated.predict(meuse), expected.predict(meuse), rtol=1e-4)
    assert_array_equal(expected.predict(wells.geometry), expected.predict(meuse))
    with pytest.raises(InvalidInputError, match="degree"):
        expected.predict(moved.geometry)
    with pytest.raises(InvalidInputError, match="Row 2 of X has no point"):
        fitted.predict(wells.geometry.where(wells.index != 1))


def test_degrees_go_on_the_sphere_and_further_columns_follow(wells):
    kernel = "matern32(variance=1e5, length=[0.4, 3])"
    degrees = wells.to_crs(4326)
    fitted = Kriging(kernel, 30, coords=["geometry", "elev"]).fit(degrees, "zinc")
    assert (fitted.model_.geometry, fitted.model_.coords) == ("sphere", ["lon", "lat", "elev"])
    plain = degrees.get_coordinates().set_axis(["lon", "lat"], axis=1).assign(elev=wells.elev)
    assert_allclose(
        fitted.predict(wells), Kriging(kernel, 30).fit(plain, wells.zinc).predict(plain)
    )
    again = Kriging(model=fitted.model_).fit(wells)
    assert_allclose(again.predict(plain), fitted.predict(plain))


def test_zones_are_the_command_lines(meuse, fitted, parcels):
    got = on_zones("predict", "--above", 400, "--quantiles", 0.9)
    result = fitted.predict_zones(parcels, above=400, quantiles=[0.9])
    assert list(result.drop(columns="geometry")) == list(got)
    assert_same_columns(result, got, "area")
    assert not parcels.attrs and "no shape" in result.attrs["audit"]
    assert_allclose(fitted.predict(parcels), got["mean"], rtol=1e-2)
    draws = on_zones("simulate", "-n", 2)
    assert_allclose(fitted.sample_y(parcels, 2), draws[["sim_1", "sim_2"]], rtol=1e-12)
    table = on_zones("predict", "--cutoffs", "200,400", "--density", 2)
    assert_same_columns(fitted.grade_tonnage(parcels, [200, 400], density=2), table, "cutoff")

    elsewhere = fitted.predict_zones(parcels.to_crs(4326))
    assert elsewhere.crs == 4326
    assert_allclose(elsewhere["total"], got["total"], rtol=1e-2)
    plain = Kriging(KERNEL, 0.3, coords=["x", "y"], transform="log")
    with pytest.raises(InvalidInputError, match="crs="):
        plain.fit(meuse, "zinc").predict_zones(parcels.to_crs(4326))
    assert "far from every" in plain.predict_zones(parcels.to_crs(3035)).attrs["audit"].replace(
        "\n", ""
    )
    plain.set_params(crs="EPSG:28992").fit(meuse, "zinc")
    assert_array_equal(plain.predict_zones(parcels.to_crs(4326))["total"], elsewhere["total"])


def test_blocks_are_drawn_and_cut_off(meuse, fitted):
    call = "obs.csv", *STATED, "--at", "at.csv", "--block-size", "100,50"
    at = meuse[["x", "y"]][:9]
    draws = program("simulate", *call, "-n", 2, at=at)[0]
    assert_allclose(fitted.sample_y(at, 2, block=(100, 50)), draws[["sim_1", "sim_2"]], rtol=1e-12)
    table = program("predict", *call, "--cutoffs", "300,700")[0]
    assert_same_columns(fitted.grade_tonnage(at, [300, 700], block=(100, 50)), table, "cutoff")


def test_a_raster_varies_within_zones(root, wells, parcels):
    path = root / "examples/meuse_dist.asc"
    lines = path.read_text().splitlines()[:6]
    about = {key.lower(): float(value) for key, value in map(str.split, lines)}
    values, side = np.loadtxt(path, skiprows=6), about["cellsize"]
    x = about["xllcorner"] + side * (np.arange(values.shape[1]) + 0.5)
    y = about["yllcorner"] + side * (np.arange(values.shape[0]) + 0.5)[::-1]
    dist = xr.DataArray(values, {"y": y, "x": x}, attrs={"nodata": about["nodata_value"]})
    fitted = Kriging(KERNEL, 0.3, covariates=["dist"], transform="log").fit(wells, "zinc")
    got = on_zones("predict", "--covariates", f"dist={path}")
    assert_same_columns(fitted.predict_zones(parcels, rasters={"dist": dist}), got, "area")
    with pytest.raises(InvalidInputError, match="not known within the zones"):
        fitted.predict_zones(parcels)
    with pytest.raises(InvalidInputError, match="must hold numbers"):
        edge = dist.astype(object).where(dist.x > 179100, "river")  # the centroids miss it
        fitted.predict_zones(parcels, rasters={"dist": edge})


def test_zones_at_several_times(wells, parcels):
    wells["day"] = np.where(wells.index % 2, "2024-05-01", "2024-05-03")
    kernel = "matern32(variance=1e5, length=400, time_length=3)"
    words = (
        "--time",
        "day",
        "--kernel",
        kernel,
        "--noise-sd",
        50,
        "--times",
        "2024-05-01,2024-05-02",
    )
    call = "predict", "obs.csv", "--value", "zinc", "--zones", "zones.gpkg", *words
    got, _ = program(*call, obs=wells.drop(columns="geometry"))
    fitted = Kriging(kernel, 50, time="day").fit(wells, "zinc")
    result = fitted.predict_zones(parcels, times=["2024-05-01", "2024-05-02"])
    assert list(result.day) == list(got.day)
    assert_same_columns(result, got, "area")


def test_the_cells_of_a_region_are_those_of_a_mask(fitted, parcels):
    parcels.dropna().to_file("mask.gpkg")
    got, _ = program("predict", "obs.csv", *STATED, "--mask", "mask.gpkg", "--cell", 90)
    cells = krigo.cells(parcels, 90)
    assert_allclose(cells.get_coordinates(), got.dropna()[["x", "y"]])
    assert_allclose(fitted.predict(cells), got["mean"].dropna(), rtol=1e-9)
    plain = krigo.place(got.dropna()[["x", "y"]], 3, model=fitted)
    assert_array_equal(krigo.place(cells, 3, model=fitted.model_).sites, plain.sites)
    assert krigo.place(cells.to_crs(3035), 3, model=fitted).value == pytest.approx(
        plain.value, 1e-3
    )


def test_columns_that_a_reprojection_left_behind_are_not_taken_in_silence(meuse):
    points = gpd.points_from_xy(meuse.x, meuse.y)
    wells = gpd.GeoDataFrame(meuse, geometry=points, crs=28992).to_crs(32631)
    fitted = Kriging("exponential(variance=1, length=400)", 0.3).fit(wells[:40], "elev")
    with pytest.warns(UserWarning, match="far from every reading"):
        fitted.predict(meuse[:2])
    with pytest.raises(InvalidInputError, match="lost its reference system"):
        fitted.update(wells.iloc[40])
