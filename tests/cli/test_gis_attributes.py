"""The right layer is read, and its ids and attributes come through as the file has them."""

import contextlib
import json
import os
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from conftest import krigo, write_points, write_table
from test_gis import GRID, RD, XY, V, box, geojson, predict, tool

POINTS = [{"type": "Point", "coordinates": p} for p in XY.tolist()]


@pytest.fixture(autouse=True)
def readings(scratch_folder):
    write_points("obs.csv", XY, v=V)


def with_ids(name, ids, **columns):
    collection = json.loads(Path(geojson(name, POINTS[: len(ids)], **columns)).read_text())
    for feature, key in zip(collection["features"], ids, strict=True):
        feature |= {} if key is None else {"id": key}
    Path(name).write_text(json.dumps(collection, indent=1))
    return name


def column(run, name):
    return [row[name] for row in run.rows]


def features(path):
    return json.loads(Path(path).read_text())["features"]


def sql(path, query):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(query).fetchall()


@pytest.mark.parametrize(
    "ids",
    [[3, 1, 2], [2**62 + 1, -4], [2**70 + 1, 1], ["007", "8"], [1, "a", 2.5], [None, 0, None]],
    ids=str,
)
def test_geojson_keeps_its_ids(ids):
    at = with_ids("at.geojson", ids)
    assert column(predict("--at", at, *RD), "id") == ["" if i is None else str(i) for i in ids]
    predict("--at", at, *RD, out="p.geojson")
    assert [f.get("id") for f in features("p.geojson")] == ids
    assert "feature_id" not in predict("--at", "p.geojson", *RD).rows[0]


def test_an_attribute_called_id_comes_before_the_features_own():
    got = predict("--at", with_ids("at.geojson", [3, 1], ID=["a", "b"]), *RD)
    assert column(got, "ID") == ["a", "b"] and column(got, "feature_id") == ["3", "1"]


def test_a_geopackage_keeps_the_ids_that_are_its_key():
    with_ids("at.geojson", [7, 2**60 + 1, 3])
    for key, name in [("fid", "id"), ("station", "station")]:
        tool("ogr2ogr", "-preserve_fid", "-lco", f"FID={key}", f"{key}.gpkg", "at.geojson")
        got = predict("--at", f"{key}.gpkg", *RD)
        assert column(got, name) == ["3", "7", str(2**60 + 1)]
        assert list(got["x"]) == list(XY[[2, 0, 1], 0])
    predict("--at", "fid.gpkg", *RD, out="p.gpkg")
    assert sql("p.gpkg", "select max(id) from points") == [(2**60 + 1,)]
    tool("ogr2ogr", "plain.gpkg", geojson("plain.geojson", POINTS))
    assert list(predict("--at", "plain.gpkg", *RD).rows[0]) == ["x", "y", "mean", "sd", "sd_obs"]


def learned(sites):
    series = np.random.default_rng(0).normal(size=(5, 40)).cumsum(0)
    write_table("pilot.csv", time=range(40), **dict(zip("12345", series, strict=True)))
    model = json.loads(krigo("learn", "pilot.csv", "--sites", sites, "--stationary").stdout)
    return model | {"unit": None}  # which only a GIS file states


def test_learn_gives_each_series_to_the_site_with_its_id():
    ids = [3, 5, 1, 2, 4]
    want = learned(write_points("s.csv", XY, id=ids))
    assert learned(with_ids("sites.geojson", ids)) == want
    assert learned(with_ids("sites.geojson", [1, 2, 3, 4, 5], station=ids)) == want


ATTRIBUTES = {
    "day": ["2024-01-31", None, "2024-02-29"],
    "at": ["2024-01-31T10:00:00.250-03:30", "2024-01-31T10:00:00Z", "2024-01-31T23:59:59"],
    "wet": [True, False, None],
    "count": [2**60 + 1, None, -3],
    "code": ["8", "1,5", "NA"],
    'a "b"\\': ['é\\"}', "", "x\ny"],
    "tags": [[1, 0.1, "a/b]"], [], {"id": {"b": None}}],
}


def test_geojson_attributes_pass_through():
    attributes = ATTRIBUTES | {"mixed": [1.5, "<0.5", True], "clock": ["10:00", "9:30:00.5", None]}
    at = geojson("at.geojson", POINTS[:3], **attributes)
    got = predict("--at", at, *RD)
    assert column(got, "wet") == ["true", "false", ""]
    assert [json.loads(cell) for cell in column(got, "tags")] == ATTRIBUTES["tags"]
    for name in attributes.keys() - {"wet", "tags", "mixed"}:
        assert column(got, name) == [str(cell or "") for cell in attributes[name]]
    predict("--at", at, *RD, out="p.geojson")
    out = {name: [f["properties"][name] for f in features("p.geojson")] for name in attributes}
    assert json.dumps(out) == json.dumps(attributes)


def test_geopackage_attributes_keep_their_types():
    at = geojson("at.geojson", POINTS[:3], **ATTRIBUTES)
    tool("ogr2ogr", "-oo", "ARRAY_AS_STRING=YES", "-nln", "points", "at.gpkg", at)
    predict("--at", "at.gpkg", *RD, out="p.gpkg")
    for query in [
        "select day, at, wet, count, code, tags from points",
        "select type from pragma_table_info('points') where name in ('day', 'at', 'wet', 'count')",
    ]:
        assert sql("p.gpkg", query) == sql("at.gpkg", query)
    predict("--at", "p.gpkg", *RD, out="p.geojson")
    out = {name: [f["properties"][name] for f in features("p.geojson")] for name in ATTRIBUTES}
    assert json.dumps(out) == json.dumps(ATTRIBUTES)
    tool("ogr2ogr", "-select", "day", "at.shp", at)
    assert column(predict("--at", "at.shp", *RD), "day") == ["2024-01-31", "", "2024-02-29"]


def test_a_boolean_counts_as_1_or_0():
    wet = [1, 0, 0, 1, 1]
    want = predict(*GRID, obs=write_points("wet.csv", XY, v=wet)).stdout
    assert predict(*GRID, obs=geojson("wet.json", POINTS, v=list(map(bool, wet)))).stdout == want


def add_layer(name, kind, *shapes):
    """To layers.gpkg, from WKT."""
    write_table("wkt.csv", WKT=shapes, label=range(len(shapes)))
    mode = ["-update"] if os.path.exists("layers.gpkg") else []
    options = ["-a_srs", RD[1], "-nln", name, "-nlt", kind, "-oo", "KEEP_GEOM_COLUMNS=NO"]
    tool("ogr2ogr", *mode, *options, "layers.gpkg", "wkt.csv")


def ring(corners, more=""):
    return "(" + ",".join(f"{x} {y}{more}" for x, y in corners) + ")"


SQUARE = box(0, 0, 200, 200)
CIRCLE = ring([[179980, 330100], [180220, 330100], [179980, 330100]])


@pytest.mark.parametrize(
    ("kind", "shape", "cells"),
    [
        ("GEOMETRY", f"MULTIPOLYGON ZM (({ring(SQUARE, ' 1 2')}))", 4),
        ("GEOMETRY", f"CURVEPOLYGON (CIRCULARSTRING {CIRCLE})", 4),
        ("GEOMETRYCOLLECTION", f"GEOMETRYCOLLECTION (POLYGON ({ring(SQUARE)}))", 4),
        ("GEOMETRYZ", f"TIN Z (({ring([*SQUARE[:2], [180000, 330220], SQUARE[0]], ' 1')}))", 3),
    ],
    ids=["measured", "curved", "collection", "triangles"],
)
def test_a_layer_of_no_fixed_type_is_judged_by_its_features(kind, shape, cells):
    add_layer("roads", "GEOMETRY", f"LINESTRING {ring(SQUARE)}")
    add_layer("area", kind, "", shape)
    assert len(predict(*GRID, *RD, "--mask", "layers.gpkg").rows) == cells
    add_layer("lake", "POLYGON", f"POLYGON ({ring(box(0, 0, 100, 100))})")
    assert "area and lake" in predict(*GRID, *RD, "--mask", "layers.gpkg", code=2).message


def test_points_in_a_layer_of_no_fixed_type():
    add_layer("area", "GEOMETRY", f"POLYGON ({ring(SQUARE)})")
    shapes = ["POINT M (1 2 9)", "MULTIPOINT Z (3 4 5)", "GEOMETRYCOLLECTION (POINT (6 7))"]
    add_layer("wells", "GEOMETRY", *shapes)
    got = predict("--at", "layers.gpkg", *RD)
    assert column(got, "x") == ["1", "3", "6"] and column(got, "z") == ["", "5", ""]
    add_layer("towns", "POINT", "POINT (8 9)")
    assert "wells and towns" in predict("--at", "layers.gpkg", *RD, code=2).message


def test_a_geopackage_is_read_with_the_edits_in_its_log():
    tool("ogr2ogr", "-nln", "wells", "at.gpkg", geojson("at.geojson", POINTS, v=[0] * 5))
    for (trigger,) in sql("at.gpkg", "select name from sqlite_master where type = 'trigger'"):
        sql("at.gpkg", f"drop trigger {trigger}")  # they call GDAL's own functions
    with contextlib.closing(sqlite3.connect("at.gpkg", isolation_level=None)) as editor:
        editor.execute("pragma journal_mode=wal")
        editor.execute("update wells set v = 7")
        assert column(predict("--at", "at.gpkg", *RD), "v") == ["7"] * 5
        tool("cp", "at.gpkg", "copy.gpkg")
        tool("cp", "at.gpkg-wal", "copy.gpkg-wal")
    os.symlink("no/folder", "copy.gpkg-shm")  # it cannot be made, as in a read-only folder
    assert "latest edits" in predict("--at", "copy.gpkg", *RD, code=2).message
    os.remove("copy.gpkg-shm")
    assert column(predict("--at", "copy.gpkg", *RD), "v") == ["7"] * 5
