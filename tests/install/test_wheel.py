"""The repaired wheel, as installed in the environment that runs these tests."""

import importlib.metadata
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.licenses import canonicalize_license_expression

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(sys.executable).with_name("krigo")
FILES = [Path(file.locate()).resolve() for file in importlib.metadata.files("krigo")]
BINARIES = [f for f in FILES if f.match("krigo/libkrigo.so") or f.match("krigo/bin/krigo")]
BUNDLED = [file for file in FILES if file.parent.name == "krigo.libs"]
JOB = [PROGRAM, "predict", ROOT / "examples/meuse.csv", "--value", "zinc", "--cell", "200"]


def run(*command, **variables):
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_it_needs_only_what_every_linux_has():
    assert len(BINARIES) == 2
    found = re.findall(r"(\S+)\.so\S* => (\S+)", run("ldd", *BINARIES))
    outside = {name for name, path in found if Path(path).resolve() not in BUNDLED}
    assert outside <= {
        f"lib{name}" for name in ["c", "m", "dl", "rt", "pthread", "gcc_s", "stdc++", "z"]
    }


def test_it_holds_licences_but_neither_gdal_nor_the_example_data():
    index = next(file for file in FILES if file.parts[-2:] == ("bundled", "README"))
    licences = dict(re.findall(r"(?m)^(lib[^. ]+)\S*  (\S+)", index.read_text()))
    assert len(BUNDLED) + 1 == len(licences) > 5
    for library in [*BUNDLED, Path("libopenblas.a")]:
        name = re.sub(r"-[0-9a-f]{8}$", "", library.name.split(".")[0])
        assert (index.parent / licences[name]).stat().st_size > 500
    assert [f for f in FILES if "gdal" in f.name or f.suffix in (".csv", ".geojson")] == []
    assert any(file.name == "py.typed" for file in FILES)


def test_the_licence_field_names_what_it_bundles():
    metadata = importlib.metadata.metadata("krigo")
    expression = metadata["License-Expression"]
    assert canonicalize_license_expression(expression) == expression
    terms = expression.split(" AND ")
    openblas, libcsv, libgomp = "BSD-3-Clause", "LGPL-2.1-or-later", "GCC-exception-3.1"
    assert terms[0] == "MIT" and {openblas, libcsv} < set(terms) and libgomp in expression
    texts = {str(file).split("/licenses/")[1] for file in FILES if "licenses" in file.parts}
    assert set(metadata.get_all("License-File")) == texts


def test_a_library_of_no_known_licence_stops_the_build(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from wheel_licences import expression_for

    known = [Path("libjansson.so.4"), Path("libsleef.so.3")]
    assert expression_for("MIT", known) == "MIT AND BSL-1.0"
    with pytest.raises(SystemExit, match="libnew.so.1, of no known licence"):
        expression_for("MIT", [*known, Path("libnew.so.1")])


@pytest.mark.skipif(
    platform.libc_ver()[1] > "2.36", reason="built on a newer system than Debian 12"
)
def test_it_admits_the_glibc_of_ubuntu_22_04():
    tags = importlib.metadata.distribution("krigo").read_text("WHEEL")
    needs = re.findall(r"GLIBC_2\.(\d+)", run("readelf", "-V", *BINARIES, *BUNDLED))
    assert max(map(int, needs)) <= int(re.search(r"Tag: .*manylinux_2_(\d+)", tags)[1]) <= 35


@pytest.mark.skipif("avx2" not in Path("/proc/cpuinfo").read_text(), reason="an old or other CPU")
def test_the_blas_kernels_are_those_that_the_user_names():
    code = "import krigo; print(krigo.build_info()['blas'])"
    for command in ([sys.executable, "-c", code], [PROGRAM, "--version"]):
        assert "Sandybridge" in run(*command, OPENBLAS_CORETYPE="Sandybridge")


@pytest.mark.parametrize("modules", ["krigo._capi, sklearn.cluster", "sklearn.cluster, krigo"])
def test_it_works_beside_the_other_wheels_blas_and_openmp(modules):
    code = f"""
import {modules}, numpy as np, threadpoolctl
X = np.random.default_rng(0).uniform(size=(400, 2))
for _ in range(2):
    sklearn.cluster.KMeans(2, n_init=1).fit(X)
    model = krigo.Kriging("exponential(variance=1, length=1)", 1, 0, threads=2).fit(X, X[:, 0])
    K = model.model_.covariance(X)
    np.testing.assert_allclose(model.predict(X), K @ np.linalg.solve(K + np.eye(400), X[:, 0]))
pools = threadpoolctl.threadpool_info()
print(*(pool["user_api"] for pool in pools if "krigo.libs" in pool["filepath"]))
"""
    assert run(sys.executable, "-c", code).split() == ["openmp"]


def test_the_command_uses_the_systems_gdal(tmp_path):
    run(*JOB, "--crs", "EPSG:28992", "-o", tmp_path / "map.tif")
    assert "Amersfoort" in run("gdalinfo", tmp_path / "map.tif")


def test_pictures_have_text_on_a_machine_without_fonts(tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    pictures = set()
    for name in ("zinc", "tin"):
        table = (ROOT / "examples/meuse.csv").read_text().replace("zinc", name)
        (tmp_path / "soil.csv").write_text(table)
        job = [PROGRAM, "predict", tmp_path / "soil.csv", "--value", name, "--cell", "200"]
        run(*job, "-o", tmp_path / "map.png", FONTCONFIG_FILE=str(tmp_path / "fonts.conf"))
        pictures.add((tmp_path / "map.png").read_bytes())
    assert len(pictures) == 2, "the titles are all that differs"
