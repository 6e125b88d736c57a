"""`make install`, and what a C programmer then does outside the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/reference/c.md").read_text()


def shell(command, cwd=None, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        ["bash", "-ec", command], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def block(language, holding=""):
    return next(b for b in re.findall(f"(?ms)^```{language}\n(.*?)^```", PAGE) if holding in b)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    shell(f"make install PREFIX=/opt/krigo DESTDIR={stage}", ROOT)
    return stage / "opt/krigo"


@pytest.fixture(scope="module")
def library(prefix):
    return next(prefix.rglob("libkrigo.so.0.2"))


def assert_is_the_kriging_answer(printed):
    variance, mean, sd = map(float, re.findall(r"(?:variance=|depth |sd )([\d.]+)", printed))
    sites, y = (np.array(row.split(","), float) for row in re.findall(r"\[\] = {(.*)}", PAGE))
    sites = np.vstack([sites.reshape(-1, 2), [60, 60]])
    s = np.sqrt(3) * np.linalg.norm(sites[:, None] - sites, axis=2) / 300
    k = variance * (1 + s) * np.exp(-s)
    system = np.block([[k[:8, :8] + 0.01 * np.eye(8), np.ones((8, 1))], [np.ones(8), 0]])
    right = np.append(k[8, :8], 1)
    weights = np.linalg.solve(system, right)
    assert (mean, sd) == pytest.approx(
        (weights[:8] @ y, np.sqrt(variance - weights @ right)), abs=6e-4
    )


def test_the_example_builds_through_pkg_config(library, tmp_path):
    (tmp_path / "wells.c").write_text(block("c"))
    command = block("console", "pkg-config").strip() + " -std=c11 -Wall -Wextra -Wpedantic -Werror"
    paths = {"PKG_CONFIG_PATH": library.parent / "pkgconfig", "LD_LIBRARY_PATH": library.parent}
    assert_is_the_kriging_answer(shell(command + "; ./wells", tmp_path, **paths))


def test_the_example_builds_through_cmake(prefix, tmp_path):
    (tmp_path / "wells.c").write_text(block("c"))
    (tmp_path / "CMakeLists.txt").write_text(block("cmake"))
    shell("cmake -G Ninja -B out; cmake --build out", tmp_path, CMAKE_PREFIX_PATH=prefix)
    assert_is_the_kriging_answer(shell("out/wells", tmp_path))


def test_the_library_exports_its_headers_calls_and_nothing_else(prefix, library):
    exported = shell(f"nm -D --defined-only --format=just-symbols {library}").split()
    headers = "".join(header.read_text() for header in prefix.glob("include/krigo/*.h"))
    declared = re.findall(r"(?m)^KRIGO_API [^(]*?(krigo_\w+)\(", headers)
    assert sorted(exported) == sorted(declared)
    assert "soname: [libkrigo.so.0.2]" in shell(f"readelf -d {library}")


def test_both_binaries_keep_their_blas_to_themselves(prefix, library):
    for binary in (prefix / "bin/krigo", library):
        assert not re.search("blas|lapack", shell(f"ldd {binary}"))
        assert not re.search("cblas_|gotoblas|dpotrf", shell(f"nm -D {binary}"))


def test_the_program_writes_a_geotiff(prefix, tmp_path):
    shutil.copy(ROOT / "examples/meuse.csv", tmp_path)
    job = f"{prefix}/bin/krigo predict meuse.csv --value zinc --cell 200 --crs EPSG:28992 -o"
    shell(f"{job} map.tif; {job} map.csv", tmp_path)
    assert "Amersfoort" in shell("gdalinfo map.tif", tmp_path)
    x, y, mean = (tmp_path / "map.csv").read_text().splitlines()[40].split(",")[:3]
    stored = shell(f"gdallocationinfo -valonly -b 1 -geoloc map.tif {x} {y}", tmp_path)
    assert float(stored) == pytest.approx(float(mean))


def completions(prefix, line):
    script = f"source {prefix}/share/bash-completion/completions/krigo; COMP_WORDS=({line}); "
    script += "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _krigo; "
    return shell(script + """printf '%s\\n' "${COMPREPLY[@]}" """)


def test_completion_and_the_man_page_know_every_option(prefix):
    assert completions(prefix, "krigo pre") == "predict\n"
    assert completions(prefix, "krigo predict --engine v") == "vecchia\n"
    page = f"man --warnings -l {prefix}/share/man/man1/krigo.1"
    assert shell(page + " 2>&1 >/dev/null", LC_ALL="C.UTF-8") == ""
    text = shell(page, LC_ALL="C.UTF-8")
    commands = completions(prefix, "krigo ''").split()[:-2]
    assert len(commands) >= 10
    for command in commands:
        options = re.findall(r"(?m)^  (-\S+)", shell(f"{prefix}/bin/krigo {command} --help"))
        assert completions(prefix, f"krigo {command} -").split() == options
        assert [option for option in options if f" {option}" not in text] == []
