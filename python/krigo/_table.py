"""Arrays, data frames and dicts of columns, seen alike; and sites as the library takes them."""

import ctypes
import re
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
    per_row,
    require_dense,
    require_same_order,
    row_labels,
)
from ._audit import Floats, InvalidInputError
from ._missing import Mask, Missing

Key = str | int


def bare(covariate: str) -> str:
    """The column that a covariate, perhaps written factor(column), is read from."""
    match = re.fullmatch(r"factor\((.*)\)", covariate)
    return match[1] if match else covariate


class Table:
    """Columns of one length. `names` is None where they have none."""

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
        if isinstance(source, np.ndarray):
            keys = source.dtype.names
        self.names: list[str] | None = None
        self.columns: list[Any]
        if keys is None:
            array = as_array(title, source)
            require_rows(title, array.shape)
            self.columns = list(array.T)
        else:
            # A GeoDataFrame's shapes serve only to tell the coordinates' unit.
            keys = [key for key in keys if str(getattr(source[key], "dtype", "")) != "geometry"]
            if any(isinstance(key, str) for key in keys):
                self.names = [str(key) for key in keys]
            self.columns = [source[key] for key in keys]
            shapes = {np.shape(column) for column in self.columns}
            if len(shapes) != 1 or len(shapes.pop()) != 1:
                raise InvalidInputError(
                    f"{title} needs columns of one length, each with a name of its own."
                )
        self.count = len(self.columns[0])
        self.index = next((i for i in map(index_of, self.columns) if i is not None), None)
        for position, column in enumerate(self.columns):
            self.require_order(f"its column '{self.name(position)}'", column)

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
        return row_labels(self.columns[0])

    def numbers(self, index: int) -> Floats:
        return floats(f"Column '{self.name(index)}' of {self.title}", self.columns[index])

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

    def coordinates(self, indices: Sequence[int]) -> Floats:
        try:
            points = np.ascontiguousarray(np.column_stack([self.numbers(i) for i in indices]))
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
    left out, `lines` keeps the numbers of the rest.
    """

    coordinates: Floats
    covariates: tuple[tuple[str, Floats | list[str | None]], ...] = ()
    noise_sd: Floats | None = None
    missing: Missing = field(default_factory=Missing)
    blank: Mask | None = None
    lines: NDArray[np.uintp] | None = None

    def __len__(self) -> int:
        return len(self.coordinates)

    def blanking(self, rows: Mask) -> "Sites":
        if not rows.any():
            return self
        return replace(self, blank=rows if self.blank is None else rows | self.blank)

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
        return Sites(self.coordinates[rows], covariates, noise, self.missing, None, lines)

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
        )
