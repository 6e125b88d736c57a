"""Where the next sensors should go."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _capi as c
from . import _map
from ._arrays import labels
from ._audit import Audit, Floats, InvalidInputError
from ._capi import lib
from ._cells import as_dates
from ._context import Context, Owned, Settings, announce, choice, flag, number, positive, whole
from ._fit import Fit
from ._missing import Missing
from ._model import as_model
from ._network import Network, Rows, Source
from ._posterior import Engine
from ._prediction import quantity
from ._readings import Values
from ._table import listed
from ._untransformed import set_aside


@dataclass(frozen=True, eq=False)
class Design:
    """The new sensors in order of choice, or those that are `dropped`: their rows (`sites`) and
    `ids`, the `gains` from each, and the `values` and `mean_sds` once it is in or out.

    No allowed design beats `bound`; this one reaches at least `share` of the best possible, and
    `optimal` says that all were tried. `sd_before` and `sd_after` are the field's sd at each of the
    sites, and `mean_sd` its root mean square over the targets; they are infinite where the sensors
    leave the trend undetermined. For a limit, `above` is the chance of exceeding it at each site,
    and `doubt_after` the p(1 − p) to be expected there. `model_values` has the criterion under each
    model. `roundoff`, `approximation` and `sampling_error` (of failures) are three separate errors
    in `value`.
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
    dropped: bool = field(repr=False)
    value_before: float = field(repr=False)
    mean_sd_before: float = field(repr=False)
    next_gain: float = field(repr=False)
    gains: Floats = field(repr=False)
    values: Floats = field(repr=False)
    mean_sds: Floats = field(repr=False)
    model_values: Floats = field(repr=False)
    above: Floats | None = field(repr=False)
    doubt_after: Floats | None = field(repr=False)
    sd_before: Floats = field(repr=False)
    sd_after: Floats = field(repr=False)
    roundoff: float = field(repr=False)
    approximation: float = field(repr=False)
    sampling_error: float = field(repr=False)
    audit: Audit = field(repr=False)
    _ground: _map.Ground | None = field(repr=False)

    def plot(self) -> Any:
        """A Matplotlib figure: the gain from each sensor, and if the sites lie on a map, the
        sensors over `sd_after`, or for a limit over `above`."""
        return _map.design(self, self._ground)


def _several(given: Any, axes: int) -> list[Any]:
    """A list of the things given, where one thing has this many axes."""
    if isinstance(given, list | tuple | np.ndarray) and len(given) and np.ndim(given[0]) == axes:
        return list(given)
    return [] if given is None else [given]


class _Sensors:
    """The rows and ids by which the caller knows the network's sites.

    Sensors that came as a table of their own go by that.
    """

    def __init__(self, network: Network, source: Source | None) -> None:
        self.known = dict(enumerate(enumerate(network.ids)))
        if source:
            ids = source.table.ids() or range(source.table.count)
            own = zip(source.sites, source.own, strict=True)
            self.known = {site: (int(row), ids[row]) for site, row in own}

    def keep(self, network: Network, ids: Any) -> None:
        existing = c.ROLES.index("existing")
        sites = [site for site in self.known if network.roles[site] == existing]
        names = labels(np.array([self.known[site][1] for site in sites], object))
        for name in labels(np.array(listed(ids), object)):
            if name not in names:
                raise InvalidInputError(f"No sensor has the id {name!r} of keep. Correct it.")
            network.roles[np.array(sites)[np.array(names, object) == name]] = c.ROLES.index("kept")


def _ground(network: Network, chosen: Rows) -> _map.Ground | None:
    """None unless the sites differ in just two coordinates of place."""
    if not network.models:
        return None
    model, points = network.models[0], network.points
    if points.shape[1] - bool(model._spec.time) < 2 or np.ptp(points[: network.count, 2:], 0).any():
        return None
    existing = np.isin(network.roles, [c.ROLES.index(role) for role in ("existing", "kept")])
    places, axes = points[:, :2], (model.coords or ["", ""])[:2]
    return _map.Ground(
        places[: network.count], places[existing], places[chosen], axes, model.geometry
    )


def _design(found: Any, network: Network, named: _Sensors, audit: Audit) -> Design:
    steps, order = found.steps[: found.count], network.order
    known = [named.known[order[step.site]] for step in steps]
    figures = "value bound share optimal mean_sd roundoff approximation sampling_error dropped"
    figures += " value_before mean_sd_before next_gain"
    return Design(
        sites=np.array([row for row, _ in known], np.intp),
        ids=[name for _, name in known],
        gains=np.array([step.gain for step in steps]),
        values=np.array([step.value for step in steps]),
        mean_sds=np.array([step.mean_sd for step in steps]),
        spent=steps[-1].spent if steps else 0.0,
        engine=c.ENGINES[found.engine],
        model_values=np.array(found.model_values[: len(network.models or network.matrices)]),
        above=network.by_row(found.above) if found.above else None,
        doubt_after=network.by_row(found.doubt_after) if found.above else None,
        sd_before=network.by_row(found.sd_before),
        sd_after=network.by_row(found.sd_after),
        audit=audit,
        _ground=_ground(network, order[[step.site for step in steps]]),
        **{name: getattr(found, name) for name in figures.split()},
    )


def _sites_of(fit: Fit) -> Any:
    """Its readings' sites as a table, under the names that its model has."""
    sites, model = fit.posterior.readings.sites, fit.posterior.model
    if not model.coords:
        if sites.covariates:
            raise InvalidInputError("Give the readings as existing=, with value=.")
        return sites.coordinates
    columns: dict[str, Any] = dict(zip(model.coords, sites.coordinates.T, strict=True))
    if fit.layout.time and fit.layout.time.in_days:
        columns[model.coords[-1]] = as_dates(sites.coordinates[:, -1])
    return columns | {name: np.array(values) for name, values in sites.covariates}


def _by_site(network: Network, sites: Rows, values: Floats) -> Floats:
    every = np.zeros(len(network.roles))
    every[sites] = values
    return every


def _fitted_sensors(network: Network, fit: Fit) -> tuple[list[Floats], Source | None]:
    """Adds the fit's readings as sensors. Gives each site's value and its other end."""
    readings = fit.posterior.readings
    if readings.values.ndim > 1:
        raise InvalidInputError("place does not go with several variables. Use a model of one.")
    source = network.assign("existing", "existing", _sites_of(fit))
    assert source
    ends = readings.values, readings.ends
    return [_by_site(network, source.sites, own[source.own]) for own in ends], source


def _read_sensors(
    network: Network, existing: Any, value: Any, censored: Any
) -> tuple[list[Floats], Source | None]:
    """Adds the existing sensors that have a reading. Gives each site's value and its other end."""
    if existing is None or value is None:
        raise InvalidInputError(
            "above needs the readings so far. Give a fitted Kriging as the model, or existing= "
            "with value=."
        )
    source = network.assign("existing", "existing", existing)
    table = source.table if source else network.table
    assert table
    values = Values(table, network.missing, value, censored)
    sites = source.sites if source else network.rows("existing", existing)
    rows = source.own if source else sites
    if values.several or np.isnan(values.values[rows]).any():
        raise InvalidInputError("value takes one reading for each sensor. Leave out any without.")
    network.missing.screen("value", np.where(values.ends == values.values, values.values, np.nan))
    return [_by_site(network, sites, own[rows]) for own in (values.values, values.ends)], source


def place(
    sites: Any = None,
    k: int | None = None,
    *,
    model: Any = None,
    covariance: Any = None,
    coords: Sequence[str | int] | None = None,
    geometry: str | None = None,
    missing: Any = None,
    noise_sd: Any = None,
    existing: Any = None,
    targets: Any = None,
    cost: Any = None,
    budget: float | None = None,
    target_sd: float | None = None,
    criterion: str | None = None,
    above: float | None = None,
    value: Any = None,
    censored: Any = None,
    of: str | None = None,
    drop: int | None = None,
    keep: Any = None,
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
    "entropy" or "variance"; by default "mi", or "variance" with `target_sd` or `drop`. `cost` and
    `noise_sd` are a number, one a site, or a column's name.

    `existing` sites have a sensor, and `targets` matter but cannot take one. Each is given as row
    numbers, a mask or a column's name, or as a table of coordinates or of ids. A table of targets
    blocks sites only if it is a pick of some of them. `evaluate` names rows to score without a
    search. Each new sensor fails with the probability `failure`.

    Variances and sds count the uncertainty of a model's trend, as `predict` does, unless
    `known_mean` is set. Its covariates are found by name in each table. A row with one of the codes
    in `missing` for a covariate is left out, and its sds are NaN; other codes are refused.

    With `above` it settles where that limit is exceeded, by what `of` names. The readings are
    those of a fitted `Kriging`, or the column `value` of `existing`, with any flags in `censored`.

    With `drop` it names so many sensors that are missed least, and none whose id is in `keep`. The
    sensors are `existing`, whose rows it then gives, or else all the `sites`. With `target_sd` it
    drops as many of that number as leave the mean sd within it.

    A `Kriging` whose fit chose a transform is fitted once more without one, so that sds are in the
    data's units; but not for `above`, nor for `drop` without `target_sd`.
    """
    dropping, limited = drop is not None, above is not None
    if limited and criterion is not None:
        raise InvalidInputError("above and criterion both say what is best. Keep one.")
    for name, stated, other, needed in (
        ("keep", keep, "drop", drop),
        ("value", value, "above", above),
        ("censored", censored, "value", value),
        ("of", of, "above", above),
    ):
        if stated is not None and needed is None:
            raise InvalidInputError(f"{name} goes with {other}. Give that too, or leave it out.")
    given = _several(model, 0)
    fits: list[Fit | None] = [getattr(one, "_fit", None) for one in given]
    refit = not limited and (not dropping or target_sd is not None)
    models = [
        (fit.in_data_units if refit else fit.posterior).model if fit else as_model(one)
        for one, fit in zip(given, fits, strict=True)
    ]
    first = fits[0] if fits else None
    only_sensors = dropping and (existing is None or (sites is None and bool(models)))
    if only_sensors:
        sites, existing = existing if sites is None else sites, None
    context, design = Context(Settings(threads, seed, tolerance)), Owned(lib.krigo_design_free)
    network = Network(
        context,
        sites,
        models,
        _several(covariance, 2),
        coords=coords,
        geometry=geometry,
        missing=Missing.of(missing),
        known_mean=flag("known_mean", known_mean),
        layout=first.layout if first else None,
    )
    ends, own_noise = None, None
    if limited and first and existing is None and value is None:
        ends, source = _fitted_sensors(network, first)
        own_noise = first.posterior.readings.sites.noise_sd
    elif limited:
        ends, source = _read_sensors(network, existing, value, censored)
    else:
        source = network.assign("existing", "existing", network.kept if only_sensors else existing)
    named = _Sensors(network, source if dropping else None)
    named.keep(network, keep)
    network.assign("targets", "target", targets)
    options = c.PlaceOptions(
        count=whole("k", k),
        budget=positive("budget", budget),
        target_sd=positive("target_sd", target_sd),
        greedy=flag("greedy", greedy),
        known_mean=known_mean,
        failure=number("failure", failure),
        engine=Engine(engine, neighbors).native(),
        threshold=number("above", above) if limited else 0,
        of=quantity(getattr(given[0], "of", None) if of is None and first else of),
        drop=whole("drop", drop),
    )
    options.criterion = lib.krigo_default_criterion(options, limited)
    if criterion is not None:
        options.criterion = choice("criterion", criterion, c.CRITERIA[:-1])
    if targets is None and models and not only_sensors:
        network.aim_at_offered(options)
    if evaluate is not None:
        rows = network.native_rows("evaluate", evaluate)
        options.evaluate, options.evaluate_count = c.pointer(rows, ctypes.c_size_t), len(rows)
    noise = network.noise(noise_sd)
    if own_noise is not None and source:
        noise = np.full(len(network.roles), np.nan) if noise is None else noise
        noise[source.sites] = own_noise[source.own]
    if ends:  # targets have joined the sites since
        ends = [np.pad(own, (0, len(network.roles) - len(own))) for own in ends]
    context.call(lib.krigo_place, network.native(noise, cost, ends), options, design.slot)
    found, audit = c.Design.from_address(design.slot[0]), announce(context.audit())
    twinned = refit and any(fit and fit.untransformed for fit in fits)
    return _design(found, network, named, set_aside(audit) if twinned else audit)
