"""What a fitted estimator holds. It never changes: an update makes another."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _capi as c
from . import _geo, _lazy, _screen, _units
from ._audit import Audit, Finding, InvalidInputError, warn
from ._capi import lib
from ._context import Context, Settings, announce, flag
from ._layout import Layout
from ._missing import Mask
from ._model import Model
from ._one_row import as_rows
from ._posterior import Engine, Posterior, complete, plugged_in
from ._prediction import quantity
from ._readings import Readings, Values, noise_matrix
from ._setup import Rows, exposure_for, saved_values, set_up
from ._table import Sites, Table
from ._untransformed import Untransformed
from ._zones import zone_sites


@dataclass(frozen=True)
class Fit:
    posterior: Posterior
    layout: Layout
    engine: Engine  # as it was asked for
    saved: Model  # with no name of a column that is not known
    kept: Mask  # the rows of X that became readings
    index: Any  # their labels
    lasting: tuple[Finding, ...]  # what was found before conditioning, and holds after an update
    untransformed: Untransformed | None
    given: bool  # whether the model was
    confirmed: bool  # whether the geometry was stated
    noise_sd: Any  # if one was given for all rows, under a model that has it by row
    censored: str | None  # the column of flags

    @property
    def in_data_units(self) -> Posterior:
        """For results that a transform would take out of them, if the fit chose one."""
        return self.untransformed.posterior() if self.untransformed else self.posterior

    @contextmanager
    def refusing(self) -> Iterator[None]:
        with _screen.offering_refit(self.given):
            yield

    def announce(self, audit: Audit) -> Audit:
        return announce(audit, lambda said: warn(_screen.with_refit(said) if self.given else said))

    def screened(self, sites: Sites) -> Sites:
        if not self.confirmed:
            _screen.screen_targets(self.posterior.model, self.posterior.readings.sites, sites)
        return sites

    def _checked(self, sites: Sites, from_shapes: bool) -> Sites:
        known = self.posterior.readings.sites
        return _screen.noting_if_far(self.posterior.model, known, self.screened(sites), from_shapes)

    def points(self, table: Table, noise_sd: Any = None, exposure: Any = None) -> Sites:
        table = self.layout.located(table)
        sites = self.layout.sites(table, noise_sd, exposure)
        self.posterior.model._require_unit(_units.of_frame(table.source, sites.coordinates))
        return self._checked(sites, bool(table.pair) or self.layout.from_shapes)

    def zones(self, table: Table, rasters: Any) -> Sites:
        sites = zone_sites(table, self.layout, self.posterior.model, rasters)
        try:
            return self._checked(sites, True)
        except InvalidInputError as error:
            cure = " Or state the readings' reference system with crs=." * (not self.layout.crs)
            raise InvalidInputError(f"{error}{cure}") from None

    def targets(
        self, X: Any, noise_sd: Any = None, exposure: Any = None, rasters: Any = None
    ) -> Sites:
        """Points, or zones if they are polygons."""
        table = Table("X", X)
        if rasters is None and not (self.layout.needs_shapes(table) and _geo.holds_polygons(table)):
            return self.points(table, noise_sd, exposure)
        if noise_sd is not None or exposure is not None:
            raise InvalidInputError("A zone has no reading. Drop noise_sd, exposure and trials.")
        return self.zones(table, rasters)

    def further(self, context: Context, X: Any, rows: Rows) -> tuple[Readings, Mask]:
        """Other readings of the same kind, and which rows of X they are."""
        model, table = self.posterior.model, Table("X", X)
        kind = c.NOISES[model._spec.noise]
        noise = self.noise_sd if rows.noise_sd is None else rows.noise_sd
        if kind != "per_site" and np.array_equal(noise, model.noise_sd):
            noise = None
        if (noise is not None and kind != "per_site") or (
            rows.noise_cov is not None and kind != "matrix"
        ):
            raise InvalidInputError(
                "The fit's noise is of another kind, and holds for these readings too. To state "
                "theirs, fit with a noise_sd for each row, or with noise_cov."
            )
        (y, interval), censored = saved_values(self.saved, rows.y, rows.interval), rows.censored
        if censored is None and interval is None and table.has(self.censored or ""):
            censored = self.censored
        values = Values(table, self.layout.missing, y, censored, interval)
        _match_variables(values, model)
        exposure = exposure_for(model._spec.family, rows.exposure, rows.trials)
        sites = self.points(table, noise, exposure).blanking(values.coded)
        if model._spec.exposure_name and sites.exposure is None:
            raise InvalidInputError("The fit had exposure or trials. Give those of these rows too.")
        for note in sites.notes:
            context.note(*note)
        _screen.screen_codes(context, model, sites, values, self.posterior.readings)
        kept = np.ones(table.count, bool) if sites.blank is None else ~sites.blank
        return values.readings(sites, noise_matrix(rows.noise_cov, table)), kept

    def updated(self, X: Any, rows: Rows) -> "Fit":
        earlier = self.posterior
        if not lib.krigo_model_is_complete(earlier.model._native):
            raise InvalidInputError(
                "The readings so far were all the same, so there are no parameters to keep. Call "
                "fit with the old and the new readings."
            )
        context = Context(earlier.settings)
        X, rows = as_rows(X, rows, self.layout, bool(earlier.model.variables))
        added, kept = self.further(context, X, rows)
        kind = c.NOISES[earlier.model._spec.noise]
        for keyword, needed, found in (
            ("noise_sd", "per_site", added.sites.noise_sd),
            ("noise_cov", "matrix", added.noise_cov),
        ):
            if kind == needed and found is None:
                raise InvalidInputError(f"The fit had {keyword}. Give that of these rows too.")
        readings = earlier.readings.followed_by(added, len(self.kept))
        posterior = Posterior(
            context, earlier.model, readings, self.engine, earlier.settings, earlier
        )
        self.announce(posterior.audit)
        posterior.audit = Context(earlier=(*self.lasting, *posterior.audit)).audit()
        twin = self.untransformed and self.untransformed.updated(readings)
        kept = np.append(self.kept, kept)
        return replace(self, posterior=posterior, kept=kept, index=None, untransformed=twin)


def _match_variables(values: Values, model: Model) -> None:
    variables = model.variables or []
    count = len(values.labels) if values.several else 1
    if count != len(variables or "_"):
        cure = ", with NaN for what was not measured" * bool(variables)
        raise InvalidInputError(
            f"The fit had {len(variables or '_')} and y has {count} columns. Give as many{cure}."
        )
    if values.labels != variables and set(values.labels) & set(variables):
        raise InvalidInputError(
            f"Give y the fit's columns, in the fit's order: {', '.join(variables)}."
        )


def _engine(context: Context, options: Any, layout: Layout, model: Model, targets: Any) -> Engine:
    engine = Engine(options.engine, options.neighbors)
    if targets is None:
        return engine

    def sample(count: int) -> Any:
        rows = np.empty(c.MAX_PROBES, np.uintp)
        taken = lib.krigo_choose_probes(context.native, count, c.pointer(rows, ctypes.c_size_t))
        return rows[:taken].astype(np.intp)

    count = 0
    if _lazy.is_lazy(targets) and targets.ndim == 2 and targets.shape[0] > c.MAX_PROBES:
        count = targets.shape[0]
        targets = targets[sample(count)]  # the whole may not fit in memory
    table = Table("targets", targets)
    zoned = layout.needs_shapes(table) and _geo.holds_polygons(table)
    if zoned and not all(table.has(layout.names[index]) for index in layout.covariates):
        return replace(engine, targets=table.count, averages=table.count)  # rasters are to come
    sites = zone_sites(table, layout, model, None) if zoned else layout.sites(layout.located(table))
    sites = replace(sites.rest(), regions=None)
    count = count or len(sites)
    probes = sites.take(sample(len(sites)))
    return replace(engine, probes=probes, targets=count, averages=count * zoned)


def _lasting(audit: Audit) -> tuple[Finding, ...]:
    return tuple(
        replace(finding, statements=tuple(s for s in finding.statements if s.status == "warn"))
        if finding.name not in ("choice", "fit")
        else finding
        for finding in audit
    )


def _without_guessed_names(model: Model, names: list[str | None]) -> Model:
    """A frame keeps its columns' names through arithmetic, so a file must not claim them."""
    if not model.variables or all(names):
        return model
    spec = c.ModelSpec.from_buffer_copy(model._spec)
    spec.variable_names = c.words(name or f"variable{v + 1}" for v, name in enumerate(names))
    return model._for_columns(model.geometry, spec=spec)


def new_fit(options: Any, X: Any, rows: Rows, name: Any, targets: Any) -> Fit:
    """`options` has the parameters of `Kriging` as its attributes."""
    settings = Settings(options.threads, options.seed, options.tolerance)
    plug_in, _ = flag("plug_in", options.plug_in), quantity(options.of)
    context, given = Context(settings), options.model is not None
    stated, layout, readings, table, kept, names = set_up(context, options, X, rows, name)
    engine = _engine(context, options, layout, stated, targets)
    model, screened = stated, context.audit()
    with _screen.offering_refit(given):
        open_ = not lib.krigo_model_is_complete(stated._native)
        if open_ and not lib.krigo_readings_are_flat(stated._native, readings.native()):
            if table.count == 1:
                raise InvalidInputError(
                    "A model cannot be fitted to 1 sample. Give more readings, or state the "
                    "kernel in full and the noise."
                )
            model = complete(context, stated, readings, engine)
        lasting = _lasting(context.audit())
        model = plugged_in(model) if plug_in else model
        posterior = Posterior(context, model, readings, engine, settings)
    chose = open_ and lib.krigo_model_chose_transform(model._native)
    twin = Untransformed(stated, readings, engine, settings, plug_in, screened) if chose else None
    noise = options.noise_sd if rows.noise_sd is None else rows.noise_sd
    shared = given and np.ndim(noise) == 0 and not isinstance(noise, str)
    flags = options.censored if rows.censored is None else rows.censored
    fit = Fit(
        posterior,
        layout,
        engine,
        _without_guessed_names(model, names),
        kept,
        table.index,
        lasting,
        twin,
        given,
        confirmed=options.geometry is not None,
        noise_sd=noise if shared else None,
        censored=flags if isinstance(flags, str) else model._column("censored"),
    )
    fit.announce(posterior.audit)
    return fit
