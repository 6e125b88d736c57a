"""Covariance matrices of the caller's own making."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _capi as c
from ._arrays import index_of, matrix, require_same_order
from ._audit import Audit, Floats
from ._capi import lib
from ._context import Context, Settings, announce, number


@dataclass(frozen=True)
class Checked:
    """`kind` is "positive_definite" or "singular"; `condition` is for a unit diagonal."""

    kind: str
    rank: int
    condition: float
    audit: Audit = field(repr=False)


@dataclass(frozen=True, eq=False)
class Conditioned:
    """The targets' posterior. `weights` is targets by observations.

    The bounds are on the round-off in each mean and variance; `roundoff_variance` holds for every
    entry of `covariance`. `claim_agrees` is None if nothing was claimed.
    """

    mean: Floats
    covariance: Floats
    weights: Floats
    mean_bound: Floats
    variance_bound: Floats
    roundoff_mean: float
    roundoff_variance: float
    claim_agrees: bool | None
    audit: Audit = field(repr=False)

    @property
    def sd(self) -> Floats:
        sd: Floats = np.sqrt(np.diag(self.covariance))
        return sd


def examine(context: Context, covariance: Any) -> Checked:
    summary = c.MatrixSummary()
    context.call(lib.krigo_check_matrix, matrix("The matrix", covariance), summary)
    return Checked(c.MATRIX_KINDS[summary.kind], summary.rank, summary.condition, context.audit())


def check(covariance: Any, *, threads: int | None = None) -> Checked:
    """Tests a covariance matrix. One that is singular to within round-off is valid.

    Any other fault raises `InvalidModelError`, whose `witness` v shows that vᵀKv < 0.
    """
    checked = examine(Context(Settings(threads)), covariance)
    announce(checked.audit)
    return checked


def solve(
    context: Context, noise_sd: float | None, target_noise_sd: float, **given: Any
) -> Conditioned:
    """`given` holds the matrices of krigo_blocks."""
    blocks = c.Blocks(**{name: matrix(name, values) for name, values in given.items()})
    blocks.target_noise_sd = number("target_noise_sd", target_noise_sd)
    if noise_sd is not None:
        blocks.noise_sd = c.pointer(np.array([number("noise_sd", noise_sd)]))
    # Shapes that do not fit are the library's to refuse, so they must not exhaust memory here.
    t, n = min(blocks.kss.rows, blocks.kss.columns), min(blocks.kxx.rows, blocks.kxx.columns)
    shapes = {"mean": t, "covariance": (t, t), "weights": (t, n)}
    shapes |= {"mean_bound": t, "variance_bound": t}
    arrays = {name: np.empty(shape) for name, shape in shapes.items()}
    result = c.Conditioned(**{name: c.pointer(array) for name, array in arrays.items()})
    context.call(lib.krigo_condition, blocks, result)
    claimed = bool(blocks.claimed_mean.values or blocks.claimed_cov.values)
    return Conditioned(
        roundoff_mean=result.roundoff_mean,
        roundoff_variance=result.roundoff_variance,
        claim_agrees=result.claim_agrees if claimed else None,
        audit=context.audit(),
        **arrays,
    )


def condition(
    kxx: Any,
    ksx: Any,
    kss: Any,
    y: Any,
    *,
    noise_sd: float | None = None,
    noise_cov: Any = None,
    mean_x: Any = None,
    mean_s: Any = None,
    target_noise_sd: float = 0,
    claimed_mean: Any = None,
    claimed_cov: Any = None,
    tolerance: float = 1e-6,
    threads: int | None = None,
) -> Conditioned:
    """The posterior at t targets from n observations `y`.

    `kxx` is n × n, `ksx` t × n and `kss` t × t. State the noise, as `noise_sd` (0 for exact
    readings) or `noise_cov`. The prior means are zero unless given. `target_noise_sd` predicts new
    readings and not the field. Another program's result, as `claimed_mean` and `claimed_cov` (a
    matrix, or the t variances), is judged under the finding "claim". With no observations the
    result is the prior.
    """
    observed = {"kxx": kxx, "y": y, "mean_x": mean_x, "noise_cov": noise_cov}
    wanted = {"ksx": ksx, "kss": kss, "mean_s": mean_s}
    wanted |= {"claimed_mean": claimed_mean, "claimed_cov": claimed_cov}
    require_same_order("kxx", index_of(kxx), "the columns of ksx", getattr(ksx, "columns", None))
    for name, values in observed.items():
        require_same_order("kxx", index_of(kxx), name, index_of(values))
    for name, values in wanted.items():
        require_same_order("kss", index_of(kss), name, index_of(values))
    context = Context(Settings(threads, tolerance=tolerance))
    result = solve(context, noise_sd, target_noise_sd, **observed, **wanted)
    announce(result.audit)
    return result
