"""For each kind of output: a full disk or a kill spares the old file, and no input is replaced."""

import contextlib
import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, call, write_matrix, write_points, write_table

KERNEL = "--kernel exponential(variance=1,length=1)"
MODEL = f"obs.csv --value v {KERNEL} --noise-sd 0.1"
MAP = f"predict {MODEL} --grid 40x40 --crs EPSG:28992"
CONDITION = "condition --kxx k.csv --ksx k2.csv --kss k3.csv --y y.csv"

# Each call ends with an output's option and file.
WRITERS = [
    *(f"{MAP} -o old.{ending}" for ending in ["csv", "tif", "gpkg", "geojson", "png", "nc", "vti"]),
    f"predict {MODEL} --at at.csv --json old.json",
    f"predict {MODEL} --at at.csv --report old.html",
    f"fit {MODEL} -o old.json",
    f"validate {MODEL} -o old.tsv",
    f"variogram {MODEL} -o old.csv",
    f"simulate {MODEL} --at at.csv -o old.csv",
    f"covariance --at obs.csv {KERNEL} -o old.npy",
    f"{CONDITION} --noise-sd 0.1 -o old.csv",
    "place --covariance k.csv -k 2 -o old.csv",
    "learn pilot.csv --sites obs.csv --stationary -o old.json",
]

READERS = [
    "predict obs.csv --at at.csv --model model.json",
    f"predict obs.csv --value v {KERNEL} --noise-cov k.csv --cell 1 --mask area.json",
    f"predict {MODEL} --like grid.tif --covariates h=height.tif",
    f"validate {MODEL} --test at.csv",
    f"simulate {MODEL} --at at.csv",
    "covariance --at at.csv --model model.json",
    "check k.csv",
    f"{CONDITION} --noise-cov r.csv --mean-x mx.csv --mean-s ms.csv",
    "place --candidates at.csv --existing obs.csv --targets t.csv --model model.json -k 1",
    "place --region area.json --cell 1 --evaluate at.csv --model model.json --model other.json",
    "place --covariance k.csv --covariance k2.csv -k 1",
    "learn pilot.csv --sites obs.csv",
]


@pytest.fixture(autouse=True)
def inputs(scratch_folder):
    random = np.random.default_rng(0)
    ids = list("abcdef")
    write_points("obs.csv", random.random((6, 2)), id=ids, v=random.random(6))
    write_points("at.csv", random.random((3, 2)))
    write_table("pilot.csv", time=range(9), **dict(zip(ids, random.random((6, 9)), strict=True)))
    write_matrix("y.csv", random.random(6))
    for name in ["k.csv", "k2.csv", "k3.csv"]:
        write_matrix(name, np.eye(6) + 0.5)


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def words_over_an_old_file(line):
    words = line.split()
    Path(words[-1]).write_text("earlier result")
    return [*words, "--threads", "1", *([] if "-o" in words else ["-o", "/dev/null"])]


def short(line):
    return f"{line.split()[0]} {line.split()[-1]}"


@pytest.mark.parametrize("line", WRITERS, ids=short)
def test_a_disk_that_fills_at_the_last_byte(line):
    words, name = words_over_an_old_file(line), line.split()[-1]
    assert call(*words).returncode == 0
    room = Path(name).stat().st_size - 1
    if room < 1024 and b"libomp.so" in Path(PROGRAM).read_bytes():
        pytest.skip("LLVM's OpenMP cannot start unless it may write a file of 1 KB")
    Path(name).write_text("earlier result")
    before = contents()
    done = call(*words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    after = contents()
    assert done.returncode == 1 and name in done.stderr
    if " -o " not in line and after[name] != before[name]:  # the failure's own account
        assert b"failed" in after.pop(name) and before.pop(name)
    assert after == before


@pytest.mark.parametrize("line", WRITERS[4:], ids=short)
def test_no_output_is_written_under_another_formats_name(line):
    before = contents()
    done = call(*line.split()[:-1], "new.dxf")
    assert done.returncode == 2 and "as .dxf" in done.stderr and contents() == before


def is_writing(process):
    """Whether it holds a file that has no name yet, and has put something in it."""
    with contextlib.suppress(FileNotFoundError):
        for link in Path(f"/proc/{process.pid}/fd").iterdir():
            if os.readlink(link).endswith("(deleted)") and link.stat().st_size > 0:
                return True
    return False


@pytest.mark.parametrize("line", WRITERS, ids=short)
def test_a_kill_between_writing_and_publishing(line):
    """Another output goes to a full pipe, where the program waits before it replaces any file."""
    words = words_over_an_old_file(line)
    if "--json" in words:
        words[words.index("/dev/null")] = "-"
    else:
        words += ["--json", "-"]
    before = contents()
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, bytes(4096))
    os.set_blocking(writer, True)
    with subprocess.Popen([PROGRAM, *words], stdout=writer) as process:
        while process.poll() is None and not is_writing(process):
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.002)
        process.kill()
    os.close(reader)
    os.close(writer)
    assert process.returncode == -signal.SIGKILL and contents() == before


@pytest.mark.parametrize("line", READERS)
def test_no_output_may_name_an_input(line):
    names = [w.removeprefix("h=") for w in line.split() if w.endswith((".csv", ".json", ".tif"))]
    for name in names:
        Path(name).touch()
    os.symlink(".", "here")
    for name in names:
        before = Path(name).read_bytes()
        done = call(*line.split(), "-o", f"here/{name}")
        assert done.returncode == 2 and "is an input" in done.stderr, done.stderr
        assert Path(name).read_bytes() == before
