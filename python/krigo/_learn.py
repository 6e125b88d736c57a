"""Learning a model from a pilot deployment."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _capi as c
from ._arrays import labels, merely_counts, require_same_order, row_labels
from ._audit import Audit, InvalidInputError
from ._capi import lib
from ._context import Context, Settings, announce, choice, flag, number
from ._layout import settle_coordinates, site_columns, with_places
from ._missing import Missing
from ._model import FilePath, Model
from ._screen import screen_strays
from ._table import Sites, Table


class HeldOut(NamedTuple):
    """How well a model learned without a block of time describes it; per reading."""

    shrinkage: float
    rmse: float
    log_likelihood: float


@dataclass(frozen=True, eq=False)
class Learned:
    """`suspect` (times by `ids`) and `suspect_site` mark the readings and sites that look wrong."""

    model: Model
    held_out: HeldOut
    held_out_stationary: HeldOut
    ids: list[str] = field(repr=False)
    suspect: NDArray[np.bool_] = field(repr=False)
    suspect_site: NDArray[np.bool_] = field(repr=False)
    audit: Audit = field(repr=False)

    def save(self, path: FilePath) -> None:
        """Writes the model file."""
        self.model.save(path)


def _site_ids(table: Table) -> list[str] | None:
    given = table.ids()
    ids = None if given is None else list(map(str, labels(given)))
    if ids and len(set(ids)) < len(ids):
        twice = next(name for name in ids if ids.count(name) > 1)
        raise InvalidInputError(f"Two sites have the id '{twice}'. Give each its own.")
    return ids


def _pair(headers: list[str] | None, width: int, ids: list[str] | None, count: int) -> list[int]:
    """The site of each column of readings."""
    if headers is None or ids is None:
        if width != count:
            raise InvalidInputError(
                f"readings has {width} columns and sites has {count} rows. Give one column a "
                "site, or label the columns with the sites' ids."
            )
        return list(range(count))
    rows = {name: row for row, name in enumerate(ids)}
    for header in headers:
        if header not in rows:
            raise InvalidInputError(
                f"The column '{header}' of readings is the id of no site. Add that site, or drop "
                "the column."
            )
    return [rows[header] for header in headers]


def _time_names(times: Any) -> list[Any] | None:
    if times is None:
        return None
    moments = list(times)
    if moments and not isinstance(moments[0], str) and moments != sorted(moments):
        raise InvalidInputError("The readings are not in order of time. Sort them.")
    return moments


def learn(
    readings: Any,
    sites: Any,
    *,
    coords: Sequence[str | int] | None = None,
    geometry: str | None = None,
    missing: Any = None,
    transform: str = "none",
    stationary: bool = False,
    shrinkage: float | None = None,
    drop_suspects: bool = False,
    threads: int | None = None,
    seed: int = 0,
) -> Learned:
    """Estimates a mean and a nonstationary covariance from a pilot deployment.

    `readings` has one row a time, in order, and one column a site; NaN is a gap, and so is a code
    in `missing`, as for `Kriging`. A frame may have a `time` column. Its other columns are matched
    to the `id` column or the index of `sites`, and without such ids they are taken in order.
    `shrinkage` runs from 0, the sample covariance, to 1, the stationary fit; by default held-out
    blocks of time choose it. `transform` is the scale to learn on: "none", "log", "sqrt" or
    "boxcox". `drop_suspects` treats the readings that look faulty as gaps.
    """
    record, places = Table("readings", readings), Table("sites", sites)
    clock = record.find("time") if record.has("time") else None
    kept = [index for index in range(len(record.columns)) if index != clock]
    keys = record.names or getattr(readings, "columns", None)
    unlabelled = keys is None or merely_counts(keys)
    headers = None if unlabelled else list(map(str, labels(np.array(keys, object)[kept])))
    ids = _site_ids(places)
    if headers is None or ids is None:
        require_same_order("The columns of readings", headers or keys, "sites", ids or places.index)
    rows = _pair(headers, len(kept), ids, places.count)
    ids = headers or ids or [str(row + 1) for row in rows]
    places, coords = with_places(places, coords, None, geometry == "sphere")
    columns = site_columns(places, coords, geometry)
    axes, geometry, unit, _ = settle_coordinates(places, columns, bool(coords), geometry)
    values = np.empty((record.count, len(kept)))
    codes = Missing.of(missing)
    for position, index in enumerate(kept):
        record.columns[index] = codes.blank("readings", record.columns[index])[0]
        values[:, position] = record.numbers(index)
    codes.screen("readings", values)
    points = Sites(places.coordinates(axes)[rows])
    pilot = c.Pilot(
        sites=points.native(),
        geometry=choice("geometry", geometry, c.GEOMETRIES),
        times=record.count,
        values=c.pointer(values),
        ids=c.words(ids),
        time_names=c.words(
            _time_names(row_labels(readings) if clock is None else record.columns[clock])
        ),
        coordinate_names=c.words(map(places.name, axes) if places.names else None),
    )
    options = c.LearnOptions(
        stationary=flag("stationary", stationary),
        drop_suspects=flag("drop_suspects", drop_suspects),
        transform=choice("transform", transform, c.TRANSFORMS[:-1]),
    )
    if shrinkage is not None:
        options.shrinkage = c.pointer(np.array([number("shrinkage", shrinkage)]))
    suspects = np.zeros(values.shape, bool), np.zeros(len(kept), bool)
    summary = c.LearnSummary(*(c.pointer(array, ctypes.c_bool) for array in suspects))
    context, model = Context(Settings(threads, seed)), Model._empty()
    screen_strays(context, geometry, points)
    context.call(lib.krigo_learn, pilot, options, model._native.slot, summary)
    model = model._for_columns(geometry, unit) if unit else model
    own, plain = (
        HeldOut(scores.shrinkage, scores.rmse, scores.log_likelihood)
        for scores in (summary.learned, summary.stationary)
    )
    return Learned(model, own, plain, ids, *suspects, announce(context.audit()))
