"""Arrays, data frames and dicts of columns, seen alike; and sites as the library takes them."""

import copy
import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _capi as c
from ._arrays import (
    as_array,
    floats,
    index_of,
    merely_counts,
    per_row,
    require_dense,
    require_same_order,
)
from ._audit import Floats, InvalidInputError
from ._capi import lib
from ._missing import Mask, Missing

Key = str | int


def bare(covariate: str) -> str:
    """The column that a covariate, perhaps written factor(column), is read from."""
    name, length = c.encoded(covariate), ctypes.c_size_t()
    return c.decoded(lib.krigo_covariate_column(name, length)[: length.value])


class Table:
    """Columns of one length. `names` is None where they have none.

    `shapes` is a GeoDataFrame's geometry, and `pair` the columns that were made of it, if any.
    """

    def __init__(self, title: str, source: Any) -> None:
        self.title, self.source = title, source
        require_dense(title, source)
        if hasattr(source, "to_dask_array"):
            raise InvalidInputError(
                f"{title} is a Dask data frame. Pass {title}.compute(), or for a lazy predict, "
                f"{title}.to_dask_array()."
            )
        keys: Any = list(source) if isinstance(source, Mapping) else None
        keys = getattr(source, "columns", keys)
        self.shapes: Any = None
        self.pair: list[str] = []
        if hasattr(type(source), "to_crs"):
            self.shapes, keys = getattr(source, "geometry", None), () if keys is None else keys
        if isinstance(source, np.ndarray):
            keys = source.dtype.names
        self.names: list[str] | None = None
        self.columns: list[Any]
        if keys is None:
            array = as_array(title, source)
            require_rows(title, array.shape)
            self.columns = list(array.T)
        else:
            keys = [key for key in keys if str(getattr(source[key], "dtype", "")) != "geometry"]
            if any(isinstance(key, str) for key in keys):
                self.names = [str(key) for key in keys]
            self.columns = [source[key] for key in keys]
            shapes = {np.shape(column) for column in self.columns or [self.shapes]}
            if len(shapes) != 1 or len(shapes.pop()) != 1:
                raise InvalidInputError(
                    f"{title} needs columns of one length, each with a name of its own."
                )
        self.count = len(self.columns[0] if self.columns else self.shapes)
        indexes = map(index_of, [*self.columns, self.shapes])
        self.index = next((index for index in indexes if index is not None), None)
        for position, column in enumerate(self.columns):
            self.require_order(f"its column '{self.name(position)}'", column)

    def located(self, shapes: Any, columns: dict[str, Any]) -> "Table":
        """A copy with further `columns`, of which the first two are the place of the `shapes`."""
        own = {self.name(index): column for index, column in enumerate(self.columns)}
        every = columns | {name: column for name, column in own.items() if name not in columns}
        table = copy.copy(self)
        table.source, table.shapes, table.pair = shapes, shapes, list(columns)[:2]
        table.names, table.columns = list(every), list(every.values())
        return table

    def require_order(self, name: str, values: Any) -> None:
        """Of anything that is paired with these rows."""
        require_same_order(self.title, self.index, name, index_of(values))

    def has(self, name: str) -> bool:
        return any(name.lower() == self.name(index).lower() for index in range(len(self.columns)))

    def find(self, key: Key) -> int:
        """A column's position. As on the command line, letter case only breaks ties."""
        names = [self.name(index) for index in range(len(self.columns))]
        if isinstance(key, Integral) and -len(names) <= int(key) < len(names):
            return int(key) % len(names)
        for spell in (str, str.lower):
            if isinstance(key, str) and spell(key) in (spelt := [spell(name) for name in names]):
                return spelt.index(spell(key))
        raise InvalidInputError(
            f"{self.title} has no column {key!r}. Its columns are {', '.join(names)}."
            if self.names
            else f"{self.title} has no column {key!r}: it has {len(names)}, numbered from 0."
        )

    def name(self, index: int) -> str:
        return self.names[index] if self.names else f"x{index}"

    def ids(self) -> list[Any] | None:
        """The rows' own names: the id column, or a frame's index."""
        if self.has("id"):
            return list(np.asarray(self.columns[self.find("id")]).tolist())
        return None if self.index is None or merely_counts(self.index) else list(self.index)

    def numbers(self, index: int) -> Floats:
        return floats(f"Column '{self.name(index)}' of {self.title}", self.columns[index])

    def column(self, name: str, values: Any) -> Any:
        """From a column's name, or one cell a row."""
        if isinstance(values, str):
            return self.columns[self.find(values)]
        if (shape := as_array(name, values).shape) != (self.count,):
            raise InvalidInputError(
                f"{name} has the shape {shape}. Give one value for each of the {self.count} rows "
                f"of {self.title}."
            )
        self.require_order(name, values)
        return values

    def per_row(self, name: str, values: Any) -> Floats:
        """A column's name, one number a row, or one for all."""
        if isinstance(values, str):
            return self.numbers(self.find(values))
        self.require_order(name, values)
        return per_row(name, values, self.count)

    def holds_classes(self, index: int, missing: Missing | None = None) -> bool:
        column = self.columns[index]
        if str(getattr(column, "dtype", "")).lower().startswith(("categor", "enum")):
            return True
        return np.asarray(column).dtype.kind in "OUT" and (missing or Missing()).leaves_text(column)

    def coordinates(self, indices: Sequence[int], times: Floats | None = None) -> Floats:
        """If the last is a time, it comes as `times`, which were read from it."""
        try:
            places = [self.numbers(i) for i in (indices if times is None else indices[:-1])]
            points = np.ascontiguousarray(
                np.column_stack(places if times is None else [*places, times])
            )
        except InvalidInputError as error:
            raise InvalidInputError(
                f"{error} If it is no coordinate, name those that are with coords=."
            ) from error
        if not np.isfinite(points).all():
            row, axis = np.argwhere(~np.isfinite(points))[0]
            raise InvalidInputError(
                f"The coordinate '{self.name(indices[axis])}' is NaN or infinite on row {row + 1} "
                f"of {self.title}. Fill it in, or leave that row out."
            )
        return points


def require_rows(title: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise InvalidInputError(
            f"{title} has the shape {shape}, and needs one row a site. Reshape your data: "
            "reshape(-1, 1) for one coordinate, reshape(1, -1) for one site."
        )
    if shape[1] == 0:
        raise InvalidInputError(
            f"{title} has 0 feature(s) (shape={shape}) while a minimum of 1 is required."
        )


def listed(keys: Any) -> list[Any]:
    return [] if keys is None else [keys] if isinstance(keys, str | Integral) else list(keys)


@dataclass(frozen=True)
class Sites:
    """Places as the library takes them. A covariate is an array, or a list of labels.

    `blank` marks the rows with a code that is declared `missing`, if there are any. Once those are
    left out, `lines` keeps the numbers of the rest. Zones have their centroids here, and their
    `regions`.
    """

    coordinates: Floats
    covariates: tuple[tuple[str, Floats | list[str | None]], ...] = ()
    noise_sd: Floats | None = None
    missing: Missing = field(default_factory=Missing)
    blank: Mask | None = None
    lines: NDArray[np.uintp] | None = None
    exposure: Floats | None = None
    variables: NDArray[np.uintp] | None = None
    samples: NDArray[np.uintp] | None = None
    regions: Any = None
    notes: tuple[tuple[str, str], ...] = ()  # codes and sentences, for the audit of a call at them

    def __len__(self) -> int:
        return len(self.coordinates)

    def blanking(self, rows: Mask) -> "Sites":
        if not rows.any():
            return self
        return replace(self, blank=rows if self.blank is None else rows | self.blank)

    def noting(self, code: str, sentence: str) -> "Sites":
        return replace(self, notes=(*self.notes, (code, sentence)))

    def rest(self) -> "Sites":
        return self if self.blank is None else self.take(np.flatnonzero(~self.blank))

    def take(self, rows: NDArray[np.intp]) -> "Sites":
        """Those rows, of which none is blank. Messages go on giving their old numbers."""
        covariates = tuple(
            (name, [values[row] for row in rows] if isinstance(values, list) else values[rows])
            for name, values in self.covariates
        )
        noise = None if self.noise_sd is None else self.noise_sd[rows]
        lines = (rows + 1).astype(np.uintp) if self.lines is None else self.lines[rows]
        exposure = None if self.exposure is None else self.exposure[rows]
        sites = Sites(
            self.coordinates[rows], covariates, noise, self.missing, None, lines, exposure
        )
        return replace(sites, regions=self.regions.take(rows)) if self.regions else sites

    def of_variable(self, variable: int) -> "Sites":
        return replace(self, variables=np.full(len(self), variable, np.uintp))

    def followed_by(self, later: "Sites", rows_before: int) -> "Sites":
        """Neither has a blank row. Messages count the later rows on from `rows_before`."""

        def both(first: Any, second: Any, filler: float = np.nan) -> Any:
            if isinstance(first, list):
                return first + second
            if first is None and second is None:
                return None
            own = (first, len(self)), (second, len(later))
            return np.concatenate([np.full(n, filler) if x is None else x for x, n in own])

        pairs = zip(self.covariates, later.covariates, strict=True)
        first, second = (
            np.arange(len(s)) + 1 if s.lines is None else s.lines for s in (self, later)
        )
        return Sites(
            both(self.coordinates, later.coordinates),
            tuple((name, both(values, more)) for (name, values), (_, more) in pairs),
            both(self.noise_sd, later.noise_sd),
            self.missing,
            lines=both(first, second + rows_before).astype(np.uintp),
            exposure=both(self.exposure, later.exposure, 1),
        )

    def screen(self, readings: "Sites | None" = None) -> None:
        """Refuses what looks like a code, here or beside the same column of the `readings`."""
        for index, (name, values) in enumerate(self.covariates):
            sound = readings.covariates[index][1] if readings else None
            if not isinstance(values, list) and not isinstance(sound, list):
                self.missing.screen(f"The covariate '{name}'", values, sound)
        if self.noise_sd is not None:
            self.missing.screen("noise_sd", self.noise_sd, readings.noise_sd if readings else None)

    def native(self) -> Any:
        covariates = [
            c.Covariate(c.encoded(name), labels=c.words(values))
            if isinstance(values, list)
            else c.Covariate(c.encoded(name), numbers=c.pointer(values))
            for name, values in self.covariates
        ]
        return c.Sites(
            *self.coordinates.shape,
            c.pointer(self.coordinates),
            len(covariates),
            c.array_of(c.Covariate, covariates),
            c.pointer(self.noise_sd),
            c.pointer(self.lines, ctypes.c_size_t),
            c.pointer(self.exposure),
            c.pointer(self.variables, ctypes.c_size_t),
            c.pointer(self.samples, ctypes.c_size_t),
        )
