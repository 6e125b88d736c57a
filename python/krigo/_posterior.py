"""A complete model conditioned on readings."""

import ctypes
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _capi as c
from ._audit import Audit, Floats, InvalidInputError
from ._capi import lib
from ._context import Context, Owned, ProcessLock, Settings, choice, whole
from ._missing import Mask
from ._model import Model
from ._named import Coefficient, Named
from ._prediction import Request, spread
from ._readings import Readings
from ._table import Sites


@dataclass(frozen=True)
class Engine:
    name: str = "auto"
    neighbors: int | None = None
    probes: Sites | None = None
    targets: int = 0
    averages: int = 0

    def native(self) -> Any:
        return c.EngineOptions(
            choice("engine", self.name, c.ENGINES),
            whole("neighbors", self.neighbors),
            c.array_of(c.Sites, [self.probes.native()]) if self.probes else None,
            self.targets,
            self.averages,
        )


def complete(
    context: Context, model: Model, readings: Readings, engine: Engine, summary: Any = None
) -> Model:
    """The completed model. `summary` is a krigo_fit_summary to fill."""
    fitted = Model._empty()
    arguments = model._native, readings.native(), engine.native()
    context.call(lib.krigo_fit, *arguments, fitted._native.slot, summary)
    return fitted


def plugged_in(model: Model) -> Model:
    """The best of its members alone, with its parameters taken as known."""
    best = Model._empty()
    Context().call(lib.krigo_model_plug_in, model._native, best._native.slot)
    return best


class Posterior:
    """Pickles without its factor, which the first use in another process computes again.

    The readings of an `earlier` one must be the first of these.
    """

    def __init__(
        self,
        context: Context,
        model: Model,
        readings: Readings,
        engine: Engine,
        settings: Settings,
        earlier: "Posterior | None" = None,
    ) -> None:
        self.model, self.readings, self.engine, self.settings = model, readings, engine, settings
        self._lock = ProcessLock()
        self._factor: Owned | None = self._condition(context, earlier)
        # On another machine "auto" might choose otherwise.
        self.engine = replace(engine, name=c.ENGINES[lib.krigo_posterior_engine(self._factor)])
        self.audit = context.audit()
        count = ctypes.c_size_t()
        terms = lib.krigo_trend(context.native, count)[: count.value]
        self.trend = Named(Coefficient(c.decoded(term.name), term.value, term.sd) for term in terms)
        self.token = uuid.uuid4().hex

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_factor": None}

    def _condition(self, context: Context, earlier: "Posterior | None" = None) -> Owned:
        factor = Owned(lib.krigo_posterior_free)
        arguments = self.readings.native(), self.engine.native(), factor.slot
        if earlier:
            context.call(lib.krigo_posterior_update, earlier._native(), *arguments)
        else:
            context.call(lib.krigo_posterior_new, self.model._native, *arguments)
        return factor

    def _native(self) -> Owned:
        if self._factor is None:
            with self._lock.own():
                self._factor = self._factor or self._condition(Context(self.settings))
        return self._factor

    def context(self, **changes: Any) -> Context:
        return Context(replace(self.settings, **changes))

    def whole_audit(self, later: Audit) -> Audit:
        """The audit of the fit, continued by that of a call below."""
        return Context(earlier=(*self.audit, *later)).audit()

    def admit(self, context: Context, sites: Sites) -> Sites:
        """Those that are not blank."""
        sites.screen(self.readings.sites)
        for note in sites.notes:
            context.note(*note)
        return sites.rest()

    def _each(self, sites: Sites) -> list[Sites]:
        """The sites for each variable."""
        return [sites.of_variable(v) for v in range(len(self.model.variables or ()))] or [sites]

    def _joined(self, each: Sequence[Floats], blank: Mask | None) -> Floats:
        """One array from each variable's, with the rows that were left out."""
        return spread(np.stack(each, -1) if self.model.variables else each[0], blank)

    def fill(self, context: Context, batches: list[tuple[Sites, Any]], tally: Any) -> None:
        """A krigo_predictions for each batch of sites that were admitted, and one krigo_tally."""
        for sites, out in batches:
            context.call(lib.krigo_predict, self._native(), sites.native(), out, tally)
        lib.krigo_predict_finish(context.native, self._native(), tally)

    def predict(
        self, sites: Sites, request: Request, threads: int | None = None
    ) -> tuple[dict[str, Floats], Any, Audit]:
        """The columns asked for, the krigo_tally and the audit."""
        context, tally = self.context(threads=self.settings.threads or threads), c.Tally()
        blank, sites = sites.blank, self.admit(context, sites)
        asked = [own.native(context, sites) for own in request.for_each(self.model.variables)]
        batches = [(own, out) for own, (_, out) in zip(self._each(sites), asked, strict=True)]
        if request.terms:
            names = len(request.terms), c.words(request.terms)
            for own, out in batches:
                arguments = self._native(), own.native(), *names, out.mean, out.sd
                context.call(lib.krigo_predict_terms, *arguments)
        else:
            self.fill(context, batches, tally)
        columns = {
            name: self._joined([arrays[name] for arrays, _ in asked], blank)
            for name in request.names
        }
        return columns, tally, context.audit()

    def gradient(self, sites: Sites, of: int, with_sd: bool) -> tuple[list[Floats], Audit]:
        """The gradient and perhaps its sd, in the model's order of coordinates."""
        context, each = self.context(), []
        blank, sites = sites.blank, self.admit(context, sites)
        for own in self._each(sites):
            slopes = np.empty(sites.coordinates.shape)
            sds = np.empty_like(slopes) if with_sd else None
            arguments = self._native(), own.native(), of, c.pointer(slopes), c.pointer(sds)
            context.call(lib.krigo_predict_gradient, *arguments)
            each.append([slopes] if sds is None else [slopes, sds])
        return [self._joined(part, blank) for part in zip(*each, strict=True)], context.audit()

    def joint(self, sites: Sites, of: int) -> tuple[Floats, Floats, Audit]:
        if (transform := self.model.transform) in ("log", "sqrt"):
            raise InvalidInputError(
                f"Under the {transform} transform the targets are not jointly normal, so a "
                f"covariance does not describe them. Use sample_y, or fit the {transform} of the "
                "values with transform='none'."
            )
        context = self.context()
        blank, sites = sites.blank, self.admit(context, sites)
        mean, covariance = np.empty(len(sites)), np.empty((len(sites), len(sites)))
        arrays = c.pointer(mean), c.pointer(covariance)
        context.call(
            lib.krigo_predict_joint, self._native(), self._each(sites)[0].native(), *arrays
        )
        if of:  # that mean is the default quantity's, and under a transform the other's differs
            mean = self.predict(sites, Request(("mean",), of))[0]["mean"]
        return spread(mean, blank), spread(spread(covariance, blank).T, blank).T, context.audit()

    def simulate(self, context: Context, sites: Sites, request: Request, count: int) -> Floats:
        blank, sites = sites.blank, self.admit(context, sites)
        width, rows = len(self.model.variables or "_"), len(sites)
        averaging = request.averaging(context, sites)
        if self.model.variables:
            sites = Readings(sites, np.zeros((rows, width))).flat().sites
        context.call(lib.krigo_simulate_admit, self.model._native, len(sites), count)
        draws = np.empty((width, rows, count))
        arguments = sites.native(), *averaging, request.of, count, c.pointer(draws)
        context.call(lib.krigo_simulate_averages, self._native(), *arguments)
        return spread(draws.swapaxes(0, 1) if self.model.variables else draws[0], blank)
