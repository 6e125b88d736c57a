"""A complete model conditioned on readings."""

import ctypes
import os
import threading
import uuid
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np

from . import _capi as c
from ._arrays import per_row
from ._audit import Audit, Floats, InvalidInputError
from ._capi import lib
from ._context import Context, Owned, Settings, choice, number, whole
from ._missing import Mask
from ._model import Model
from ._table import Sites

COLUMNS = ("mean", "sd", "sd_obs", "median", "lower", "upper", "mean_bound", "variance_bound")


@dataclass(frozen=True, eq=False)
class Prediction:
    """One entry a target in each array, in the data's units; the bounds are on the model's scale.

    `sd` is the field's and `sd_obs` a new reading's (NaN where its noise is unknown). `lower` and
    `upper` enclose the field with probability 0.95, and `above` is the probability that it exceeds
    the threshold. The exact engine proves `mean_bound` and `variance_bound` on the round-off. An
    approximate one leaves them NaN. For it and for blocks, the `approximation_` figures estimate
    the rms distance of `mean` and `sd` from exact, and the worst error of a mean in its own sds.
    """

    mean: Floats
    sd: Floats
    sd_obs: Floats
    median: Floats
    lower: Floats
    upper: Floats
    mean_bound: Floats
    variance_bound: Floats
    above: Floats | None
    approximation_mean: float
    approximation_sd: float
    approximation_worst: float
    audit: Audit = field(repr=False)

    def to_dict(self) -> dict[str, Floats]:
        """The arrays by name, as `pandas.DataFrame` takes them."""
        every = {own.name: getattr(self, own.name) for own in fields(self)}
        return {name: value for name, value in every.items() if isinstance(value, np.ndarray)}


class Coefficient(NamedTuple):
    """A term of the trend, for each unit of its column, on the model's scale."""

    name: str
    value: float
    sd: float


@dataclass(frozen=True)
class Request:
    """What to predict."""

    columns: tuple[str, ...]
    above: float | None = None
    block: Any = None


@dataclass(frozen=True)
class Readings:
    sites: Sites
    values: Floats
    noise_cov: Floats | None = None

    def native(self) -> Any:
        return c.Readings(self.sites.native(), c.pointer(self.values), c.pointer(self.noise_cov))


@dataclass(frozen=True)
class Engine:
    name: str = "auto"
    neighbors: int | None = None
    probes: Sites | None = None

    def native(self) -> Any:
        return c.EngineOptions(
            choice("engine", self.name, c.ENGINES),
            whole("neighbors", self.neighbors),
            c.array_of(c.Sites, [self.probes.native()]) if self.probes else None,
        )


def fit(
    context: Context, model: Model, readings: Readings, engine: Engine, summary: Any = None
) -> Model:
    """The completed model. `summary` is a krigo_fit_summary to fill."""
    fitted = Model._empty()
    arguments = model._native, readings.native(), engine.native()
    context.call(lib.krigo_fit, *arguments, fitted._native.slot, summary)
    return fitted


def _spread(results: Floats, blank: Mask | None) -> Floats:
    """Gives the targets that were left out a row of NaN each."""
    if blank is None:
        return results
    every = np.full((len(blank), *results.shape[1:]), np.nan)
    every[~blank] = results
    return every


class Posterior:
    """Pickles without its factor, which the first use in another process computes again."""

    def __init__(
        self,
        context: Context,
        model: Model,
        readings: Readings,
        engine: Engine,
        settings: Settings,
    ) -> None:
        self.model, self.readings, self.engine, self.settings = model, readings, engine, settings
        # One a process, since a forked child might inherit a lock that another thread held.
        self._locks: dict[int, threading.Lock] = {}
        self._factor: Owned | None = self._condition(context)
        # On another machine "auto" might choose otherwise.
        self.engine = replace(engine, name=c.ENGINES[lib.krigo_posterior_engine(self._factor)])
        self.audit = context.audit()
        count = ctypes.c_size_t()
        terms = lib.krigo_trend(context.native, count)[: count.value]
        self.trend = [Coefficient(c.decoded(term.name), term.value, term.sd) for term in terms]
        self.token = uuid.uuid4().hex

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_factor": None, "_locks": {}}

    def _condition(self, context: Context) -> Owned:
        factor = Owned(lib.krigo_posterior_free)
        arguments = self.model._native, self.readings.native(), self.engine.native()
        context.call(lib.krigo_posterior_new, *arguments, factor.slot)
        return factor

    def _native(self) -> Owned:
        if self._factor is None:
            with self._locks.setdefault(os.getpid(), threading.Lock()):
                self._factor = self._factor or self._condition(Context(self.settings))
        return self._factor

    def _context(self, **changes: Any) -> Context:
        return Context(replace(self.settings, **changes))

    def whole_audit(self, later: Audit) -> Audit:
        """The audit of the fit, continued by that of a call below."""
        return Context(earlier=(*self.audit, *later)).audit()

    def _admit(self, sites: Sites) -> Sites:
        sites.screen(self.readings.sites)
        return sites.rest()

    def predict(
        self, sites: Sites, request: Request, threads: int | None = None
    ) -> tuple[dict[str, Floats], Any, Audit]:
        """The columns asked for, the krigo_tally and the audit."""
        blank, sites = sites.blank, self._admit(sites)
        columns = {name: np.empty(len(sites)) for name in request.columns}
        out = c.Predictions(**{name: c.pointer(array) for name, array in columns.items()})
        if request.above is not None:
            out.threshold = number("above", request.above)
        if request.block is not None:
            sides = np.ndim(request.block) and len(request.block)
            if sides not in (0, sites.coordinates.shape[1]):
                raise InvalidInputError("block takes one length, or one for each coordinate.")
            out.block = c.pointer(per_row("block", request.block, sites.coordinates.shape[1]))
        context, tally = self._context(threads=self.settings.threads or threads), c.Tally()
        context.call(lib.krigo_predict, self._native(), sites.native(), out, tally)
        lib.krigo_predict_finish(context.native, self._native(), tally)
        return {name: _spread(own, blank) for name, own in columns.items()}, tally, context.audit()

    def joint(self, sites: Sites) -> tuple[Floats, Floats, Audit]:
        if c.TRANSFORMS[self.model._spec.transform] == "log":
            raise InvalidInputError(
                "Under the log transform the targets are not jointly normal, so a covariance does "
                "not describe them. Use sample_y, or fit the logarithm of the values."
            )
        blank, sites = sites.blank, self._admit(sites)
        mean, covariance = np.empty(len(sites)), np.empty((len(sites), len(sites)))
        context = self._context()
        arrays = c.pointer(mean), c.pointer(covariance)
        context.call(lib.krigo_predict_joint, self._native(), sites.native(), *arrays)
        return _spread(mean, blank), _spread(_spread(covariance, blank).T, blank).T, context.audit()

    def simulate(self, sites: Sites, count: int, seed: int) -> tuple[Floats, Audit]:
        blank, sites = sites.blank, self._admit(sites)
        draws = np.empty((len(sites), count))
        context = self._context(seed=seed)
        context.call(lib.krigo_simulate, self._native(), sites.native(), count, c.pointer(draws))
        return _spread(draws, blank), context.audit()
