"""Which column of a table plays which part. The rules are the library's."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _capi as c
from . import _units
from ._arrays import floats, labels, per_row
from ._audit import InvalidInputError
from ._capi import lib
from ._context import Context, Owned, choice
from ._missing import Missing
from ._table import Sites, Table, bare, listed


def usual_pair(names: Sequence[str], geometry: str) -> list[str] | None:
    """Those of `names` that are the coordinates by default, east first."""
    axes = (ctypes.c_size_t * 2)()
    expected = c.GEOMETRIES.index(geometry)
    found = lib.krigo_default_coordinates(expected, len(names), c.words(names), axes)
    return [names[axis] for axis in axes] if found else None


def respelt(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """The `wanted` coordinates, with the first two spelt as among `names` if those lack them."""
    axes = (ctypes.c_size_t * 2)()
    if len(wanted) < 2 or {name.lower() for name in wanted[:2]} <= {name.lower() for name in names}:
        return list(wanted)
    found = lib.krigo_find_respelt(c.words(wanted[:2]), len(names), c.words(names), axes)
    return [*(names[axis] for axis in axes), *wanted[2:]] if found else list(wanted)


def confirming(geometry: str) -> str:
    return f"If all is as you mean it, confirm with geometry={geometry!r}."


class Axes(NamedTuple):
    """The positions of the coordinates, in the model's order."""

    columns: list[int]
    geometry: str
    unit: _units.Unit | None  # on the plane, if it is known


def settle_coordinates(
    table: Table, indices: list[int], chosen: bool, geometry: str | None, saved: Owned | None = None
) -> Axes:
    """`chosen` says that somebody named the columns, and `saved` is a model to be applied."""
    if len(set(indices)) < len(indices):
        raise InvalidInputError("coords names a column twice. Keep one.")
    try:
        numbers = np.ascontiguousarray(np.column_stack([table.numbers(i) for i in indices]))
    except InvalidInputError:  # to be refused when they are read
        numbers = np.empty((0, len(indices)))
    columns = c.Columns(Sites(numbers).native(), c.words(map(table.name, indices)), chosen)
    if geometry is not None:
        columns.stated = c.array_of(ctypes.c_int, [choice("geometry", geometry, c.GEOMETRIES)])
    columns.saved = saved.slot[0] if saved else None
    found = c.Arrangement()
    try:
        Context().call(lib.krigo_arrange_coordinates, columns, found)
    except InvalidInputError as error:
        if len(indices) > c.MAX_DIMENSIONS:
            raise
        raise InvalidInputError(
            f"{table.title}: {error} {confirming(c.GEOMETRIES[found.geometry])}"
        ) from None
    order, geometry = found.order[: len(indices)], c.GEOMETRIES[found.geometry]
    unit = _units.DEGREE if found.degrees else _units.of_frame(table.source, numbers[:, order])
    return Axes([indices[i] for i in order], geometry, unit if geometry == "plane" else None)


def site_columns(table: Table, coords: Any, expected: str | None) -> list[int]:
    """The coordinates in a table that may hold much else: `coords`, x and y, or lon and lat."""
    keys = listed(coords)
    if not keys and table.names:
        keys = usual_pair(table.names, "sphere" if expected == "sphere" else "plane") or []
        if not keys:
            raise InvalidInputError(
                f"{table.title} has no columns x and y, nor lon and lat. Name the coordinates "
                f"with coords=; its columns are {', '.join(table.names)}."
            )
    if table.names and all(isinstance(key, str) for key in keys):
        keys = respelt(keys, table.names)
    return [table.find(key) for key in keys or range(len(table.columns))]


@dataclass(frozen=True)
class Layout:
    """Where the readings' table had its coordinates, its covariates and its noise.

    `order` gives each coordinate's place among them as the caller listed them.
    """

    names: tuple[str, ...]
    named: bool
    coordinates: tuple[int, ...]
    covariates: tuple[int, ...]
    factors: tuple[bool, ...]
    noise: int | None
    order: tuple[int, ...]
    geometry: str
    unit: _units.Unit | None
    missing: Missing

    @property
    def used(self) -> tuple[int, ...]:
        return self.coordinates + self.covariates

    def positions(self, title: str, width: int) -> Sequence[int]:
        """Of the used columns in an array, which is as wide as the readings' or has them alone."""
        if width == len(self.names):
            return self.used
        if self.named and width == len(self.used):
            return [*self.order, *range(len(self.order), width)]
        raise InvalidInputError(
            f"{title} has {width} features, but Kriging is expecting {len(self.names)} features "
            f"as input: {', '.join(self.names)}."
        )

    def sites(self, table: Table, noise_sd: Any = None) -> Sites:
        """Reads named columns by name, and others by position."""
        split = len(self.coordinates)
        if self.named and table.names:
            names = [self.names[index] for index in self.used]
            names[:split] = respelt(names[:split], table.names)
            indices: Sequence[int] = [table.find(name) for name in names]
            if noise_sd is None and self.noise is not None and table.has(self.names[self.noise]):
                noise_sd = self.names[self.noise]
        else:
            indices = self.positions(table.title, len(table.columns))
            if noise_sd is None and self.noise is not None and indices == self.used:
                noise_sd = table.numbers(self.noise)
            given = [table.name(index) for index in indices[:split]]
            pair = respelt(["lon", "lat"], given) if self.geometry == "sphere" else []
            pair = [table.name(table.find(name)) for name in pair if table.has(name)]
            if len(pair) == 2 and pair != given[:2]:
                raise InvalidInputError(
                    f"The model was fitted to an array, so {table.title} is read by position, and "
                    f"has {given[0]} and {given[1]} where the longitude and latitude belong. Put "
                    f"{pair[0]} first and {pair[1]} second, or fit to a data frame."
                )
        covariates = []
        blank = np.zeros(table.count, bool)
        for own, index, factor in zip(self.covariates, indices[split:], self.factors, strict=True):
            title = f"Column '{table.name(index)}' of {table.title}"
            column, coded = self.missing.blank(title, table.columns[index])
            values = labels(column) if factor else floats(title, column).copy()
            covariates.append((self.names[own], values))
            blank |= coded
        noise = None
        if noise_sd is not None:
            sds = table.columns[table.find(noise_sd)] if isinstance(noise_sd, str) else noise_sd
            table.require_order("noise_sd", sds)
            noise = per_row("noise_sd", self.missing.blank("noise_sd", sds)[0], table.count).copy()
        coordinates = table.coordinates(indices[:split])
        return Sites(coordinates, tuple(covariates), noise, self.missing).blanking(blank)


def arrange(
    table: Table,
    coords: Any,
    covariates: Any,
    noise: str | None,
    geometry: str | None,
    missing: Missing,
    saved: Owned | None = None,
) -> Layout:
    """Without `coords`, every column that has no other part is a coordinate."""
    keys = listed(covariates)
    drift = [table.find(bare(key) if isinstance(key, str) else key) for key in keys]
    factors = [
        (isinstance(key, str) and bare(key) != key) or table.holds_classes(index, missing)
        for key, index in zip(keys, drift, strict=True)
    ]
    noise_index = None if noise is None else table.find(noise)
    everything = range(len(table.columns))
    indices = [table.find(key) for key in listed(coords)] or [
        index for index in everything if index not in drift and index != noise_index
    ]
    if not indices:
        raise InvalidInputError(f"No column of {table.title} is left to be a coordinate.")
    axes, geometry, unit = settle_coordinates(table, indices, bool(listed(coords)), geometry, saved)
    names = tuple(table.name(index) for index in everything)
    parts = tuple(axes), tuple(drift), tuple(factors), noise_index
    named, order = table.names is not None, tuple(map(indices.index, axes))
    return Layout(names, named, *parts, order, geometry, unit, missing)
