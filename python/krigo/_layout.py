"""Which column of a table plays which part. The rules are the library's."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import _capi as c
from . import _geo, _units
from ._arrays import floats, labels, per_row
from ._audit import Floats, InvalidInputError
from ._capi import lib
from ._cells import TimeAxis, read_times
from ._context import Context, Owned, choice
from ._missing import Missing
from ._table import Key, Sites, Table, bare, listed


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
    crs: Any = None


def settle_coordinates(
    table: Table,
    indices: list[int],
    chosen: bool,
    geometry: str | None,
    saved: Owned | None = None,
    crs: Any = None,
) -> Axes:
    """`chosen` says that somebody named the columns, `saved` is a model to be applied, and `crs`
    the system that the user stated."""
    if len(set(indices)) < len(indices):
        raise InvalidInputError("coords names a column twice. Keep one.")
    try:
        numbers = np.ascontiguousarray(np.column_stack([table.numbers(i) for i in indices]))
    except InvalidInputError:  # to be refused when they are read
        numbers = np.empty((0, len(indices)))
    columns = c.Columns(Sites(numbers).native(), c.words(map(table.name, indices)), chosen)
    crs = table.shapes.crs if table.pair else crs
    columns.geographic = bool(crs and crs.is_geographic)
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
    crs = crs or _units.system_of(table.source, numbers[:, order])
    unit = _units.DEGREE if found.degrees else _units.of_system(crs)
    if found.degrees and crs and not crs.is_geographic:  # the columns are not in that system
        crs = crs.geodetic_crs
    return Axes([indices[i] for i in order], geometry, unit if geometry == "plane" else None, crs)


def with_places(table: Table, coords: Any, crs: Any, sphere: bool) -> tuple[Table, list[Any]]:
    """The table and its `coords`, with a GeoDataFrame's points if it lacks such columns."""
    keys = listed(coords)
    if table.shapes is None:
        return table, keys
    if table.shapes.name in keys:
        others = [key for key in keys if key != table.shapes.name]
    else:
        names = table.names or []
        named = all(isinstance(key, str) for key in keys)
        pair = respelt(keys[:2], names) if keys and named else usual_pair(names, "plane")
        if not named or len(keys) == 1 or (pair and all(map(table.has, pair))):
            return table, keys
        others = keys[2:]
    table = _geo.at_points(table, crs, sphere)
    return table, [*table.pair, *others]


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

    `order` gives each coordinate's place among them as the caller listed them. A `time` is the last
    coordinate. `from_shapes` says that the first two were a GeoDataFrame's points.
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
    time: TimeAxis | None
    exposure: int | None
    crs: Any
    from_shapes: bool

    @property
    def places(self) -> int:
        """How many of the coordinates are not a time."""
        return len(self.coordinates) - (self.time is not None)

    @property
    def pair(self) -> list[str]:
        """What to call the first two coordinates."""
        if self.named:
            return [self.names[index] for index in self.coordinates[:2]]
        return ["lon", "lat"] if self.geometry == "sphere" else ["x", "y"]

    def needs_shapes(self, table: Table) -> bool:
        """Whether a GeoDataFrame's geometry gives its places, and not its columns."""
        if table.shapes is None or table.pair or self.places < 2:
            return False
        if not self.named:
            return len(table.columns) != len(self.names)
        return self.from_shapes or not all(map(table.has, respelt(self.pair, table.names or [])))

    def located(self, table: Table) -> Table:
        if not self.needs_shapes(table):
            return table
        pair = [self.names[index] for index in self.coordinates[:2]]
        return _geo.at_points(table, self.crs, self.geometry == "sphere", pair)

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

    def sites(self, table: Table, noise_sd: Any = None, exposure: Any = None) -> Sites:
        """Reads named columns by name, and others by position."""
        split = len(self.coordinates)
        by_name = bool((self.named or table.pair) and table.names)
        if by_name:
            names = [self.names[index] for index in self.used]
            names[:split] = respelt(names[:split], table.names or [])
            indices: Sequence[int] = [table.find(name) for name in names]
        else:
            indices = self.positions(table.title, len(table.columns))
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

        def by_row(name: str, given: Any, own: int | None) -> Any:
            """As given, or else from the column that the readings had."""
            if given is None and own is not None and by_name and table.has(self.names[own]):
                given = self.names[own]
            elif given is None and own is not None and not by_name and indices == self.used:
                given = table.columns[own]
            if given is None:
                return None
            cells = table.columns[table.find(given)] if isinstance(given, str) else given
            table.require_order(name, cells)
            return per_row(name, self.missing.blank(name, cells)[0], table.count).copy()

        times = self.time and _times(table, indices[split - 1], self.time)[0]
        return Sites(
            table.coordinates(indices[:split], times),
            tuple(covariates),
            by_row("noise_sd", noise_sd, self.noise),
            self.missing,
            exposure=by_row("exposure", exposure, self.exposure),
        ).blanking(blank)


def _times(table: Table, index: int, axis: TimeAxis) -> tuple[Floats, TimeAxis]:
    title = f"Column '{table.name(index)}' of {table.title}"
    return read_times(title, table.columns[index], axis, plain=table.names is None)


def timed_points(table: Table, places: Sequence[int], time: Key, kind: int) -> Floats:
    """The coordinates of a model whose time is of that kind."""
    index = table.find(time)
    return table.coordinates([*places, index], _times(table, index, TimeAxis(kind))[0])


class Parts(NamedTuple):
    """The columns that the caller gave a part. `others` hold values or flags."""

    coords: Any
    covariates: Any
    time: Key | None
    axis: TimeAxis  # as far as it is known
    noise: str | None
    exposure: str | None
    others: tuple[str, ...]


def arrange(
    table: Table,
    parts: Parts,
    geometry: str | None,
    missing: Missing,
    crs: Any,
    saved: Owned | None = None,
) -> Layout:
    """Without `coords`, every column that has no other part is a coordinate."""
    keys = listed(parts.covariates)
    drift = [table.find(bare(key) if isinstance(key, str) else key) for key in keys]
    factors = [
        (isinstance(key, str) and bare(key) != key) or table.holds_classes(index, missing)
        for key, index in zip(keys, drift, strict=True)
    ]
    time, noise, exposure = (
        None if key is None else table.find(key)
        for key in (parts.time, parts.noise, parts.exposure)
    )
    taken = {*drift, noise, exposure, *map(table.find, parts.others)} - {time}
    everything = range(len(table.columns))
    indices = [table.find(key) for key in listed(parts.coords)]
    chosen, indices = bool(indices), indices or [i for i in everything if i not in taken]
    indices += [time] if time is not None and time not in indices else []
    if not indices:
        raise InvalidInputError(f"No column of {table.title} is left to be a coordinate.")
    axes = Axes([], geometry or "plane", None)
    if places := [index for index in indices if index != time]:
        axes = settle_coordinates(table, places, chosen, geometry, saved, crs)
    coordinates = (*axes.columns, *listed(time))
    return Layout(
        names=tuple(table.name(index) for index in everything),
        named=table.names is not None,
        coordinates=coordinates,
        covariates=tuple(drift),
        factors=tuple(factors),
        noise=noise,
        order=tuple(map(indices.index, coordinates)),
        geometry=axes.geometry,
        unit=axes.unit,
        missing=missing,
        time=None if time is None else _times(table, time, parts.axis)[1],
        exposure=exposure,
        crs=axes.crs,
        from_shapes=bool(table.pair),
    )
