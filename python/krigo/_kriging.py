"""The estimator."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any, Literal, overload

import numpy as np

from . import _capi as c
from . import _lazy, _screen, _units, _validate
from ._arrays import as_array, floats
from ._audit import Audit, Floats, InvalidInputError, warn
from ._capi import lib
from ._context import Context, Settings, announce, choice, flag, whole
from ._layout import Layout, arrange, respelt
from ._missing import Mask, Missing
from ._model import FilePath, Model, Parameter, as_model, describe
from ._posterior import Coefficient, Engine, Posterior, fit, plugged_in
from ._prediction import COLUMNS, Prediction, Request, levels, quantity
from ._scikit import DataConversionWarning, NotFittedError, Regressor
from ._table import Sites, Table, bare, listed
from ._untransformed import Untransformed
from ._validate import Validation


class Kriging(Regressor):
    """Kriging as a scikit-learn regressor. What is stated is fixed; what is left out is fitted.

    Parameters
    ----------
    kernel : an expression such as "matern32(length=300) + nugget". None: chosen from the data.
    noise_sd : the sd of a reading's error, 0 for exact readings; or the name of a column of `X`,
        or an array, with one for each row. None: fitted.
    mean : "constant" (ordinary kriging), "linear" (universal kriging) or the known mean.
    engine : "auto", "exact", "vecchia" or "hilbert".
    coords : the columns of `X` that are coordinates. None: all that have no other part.
    covariates : the columns that enter the trend. Text, categories and "factor(name)" are classes.
    geometry : "plane" or "sphere". None: the sphere for columns called lon and lat, which
        further coordinates such as a depth may follow.
    missing : codes for no value in `y`, the covariates and `noise_sd`, such as [-9999, "MM"]. Such
        readings are left out, and such targets get NaN. "none" keeps every other number.
    transform : the scale to model: "none", "log", "sqrt" or "boxcox". Results stay in the data's
        units. None: "boxcox" or "none", as the data show, if no kernel, noise or known mean is
        stated; else "none".
    log : True stands for transform="log".
    family : "gaussian", "student", "poisson", "negbin" or "binomial"; "student(df=4)" fixes the
        degrees. None: "gaussian"; but if no kernel, noise or known mean is stated, 0 and 1 are
        presence, a pile of zeros is a minimum, and wild readings get "student".
    method : the likelihood to maximise, "reml" or "ml".
    model : a `Model`, or the path of a model file, in place of the model's options above.
    of : what results describe, "field" or "reading". None: a reading if the noise was fitted, since
        it may be real variation; else the field.
    plug_in : take the best parameters as known, without their uncertainty.
    neighbors : for the vecchia engine. None: as many as accuracy needs.
    tolerance : the largest relative round-off bound to accept.
    threads : None uses all cores.
    seed : for whatever is random in fitting.

    Attributes
    ----------
    model_ : the complete `Model`; `kernel_` and `noise_sd_` are its kernel and noise.
    transform_ : the transform that was taken. Kernel, noise and trend are on its scale.
    family_ : the family that was taken.
    parameters_ : those as numbers: rows of name, value, and the 95% limits lower and upper.
    trend_ : the estimated trend: rows of name, value and sd.
    engine_ : the engine that was taken.
    audit_ : the `Audit` of the fit. That of a prediction comes with `predict_all`.
    """

    model_: Model
    kernel_: str | None
    noise_sd_: float | None
    transform_: str
    family_: str
    parameters_: list[Parameter]
    trend_: list[Coefficient]
    engine_: str
    audit_: Audit

    def __init__(
        self,
        kernel: str | None = None,
        noise_sd: Any = None,
        mean: float | str = "constant",
        engine: str = "auto",
        *,
        coords: Sequence[str | int] | None = None,
        covariates: Sequence[str | int] | None = None,
        geometry: str | None = None,
        missing: Any = None,
        transform: str | None = None,
        log: bool = False,
        family: str | None = None,
        method: str = "reml",
        model: Model | FilePath | None = None,
        of: str | None = None,
        plug_in: bool = False,
        neighbors: int | None = None,
        tolerance: float = 1e-6,
        threads: int | None = None,
        seed: int = 0,
    ) -> None:
        self.kernel = kernel
        self.noise_sd = noise_sd
        self.mean = mean
        self.engine = engine
        self.coords = coords
        self.covariates = covariates
        self.geometry = geometry
        self.missing = missing
        self.transform = transform
        self.log = log
        self.family = family
        self.method = method
        self.model = model
        self.of = of
        self.plug_in = plug_in
        self.neighbors = neighbors
        self.tolerance = tolerance
        self.threads = threads
        self.seed = seed

    def fit(
        self, X: Any, y: Any, *, noise_sd: Any = None, noise_cov: Any = None, targets: Any = None
    ) -> "Kriging":
        """Fits what the model leaves open, and conditions on the readings `y` at the sites `X`.

        `noise_sd` (one a row) or `noise_cov` (a matrix) states noise that belongs to these rows.
        `targets`, the sites to be predicted or a fair sample of them, lets the choice of a kernel
        and an approximate engine suit them.
        """
        table = Table("X", X)
        values, coded = _values(y, table.count, Missing.of(self.missing))
        table.require_order("y", y)
        if sum(noise is not None for noise in (self.noise_sd, noise_sd, noise_cov)) > 1:
            raise InvalidInputError("The noise is stated twice. Keep one noise_sd, or noise_cov.")
        noise = self.noise_sd if noise_sd is None else noise_sd
        matrix = None if noise_cov is None else _noise_matrix(noise_cov, table)
        settings = Settings(self.threads, self.seed, self.tolerance)
        plug_in, _ = flag("plug_in", self.plug_in), quantity(self.of)
        context = Context(settings)
        if self.model is None:
            model, layout = self._stated_model(context, table, y, noise, matrix is not None)
        else:
            model, layout = self._given_model(table, noise, matrix is not None)
        by_row = c.NOISES[model._spec.noise] == "per_site"
        sites = layout.sites(table, noise if by_row else None).blanking(coded)
        readings = _screen.without_codes(context, sites, values, matrix)
        _screen.screen_strays(context, model.geometry, readings.sites)
        if self.model is None and self.geometry is None:
            _screen.screen_lengths(model, readings)
        if self.model is not None and self.coords is None and layout.named:
            _screen.screen_levels(table, layout, readings, getattr(y, "name", None))
        engine = Engine(self.engine, self.neighbors, _probes(context, layout, targets))
        stated, screened = model, context.audit()
        with _screen.offering_refit(self.model is not None):
            flat = lib.krigo_readings_are_flat(model._native, readings.native())
            if not flat and not lib.krigo_model_is_complete(model._native):
                if table.count == 1:
                    raise InvalidInputError(
                        "A model cannot be fitted to 1 sample. Give more readings, or state the "
                        "kernel in full and the noise."
                    )
                model = fit(context, model, readings, engine)
            model = plugged_in(model) if plug_in else model
            posterior = Posterior(context, model, readings, engine, settings)
        announce(posterior.audit, self._warn)
        self._keep(posterior, layout)
        self._rows = np.ones(table.count, bool) if sites.blank is None else ~sites.blank
        self._index = table.index
        fitted_here = not lib.krigo_model_is_complete(stated._native)
        chose = fitted_here and lib.krigo_model_chose_transform(model._native)
        self._untransformed = (
            Untransformed(stated, readings, engine, settings, plug_in, screened) if chose else None
        )
        return self

    def _stated_model(
        self, context: Context, table: Table, y: Any, noise: Any, has_matrix: bool
    ) -> tuple[Model, Layout]:
        column = noise if isinstance(noise, str) else None
        by_row = column is not None or np.ndim(noise) > 0
        layout = arrange(
            table, self.coords, self.covariates, column, self.geometry, Missing.of(self.missing)
        )
        if self.coords is None and layout.named:
            _require_plausible_coordinates(table, layout, y)
        common, transform = None if by_row else noise, vars(self)["transform"]
        spec = describe(
            self.kernel, common, self.mean, layout.geometry, transform, self.log, self.family
        )
        if by_row or has_matrix:
            spec.noise = c.NOISES.index("per_site" if by_row else "matrix")
        spec.method = choice("method", self.method, c.METHODS)
        spec.dimensions = len(layout.coordinates)
        spec.covariate_count = len(layout.covariates)
        spec.covariate_names = c.words(
            f"factor({layout.names[index]})" if factor else layout.names[index]
            for index, factor in zip(layout.covariates, layout.factors, strict=True)
        )
        if layout.named:
            spec.coordinate_names = c.words(layout.names[index] for index in layout.coordinates)
        if layout.unit:
            spec.unit_name, spec.unit_metres = c.encoded(layout.unit.name), layout.unit.metres
        spec.value_name = c.encoded(_column_name(table, y))
        spec.noise_name = c.encoded(column or _column_name(table, noise))
        return Model._of(context, spec), layout

    def _given_model(self, table: Table, noise: Any, has_matrix: bool) -> tuple[Model, Layout]:
        model = as_model(self.model)._on(self.geometry)
        by_row = isinstance(noise, str) or np.ndim(noise) > 0
        for keyword, part, stated in (
            ("kernel", "kernel", self.kernel is not None),
            ("mean", "mean", not np.array_equal(self.mean, "constant")),
            ("transform", "transform", vars(self)["transform"] is not None),
            ("log", "transform", not np.array_equal(self.log, False)),
            ("family", "family", self.family is not None),
            ("method", "method", self.method != "reml"),
            ("noise_sd", "noise_per_site" if by_row else "noise_sd", noise is not None),
            ("noise_cov", "noise_matrix", has_matrix),
        ):
            if stated:
                model._refuse_restating(keyword, part)
        for name in listed(self.covariates):
            arguments = model._native, c.encoded(name), ctypes.c_size_t()
            Context().call(lib.krigo_find_covariate, *arguments)
        kind = c.NOISES[model._spec.noise]
        if noise is None and model._spec.noise_name and table.names and kind == "per_site":
            noise = c.decoded(model._spec.noise_name)
        covariates = model.covariates
        if not table.names and not all(table.has(bare(name)) for name in covariates):
            taken = [table.find(key) for key in listed(self.coords)]
            free = [index for index in range(len(table.columns)) if index not in taken]
            last = free[-len(covariates) :]
            if len(last) < len(covariates):
                raise InvalidInputError(
                    f"X lacks columns for the model's covariates, {', '.join(covariates)}. Put "
                    "them after the coordinates."
                )
            covariates = [
                f"x{index}" if bare(name) == name else f"factor(x{index})"
                for name, index in zip(covariates, last, strict=True)
            ]
        coords = listed(self.coords)
        if not coords and table.names and model.coords:
            coords = respelt(model.coords, table.names)
        column = noise if isinstance(noise, str) else None
        missing = Missing.of(self.missing)
        layout = arrange(table, coords, covariates, column, self.geometry, missing, model._native)
        names = [layout.names[index] for index in layout.coordinates] if layout.named else None
        return model._for_columns(layout.geometry, layout.unit, names), layout

    def _keep(self, posterior: Posterior, layout: Layout) -> None:
        self._state = posterior, layout
        self.model_ = posterior.model
        self.kernel_ = posterior.model.kernel
        self.noise_sd_ = posterior.model.noise_sd
        self.transform_ = posterior.model.transform
        self.family_ = posterior.model.family
        self.parameters_ = posterior.model.parameters
        self.trend_ = posterior.trend
        self.engine_ = posterior.engine.name
        self.audit_ = posterior.audit
        self.n_features_in_ = len(layout.names)
        if layout.named:
            self.feature_names_in_ = np.array(layout.names, dtype=object)
        else:
            vars(self).pop("feature_names_in_", None)

    def _warn(self, message: str) -> None:
        warn(message if self.model is None else _screen.with_refit(message))

    def _targets(self, X: Any, noise_sd: Any = None) -> Sites:
        posterior, layout = self._fitted()
        sites = layout.sites(Table("X", X), noise_sd)
        posterior.model._require_unit(_units.of_frame(X, sites.coordinates))
        if self.geometry is None:
            _screen.screen_targets(posterior.model, posterior.readings.sites, sites)
        return sites

    def _fitted(self, in_data_units: Any = None) -> tuple[Posterior, Layout]:
        if not hasattr(self, "_state"):
            hint = " A model file holds no readings, and fit keeps its parameters as they are."
            raise NotFittedError(
                "This Kriging has no readings yet. Call fit(X, y) first."
                + hint * (self.model is not None)
            )
        if in_data_units is not None and self._untransformed:
            return self._untransformed.posterior(), self._state[1]
        return self._state

    @overload
    def predict(
        self, X: Any, return_std: Literal[False] = False, return_cov: Literal[False] = False
    ) -> Floats: ...
    @overload
    def predict(self, X: Any, return_std: Literal[True]) -> tuple[Floats, Floats]: ...
    @overload
    def predict(self, X: Any, *, return_cov: Literal[True]) -> tuple[Floats, Floats]: ...
    @overload
    def predict(self, X: Any, return_std: bool = False, return_cov: bool = False) -> Any: ...
    def predict(self, X: Any, return_std: bool = False, return_cov: bool = False) -> Any:
        """The mean at the sites `X`, and on request the field's sd or its covariance matrix.

        Neither includes the noise of a new reading, whatever `of` names. A Dask array gives lazy
        Dask arrays.
        """
        posterior, layout = self._fitted()
        if return_std and return_cov:
            raise InvalidInputError("Ask for return_std or return_cov, not both.")
        request = Request(("mean", "sd") if return_std else ("mean",), quantity(self.of))
        if _lazy.is_lazy(X):
            if return_cov:
                raise InvalidInputError(
                    "A covariance matrix cannot be computed block by block. Ask for return_std, "
                    "or pass X.compute()."
                )
            results = _lazy.predict_rows(posterior, layout, request, X)
        else:
            sites = self._targets(X)
            with _screen.offering_refit(self.model is not None):
                if return_cov:
                    *results, audit = posterior.joint(sites, request.of)
                else:
                    columns, _, audit = posterior.predict(sites, request)
                    results = list(columns.values())
            announce(audit, self._warn)
        return tuple(results) if return_std or return_cov else results[0]

    def predict_all(
        self,
        X: Any,
        *,
        above: float | None = None,
        quantiles: Any = None,
        block: Any = None,
        noise_sd: Any = None,
    ) -> Prediction:
        """Every column of the command line's result, with the round-off bounds and the audit.

        `above` is a threshold, `quantiles` are levels such as [0.05, 0.95], `block` is the side (or
        sides) of a box about each site to average over, and `noise_sd` the noise of a new reading
        at each site, if not the model's. If the fit chose a transform, results with that come
        from a second fit without one, which is kept.
        """
        request = Request(COLUMNS, quantity(self.of), above, levels(quantiles), block)
        sites = self._targets(X, noise_sd)
        posterior, _ = self._fitted(noise_sd)
        with _screen.offering_refit(self.model is not None):
            columns, tally, audit = posterior.predict(sites, request)
        audit = posterior.whole_audit(announce(audit, self._warn))
        return Prediction(**request.parts(columns, tally), audit=audit)

    def predict_grid(
        self,
        grid: Any,
        *,
        columns: Sequence[str] = ("mean", "sd"),
        mask: Any = None,
        chunks: Any = None,
        above: float | None = None,
        quantiles: Any = None,
        block: Any = None,
    ) -> Any:
        """An `xarray.Dataset` with the `columns` of `predict_all` on a grid.

        `grid` is a dict of axes, or an xarray object that holds the coordinates and covariates
        under their names. Cells are NaN where `mask` is false or a covariate is missing. The result
        is lazy if `chunks` is given, as xarray takes it, or if the grid's own arrays are.
        """
        for name in listed(columns):
            choice("columns", name, COLUMNS + ("above",) * (above is not None))
        wanted = tuple(listed(columns))
        request = Request(wanted, quantity(self.of), above, levels(quantiles), block)
        if not request.names:
            raise InvalidInputError("columns is empty. Name one, such as 'mean'.")
        posterior, layout = self._fitted()
        if self.geometry is None and (corners := _corners(layout, grid)):
            _screen.screen_targets(posterior.model, posterior.readings.sites, corners)
        return _lazy.predict_grid(posterior, layout, request, grid, mask, chunks)

    def sample_y(self, X: Any, n_samples: int = 1, random_state: Any = 0) -> Floats:
        """Joint draws of what `of` names, one a column.

        `random_state` is a seed, a generator or None.
        """
        posterior, _ = self._fitted()
        if random_state is None or hasattr(random_state, "bytes"):
            source = random_state or np.random.default_rng()
            random_state = int.from_bytes(source.bytes(8), "little")
        seed = whole("random_state", random_state, least=0, bits=64)
        sites, count = self._targets(X), whole("n_samples", n_samples or 0)
        with _screen.offering_refit(self.model is not None):
            draws, audit = posterior.simulate(sites, quantity(self.of), count, seed)
        announce(audit, self._warn)
        return draws

    def validate(
        self,
        X: Any = None,
        y: Any = None,
        *,
        folds: int | None = None,
        groups: Any = None,
        gap: float | None = None,
        above: float | None = None,
        quantiles: Any = None,
    ) -> Validation:
        """Predicts each reading of the fit without it, or the new readings `y` at `X`, and scores.

        Each site leaves in turn, or each of the `groups` (one label a row), or so many random
        `folds` of either. `gap` also hides all within that distance. The kernel is not fitted anew.
        """
        posterior, _ = self._fitted()
        request = Request(COLUMNS, quantity(self.of), above, levels(quantiles))
        with _screen.offering_refit(self.model is not None):
            if X is None and y is None:
                holdout = _validate.holdout(folds, groups, gap, self._rows, self._index)
                found = _validate.left_out(posterior, self.engine, request, holdout, ~self._rows)
            elif X is None or any(scheme is not None for scheme in (folds, groups, gap)):
                raise InvalidInputError(
                    "Give either both X and y, or any of folds, groups and gap."
                )
            else:
                sites = self._targets(X)
                values, coded = _values(y, len(sites), sites.missing)
                Table("X", X).require_order("y", y)
                found = _validate.on_test_set(posterior, request, sites.blanking(coded), values)
        parts, audit = found
        return Validation(**parts, audit=posterior.whole_audit(announce(audit, self._warn)))

    def log_likelihood(self) -> float:
        """Of the readings under the fitted model, by its `method`."""
        state, _ = self._fitted()
        summary = c.FitSummary()
        fit(Context(state.settings), state.model, state.readings, state.engine, summary)
        return float(summary.log_likelihood)

    def save(self, path: FilePath) -> None:
        """Writes the command line's model file. It holds no readings; a pickle does."""
        self._fitted()[0].model.save(path)

    @classmethod
    def load(cls, path: FilePath, X: Any = None, y: Any = None, **options: Any) -> "Kriging":
        """An estimator for a model file, with such `options` as `engine`.

        The file holds no readings. Give them here or to `fit`, which then changes no parameter.
        """
        estimator = cls(model=Model.load(path), **options)
        return estimator if X is None and y is None else estimator.fit(X, y)


def _values(y: Any, count: int, missing: Missing) -> tuple[Floats, Mask]:
    if y is None:
        raise InvalidInputError("Kriging requires y to be passed, but the target y is None.")
    if as_array("y", y).shape == (count, 1):
        warn(
            "A column-vector y was passed when a 1d array was expected. It was flattened.",
            DataConversionWarning,
        )
        y = as_array("y", y)[:, 0]
    y, coded = missing.blank("y", y)
    values = floats("y", y).copy()
    if values.shape != (count,):
        raise InvalidInputError(
            f"y has the shape {values.shape}. Give one value for each of the {count} rows of X."
        )
    return values, coded


def _column_name(table: Table, values: Any) -> Any:
    """A series keeps its name through arithmetic, so the table may show it to be another's."""
    name: Any = getattr(values, "name", None)
    if name in (table.names or ()) and not np.array_equal(table.columns[table.find(name)], values):
        return None
    return name


def _require_plausible_coordinates(table: Table, layout: Layout, y: Any) -> None:
    """A whole table passed as X would make coordinates of its ids and of the values themselves."""
    for index in layout.coordinates:
        name = layout.names[index]
        if name.lower() in ("id", "unnamed: 0"):
            raise InvalidInputError(
                f"The column '{name}' of X would count as a coordinate. Drop it, or name the "
                "coordinates with coords=."
            )
        signs = name == getattr(y, "name", None), np.array_equal(table.columns[index], y)
        if all(signs) or (any(signs) and len(layout.coordinates) > 2):
            raise InvalidInputError(
                f"The values, '{name}', are also a column of X, and would count as a coordinate. "
                "Name the coordinates with coords=."
            )


def _noise_matrix(noise_cov: Any, table: Table) -> Floats:
    table.require_order("noise_cov", noise_cov)
    matrix, count = floats("noise_cov", noise_cov).copy(), table.count
    if matrix.shape != (count, count):
        raise InvalidInputError(
            f"noise_cov has the shape {matrix.shape}. Give a row and a column for each of the "
            f"{count} rows of X."
        )
    return matrix


def _probes(context: Context, layout: Layout, targets: Any) -> Sites | None:
    if targets is None:
        return None

    def sample(count: int) -> Any:
        rows = np.empty(c.MAX_PROBES, np.uintp)
        taken = lib.krigo_choose_probes(context.native, count, c.pointer(rows, ctypes.c_size_t))
        return rows[:taken].astype(np.intp)

    if _lazy.is_lazy(targets) and targets.ndim == 2 and targets.shape[0] > c.MAX_PROBES:
        targets = targets[sample(targets.shape[0])]  # the whole may not fit in memory
    sites = layout.sites(Table("targets", targets)).rest()
    return sites.take(sample(len(sites)))


def _corners(layout: Layout, grid: Any) -> Sites | None:
    """Of a grid that has the coordinates as its axes."""
    axes = getattr(grid, "coords", grid)
    names = [layout.names[index] for index in layout.coordinates] if layout.named else ["x", "y"]
    if not isinstance(axes, Mapping):
        return None
    names = respelt(names, list(map(str, axes)))
    if not all(np.ndim(axes.get(name, 0)) == 1 for name in names):
        return None
    values = [floats(name, axes[name]) for name in names]
    if not all(axis.size and np.isfinite(axis).all() for axis in values):
        return None
    return Sites(np.array([[end(axis) for axis in values] for end in (np.min, np.max)]))
