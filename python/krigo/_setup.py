"""From an estimator's parameters and one call's table to a model and its readings."""

import ctypes
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _capi as c
from . import _geo, _screen
from ._arrays import per_row
from ._audit import InvalidInputError
from ._capi import lib
from ._cells import TimeAxis
from ._context import Context, choice, number
from ._layout import Layout, Parts, arrange, respelt, usual_pair
from ._missing import Mask, Missing
from ._model import Model, as_model, describe
from ._readings import Readings, Values, noise_matrix, proven_name
from ._table import Table, bare, listed


@dataclass(frozen=True)
class Rows:
    """What a call gives beside X, each for one row at a time or as the name of a column."""

    y: Any
    noise_sd: Any = None
    noise_cov: Any = None
    exposure: Any = None
    trials: Any = None
    censored: Any = None
    interval: Any = None


def once(name: str, first: Any, second: Any) -> Any:
    if first is not None and second is not None:
        raise InvalidInputError(f"{name} is stated twice. Keep one.")
    return second if first is None else first


def exposure_for(family: int, exposure: Any, trials: Any) -> Any:
    """Whichever of the two that family of counts takes."""
    if trials is not None and c.FAMILIES[family] != "binomial":
        raise InvalidInputError("trials goes with family='binomial'.")
    if exposure is not None and c.FAMILIES[family] not in ("poisson", "negbin"):
        raise InvalidInputError("exposure goes with family='poisson' or 'negbin'.")
    return trials if exposure is None else exposure


def saved_values(model: Model, y: Any, interval: Any) -> tuple[Any, Any]:
    """As given; or if neither is, the columns that the model names."""
    if y is not None or interval is not None:
        return y, interval
    value, upper = map(model._column, ("value", "upper"))
    return (None, (value, upper)) if upper else (model.variables or value, None)


def _column(given: Any) -> str | None:
    return given if isinstance(given, str) else None


class Job(NamedTuple):
    """`kept` marks the rows of the `table` that became readings. `names` are those of the values'
    columns, where they are known."""

    model: Model
    layout: Layout
    readings: Readings
    table: Table
    kept: Mask
    names: list[str | None]


class _Setup:
    """`options` has the parameters of `Kriging` as its attributes."""

    def __init__(self, options: Any, X: Any, rows: Rows, name: Any) -> None:
        self.options, self.table = options, Table("X", X)
        self.missing, self.crs = Missing.of(options.missing), _geo.system(options.crs)
        self.given = None if options.model is None else as_model(options.model)
        if sum(n is not None for n in (options.noise_sd, rows.noise_sd, rows.noise_cov)) > 1:
            raise InvalidInputError("The noise is stated twice. Keep one noise_sd, or noise_cov.")
        self.noise = once("noise_sd", options.noise_sd, rows.noise_sd)
        self.matrix = noise_matrix(rows.noise_cov, self.table)
        self.exposure = once("exposure", options.exposure, rows.exposure)
        self.trials = once("trials", options.trials, rows.trials)
        self.censored = once("censored", options.censored, rows.censored)
        y, interval = rows.y, rows.interval
        if self.given:
            y, interval = self._saved_columns(self.given, y, interval)
        self.values = Values(self.table, self.missing, y, self.censored, interval)
        if name is not None:
            self.values.state(name)
        self.by_row = isinstance(self.noise, str) or (
            np.ndim(self.noise) > 0 and not self.values.several
        )
        self.coords = self._coords()

    def _saved_columns(self, model: Model, y: Any, interval: Any) -> tuple[Any, Any]:
        """What the call leaves out is read from the columns that the model names."""
        value, flags = map(model._column, ("value", "censored"))
        y, interval = saved_values(model, y, interval)
        own = interval is None and proven_name(self.table, y) in (value, None)
        if self.censored is None and own and flags and self.table.has(flags):
            self.censored = flags
        return y, interval

    def _holds_values(self) -> bool:
        return any(
            getattr(one, "name", None) in (self.table.names or ()) or name
            for one, name in zip(self.values.given, self.values.names, strict=True)
        )

    def _coords(self) -> list[Any]:
        """A GeoDataFrame's points are its coordinates, unless it is just a table of such."""
        table, coords = self.table, listed(self.options.coords)
        if table.shapes is None:
            return coords
        saved = self.given.coords if self.given else None
        sphere = (self.options.geometry or (self.given and self.given.geometry)) == "sphere"
        if coords:
            wanted = table.shapes.name in coords
        elif saved:
            wanted = not all(map(table.has, respelt(saved, table.names or [])[:2]))
            coords = [table.shapes.name, *saved[2:]] if wanted else []
        else:
            wanted = self._holds_values() or not usual_pair(table.names or [], "plane")
        if not wanted:
            return coords
        self.table = _geo.at_points(table, self.crs, sphere)
        return [*self.table.pair, *(key for key in coords if key != table.shapes.name)]

    def _parts(self, covariates: Any, time: Any, axis: TimeAxis, exposure: Any) -> Parts:
        columns = _column(self.noise), _column(exposure), tuple(self.values.columns)
        return Parts(self.coords, covariates, time, axis, *columns)

    def _name_columns(self, spec: Any, exposure: Any) -> None:
        """As far as they are known. Several variables get their labels; see `Fit.saved`."""
        table, values = self.table, self.values
        if values.several:
            spec.variable_count, spec.variable_names = len(values.labels), c.words(values.labels)
        elif all(values.names):
            spec.value_name = c.encoded(values.names[0])
            spec.upper_name = c.encoded(values.names[1] if values.is_interval else None)
            spec.censored_name = c.encoded(values.censored_name)
        if self.by_row:
            spec.noise_name = c.encoded(proven_name(table, self.noise))
        if exposure is not None:  # without a name, a reader of the file would take each for 1
            keyword = "exposure" if self.trials is None else "trials"
            spec.exposure_name = c.encoded(proven_name(table, exposure) or keyword)

    def stated(self, context: Context) -> tuple[Model, Layout, Any]:
        o, table = self.options, self.table
        each = self.values.several and np.ndim(self.noise) > 0
        common = None if self.by_row else 0 if each else self.noise
        spec = describe(o.kernel, common, o.mean, "plane", o.transform, o.log, o.family)
        exposure = exposure_for(spec.family, self.exposure, self.trials)
        parts = self._parts(o.covariates, o.time, TimeAxis(), exposure)
        layout = arrange(table, parts, o.geometry, self.missing, self.crs)
        if not self.coords and layout.named:
            _require_plausible_coordinates(table, layout, self.values)
        if each:
            if np.shape(self.noise) != (len(self.values.labels),):
                raise InvalidInputError("noise_sd takes one number, or one for each column of y.")
            spec.noise_sds = c.pointer(per_row("noise_sd", self.noise, len(self.values.labels)))
        if self.by_row or self.matrix is not None:
            spec.noise = c.NOISES.index("per_site" if self.by_row else "matrix")
        if o.min is not None:
            spec.has_min, spec.min = True, number("min", o.min)
        if o.max is not None:
            spec.has_max, spec.max = True, number("max", o.max)
        spec.geometry = c.GEOMETRIES.index(layout.geometry)
        spec.method = choice("method", o.method, c.METHODS)
        spec.dimensions, spec.time = len(layout.coordinates), layout.time.kind if layout.time else 0
        spec.covariate_count = len(layout.covariates)
        spec.covariate_names = c.words(
            f"factor({layout.names[index]})" if factor else layout.names[index]
            for index, factor in zip(layout.covariates, layout.factors, strict=True)
        )
        if layout.named:
            spec.coordinate_names = c.words(layout.names[index] for index in layout.coordinates)
        if layout.unit:
            spec.unit_name, spec.unit_metres = c.encoded(layout.unit.name), layout.unit.metres
        self._name_columns(spec, exposure)
        return Model._of(context, spec), layout, exposure

    def _refuse_restating(self, model: Model) -> None:
        o = self.options
        for keyword, part, stated in (
            ("kernel", "kernel", o.kernel is not None),
            ("mean", "mean", not np.array_equal(o.mean, "constant")),
            ("transform", "transform", o.transform is not None),
            ("log", "transform", not np.array_equal(o.log, False)),
            ("family", "family", o.family is not None),
            ("min", "family", o.min is not None),
            ("max", "family", o.max is not None),
            ("method", "method", o.method != "reml"),
            ("noise_sd", "noise_per_site" if self.by_row else "noise_sd", self.noise is not None),
            ("noise_cov", "noise_matrix", self.matrix is not None),
        ):
            if stated:
                model._refuse_restating(keyword, part)
        for name in listed(o.covariates):
            arguments = model._native, c.encoded(name), ctypes.c_size_t()
            Context().call(lib.krigo_find_covariate, *arguments)
        if o.time is not None and not model._spec.time:
            raise InvalidInputError("The model has no time. Drop time=, or fit it anew with that.")

    def _covariates_of(self, model: Model) -> list[str]:
        """Those of an array are its last columns, apart from the coordinates."""
        table, covariates = self.table, model.covariates
        if table.names or all(table.has(bare(name)) for name in covariates):
            return covariates
        taken = [table.find(key) for key in (*self.coords, *listed(self.options.time))]
        free = [index for index in range(len(table.columns)) if index not in taken]
        last = free[-len(covariates) :]
        if len(last) < len(covariates):
            raise InvalidInputError(
                f"X lacks columns for the model's covariates, {', '.join(covariates)}. Put "
                "them after the coordinates."
            )
        return [
            f"x{index}" if bare(name) == name else f"factor(x{index})"
            for name, index in zip(covariates, last, strict=True)
        ]

    def saved(self, given: Model) -> tuple[Model, Layout, Any]:
        o, table, model = self.options, self.table, given._on(self.options.geometry)
        self._refuse_restating(model)
        spec = c.ModelSpec.from_buffer_copy(model._spec)
        if self.noise is None and table.names and c.NOISES[spec.noise] == "per_site":
            self.noise = model._column("noise")
        exposure = exposure_for(spec.family, self.exposure, self.trials)
        covariates = self._covariates_of(model)
        time = o.time
        if not self.coords and table.names and model.coords:
            self.coords = respelt(model.coords, table.names)
        if spec.time and time is None:
            known = model.coords[-1] if table.names and model.coords else None
            time = known or (self.coords or [spec.dimensions - 1])[-1]
        elif spec.time and o.coords is None and model.coords:
            self.coords = [key for key in self.coords if key != model.coords[-1]]
        column = model._column("exposure") if exposure is None else exposure
        if exposure is None and column and not table.has(column):
            raise InvalidInputError(
                f"The model has exposures or trials, and X has no column '{column}'. Give them "
                "with exposure= or trials=."
            )
        parts = self._parts(covariates, time, TimeAxis(spec.time), column)
        layout = arrange(table, parts, o.geometry, self.missing, self.crs, model._native)
        spec.variable_count, spec.dimensions = 0, len(layout.coordinates)
        self._name_columns(spec, exposure)
        names = [layout.names[index] for index in layout.coordinates] if layout.named else None
        return model._for_columns(layout.geometry, layout.unit, names, spec), layout, column


def _require_plausible_coordinates(table: Table, layout: Layout, values: Values) -> None:
    """A whole table passed as X would make coordinates of its ids and of the values themselves."""
    places = [layout.names[index] for index in layout.coordinates[: layout.places]]
    for index, name in zip(layout.coordinates, places, strict=False):
        if name.lower() in ("id", "unnamed: 0"):
            raise InvalidInputError(
                f"The column '{name}' of X would count as a coordinate. Drop it, or name the "
                "coordinates with coords=."
            )
        for y in values.given:
            signs = name == getattr(y, "name", None), np.array_equal(table.columns[index], y)
            if all(signs) or (any(signs) and len(places) > 2):
                raise InvalidInputError(
                    f"The values, '{name}', are also a column of X, and would count as a "
                    "coordinate. Name the coordinates with coords=."
                )
    if values.columns and len(places) > 2 and (pair := usual_pair(places, "plane")):
        raise InvalidInputError(
            f"Beside {pair[0]} and {pair[1]}, the column "
            f"'{next(name for name in places if name not in pair)}' of X would count as a "
            "coordinate. Name the coordinates with coords=."
        )


def set_up(context: Context, options: Any, X: Any, rows: Rows, name: Any = None) -> Job:
    """The model, as yet unfitted, and the readings, screened for slips."""
    setup = _Setup(options, X, rows, name)
    given, table, values = setup.given, setup.table, setup.values
    model, layout, exposure = setup.saved(given) if given else setup.stated(context)
    noise = setup.noise if c.NOISES[model._spec.noise] == "per_site" else None
    sites = layout.sites(table, noise, exposure).blanking(values.coded)
    _screen.screen_codes(context, model, sites, values)
    readings = values.readings(sites, setup.matrix)
    _screen.screen_strays(context, model.geometry, readings.sites, bool(layout.time))
    if setup.censored is None:
        _screen.screen_flags(context, table, values)
    if not given and options.geometry is None and not layout.time:
        _screen.screen_lengths(model, readings)
    if options.coords is None and layout.named and (given or table.pair):
        _screen.screen_levels(table, layout, readings, values)
    kept = np.ones(table.count, bool) if sites.blank is None else ~sites.blank
    return Job(model, layout, readings, table, kept, values.names)
