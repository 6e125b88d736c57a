"""A result appears whole or not at all, and never in place of another file of the call."""

import json
import os
import pty
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, call, krigo, write_table

MODEL = ["--value", "v", "--kernel", "exponential(variance=1, length=1)", "--noise-sd", "0.1"]
PREDICT = ["predict", "obs.csv", *MODEL]


@pytest.fixture(autouse=True)
def readings(scratch_folder):
    write_table("obs.csv", x=[0, 1, 0], y=[0, 0, 1], v=[1, 2, 1.5])
    Path("old.csv").write_text("earlier result")


def untouched(*more):
    names = {"obs.csv", "old.csv", *more}
    return set(os.listdir()) == names and Path("old.csv").read_text() == "earlier result"


@pytest.mark.parametrize(
    "options",
    [
        ["-o", "./obs.csv"],
        ["--json", "link.csv"],
        ["--report", "obs.csv"],
        ["--json", "obs.csv", "--no-such-option"],
        ["--typo", "old.csv", "--json", "old.csv"],
        ["-o", "old.csv", "--json", "./old.csv"],
        ["--report", "new", "--json", "new"],
        ["-o", "old.csv", "--covariates", "h=old.csv"],
        ["-o", "old.csv", "--crs", "old.csv"],
        ["-o", "missing/out.csv"],
        ["-o", "."],
        ["-o", "out.xlsx"],
    ],
    ids=" ".join,
)
def test_a_clash_or_an_impossible_path_is_refused(options):
    before = Path("obs.csv").read_text()
    os.symlink("obs.csv", "link.csv")
    assert call(*PREDICT, "--grid", "2x2", *options).returncode == 2
    assert untouched("link.csv") and Path("obs.csv").read_text() == before


@pytest.mark.parametrize(
    "ending", ["dxf", "GRD", "xyz", "nc4", "h5", "csv.gz", "7z", "sqlite", "geojsonl"]
)
def test_a_table_is_not_written_under_another_formats_name(ending):
    done = call(*PREDICT, "--grid", "2x2", "-o", f"map.{ending}")
    assert done.returncode == 2 and ".csv, .tsv, .tif" in done.stderr and untouched()


@pytest.mark.parametrize("link", ["link", "link.csv", "link.tif", "link.gpkg", "link.png"])
def test_nor_through_a_link(link):
    os.symlink("map.dxf", link)
    done = call(*PREDICT, "--grid", "2x2", "-o", link)
    assert done.returncode == 2 and "map.dxf" in done.stderr and untouched(link)


@pytest.mark.parametrize(
    "name",
    [
        "map",
        "map.CSV",
        "map.txt",
        "map.dat",
        "map.csv.tmp",
        "zinc_0.5m",
        "tmp.qxBvTe",
        ".map",
        "run.a/map",
    ],
)
def test_a_name_that_promises_no_other_format_takes_a_table(name):
    os.mkdir("run.a")
    assert len(krigo(*PREDICT, "--grid", "2x2", out=name)["mean"]) == 4


def test_a_link_is_followed_and_permissions_stay():
    os.symlink("old.csv", "link.csv")
    os.chmod("old.csv", 0o600)
    krigo(*PREDICT, "--grid", "2x2", out="link.csv")
    assert Path("link.csv").is_symlink() and Path("old.csv").read_text().startswith("x,y,mean")
    assert Path("old.csv").stat().st_mode & 0o777 == 0o600


def test_standard_output_is_written_to_and_not_replaced():
    with open("old.csv", "a") as log:
        call(*PREDICT, "--grid", "2x2", "-o", "/dev/stdout", capture_output=False, stdout=log)
    assert Path("old.csv").read_text().startswith("earlier resultx,y,mean")
    done = call(*PREDICT, "--grid", "2x2", "-o", "/dev/null", "--json", "-")
    assert json.loads(done.stdout)["status"] == "ok"


def test_a_closed_standard_error_does_not_spoil_the_result():
    call(*PREDICT, "--grid", "2x2", "-o", "old.csv", preexec_fn=lambda: os.close(2))
    assert Path("old.csv").read_text() == call(*PREDICT, "--grid", "2x2").stdout


def test_a_reader_that_stops_early_is_no_failure():
    command = [PROGRAM, *PREDICT, "--grid", "100x100", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"x,y,mean,sd,sd_obs\n"
        process.stdout.close()
    assert process.returncode == 0


@pytest.mark.parametrize("ending", [".csv", ".tif", ".gpkg", ".geojson", ".png"])
def test_a_disk_that_fills_exits_1_and_damages_nothing(ending):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    out = Path("map" + ending)
    out.write_text("earlier result")
    options = ["--grid", "60x60", "--crs", "EPSG:4326", "--geometry", "plane"]
    assert "map" in krigo(*PREDICT, *options, out=out, code=1, preexec_fn=small_disk).message
    assert untouched("summary.json", out.name) and out.read_text() == "earlier result"


def test_no_result_without_its_summary():
    done = call(*PREDICT, "--grid", "2x2", "-o", "old.csv", "--json", "/dev/full")
    assert done.returncode == 1 and "disk space" in done.stderr and untouched()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_progress_shows_on_a_terminal_and_stopping_leaves_nothing(stop):
    screen, terminal = pty.openpty()
    command = [PROGRAM, *PREDICT, "--grid", "9000x9000", "-o", "old.csv", "--json", "s.json"]
    process = subprocess.Popen(
        [*command, "--threads", "1"],
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(terminal)
    shown = os.read(screen, 100)
    process.send_signal(stop)
    assert process.wait() == -stop and b"Predicting" in shown and untouched()
    os.close(screen)


def test_a_refusal_has_a_report_too():
    krigo(*PREDICT, "--at", "<nowhere>.csv", "--report", "r.html", code=2)
    assert "Cannot read &lt;nowhere&gt;.csv" in Path("r.html").read_text()
