"""A replaced result keeps nothing of the old one, and takes nothing from another data set."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, call, write_table
from test_gis import tool

MODEL = ["--kernel", "exponential(variance=1, length=1)", "--noise-sd", "0.1"]
PREDICT = ["predict", "obs.csv", *MODEL, "--grid", "8x8", "--crs", "EPSG:28992"]
WORLD = "1\n0\n0\n-1\n100\n200\n"


@pytest.fixture(autouse=True)
def readings(scratch_folder):
    write_table("obs.csv", x=[0, 1, 0], y=[0, 0, 1], old=[100, 101, 100.5], new=[1, 2, 1.5])


def write(name, value, *options, code=0):
    done = call(*PREDICT, "--value", value, "-o", name, *options)
    assert done.returncode == code, done.stderr
    return done.stderr


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.name != "obs.csv"}


def add_overviews(name, erdas=False):
    tool("gdaladdo", "-ro", "--config", "USE_RRD", "YES" if erdas else "NO", name, 2)


def test_a_geotiff_loses_its_overviews_mask_and_statistics():
    write("first.tif", "old")
    external = ["--config", "GDAL_TIFF_INTERNAL_MASK", "NO"]
    tool("gdal_translate", *external, "-mask", 1, "-co", "TFW=YES", "first.tif", "map.tif")
    os.remove("first.tif")
    add_overviews("map.tif")
    tool("gdalinfo", "-stats", "map.tif")
    Path("map.tif.vat.dbf").touch()
    assert {"map.tif.ovr", "map.tif.msk.ovr", "map.tif.aux.xml", "map.tfw"} < contents().keys()
    before = contents()
    write("map.tif", "absent", code=2)
    assert contents() == before
    assert "map.tif.ovr" in write("map.tif", "new")
    assert list(contents()) == ["map.tif"]
    assert json.loads(tool("gdalinfo", "-json", "-stats", "map.tif"))["bands"][0]["maximum"] < 3


@pytest.mark.parametrize("name", ["map.tif", "map.png"])
def test_sidecars_go_even_if_their_file_has_gone(name):
    write(name, "old")
    add_overviews(name, erdas=True)
    for sidecar in [name + ".OVR", name + ".aux.xml", name + "w", "map.wld"]:
        Path(sidecar).write_text(WORLD)
    os.remove(name)
    write(name, "new")
    assert list(contents()) == [name]


def test_a_link_and_its_target_both_lose_theirs():
    os.mkdir("maps")
    os.symlink("maps/first.tif", "map.tif")
    write("map.tif", "old")
    add_overviews("map.tif")
    add_overviews("maps/first.tif")
    write("map.tif", "new")
    assert list(Path().rglob("*.ovr")) == []


def test_what_belongs_to_another_data_set_stays():
    write("map.tiff", "old")
    add_overviews("map.tiff", erdas=True)
    others = "map.tfw map.wld map.pgw map.prj map.qml map.tiff.ovr map.tif.bak map.2.tfw map.rrd"
    for name in [*others.split(), "MAP.TIF", "MAP.TIF.ovr", "map.tif.aux"]:
        Path(name).write_text(WORLD)
    before = contents()
    write("map.tif", "new")
    assert before.items() < contents().items()
    write("map.tiff", "new")
    assert before.keys() - contents().keys() == {"map.aux", "map.tiff.ovr"}


def test_a_raster_with_no_ending_keeps_its_overviews():
    write("first.tif", "old")
    os.rename("first.tif", "map")
    add_overviews("map", erdas=True)
    write("map.tif", "new")
    assert Path("map.aux").exists()


def test_a_sidecar_that_is_an_input_is_refused():
    write("map.tif", "old")
    shutil.copy("map.tif", "map.tif.ovr")
    before = contents()
    assert "is an input" in write("map.tif", "new", "--covariates", "h=map.tif.ovr", code=2)
    assert contents() == before


def test_the_types_of_a_table_last_as_long_as_its_columns():
    write("map.csv", "old")
    Path("map.csvt").write_text("Real,Real,Real,Real,Real")
    write("map.csv", "new")
    assert Path("map.csvt").exists()
    write("map.csv", "new", "--above", 1)
    assert not Path("map.csvt").exists()


@contextlib.contextmanager
def editor(journal):
    with contextlib.closing(sqlite3.connect("p.gpkg", isolation_level=None)) as database:
        database.execute(f"pragma journal_mode={journal}")
        database.execute("update gpkg_contents set description = 'edited'")
        yield database


def fetch(query):
    with contextlib.closing(sqlite3.connect("p.gpkg")) as database:
        return database.execute(query).fetchone()[0]


@pytest.mark.parametrize(
    ("journal", "then"),
    [
        ("wal", "select 1"),
        ("wal", "pragma wal_checkpoint(truncate)"),
        ("delete", "begin immediate"),
    ],
)
def test_a_geopackage_is_not_replaced_under_its_editor(journal, then):
    write("p.gpkg", "old")
    with editor(journal) as database:
        database.execute(then)
        assert "open in another program" in write("p.gpkg", "new", code=2)
    assert fetch("select description from gpkg_contents") == "edited"
    write("p.gpkg", "new")
    assert list(contents()) == ["p.gpkg"] and fetch("select max(mean) from points") < 3


def test_an_editor_that_comes_during_the_work_is_noticed():
    write("p.gpkg", "old")
    os.mkfifo("pipe")
    words = [PROGRAM, "predict", "pipe", *PREDICT[2:], "--value", "new", "-o", "p.gpkg"]
    with subprocess.Popen(words) as process, open("pipe", "w") as pipe, editor("wal"):
        pipe.write(Path("obs.csv").read_text())
        pipe.close()
        assert process.wait() == 2
    assert fetch("select min(mean) from points") > 99


def test_the_edits_of_a_crashed_editor_are_kept_and_a_spent_journal_is_not():
    write("p.gpkg", "old")
    with editor("wal"):
        tool("cp", "p.gpkg", "q.gpkg")
        tool("cp", "p.gpkg-wal", "q.gpkg-wal")
    before = contents()
    assert "q.gpkg-wal holds edits" in write("q.gpkg", "new", code=2)
    assert contents() == before
    with editor("persist") as database:
        database.execute("update gpkg_contents set description = 'again'")
    assert Path("p.gpkg-journal").exists()
    write("p.gpkg", "new")
    assert not Path("p.gpkg-journal").exists()
