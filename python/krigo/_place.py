"""Where the next sensors should go."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _capi as c
from ._arrays import as_array, labels, matrix, per_row, require_same_order, row_labels
from ._audit import Audit, Floats, InvalidInputError
from ._capi import lib
from ._context import Context, Owned, Settings, announce, choice, flag, number, positive, whole
from ._model import Model, as_model
from ._posterior import Engine
from ._table import Sites, Table, bare


@dataclass(frozen=True, eq=False)
class Design:
    """The new sensors in order of choice: their rows (`sites`), `ids` and `gains`.

    No allowed design beats `bound`; this one reaches at least `share` of the best possible, and
    `optimal` says that all were tried. `sd_before` and `sd_after` are the field's sd at each of the
    sites, and `mean_sd` its root mean square over the targets; they are infinite where the sensors
    leave the trend undetermined. `roundoff`, `approximation` and `sampling_error` (of failures) are
    three separate errors in `value`.
    """

    sites: NDArray[np.intp]
    ids: list[Any]
    value: float
    bound: float
    share: float
    optimal: bool
    mean_sd: float
    spent: float
    engine: str
    gains: Floats = field(repr=False)
    sd_before: Floats = field(repr=False)
    sd_after: Floats = field(repr=False)
    roundoff: float = field(repr=False)
    approximation: float = field(repr=False)
    sampling_error: float = field(repr=False)
    audit: Audit = field(repr=False)


class _Network:
    """The caller's sites, followed by any existing sites and targets that are not among them."""

    def __init__(self, sites: Any, models: list[Model], matrices: list[Any], coords: Any) -> None:
        if bool(models) == bool(matrices):
            raise InvalidInputError("Give either a model or a covariance matrix.")
        if models and sites is None:
            raise InvalidInputError("A model needs the sites to choose from. Give them first.")
        self.models, self.coords = models, coords
        self.matrices = [matrix("covariance", one) for one in matrices]
        self.table = None if sites is None else Table("sites", sites)
        self.count: int = self.table.count if self.table else self.matrices[0].rows
        self.points = np.empty((self.count, 0))
        if models and self.table:
            self.points = models[0]._locate(self.table, coords)
        self.roles = np.zeros(self.count, np.intc)
        self.added: list[tuple[Table, NDArray[np.intp]]] = []
        ids = self.table.ids() if self.table else None
        for one in matrices:
            require_same_order("The sites", ids, "a covariance matrix", row_labels(one))
            ids = ids or row_labels(one)
        self.ids = ids or list(range(self.count))

    def column(self, name: str, values: Any, filler: float) -> Floats | None:
        if values is None:
            return None
        own = self.table.per_row(name, values) if self.table else per_row(name, values, self.count)
        is_number = np.ndim(values) == 0 and not isinstance(values, str)
        return np.append(
            own, np.full(len(self.roles) - self.count, values if is_number else filler, float)
        )

    def noise(self, values: Any) -> Floats | None:
        """A column is read from each table that has it, and the sensors' own comes last."""
        if not isinstance(values, str):
            return self.column("noise_sd", values, np.nan)
        holders = [(table, rows) for table, rows in self.added[::-1] if table.has(values)]
        offered = not holders or (self.table and self.table.has(values))
        noise = np.full(len(self.roles), np.nan)
        if offered:
            noise[:] = self.column("noise_sd", values, np.nan)
        for table, rows in holders:
            own = table.per_row("noise_sd", values)
            noise[rows] = np.where(np.isnan(own), noise[rows], own)
        return noise

    def covariate(self, name: str) -> Floats | list[str | None]:
        """From the tables that have it, the sensors' own last. The library refuses any gap."""
        tables = [(self.table, np.arange(self.count)), *self.added[::-1]]
        holders = [(t, rows) for t, rows in tables if t and (t.has(name) or t.has(bare(name)))]
        if not holders or holders[0][0] is not self.table:
            raise InvalidInputError(
                f"The model's trend needs '{bare(name)}' at every site, and sites has no such "
                "column. Add it, or leave the trend out of the sds with known_mean=True."
            )
        found = [(t, t.find(name if t.has(name) else bare(name)), rows) for t, rows in holders]
        factor = bare(name) != name or any(t.holds_classes(index) for t, index, _ in found)
        values = np.full(len(self.roles), None if factor else np.nan)
        for table, index, rows in found:
            values[rows] = labels(table.columns[index]) if factor else table.numbers(index)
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

    def _add(self, table: Table, role: str) -> NDArray[np.intp]:
        points = self.models[0]._locate(table, self.coords)
        if points.shape[1] != self.points.shape[1]:
            raise InvalidInputError(
                f"{table.title} has {points.shape[1]} coordinates and sites has "
                f"{self.points.shape[1]}. Give the same ones."
            )
        known = {point: row for row, point in enumerate(map(tuple, self.points.tolist()))}
        rows = np.array([known.pop(point, -1) for point in map(tuple, points.tolist())], np.intp)
        new = rows < 0
        if role == "target" and (new.any() or np.delete(self.roles, rows).all()):
            new[:] = True  # a map's cells, rather than a pick of the sites, so they block none
        rows[new] = len(self.points) + np.arange(new.sum())
        self.points = np.vstack([self.points, points[new]])
        self.roles = np.append(self.roles, np.zeros(new.sum(), np.intc))
        self.added.append((table, rows))
        return rows

    def assign(self, name: str, role: str, chosen: Any) -> None:
        if chosen is None:
            return
        tabular = isinstance(chosen, dict) or np.ndim(chosen) == 2
        rows = (
            self._add(Table(name, chosen), role)
            if tabular and self.models
            else self.rows(name, chosen)
        )
        if not np.isin(self.roles[rows], (0, c.ROLES.index(role))).all():
            raise InvalidInputError("A site is both existing and a target. Keep it as one of them.")
        self.roles[rows] = c.ROLES.index(role)

    def native(self, noise_sd: Any, cost: Any, known_mean: bool) -> Any:
        names = dict.fromkeys(name for m in self.models for name in m.covariates if not known_mean)
        covariates = tuple((name, self.covariate(name)) for name in names)
        network = c.Network(
            sites=Sites(self.points, covariates, self.noise(noise_sd)).native(),
            roles=c.pointer(self.roles, ctypes.c_int),
            costs=c.pointer(self.column("cost", cost, 0)),
            model_count=len(self.models or self.matrices),
        )
        if self.models:
            network.models = c.array_of(ctypes.c_void_p, [m._native.slot[0] for m in self.models])
        else:
            network.covariances = c.array_of(c.Matrix, self.matrices)
        return network


def _several(given: Any, axes: int) -> list[Any]:
    """A list of the things given, where one thing has this many axes."""
    if isinstance(given, list | tuple | np.ndarray) and len(given) and np.ndim(given[0]) == axes:
        return list(given)
    return [] if given is None else [given]


def _design(found: Any, network: _Network, audit: Audit) -> Design:
    steps = found.steps[: found.count]
    figures = "value bound share optimal mean_sd roundoff approximation sampling_error"
    return Design(
        sites=np.array([step.site for step in steps], np.intp),
        ids=[network.ids[step.site] for step in steps],
        gains=np.array([step.gain for step in steps]),
        spent=steps[-1].spent if steps else 0.0,
        engine=c.ENGINES[found.engine],
        sd_before=np.array(found.sd_before[: network.count]),
        sd_after=np.array(found.sd_after[: network.count]),
        audit=audit,
        **{name: getattr(found, name) for name in figures.split()},
    )


def place(
    sites: Any = None,
    k: int | None = None,
    *,
    model: Any = None,
    covariance: Any = None,
    coords: Sequence[str | int] | None = None,
    noise_sd: Any = None,
    existing: Any = None,
    targets: Any = None,
    cost: Any = None,
    budget: float | None = None,
    target_sd: float | None = None,
    criterion: str = "mi",
    greedy: bool = False,
    known_mean: bool = False,
    failure: float = 0,
    evaluate: Any = None,
    engine: str = "auto",
    neighbors: int | None = None,
    tolerance: float = 1e-6,
    threads: int | None = None,
    seed: int = 0,
) -> Design:
    """Chooses among `sites`: `k` of them, those that a `budget` buys, or enough for `target_sd`.

    The field is a `model` (a `Model`, a fitted `Kriging`, the result of `learn` or a file) or a
    `covariance` matrix; over a list of either, the criterion is the mean. `criterion` is "mi",
    "entropy" or "variance". `cost` and `noise_sd` are a number, one a site, or a column's name.

    `existing` sites have a sensor, and `targets` matter but cannot take one. Each is given as row
    numbers, a mask or a column's name, or with a model as a table of sites. A table of targets
    blocks sites only if it is a pick of some of them. `evaluate` names rows to score without a
    search. Each new sensor fails with the probability `failure`.

    Variances and sds count the uncertainty of a model's trend, as `predict` does, unless
    `known_mean` is set. Its covariates are found by name in each table.
    """
    models = [as_model(one) for one in _several(model, 0)]
    network = _Network(sites, models, _several(covariance, 2), coords)
    network.assign("existing", "existing", existing)
    network.assign("targets", "target", targets)
    options = c.PlaceOptions(
        criterion=choice("criterion", criterion, c.CRITERIA),
        count=whole("k", k),
        budget=positive("budget", budget),
        target_sd=positive("target_sd", target_sd),
        greedy=flag("greedy", greedy),
        known_mean=flag("known_mean", known_mean),
        failure=number("failure", failure),
        engine=Engine(engine, neighbors).native(),
    )
    if evaluate is not None:
        rows = network.rows("evaluate", evaluate)
        options.evaluate, options.evaluate_count = c.pointer(rows, ctypes.c_size_t), len(rows)
    context, design = Context(Settings(threads, seed, tolerance)), Owned(lib.krigo_design_free)
    native = network.native(noise_sd, cost, known_mean)
    context.call(lib.krigo_place, native, options, design.slot)
    found = c.Design.from_address(design.slot[0])
    return _design(found, network, announce(context.audit()))
