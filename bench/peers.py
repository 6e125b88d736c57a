"""The peers' side of each job. `python peers.py NAME` runs one in a process of its own, so that its
peak memory is its own: it reads job.npz and writes answer.npz, both in the current folder.

Only the in-memory call is timed. Where a peer predicts a sample of the targets, `setup` is the part
of its time that does not grow with their number.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Answer = dict[str, Any]

LENGTH = 0.1
NOISE_VARIANCE = 0.01
UNIT_SIDE = 4000  # a unit of time is one product of two such square matrices
UNIT_FLOPS = 2 * UNIT_SIDE**3


class Stopwatch:
    def __init__(self) -> None:
        self.start = time.perf_counter()

    def lap(self) -> float:
        before, self.start = self.start, time.perf_counter()
        return self.start - before


def turns(most: int = 3) -> Iterator[int]:
    """The turns at a timed job, for krigo and peers alike. None starts after five seconds."""
    start = time.perf_counter()
    for turn in range(most):
        yield turn
        if time.perf_counter() - start > 5:
            return


def known_blas() -> dict[str, str]:
    """For a peer whose OpenBLAS may be too old to know this CPU: the kernels that krigo uses."""
    return {"OPENBLAS_CORETYPE": os.environ["BENCH_BLAS"]}


def matern32(distance: Array) -> Array:
    s = np.sqrt(3) / LENGTH * distance
    correlation: Array = (1 + s) * np.exp(-s)
    return correlation


def scikit_learn(x: Array, y: Array, at: Array) -> Answer:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import Matern

    watch = Stopwatch()
    model = GaussianProcessRegressor(Matern(LENGTH, nu=1.5), alpha=NOISE_VARIANCE, optimizer=None)
    model.fit(x, y)
    setup = watch.lap()
    size = max(500, len(x) // 2)  # chunks are much faster than one call for all targets
    chunks = np.split(at, range(size, len(at), size))
    mean, sd = np.hstack([model.predict(chunk, return_std=True) for chunk in chunks])
    return {"setup": setup, "seconds": watch.lap(), "mean": mean, "sd": sd}


def gpytorch(x: Array, y: Array, at: Array) -> Answer:
    """By Cholesky in doubles, since its iterative default does not give the same answer."""
    import gpytorch as gp
    import torch

    class Model(gp.models.ExactGP):  # type: ignore[misc]
        def forward(self, points: Any) -> Any:
            zero = torch.zeros(len(points), dtype=torch.float64)
            return gp.distributions.MultivariateNormal(zero, self.kernel(points))

    watch = Stopwatch()
    model = Model(torch.tensor(x), torch.tensor(y), gp.likelihoods.GaussianLikelihood())
    model.kernel = gp.kernels.MaternKernel(nu=1.5)
    model.double().eval()
    model.kernel.lengthscale = torch.tensor(LENGTH, dtype=torch.float64)
    model.likelihood.noise = torch.tensor(NOISE_VARIANCE, dtype=torch.float64)
    with torch.no_grad(), gp.settings.max_cholesky_size(10**6), gp.settings.fast_pred_var():
        model(torch.tensor(at[:1]))
        setup = watch.lap()
        chunks = (model(chunk) for chunk in torch.tensor(at).split(1000))
        mean, sd = np.hstack([np.array([c.mean.numpy(), c.stddev.numpy()]) for c in chunks])
    return {"setup": setup, "seconds": watch.lap(), "mean": mean, "sd": sd}


def pykrige(x: Array, y: Array, at: Array) -> Answer:
    """Ordinary kriging, the only kind it has, with the noise as its nugget."""
    from pykrige.ok import OrdinaryKriging

    watch = Stopwatch()
    model = OrdinaryKriging(
        *x.T,
        y,
        variogram_model="custom",
        variogram_parameters=[],
        variogram_function=lambda _, distance: 1 + NOISE_VARIANCE - matern32(distance),
    )
    building = watch.lap()
    model.execute("points", *at[:1].T)
    inverting = watch.lap()  # every call repeats this
    mean, variance = model.execute("points", *at.T)
    seconds = watch.lap() - inverting
    sd = np.sqrt(np.asarray(variance) - NOISE_VARIANCE)
    return {"setup": building + inverting, "seconds": seconds, "mean": np.asarray(mean), "sd": sd}


def gstat(x: Array, y: Array, at: Array, job: str = "simple") -> Answer:
    np.savetxt("gstat_readings.txt", np.c_[x, y])
    np.savetxt("gstat_targets.txt", at)
    script = Path(__file__).with_name("gstat.R")
    env = os.environ | known_blas() | {"OPENBLAS_NUM_THREADS": "1"}  # it has a process a core
    call = ["Rscript", str(script), job, str(LENGTH), str(NOISE_VARIANCE)]
    setup, seconds = map(float, subprocess.check_output(call, text=True, env=env).split())
    mean, variance = np.hsplit(np.loadtxt("gstat_answer.txt"), 2)
    return {"setup": setup, "seconds": seconds, "mean": mean, "sd": np.sqrt(variance)}


def gstat_cokriging(x: Array, y: Array, at: Array) -> Answer:
    return gstat(x, y, at, "cokriging")


def gstat_space_time(x: Array, y: Array, at: Array) -> Answer:
    return gstat(x, y, at, "space_time")


def scikit_learn_fit(x: Array, y: Array) -> Answer:
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

    watch = Stopwatch()
    model = GaussianProcessRegressor(ConstantKernel() * Matern(nu=1.5) + WhiteKernel()).fit(x, y)
    return {"seconds": watch.lap(), "value": model.log_marginal_likelihood_value_}


def libkriging_fit(x: Array, y: Array) -> Answer:
    """By default it fits a constant mean and a length for each axis, by maximum likelihood."""
    os.environ.update(known_blas())
    import pylibkriging

    watch = Stopwatch()
    model = pylibkriging.Kriging(y, x, "matern3_2", noise="nugget")
    return {"seconds": watch.lap(), "value": model.logLikelihood()}


def numpy_placement(x: Array) -> Answer:
    """Greedy mutual information as two partial Cholesky factorisations, of Σ and its inverse."""
    from scipy.linalg import lapack
    from scipy.spatial.distance import cdist

    watch = Stopwatch()
    n, sensors = len(x), 50
    sigma = matern32(cdist(x, x))
    sigma.flat[:: n + 1] += NOISE_VARIANCE
    inverse = lapack.dpotri(lapack.dpotrf(sigma.T, lower=1)[0], lower=1, overwrite_c=1)[0]
    pivots = np.array([sigma.diagonal(), inverse.diagonal()])
    factors = np.zeros((2, sensors, n))
    value = 0.0
    for step in range(sensors):
        site = int(np.argmax(pivots[0] * pivots[1]))
        value += np.log(pivots[0, site] * pivots[1, site]) / 2
        columns = np.array([sigma[site], np.r_[inverse[site, :site], inverse[site:, site]]])
        columns -= np.einsum("mk,mkn->mn", factors[:, :step, site], factors[:, :step])
        factors[:, step] = columns / np.sqrt(pivots[:, [site]])
        pivots -= factors[:, step] ** 2
    return {"seconds": watch.lap(), "value": value}


def gpboost_model(x: Array, **options: object) -> Any:
    """By default it has a Matérn 3/2 kernel and 20 neighbours, and predicts from 40."""
    import gpboost

    threads = os.cpu_count()
    return gpboost.GPModel(
        gp_coords=x, gp_approx="vecchia", num_parallel_threads=threads, **options
    )


def gpboost_fit(x: Array, y: Array, at: Array, likelihood: str = "gaussian") -> Answer:
    import gpboost  # noqa: F401  (loading it is not timed)

    watch = Stopwatch()
    model = gpboost_model(x, likelihood=likelihood)
    model.fit(y=y, X=np.ones((len(x), 1)))
    predicted = model.predict(gp_coords_pred=at, X_pred=np.ones((len(at), 1)), predict_var=True)
    return {"seconds": watch.lap(), "mean": predicted["mu"]}


def gpboost_presence(x: Array, y: Array, at: Array) -> Answer:
    return gpboost_fit(x, y, at, "bernoulli_logit")


def gpboost_likelihood(x: Array, y: Array) -> Answer:
    """Without a gradient, for which it has no call."""
    model = gpboost_model(x, cov_fct_shape=0.5, num_neighbors=30)
    model.neg_log_likelihood(cov_pars=np.array([0.02, 2, 1.0]), y=y)
    watch = Stopwatch()
    value = -model.neg_log_likelihood(cov_pars=np.array([NOISE_VARIANCE, 1, LENGTH]), y=y)
    return {"seconds": watch.lap(), "value": value}


def dgemm() -> Answer:
    a = np.random.default_rng(0).random((UNIT_SIDE, UNIT_SIDE))
    watch = Stopwatch()
    np.dot(a, a)
    return {"seconds": watch.lap()}


if __name__ == "__main__":
    job = dict(np.load("job.npz"))
    peer: Callable[..., Answer] = globals()[sys.argv[1]]
    answers = [{"setup": 0.0, **peer(**job)} for _ in turns()]
    np.savez("answer.npz", **min(answers, key=lambda answer: answer["setup"] + answer["seconds"]))
