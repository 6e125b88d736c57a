"""The sites of `place`, from several tables, and its models."""

import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _capi as c
from . import _units
from ._arrays import as_array, floats, labels, matrix, per_row, require_same_order, row_labels
from ._audit import Floats, InvalidInputError
from ._capi import lib
from ._context import Context
from ._layout import Layout, site_columns
from ._missing import Mask, Missing
from ._model import Model
from ._table import Sites, Table, bare, listed

Rows = NDArray[np.intp]


def _named(points: Floats, ids: list[Any] | None, rows: Rows, models: list[Model]) -> Any:
    """A krigo_named_sites of those rows. Without ids of their own, they go by their numbers."""
    names = labels(np.array(ids, object)[rows]) if ids else rows + 1
    geometry = models[0]._spec.geometry if models else 0
    return c.NamedSites(Sites(points).take(rows).native(), c.words(map(str, names)), geometry)


@dataclass(frozen=True)
class Source:
    """A table, of which the rows `own` are the network's `sites`."""

    table: Table
    own: Rows
    sites: Rows


class Network:
    """The caller's sites, followed by any existing sites and targets that are not among them.

    Those that lack a covariate are not `kept`, and the library never sees them.
    """

    def __init__(
        self,
        context: Context,
        sites: Any,
        models: list[Model],
        matrices: list[Any],
        *,
        coords: Any,
        geometry: str | None,
        missing: Missing,
        known_mean: bool,
        layout: Layout | None,
    ) -> None:
        if bool(models) == bool(matrices):
            raise InvalidInputError("Give either a model or a covariance matrix.")
        if models and sites is None:
            raise InvalidInputError("A model needs the sites to choose from. Give them first.")
        self.context, self.coords, self.geometry, self.missing = context, coords, geometry, missing
        self.layout = layout  # of the fit that the first model is from
        self.crs = (layout and layout.crs) or getattr(sites, "crs", None)
        self.models = [model._on(geometry) for model in models]
        self.covariates = (
            [] if known_mean else [*dict.fromkeys(n for m in models for n in m.covariates)]
        )
        self.matrices = [matrix("covariance", one) for one in matrices]
        self.table = None if sites is None else Table("sites", sites)
        self.count: int = self.table.count if self.table else self.matrices[0].rows
        self.points = np.empty((self.count, 0))
        self.roles = np.zeros(self.count, np.intc)
        self.kept = np.ones(self.count, bool)
        self.added: list[Source] = []
        self.twins = np.empty(0, np.intp)
        if models and self.table:
            self.points = self._locate(self.table)
            self.kept = self._complete(self.table)
        ids = self.table.ids() if self.table else None
        for one in matrices:
            require_same_order("The sites", ids, "a covariance matrix", row_labels(one))
            ids = ids or row_labels(one)
        self.ids = ids or list(range(self.count))
        self.offered = np.flatnonzero(self.kept)
        self.candidates = _named(self.points, ids, self.offered, self.models)
        if self.table and self.table.has("id"):
            context.call(lib.krigo_screen_ids, self.candidates)

    def _locate(self, table: Table) -> Floats:
        if self.layout and self.layout.from_shapes and self.coords is None:
            table = self.layout.located(table)
        points = self.models[0]._locate(table, self.coords, self.geometry, self.crs)
        for model in self.models[1:]:
            model._require_unit(_units.of_frame(table.source, points))
        return points

    def _cells(self, table: Table, name: str) -> tuple[Any, bool] | None:
        """A covariate's column with NaN for each code, and whether it holds classes."""
        if not table.has(name) and not table.has(bare(name)):
            return None
        index = table.find(name if table.has(name) else bare(name))
        cells = self.missing.blank(name, table.columns[index])[0]
        return cells, bare(name) != name or table.holds_classes(index, self.missing)

    def _complete(self, table: Table) -> Mask:
        """The rows that have no declared code for a covariate. Any other code is refused."""
        complete = np.ones(table.count, bool)
        for name in self.covariates:
            if (found := self._cells(table, name)) is not None:
                own = table.columns[table.find(name if table.has(name) else bare(name))]
                complete &= ~self.missing.blank(name, own)[1]
                if not found[1]:
                    self.missing.screen(f"The covariate '{name}' of {table.title}", found[0])
        if table.count and not complete.any():
            raise InvalidInputError(
                f"No row of {table.title} has all the model's covariates. Fill them in, or give "
                "known_mean=True."
            )
        if lost := np.count_nonzero(~complete):
            self.context.note(
                "sites_left_out",
                f"For lack of a covariate, {lost} of the rows of {table.title} are left out, from "
                f"row {np.argmin(complete) + 1} on. Fill it in, or give known_mean=True.",
            )
        return complete

    def column(self, name: str, values: Any, filler: float) -> Floats | None:
        if values is None:
            return None
        own = self.table.per_row(name, values) if self.table else per_row(name, values, self.count)
        is_number = np.ndim(values) == 0 and not isinstance(values, str)
        return np.append(
            own, np.full(len(self.roles) - self.count, values if is_number else filler, float)
        )

    def _sds(self, table: Table | None, values: Any) -> Floats:
        if table and isinstance(values, str):
            values = table.columns[table.find(values)]
        elif table:
            table.require_order("noise_sd", values)
        cells = self.missing.blank("noise_sd", values)[0]
        sds = per_row("noise_sd", cells, table.count if table else self.count)
        self.missing.screen("noise_sd", sds)
        return sds

    def noise(self, values: Any) -> Floats | None:
        """A column is read from each table that has it, and the sensors' own comes last."""
        is_column = isinstance(values, str)
        if np.ndim(values) == 0 and not is_column:
            return self.column("noise_sd", values, np.nan)
        holders = [one for one in self.added[::-1] if is_column and one.table.has(values)]
        noise = np.full(len(self.roles), np.nan)
        if not holders or (self.table and self.table.has(values)):
            noise[: self.count] = self._sds(self.table, values)
        for source in holders:
            own = self._sds(source.table, values)[source.own]
            noise[source.sites] = np.where(np.isnan(own), noise[source.sites], own)
        return noise

    def covariate(self, name: str) -> Floats | list[str | None]:
        """From the tables that have it, the sensors' own last. The library refuses any gap."""
        if not self.table or not self._cells(self.table, name):
            raise InvalidInputError(
                f"The model's trend needs '{bare(name)}' at every site, and sites has no such "
                "column. Add it, or leave the trend out of the sds with known_mean=True."
            )
        sources = [Source(self.table, self.offered, self.offered), *self.added[::-1]]
        held = [(one, *found) for one in sources if (found := self._cells(one.table, name))]
        factor = any(classes for _, _, classes in held)
        values = np.full(len(self.roles), None if factor else np.nan)
        for source, cells, _ in held:
            read = np.array(labels(cells), object) if factor else floats(name, cells)
            values[source.sites] = read[source.own]
        return list(values) if factor else values

    def rows(self, name: str, chosen: Any) -> NDArray[np.intp]:
        """From row numbers, a mask or the name of a column that is one."""
        if isinstance(chosen, str) and self.table:
            chosen = self.table.per_row(name, chosen) > 0
        array = as_array(name, chosen)
        if array.dtype == bool and array.shape == (self.count,):
            if self.table:
                self.table.require_order(name, chosen)
            return np.flatnonzero(array)
        numbered = array.dtype.kind in "iu" and ((array >= 0) & (array < self.count)).all()
        if array.ndim != 1 or not (numbered or array.size == 0):
            raise InvalidInputError(
                f"{name} takes row numbers from 0 to {self.count - 1}, or a mask of the sites."
            )
        if len(np.unique(array)) < len(array):
            raise InvalidInputError(
                f"{name} names a row twice. Keep one, or if it is a mask, give it as booleans."
            )
        return np.array(array, np.intp)

    def _places(self, table: Table) -> Floats:
        """No coordinates, where a table names the sites by id alone."""
        if not self.models:
            table.find("id")
            return np.empty((table.count, 0))
        if table.shapes is not None:
            return self._locate(table)
        try:
            site_columns(table, listed(self.coords) or self.models[0].coords, None)
        except InvalidInputError:
            if table.has("id"):
                return np.empty((table.count, 0))
        return self._locate(table)

    def _add(self, table: Table, role: str) -> Rows:
        points, own = self._places(table), np.flatnonzero(self._complete(table))
        found = np.empty(len(own), np.intp)  # in which KRIGO_NEW_SITE reads as −1
        try:
            self.context.call(
                lib.krigo_match_sites,
                self.candidates,
                c.pointer(self.roles[self.offered], ctypes.c_int),
                _named(points, table.ids(), own, self.models),
                c.ROLES.index(role),
                c.pointer(found, ctypes.c_size_t),
            )
        except InvalidInputError as error:
            raise InvalidInputError(f"{table.title}: {error}") from None
        new = found < 0
        found[~new] = self.offered[found[~new]]
        found[new] = len(self.points) + np.arange(new.sum())
        if new.any():
            self.points = np.vstack([self.points, points[own[new]]])
            self.roles = np.append(self.roles, np.zeros(new.sum(), np.intc))
            self.kept = np.append(self.kept, np.ones(new.sum(), bool))
        self.added.append(Source(table, own, found))
        return found

    def assign(self, name: str, role: str, chosen: Any) -> Source | None:
        """Gives those sites the role. If they came as a table, says which of its rows they are."""
        if chosen is None:
            return None
        tabular = isinstance(chosen, dict) or np.ndim(chosen) == 2 or hasattr(chosen, "to_crs")
        rows = self._add(Table(name, chosen), role) if tabular else self.rows(name, chosen)
        if not np.isin(self.roles[rows], (0, c.ROLES.index(role))).all():
            raise InvalidInputError("A site is both existing and a target. Keep it as one of them.")
        self.roles[rows] = c.ROLES.index(role)
        return self.added[-1] if tabular else None

    def aim_at_offered(self, options: Any) -> None:
        """Makes the caller's sites the map, where the krigo_place_options call for one."""
        roles, twins = self.roles[self.offered], np.empty(len(self.offered), np.intp)
        arrays = c.pointer(roles, ctypes.c_int), c.pointer(twins, ctypes.c_size_t)
        count = lib.krigo_aim_at_offered(options, len(roles), *arrays)
        self.roles[self.offered], self.twins = roles, self.offered[twins[:count]]

    @property
    def order(self) -> Rows:
        """Which of its sites each of the library's is."""
        return np.append(np.flatnonzero(self.kept), self.twins)

    def native(self, noise: Floats | None, cost: Any, ends: Any = None) -> Any:
        """`ends` are the sites' values and their other ends, for the criterion that needs them."""
        covariates = tuple((name, self.covariate(name)) for name in self.covariates)
        order, costs = self.order, self.column("cost", cost, 0)
        roles = self.roles[order]
        roles[len(order) - len(self.twins) :] = c.ROLES.index("target")
        network = c.Network(
            sites=Sites(self.points, covariates, noise).take(order).native(),
            roles=c.pointer(roles, ctypes.c_int),
            costs=c.pointer(None if costs is None else costs[order]),
            model_count=len(self.models or self.matrices),
        )
        if ends is not None:
            values, others = (own[order] for own in ends)
            network.values = c.pointer(values)
            network.other_ends = c.pointer(None if (values == others).all() else others)
        if self.models:
            network.models = c.array_of(ctypes.c_void_p, [m._native.slot[0] for m in self.models])
        else:
            network.covariances = c.array_of(c.Matrix, self.matrices)
        return network

    def native_rows(self, name: str, chosen: Any) -> Rows:
        """`rows` as the library counts them."""
        rows = self.rows(name, chosen)
        if not self.kept[rows].all():
            raise InvalidInputError(f"{name} names a row that lacks a covariate. Fill it in.")
        return np.searchsorted(self.offered, rows)

    def by_row(self, values: Any) -> Floats:
        """From one number for each of the library's sites, one for each of the caller's."""
        every = np.full(self.count, np.nan)
        every[self.offered] = values[: len(self.offered)]
        return every
