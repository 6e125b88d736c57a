"""The library's screens for slips, each with the keyword that settles it."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from . import _capi as c
from ._arrays import labels
from ._audit import Error, Floats, InvalidInputError
from ._capi import lib
from ._context import Context
from ._layout import Layout, confirming
from ._model import Model
from ._posterior import Readings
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


def without_codes(context: Context, sites: Sites, values: Floats, noise: Floats | None) -> Readings:
    """The readings less the rows that are `sites.blank`, once no other code is found among them."""
    sites.missing.screen("y", values)
    sites.screen()
    if sites.blank is None:
        return Readings(sites, values, noise)
    kept = ~sites.blank
    if not kept.any():
        raise InvalidInputError("Every row has one of the codes in missing=. Give other readings.")
    rows = np.flatnonzero(sites.blank) + 1
    named = ", ".join(map(str, rows[:10])) + f" and {len(rows) - 10} more" * (len(rows) > 10)
    context.note("rows_left_out", f"Left out for want of a value or a covariate: rows {named}.")
    matrix = None if noise is None else np.ascontiguousarray(noise[np.ix_(kept, kept)])
    return Readings(sites.rest(), values[kept], matrix)


def screen_strays(context: Context, geometry: str, sites: Sites) -> None:
    context.call(lib.krigo_screen_strays, c.GEOMETRIES.index(geometry), sites.native(), False)


def screen_lengths(model: Model, readings: Readings) -> None:
    with _settled_by(confirming(model.geometry)):
        Context().call(lib.krigo_screen_lengths, model._native, readings.native())


def screen_levels(table: Table, layout: Layout, readings: Readings, value_name: object) -> None:
    """For the columns that the model passes over."""
    rows = slice(None) if readings.sites.lines is None else readings.sites.lines - 1
    unused = [
        c.Covariate(c.encoded(name), labels=c.words(labels(np.array(list(column), object)[rows])))
        for index, (name, column) in enumerate(zip(layout.names, table.columns, strict=True))
        if index not in (*layout.used, layout.noise) and name != value_name
    ]
    with _settled_by("Keep the rows of one depth or time, or to average them, state coords=."):
        Context().call(
            lib.krigo_screen_levels,
            c.GEOMETRIES.index(layout.geometry),
            readings.native(),
            len(unused),
            c.array_of(c.Covariate, unused),
            ctypes.c_size_t(),
        )


def screen_targets(model: Model, readings: Sites, targets: Sites) -> None:
    geometry = c.GEOMETRIES.index(model.geometry)
    with _settled_by(confirming(model.geometry)):
        Context().call(lib.krigo_screen_targets, geometry, readings.native(), targets.native())
