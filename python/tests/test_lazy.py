"""Dask arrays and xarray grids, here and on a cluster of two worker processes on loopback."""

import os
import signal

import dask
import dask.array as da
import krigo
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import Client, LocalCluster, as_completed, futures_of
from numpy.testing import assert_allclose, assert_array_equal

KERNEL = "matern32(variance=1, length=3)"
AXES = {"x": np.linspace(0, 10, 23), "y": np.linspace(10, 0, 17)}
TARGETS = np.random.default_rng(4).uniform(0, 10, (4000, 2))


@pytest.fixture
def model(field):
    return krigo.Kriging(KERNEL, 0.1).fit(*field[:2])


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    # Without a dashboard the scheduler still serves its health over HTTP.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **local
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_nothing_runs_until_it_is_asked_for(model):
    X = da.from_array(TARGETS, (500, 1)).map_blocks(lambda _: 1 / 0, meta=TARGETS[:0])
    mean, sd = model.predict(X, return_std=True)
    assert mean.chunks == sd.chunks == ((500,) * 8,)
    with pytest.raises(krigo.InvalidInputError, match="expecting 2 features"):
        model.predict(X[:, :1])
    billions = model.predict_grid({"x": np.arange(6e4), "y": np.arange(5e4)}, chunks=5000)
    corner = billions["mean"].data.blocks[0, 0]
    assert (billions["sd"].size, corner.shape) == (3e9, (5000, 5000))


def test_a_mask_must_belong_to_the_grid(model):
    with pytest.raises(krigo.InvalidInputError, match="variable 'land'"):
        model.predict_grid(AXES, mask="land")
    with pytest.raises(krigo.InvalidInputError, match="other coordinates"):
        model.predict_grid(AXES, mask=xr.DataArray(AXES["y"] > 5, {"y": AXES["y"] + 1}))


def test_a_fit_only_samples_lazy_targets(field):
    targets = da.broadcast_to(TARGETS[0], (10**10, 2), chunks=(10**9, 2))
    with dask.config.set(scheduler="synchronous"):
        model = krigo.Kriging(KERNEL, 0.1).fit(*field[:2], targets=targets)
    assert_array_equal(model._fit.engine.probes.coordinates, [TARGETS[0]] * 512)


@pytest.mark.parametrize("chunks", [None, 8, {"y": 5}, "auto"])
def test_a_grid_holds_the_points_predictions(model, chunks):
    grid = model.predict_grid(AXES, chunks=chunks, above=1).compute(scheduler="threads")
    points = np.stack(np.meshgrid(AXES["x"], AXES["y"]), -1).reshape(-1, 2)
    expected = model.predict_all(points, above=1)
    assert list(grid) == ["mean", "sd", "above"]
    for name in grid:
        assert grid[name].dims == ("y", "x")
        assert_allclose(grid[name].values.ravel(), getattr(expected, name), atol=1e-9)


@pytest.mark.parametrize("lazy", [False, True])
def test_rasters_of_covariates_and_a_mask(field, lazy):
    X, y, _ = field
    frame = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "h": X.prod(axis=1), "soil": X[:, 0] // 6})
    model = krigo.Kriging(KERNEL, 0.1, covariates=["h", "factor(soil)"]).fit(frame, y)
    grid = xr.Dataset(coords=AXES | {"spatial_ref": 0})
    grid["h"], grid["soil"] = (grid.x * grid.y).where(grid.y < 9), grid.x // 6
    cells = grid.to_dataframe(dim_order=["x", "y"]).reset_index()
    known = (cells.h.notna() & (cells.x > 2)).to_numpy()
    result = model.predict_grid(grid.chunk(7) if lazy else grid, mask=grid.x > 2)
    assert bool(result.chunks) == lazy
    assert result["mean"].attrs == {"grid_mapping": "spatial_ref"}
    mean = result["mean"].compute(scheduler="threads").values.ravel()
    assert_array_equal(np.isfinite(mean), known)
    assert_allclose(mean[known], model.predict(cells[known]), atol=1e-9)


@pytest.fixture
def sloped(field):
    X, y, _ = field
    frame = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "h": X.prod(axis=1)})
    return krigo.Kriging(KERNEL, 0.1, covariates=["h"]).fit(frame, y)


def strip(values, **attributes):
    return xr.Dataset({"h": (("y", "x"), [values], attributes)}, {"y": [5], "x": [1, 2, 3]})


PACKED = {"scale_factor": np.float32(0.1), "add_offset": np.float32(20)}
LOWEST = np.finfo(np.float32).min


@pytest.mark.filterwarnings("ignore:sensitivity")
@pytest.mark.parametrize("opened", ["raw", "decoded", "lazy"])
@pytest.mark.parametrize(
    ("stored", "attributes", "meant"),
    [
        (np.int16([-9999, 0, 7]), {"nodata": -9999}, [np.nan, 0, 7]),
        (np.float32([LOWEST, 0, 7]), {"nodata": -3.4028235e38}, [np.nan, 0, 7]),
        (np.float32([-99.9, 0, 7]), {"nodatavals": (-99.9, None)}, [np.nan, 0, 7]),
        ([1.0, 2, 3], {"nodata": "2", "_FillValue": 3}, [1, np.nan, np.nan]),
        ([1.0, 2, 3], {"nodata": None, "missing_value": 1}, [np.nan, 2, 3]),
        ([-1, 0.5, 101], {"valid_range": [0, 100]}, [np.nan, 0.5, np.nan]),
        (np.float32([0.1, 0.3, 0.4]), {"valid_max": 0.3}, [0.1, 0.3, np.nan]),
        (np.int8([-1, 0, 1]), {"valid_min": 0}, [np.nan, 0, 1]),
        (np.int16([-7, 3, 5]), {"nodata": -7, **PACKED}, [np.nan, 20.3, 20.5]),
        (
            np.int16([2, 3, 901]),
            {"valid_range": np.int16([3, 900]), **PACKED},
            [np.nan, 20.3, np.nan],
        ),
        (np.int16([2, 3, 4]), {"valid_max": np.float32(20.3), **PACKED}, [20.2, 20.3, np.nan]),
        (np.int16([2, 3, 4]), {"valid_max": np.int16(3), "scale_factor": -2.0}, [-4, -6, np.nan]),
        (np.int8([1, -56, -1]), {"_Unsigned": "true", "valid_max": np.int8(-6)}, [1, 200, np.nan]),
        ([30.5, 31, 32], {"valid_range": np.uint16([7500, 65535])}, [30.5, 31, 32]),
    ],
)
def test_cells_without_data_stay_empty(sloped, stored, attributes, meant, opened):
    grid = strip(stored, **attributes)
    grid = {"raw": grid, "decoded": xr.decode_cf(grid), "lazy": grid.chunk()}[opened]
    result = sloped.predict_grid(grid)
    assert bool(result.chunks) == (opened == "lazy")
    cells = pd.DataFrame({"x": [1, 2, 3], "y": 5, "h": meant})
    expected = np.where(cells.h.isna(), np.nan, sloped.predict(cells.fillna(0)))
    assert_allclose(result["mean"].compute(scheduler="threads")[0], expected, atol=1e-6)


def test_the_attributes_of_masks_and_axes(sloped):
    grid = strip([1, 2, 3])
    grid.x.attrs["valid_range"] = [0, 2]
    land = strip(np.uint8([255, 1, 0]), nodata=255).h
    compared = (land == 1).assign_attrs(valid_min=5, add_offset=1.0)
    for mask in land, compared:
        assert_array_equal(sloped.predict_grid(grid, mask=mask)["sd"].notnull(), [[0, 1, 0]])
    assert sloped.predict_grid(grid)["sd"].notnull().all()
    with pytest.raises(krigo.InvalidInputError, match="valid_range of h .* two numbers"):
        sloped.predict_grid(strip([1, 2, 3], valid_range="0 to 9"))


@pytest.mark.parametrize("as_coordinate", [False, True])
@pytest.mark.parametrize(
    ("name", "mapping"),
    [("crs", "crs"), ("crs", None), ("rd", "rd"), ("rd", None), ("rd", "rd: x y")],
)
def test_the_reference_system_is_kept(sloped, name, mapping, as_coordinate):
    system = {"grid_mapping_name": "oblique_stereographic", "crs_wkt": "PROJCRS[…]"}
    grid = strip([1, 2, 3], **{"grid_mapping": mapping} if mapping else {})
    grid[name] = xr.Variable("time", [0, 0], system)
    if as_coordinate:
        grid = xr.decode_cf(grid.isel(time=0), decode_coords="all").set_coords(name)
    result = sloped.predict_grid(grid)
    assert list(result) == ["mean", "sd"]
    assert result["sd"].attrs == {"grid_mapping": mapping or name}
    assert result["sd"][name].attrs == system
    assert sloped.predict_grid(strip([1, 2, 3], crs="EPSG:28992"))["sd"].crs == "EPSG:28992"


@pytest.mark.parametrize("engine", ["exact", "vecchia", "hilbert"])
def test_a_cluster_gives_the_local_numbers(client, field, engine):
    model = krigo.Kriging("gaussian(variance=1, length=2)", 0.1, engine=engine).fit(*field[:2])
    lazy = model.predict(da.from_array(TARGETS, (500, 2)), return_std=True)
    assert_allclose(da.compute(*lazy), model.predict(TARGETS, return_std=True), atol=1e-9)


def test_each_worker_gets_the_model_once(client, model):
    def watch():
        from krigo import _capi, _lazy

        events, factor = [], _capi.lib.krigo_posterior_new
        _lazy.Posterior.__setstate__ = lambda p, s: events.append("arrived") or vars(p).update(s)
        _capi.lib.krigo_posterior_new = lambda *a: events.append("factored") or factor(*a)
        _lazy.events = events

    client.run(watch)
    model.predict(da.from_array(TARGETS, (100, 2))).compute()
    events = client.run(lambda: __import__("krigo")._lazy.events)
    assert list(events.values()) == [["arrived", "factored"]] * 2


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_a_grid_goes_to_zarr(client, model, tmp_path):
    model.predict_grid(AXES, chunks=8).to_zarr(tmp_path / "map.zarr")
    stored = xr.open_zarr(tmp_path / "map.zarr")
    xr.testing.assert_allclose(stored.compute(), model.predict_grid(AXES), atol=1e-9)
    assert stored.attrs["kernel"] == KERNEL


def test_a_workers_refusal_reaches_the_caller(client, model):
    with pytest.raises(krigo.InvalidInputError, match="NaN") as caught:
        model.predict(da.full((4, 2), np.nan)).compute()
    assert caught.value.audit.status == "invalid_input"


def test_a_workers_warning_reaches_the_caller(client):
    steep = krigo.Kriging("gaussian(variance=1, length=1)", 0).fit([[0], [0.01]], [0, 0])
    with pytest.warns(krigo.AuditWarning, match="^sensitivity"):
        steep.predict(da.ones((4, 1))).compute()


def test_a_worker_is_killed_midway(client, model, tmp_path):
    def held(block, block_id=None):
        """The later blocks wait for the kill."""
        import time

        while block_id[0] >= 20 and not (tmp_path / "killed").exists():
            time.sleep(0.01)
        return block

    mean = model.predict(da.from_array(TARGETS, (100, 2)).map_blocks(held, meta=TARGETS[:0]))
    early = client.persist(mean[:2000])
    first = next(as_completed(futures_of(early)))
    late = client.persist(mean)
    (holder, *_) = client.who_has(first)[first.key]
    os.kill(client.run(os.getpid, workers=[holder])[holder], signal.SIGKILL)
    assert not all(future.done() for future in futures_of(late))
    (tmp_path / "killed").touch()
    assert_allclose(late.compute(), model.predict(TARGETS), atol=1e-9)
    assert holder not in client.nthreads()


@pytest.mark.filterwarnings("ignore::krigo.AuditWarning")
def test_a_cluster_takes_dates_variables_censoring_and_updates(client, field):
    X, y, _ = field
    table = pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "day": pd.date_range("2024", periods=60)})
    table = table.assign(a=np.where(y < -1, "<-1", y.astype(str)), b=np.where(y > 1, np.nan, -y))
    kernel = "matern32(variance=[[1, -0.8], [-0.8, 1]], length=3, time_length=40)"
    model = krigo.Kriging(kernel, 0.3, time="day", crs=28992).fit(table[:50], ["a", "b"])
    model.update(table[50:], ["a", "b"])
    grid = AXES | {"day": ["2024-01-05", "2024-02-01"]}
    lazy = model.predict_grid(grid, chunks={"day": 1, "y": 9}, above=[0, 1])
    xr.testing.assert_allclose(lazy.compute(), model.predict_grid(grid, above=[0, 1]))
