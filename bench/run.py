"""Times krigo beside its peers, and writes the results into docs/benchmarks.md and README.md."""

import argparse
import hashlib
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from functools import partial
from importlib.metadata import version
from pathlib import Path

import jobs_approximate
import jobs_default
import jobs_exact
from measure import BENCH, BUILD, run_peer
from peers import UNIT_FLOPS
from rows import Job, Row
from tables import HEADER, full_line, full_table, rewrite, summary

JOBS = {job.__name__: job for job in jobs_default.JOBS + jobs_exact.JOBS + jobs_approximate.JOBS}
PACKAGES = "numpy scipy scikit-learn gpytorch torch pykrige pylibkriging gpboost"


def krigo_version() -> list[str]:
    return subprocess.check_output([BUILD / "krigo", "--version"], text=True).split()


def processor() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{os.cpu_count()} cores ({model[1] if model else 'unknown processor'})"


def describe_machine(unit: float) -> str:
    gstat = subprocess.check_output(["Rscript", "-e", "cat(format(packageVersion('gstat')))"])
    packages = ", ".join(f"{name} {version(name)}" for name in PACKAGES.split())
    return (
        f"{processor()}, on which a unit is {unit:.2f} s: numpy's dgemm reaches "
        f"{UNIT_FLOPS / unit / 1e9:.0f} GFLOP/s.\n{' '.join(krigo_version())}.\n"
        f"{packages}, gstat {gstat.decode()}."
    )


def measure(job: Job, kept: Path, unit: float) -> None:
    """Prints the job's rows as they come, and keeps them if it ends well."""
    kept.unlink(missing_ok=True)
    rows: list[Row] = []
    start = time.perf_counter()
    try:
        for row in job():
            print(full_line(row, unit, rows[-1] if rows else None), flush=True)
            rows.append(row)
        kept.write_bytes(pickle.dumps(rows))
    except Exception:  # the other jobs go on
        traceback.print_exc()
    print(f"{kept.name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--only", nargs="+", choices=JOBS, help="run these, and write no page")
    part.add_argument("--resume", action="store_true", help="run the jobs that have no rows yet")
    parser.add_argument(
        "--satellite",
        type=lambda text: Path(text).resolve(),
        help="a folder with satellite_train.csv and satellite_test.csv (lon, lat, temp)",
    )
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    jobs = {name: JOBS[name] for name in options.only or JOBS}
    if options.satellite:
        jobs["satellite"] = partial(jobs_default.satellite, options.satellite)
    for setting in ["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]:  # each peer picks its best kernels
        os.environ.pop(setting, None)
    build = krigo_version()
    os.environ["BENCH_BLAS"] = build[build.index("BLAS:") + 1]

    # One folder for each build of krigo, so that a table never mixes two.
    kept = BUILD / "timings" / hashlib.sha256((BUILD / "krigo").read_bytes()).hexdigest()[:12]
    if not options.only and not options.resume:
        shutil.rmtree(kept.parent, ignore_errors=True)
    kept.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if not (kept / "unit").exists():
            (kept / "unit").write_text(str(run_peer("dgemm").seconds))
        unit = float((kept / "unit").read_text())
        print(HEADER, flush=True)
        for name, job in jobs.items():
            if not (options.resume and (kept / name).exists()):
                measure(job, kept / name, unit)
        os.chdir(BENCH)

    if failed := [name for name in jobs if not (kept / name).exists()]:
        sys.exit(f"Failed: {', '.join(failed)}. The other jobs' rows are kept for --resume.")
    if not options.only:
        rows = [row for name in jobs for row in pickle.loads((kept / name).read_bytes())]
        table = f"{full_table(rows, unit)}\n\n{describe_machine(unit)}"
        rewrite(BENCH.parent / "docs/benchmarks.md", table)
        rewrite(BENCH.parent / "README.md", f"{summary(rows)}\n\nOn {processor()}.")


if __name__ == "__main__":
    main()
