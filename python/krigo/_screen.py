"""The library's screens for slips, each with the keyword that settles it."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from . import _capi as c
from ._arrays import labels
from ._audit import Error, InvalidInputError
from ._capi import lib
from ._cells import flag_cells
from ._context import Context
from ._layout import Layout, confirming
from ._model import Model
from ._readings import Readings, Values
from ._table import Sites, Table

_REFIT = (
    " model= settles the kernel, noise, trend and transform: to change one, fit anew without it."
)


@contextmanager
def _settled_by(cure: str) -> Iterator[None]:
    try:
        yield
    except InvalidInputError as error:
        raise InvalidInputError(f"{error} {cure}") from None


def with_refit(message: str) -> str:
    """The library's cures take the model for the caller's to change, which a given one is not."""
    return message + _REFIT if lib.krigo_cure_changes_model(c.encoded(message)) else message


@contextmanager
def offering_refit(given: bool) -> Iterator[None]:
    try:
        yield
    except Error as error:
        if given:
            error.args = (with_refit(str(error)), *error.args[1:])
        raise


@contextmanager
def keeping_the_model() -> Iterator[None]:
    """For `update`, which takes none of the keywords that a cure may name."""
    try:
        yield
    except Error as error:
        if "missing=" in str(error) or lib.krigo_cure_changes_model(c.encoded(str(error))):
            cure = " update keeps the fit's options: to change one, fit anew on all the readings."
            error.args = (f"{error}{cure}", *error.args[1:])
        raise


def screen_codes(
    context: Context, model: Model, sites: Sites, values: Values, known: Readings | None = None
) -> None:
    """Refuses codes that were not declared, and warns of the rows that are `sites.blank`."""
    spec = model._spec
    limits = [spec.min] * spec.has_min + [spec.max] * spec.has_max
    # A limit is no code, however it stands out.
    plain = (values.values == values.ends) & ~np.isin(values.values, limits)
    for v, own in enumerate(np.atleast_2d(np.where(plain, values.values, np.nan).T)):
        sound = np.ascontiguousarray(np.atleast_2d(known.values.T)[v]) if known else None
        sites.missing.screen(f"y['{values.labels[v]}']" if values.several else "y", own, sound)
    sites.screen(known.sites if known else None)
    if sites.blank is None:
        return
    if sites.blank.all() and not known:
        raise InvalidInputError("Every row has one of the codes in missing=. Give other readings.")
    rows = np.flatnonzero(sites.blank) + 1
    named = ", ".join(map(str, rows[:10])) + f" and {len(rows) - 10} more" * (len(rows) > 10)
    context.note("rows_left_out", f"Left out for want of a value or a covariate: rows {named}.")


def _places(sites: Sites, count: int) -> Any:
    return Sites(np.ascontiguousarray(sites.coordinates[:, :count]), lines=sites.lines).native()


def screen_strays(context: Context, geometry: str, sites: Sites, timed: bool = False) -> None:
    if count := sites.coordinates.shape[1] - timed:
        places = _places(sites, count)
        context.call(lib.krigo_screen_strays, c.GEOMETRIES.index(geometry), places, False)
    if timed:
        context.call(lib.krigo_screen_times, sites.native())


def screen_flags(context: Context, table: Table, values: Values) -> None:
    """Warns of a column that seems to mark non-detects among readings that are taken as plain."""
    if len(values.given) > 1:
        return
    value, side = values.names[0] or getattr(values.given[0], "name", ""), ctypes.c_int()
    for name, column in zip(table.names or (), table.columns, strict=False):
        if lib.krigo_names_flags(c.encoded(name), c.encoded(value or "")) and any(
            plain and lib.krigo_parse_flag(c.encoded(cell or ""), side) and side.value < 0
            for cell, plain in zip(flag_cells(column), values.values == values.ends, strict=True)
        ):
            context.note(
                "flags_unused",
                f"The column '{name}' seems to mark detection limits, yet they are taken as plain "
                "values. Name it with censored=, or if it means something else, rename it.",
            )


def screen_lengths(model: Model, readings: Readings) -> None:
    with _settled_by(confirming(model.geometry)):
        Context().call(lib.krigo_screen_lengths, model._native, readings.native())


def screen_levels(table: Table, layout: Layout, readings: Readings, values: Values) -> None:
    """For the columns that the model passes over."""
    own = [*values.names, *(getattr(given, "name", None) for given in values.given)]
    rows = slice(None) if readings.sites.lines is None else readings.sites.lines - 1
    unused = [
        c.Covariate(c.encoded(name), labels=c.words(labels(np.array(list(column), object)[rows])))
        for index, (name, column) in enumerate(zip(layout.names, table.columns, strict=True))
        if index not in (*layout.used, layout.noise, layout.exposure) and name not in own
    ]
    cure = "Keep the rows of one depth or time, name a time with time=, or state coords=."
    with _settled_by(cure):
        Context().call(
            lib.krigo_screen_levels,
            c.GEOMETRIES.index(layout.geometry),
            Readings(readings.sites, np.zeros(len(readings.sites))).native()
            if values.several
            else readings.native(),
            len(unused),
            c.array_of(c.Covariate, unused),
            ctypes.c_size_t(),
        )


def screen_targets(model: Model, readings: Sites, targets: Sites) -> None:
    geometry = c.GEOMETRIES.index(model.geometry)
    if count := model._spec.dimensions - bool(model._spec.time):
        places = _places(readings, count), _places(targets, count)
        with _settled_by(confirming(model.geometry)):
            Context().call(lib.krigo_screen_targets, geometry, *places)


def noting_if_far(model: Model, readings: Sites, targets: Sites, from_shapes: bool) -> Sites:
    """A wrong system or year would otherwise give the trend alone, and no sign of why."""
    geometry = c.GEOMETRIES.index(model.geometry)
    if from_shapes and lib.krigo_places_lie_far(geometry, readings.native(), targets.native()):
        targets = targets.noting(
            "targets_far",
            "The targets lie far from every reading. Check their reference system, and state that "
            "of the readings with crs=.",
        )
    if model._spec.time and lib.krigo_times_lie_far(readings.native(), targets.native()):
        far = "The targets' times lie far from the readings'. Check them, and their unit."
        targets = targets.noting("targets_far", far)
    return targets
