"""From the rows that a call is given to readings as the library takes them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _capi as c
from . import _cells
from ._arrays import as_array, floats, index_of, labels, require_same_order
from ._audit import Floats, InvalidInputError
from ._missing import Mask, Missing
from ._table import Sites, Table, listed


@dataclass(frozen=True)
class Readings:
    """One row a site. Several variables have a column each, with NaN where not measured.

    `batches` numbers the call that added each row, if there was more than one.
    """

    sites: Sites
    values: Floats
    noise_cov: Floats | None = None
    other_ends: Floats | None = None
    batches: NDArray[np.intp] | None = None

    def flat(self) -> "Readings":
        """With one value a site: variable by variable, but earlier batches first."""
        if self.values.ndim == 1:
            return self
        variables, rows = np.nonzero(~np.isnan(self.values.T))
        if self.batches is not None:
            order = np.argsort(self.batches[rows], kind="stable")
            variables, rows = variables[order], rows[order]
        tags = {"variables": variables.astype(np.uintp), "samples": rows.astype(np.uintp)}
        sites = replace(self.sites.take(rows), **tags)  # type: ignore[arg-type]
        others = None if self.other_ends is None else self.other_ends[rows, variables]
        return Readings(sites, self.values[rows, variables], self.noise_cov, others)

    def native(self) -> Any:
        flat = self.flat()
        arrays = flat.values, flat.noise_cov, flat.other_ends
        return c.Readings(flat.sites.native(), *map(c.pointer, arrays))

    @property
    def ends(self) -> Floats:
        return self.values if self.other_ends is None else self.other_ends

    def labelled(self, groups: Any, kept: Mask, index: Any) -> Any:
        """A C array with each reading's label, from one for each row of their table."""
        if groups is None:
            return None
        if as_array("groups", groups).shape != kept.shape:
            raise InvalidInputError(f"groups takes a label for each of the {len(kept)} rows of X.")
        require_same_order("X", index, "groups", index_of(groups))
        own, samples = as_array("groups", groups)[kept], self.flat().sites.samples
        return c.words(labels(own if samples is None else own[samples]))

    def followed_by(self, later: "Readings", rows_before: int) -> "Readings":
        """The noise of the later readings is independent of that of these."""
        count, added = len(self.values), len(later.values)
        noise = None
        if self.noise_cov is not None and later.noise_cov is not None:
            noise = np.zeros((count + added,) * 2)
            noise[:count, :count], noise[count:, count:] = self.noise_cov, later.noise_cov
        censored = self.other_ends is not None or later.other_ends is not None
        batches = np.zeros(count, np.intp) if self.batches is None else self.batches
        return Readings(
            self.sites.followed_by(later.sites, rows_before),
            np.concatenate([self.values, later.values]),
            noise,
            np.concatenate([self.ends, later.ends]) if censored else None,
            np.append(batches, np.full(added, rows_before)),
        )


def proven_name(table: Table, given: Any) -> str | None:
    """The column of the table that was given, by name or as its very values.

    A series keeps its name through arithmetic, so the name alone shows nothing.
    """
    if isinstance(given, str):
        return table.name(table.find(given)) if table.names else None
    name = getattr(given, "name", None)
    if not isinstance(name, str) or name not in (table.names or ()):
        return None
    column = table.columns[table.find(name)]
    same = column.equals(given) if hasattr(column, "equals") else False
    return name if same or np.array_equal(column, given) else None


def _columns(table: Table, y: Any) -> list[Any]:
    """Each variable's values, or the name of its column."""
    if y is None:
        raise InvalidInputError("Kriging requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        return [y]
    names = isinstance(y, list | tuple) and y and all(isinstance(item, str) for item in y)
    if names and (len(y) != table.count or all(map(table.has, y))):
        return list(y)
    if isinstance(y, Mapping) or hasattr(y, "columns"):
        return Table("y", y).columns
    array = as_array("y", y)
    if array.ndim == 0 and table.count == 1:
        return [array.reshape(1)]
    return list(array.T) if array.ndim == 2 and array.shape[1] else [y]


class Values:
    """What a call says of the values at the rows of a table.

    `labels` are what the caller calls the variables, and `names` the columns that they are known
    to be. `coded` marks the rows without any value, and `columns` are those of the table in use.
    """

    def __init__(
        self, table: Table, missing: Missing, y: Any, censored: Any = None, interval: Any = None
    ) -> None:
        if interval is not None and (y is not None or censored is not None):
            raise InvalidInputError(
                "interval stands in place of y and censored. Drop one or other."
            )
        if interval is not None and (isinstance(interval, str) or len(interval) != 2):
            raise InvalidInputError("interval takes two columns, as in ('low', 'high').")
        self.given = _columns(table, y) if interval is None else list(interval)
        self.several = interval is None and len(self.given) > 1
        self.names = [proven_name(table, one) for one in self.given]
        self.censored_name = proven_name(table, censored)
        if censored is not None and not self.censored_name:  # the column alone would say less
            self.names = [None] * len(self.names)
        self.columns = [one for one in (*self.given, censored) if isinstance(one, str)]
        keys = Table("y", y).names if isinstance(y, Mapping) or hasattr(y, "columns") else None
        self.labels = keys or [name or f"y{v}" for v, name in enumerate(self.names)]
        titles = [f"y['{label}']" if self.several else "y" for label in self.labels]
        titles = titles if interval is None else ["interval"] * 2
        cells, codes = zip(
            *(
                missing.blank(t, table.column(t, g))
                for t, g in zip(titles, self.given, strict=True)
            ),
            strict=True,
        )
        self.coded: Any = np.all(codes, axis=0)
        self.is_interval = interval is not None
        if self.is_interval:
            self.values, self.ends = _cells.read_intervals(*(floats("interval", x) for x in cells))
        elif self.several:
            read = zip(*map(_cells.read_values, titles, cells), strict=True)
            self.values, self.ends = (np.column_stack(part) for part in read)
        else:
            self.values, self.ends = _cells.read_values("y", cells[0])
        if self.several or self.is_interval or missing.takes_nan:
            self.coded = np.isnan(np.atleast_2d(self.values.T)).all(axis=0)
        if censored is not None and self.several:
            raise InvalidInputError(
                "censored does not go with several variables. Write the cells of y as '<0.5'."
            )
        if censored is not None:
            _cells.censor("censored", table.column("censored", censored), self.values, self.ends)

    def state(self, name: Any) -> None:
        """The user's word for the columns that the values are."""
        names = listed(name)
        if len(names) != len(self.names) or not all(isinstance(one, str) for one in names):
            raise InvalidInputError(
                f"name takes the name of each column of values, of which there are "
                f"{len(self.names)}; not {name!r}."
            )
        self.names = self.labels = names

    def readings(self, sites: Sites, noise_cov: Floats | None = None) -> Readings:
        """At those of the table's `sites` that are not blank."""
        kept = np.ones(len(sites), bool) if sites.blank is None else ~sites.blank
        values, ends = self.values[kept], self.ends[kept]
        if values.ndim == 1 and np.isnan(values).any():
            raise InvalidInputError(
                f"y is NaN on row {np.argmax(kept & np.isnan(self.values)) + 1}. Fill it in, or to "
                "leave such rows out, give missing=np.nan."
            )
        censored = not np.array_equal(values, ends, equal_nan=True)
        matrix = None if noise_cov is None else np.ascontiguousarray(noise_cov[np.ix_(kept, kept)])
        return Readings(sites.rest(), values, matrix, ends if censored else None)


def noise_matrix(noise_cov: Any, table: Table) -> Floats | None:
    if noise_cov is None:
        return None
    table.require_order("noise_cov", noise_cov)
    matrix, count = floats("noise_cov", noise_cov), table.count
    if matrix.shape != (count, count):
        raise InvalidInputError(
            f"noise_cov has the shape {matrix.shape}. Give a row and a column for each of the "
            f"{count} rows of X."
        )
    return matrix
