"""The program under OpenMP's and OpenBLAS's settings, and under limits on its addresses."""

import os
import resource
from pathlib import Path

import numpy as np
import pytest
from conftest import PROGRAM, call, krigo, write_points
from numpy.testing import assert_allclose

SANITIZED = b"__asan_init" in Path(PROGRAM).read_bytes()  # which reserves terabytes of addresses
CPU = Path("/proc/cpuinfo").read_text()
JOB = ["predict", "obs.csv", "--value", "v", "--at", "at.csv", "--mean", 0, "--noise-sd", 0.5]
JOB += ["--kernel", "exponential(variance=1,length=1)"]


@pytest.fixture
def mean():
    """Writes a job that is large enough for threads, and returns its answer by dense formulas."""
    rng = np.random.default_rng(0)
    sites, values = rng.random((703, 2)), rng.normal(size=700)
    write_points("obs.csv", sites[3:], v=values)
    write_points("at.csv", sites[:3])
    k = np.exp(-np.linalg.norm(sites[:, None] - sites[3:], axis=2))
    return k[:3] @ np.linalg.solve(k[3:] + np.eye(700) / 4, values)


@pytest.mark.parametrize(
    "setting",
    [
        "OMP_THREAD_LIMIT=1",
        "OMP_THREAD_LIMIT=3",
        "OMP_DYNAMIC=true",
        "OMP_MAX_ACTIVE_LEVELS=0",
        "OMP_NUM_THREADS=4,3,2",
        "OMP_STACKSIZE=1000000G",
        "GOMP_STACKSIZE=1000000G",
    ],
)
@pytest.mark.parametrize("threads", [[], ["--threads", 8]])
def test_fewer_threads_than_asked_for(mean, setting, threads):
    run = krigo(*JOB, *threads, env=os.environ | dict([setting.split("=")]), timeout=30)
    assert_allclose(run["mean"], mean, atol=1e-9)


@pytest.mark.skipif(SANITIZED, reason="ASan cannot start under a cap")
@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
@pytest.mark.parametrize("threads", [1, 64])
def test_a_cap_on_addresses_gives_the_answer_or_a_refusal(mean, limit, threads):
    codes = []
    for megabytes in [100, *range(130, 200, 5), 300, 900, 2000]:

        def cap(size=megabytes << 20):
            resource.setrlimit(limit, (size, size))

        done = call(*JOB, "--threads", threads, preexec_fn=cap, timeout=30)
        codes.append(done.returncode)
        if done.returncode:
            assert "krigo: failed" in done.stderr
            assert "ulimit -v" in done.stderr
        else:
            table = np.genfromtxt(done.stdout.splitlines(), delimiter=",", names=True)
            assert_allclose(table["mean"], mean, atol=1e-9)
    assert (codes[0], set(codes), codes[-3:]) == (1, {0, 1}, [0, 0, 0])


@pytest.mark.skipif(SANITIZED, reason="ASan cannot start under a cap")
def test_gdal_and_the_blas_that_it_loads_do_not_hang_under_a_cap(mean):
    plain = {name: value for name, value in os.environ.items() if name != "OPENBLAS_NUM_THREADS"}

    def run(megabytes):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)

        done = call(*JOB, "--crs", "EPSG:28992", preexec_fn=cap, env=plain, timeout=30)
        return done.returncode, "ulimit -v" in done.stderr

    assert {run(megabytes) for megabytes in range(200, 750, 50)} == {(0, False), (1, True)}


def test_a_cap_on_open_files_gives_every_output_or_a_refusal(mean):
    outputs = {"-o": "out.csv", "--json": "out.json"}
    words = [word for pair in outputs.items() for word in pair]
    for most in range(5, 30):

        def cap(most=most):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

        if call(*JOB, *words, preexec_fn=cap).returncode == 0:
            break
    assert all(Path(name).stat().st_size > 0 for name in outputs.values())


@pytest.mark.skipif("avx2" not in CPU, reason="an old or other CPU")
@pytest.mark.parametrize("named", [None, "Prescott", "Sandybridge", "Haswell"])
def test_the_blas_kernels_are_the_users_or_else_the_widest(mean, named):
    env = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS")}
    env |= {"OPENBLAS_CORETYPE": named} if named else {}
    widest = "SkylakeX" if "avx512vl" in CPU else "Haswell"
    assert f"BLAS: {named or widest}\n" in call("--version", env=env).stdout
    assert_allclose(krigo(*JOB, env=env)["mean"], mean, atol=1e-9)
