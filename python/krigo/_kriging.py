"""The estimator: its parameters and its methods, whose work is done in the other modules."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from . import _averages, _lazy, _map, _report, _validate, _variogram
from . import _capi as c
from ._audit import Audit, Floats, InvalidInputError
from ._context import Context, Settings, announce, choice, whole
from ._fit import Fit, new_fit
from ._model import FilePath, Model
from ._named import Coefficient, Named, Parameter
from ._posterior import complete
from ._prediction import COLUMNS, Prediction, Request, block_sides, levels, quantity
from ._scikit import NotFittedError, Regressor
from ._setup import Rows, exposure_for, set_up
from ._table import Table, listed
from ._validate import Validation
from ._variogram import Variogram


class Kriging(Regressor):
    """Kriging as a scikit-learn regressor. What is stated is fixed; what is left out is fitted.

    Parameters
    ----------
    kernel : an expression such as "matern32(length=300) + nugget". None: chosen from the data.
    noise_sd : the sd of a reading's error, 0 for exact readings; or the name of a column of `X`,
        or an array, with one for each row; or one for each of several variables. None: fitted.
    mean : "constant" (ordinary kriging), "linear" (universal kriging) or the known mean.
    engine : "auto", "exact", "vecchia" or "hilbert".
    coords : the columns of `X` that are coordinates, by name or position; "geometry" stands for
        a GeoDataFrame's points. None: those points, or else all columns that have no other part.
    time : the column that is a further axis: numbers, or dates, whose lags are counted in days.
    covariates : the columns that enter the trend. Text, categories and "factor(name)" are classes.
    geometry : "plane" or "sphere". None: the sphere for longitude and latitude, which further
        coordinates such as a depth may follow.
    crs : the reference system to work in, such as "EPSG:28992". Plain columns are taken to be in
        it, and a GeoDataFrame's shapes are reprojected. None: that of `X`, if it has one.
    missing : codes for no value in `y`, the covariates and `noise_sd`, such as [-9999, "MM"] or
        NaN. Such readings are left out, and such targets get NaN. "none" keeps every other number.
    transform : the scale to model: "none", "log", "sqrt" or "boxcox". Results stay in the data's
        units. None: "boxcox" or "none", as the data show, if no kernel, noise or known mean is
        stated; else "none".
    log : True stands for transform="log".
    family : "gaussian", "student", "poisson", "negbin" or "binomial"; "student(df=4)" fixes the
        degrees. None: "gaussian"; but if no kernel, noise or known mean is stated, 0 and 1 are
        presence, a pile of zeros is a minimum, and wild readings get "student".
    exposure : the column with the time or area behind each count. Results are then rates.
    trials : for "binomial", the column with how many were tried. None: 1.
    censored : the column that is true, 1 or "<" where the value is a detection limit.
    min : what the quantity cannot be less than. A reading there is at or beyond it.
    max : likewise, what it cannot be more than.
    method : the likelihood to maximise, "reml" or "ml".
    model : a `Model`, or the path of a model file, in place of the model's options above.
    of : what results describe, "field" or "reading". None: a reading if the noise was fitted, since
        it may be real variation; else the field. Changing it needs no new fit.
    plug_in : take the best parameters as known, without their uncertainty.
    neighbors : for the vecchia engine. None: as many as accuracy needs.
    tolerance : the largest relative round-off bound to accept.
    threads : None uses all cores.
    seed : for whatever is random in fitting, folds and the grade-tonnage table.

    Attributes
    ----------
    model_ : the complete `Model`.
    kernel_ : its kernel, with every fitted parameter.
    noise_sd_ : its noise; a list for several variables.
    transform_ : the transform that was taken; a list for several variables. Kernel, noise and
        trend are on its scale.
    family_ : the family that was taken.
    parameters_ : each `Parameter` by name, as in `parameters_["matern32.length"]`.
    trend_ : each `Coefficient` of the estimated trend by name, as in `trend_["dist"]`.
    terms_ : the names of the parts whose sum is the field, for `predict`.
    engine_ : the engine that was taken.
    audit_ : the `Audit` of the fit. That of a prediction comes with `predict_all`.
    """

    model_: Model
    kernel_: str | None
    noise_sd_: Any
    transform_: Any
    family_: str
    parameters_: Named[Parameter]
    trend_: Named[Coefficient]
    terms_: list[str]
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
        time: str | int | None = None,
        covariates: Sequence[str | int] | None = None,
        geometry: str | None = None,
        crs: Any = None,
        missing: Any = None,
        transform: str | None = None,
        log: bool = False,
        family: str | None = None,
        exposure: Any = None,
        trials: Any = None,
        censored: Any = None,
        min: float | None = None,
        max: float | None = None,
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
        self.time = time
        self.covariates = covariates
        self.geometry = geometry
        self.crs = crs
        self.missing = missing
        self.transform = transform
        self.log = log
        self.family = family
        self.exposure = exposure
        self.trials = trials
        self.censored = censored
        self.min = min
        self.max = max
        self.method = method
        self.model = model
        self.of = of
        self.plug_in = plug_in
        self.neighbors = neighbors
        self.tolerance = tolerance
        self.threads = threads
        self.seed = seed

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        noise_sd: Any = None,
        noise_cov: Any = None,
        exposure: Any = None,
        trials: Any = None,
        censored: Any = None,
        interval: Any = None,
        name: Any = None,
        targets: Any = None,
    ) -> "Kriging":
        """Fits what the model leaves open, and conditions on the readings `y` at the sites `X`.

        `y` has a value for each row, or is the name of a column of `X`. Text such as "<0.5" is
        censored. A 2-D `y`, or a list of names, holds several variables, with NaN for what was not
        measured. `interval` stands in its place with two columns, between which each reading lies.

        `noise_sd`, `exposure`, `trials` and `censored` are as the parameters, by name or one a row.
        `noise_cov` is the covariance matrix of the readings' errors. `name` says which columns the
        values are, for the model file. `targets`, the sites to be predicted, lets the choice of a
        kernel and of an engine suit them.
        """
        rows = Rows(y, noise_sd, noise_cov, exposure, trials, censored, interval)
        return self._keep(new_fit(SimpleNamespace(**vars(self)), X, rows, name, targets))

    def update(
        self,
        X: Any,
        y: Any = None,
        *,
        noise_sd: Any = None,
        noise_cov: Any = None,
        exposure: Any = None,
        trials: Any = None,
        censored: Any = None,
        interval: Any = None,
    ) -> "Kriging":
        """Adds readings, given as to `fit`, and returns the estimator. No parameter changes.

        The results are those of a fresh solve under `model_`, to within their round-off bounds. The
        exact engine takes O(n²) a reading; a noise matrix, readings that are censored or not
        Gaussian, and the approximate engines are solved afresh. It warns, with the code
        "parameters_stale", when a new `fit` is due. A refusal leaves the estimator as it was.
        `noise_cov` is that among the new rows, whose errors are independent of the earlier ones.
        """
        rows = Rows(y, noise_sd, noise_cov, exposure, trials, censored, interval)
        return self._keep(self._fitted().updated(X, rows))

    def _keep(self, fit: Fit) -> "Kriging":
        self._fit = fit
        posterior, layout = fit.posterior, fit.layout
        self.model_ = fit.saved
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
        return self

    def _fitted(self) -> Fit:
        if not hasattr(self, "_fit"):
            hint = " A model file holds no readings, and fit keeps its parameters as they are."
            raise NotFittedError(
                "This Kriging has no readings yet. Call fit(X, y) first."
                + hint * (self.model is not None)
            )
        return self._fit

    def _request(
        self, columns: Sequence[str], above: Any = None, quantiles: Any = None, block: Any = None
    ) -> Request:
        layout = self._fitted().layout
        sides = block_sides(block, layout.places, len(layout.coordinates))
        return Request(tuple(columns), quantity(self.of), above, levels(quantiles), sides)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            # As a property it would start a second fit whenever a notebook lists the attributes.
            if name == "terms_":
                return self._fitted().in_data_units.model.terms
            return super().__getattribute__(name)

    @overload
    def predict(
        self,
        X: Any,
        return_std: Literal[False] = False,
        return_cov: Literal[False] = False,
        *,
        terms: Any = None,
    ) -> Floats: ...
    @overload
    def predict(
        self, X: Any, return_std: Literal[True], *, terms: Any = None
    ) -> tuple[Floats, Floats]: ...
    @overload
    def predict(self, X: Any, *, return_cov: Literal[True]) -> tuple[Floats, Floats]: ...
    @overload
    def predict(
        self, X: Any, return_std: bool = False, return_cov: bool = False, *, terms: Any = None
    ) -> Any: ...
    def predict(
        self, X: Any, return_std: bool = False, return_cov: bool = False, *, terms: Any = None
    ) -> Any:
        """The mean at the sites `X`, and on request the field's sd or its covariance matrix.

        Neither includes the noise of a new reading, whatever `of` names. Several variables add a
        last axis. A Dask array gives lazy Dask arrays. The covariance needs the exact engine and
        one variable, and is refused under "log" and "sqrt".

        `terms`, one of `terms_` or a list of them, gives only their sum. That is on the scale of a
        transform that you stated, and otherwise in the data's units.
        """
        fit = self._fitted()
        if return_cov and (return_std or terms is not None):
            raise InvalidInputError("Ask for return_cov by itself, without return_std or terms.")
        request = self._request(("mean", "sd") if return_std else ("mean",))
        posterior = fit.posterior
        if terms is not None:
            request, posterior = request.for_terms(terms), fit.in_data_units
        if _lazy.is_lazy(X):
            if return_cov:
                raise InvalidInputError(
                    "A covariance matrix cannot be computed block by block. Ask for return_std, "
                    "or pass X.compute()."
                )
            results = _lazy.predict_rows(posterior, fit.layout, request, X)
        else:
            points = return_cov or terms is not None
            sites = fit.points(Table("X", X)) if points else fit.targets(X)
            with fit.refusing():
                if return_cov:
                    *results, audit = posterior.joint(sites, request.of)
                else:
                    columns, _, audit = posterior.predict(sites, request)
                    results = list(columns.values())
            fit.announce(audit)
        return tuple(results) if return_std or return_cov else results[0]

    def predict_gradient(self, X: Any, return_std: bool = False) -> Any:
        """The gradient of `predict`'s mean, and on request the sd of each entry.

        It has a row for each site of `X` and a column for each coordinate, in the order in which
        you gave them. It is in the data's units for each unit of the coordinate: on the sphere for
        each km east and north, and for dates for each day. Covariates are held. Several variables
        add a last axis. The sd is that of the field's own slope, which under a kernel as rough as
        the exponential is infinite, with a warning.
        """
        fit = self._fitted()
        sites = fit.points(Table("X", X))
        with fit.refusing():
            results, audit = fit.posterior.gradient(sites, quantity(self.of), bool(return_std))
        fit.announce(audit)
        results = [own[:, np.argsort(fit.layout.order)] for own in results]
        return tuple(results) if return_std else results[0]

    def predict_all(
        self,
        X: Any,
        *,
        above: Any = None,
        quantiles: Any = None,
        block: Any = None,
        noise_sd: Any = None,
        exposure: Any = None,
        trials: Any = None,
    ) -> Prediction:
        """Every column of the command line's result, with the round-off bounds and the audit.

        `above` is a threshold, or one for each variable, and `quantiles` are levels such as
        [0.05, 0.95]. `block` is the side (or sides) of a box about each site to average over.
        `noise_sd`, `exposure` and `trials` are those of a new reading at each site.
        """
        fit, request = self._fitted(), self._request(COLUMNS, above, quantiles, block)
        exposure = exposure_for(fit.posterior.model._spec.family, exposure, trials)
        sites = fit.targets(X, noise_sd, exposure)
        posterior = fit.posterior if noise_sd is None else fit.in_data_units
        with fit.refusing():
            columns, tally, audit = posterior.predict(sites, request)
        audit = posterior.whole_audit(fit.announce(audit))
        return Prediction(**request.parts(columns, tally, posterior.model.variables), audit=audit)

    def predict_grid(
        self,
        grid: Any,
        *,
        columns: Sequence[str] = ("mean", "sd"),
        mask: Any = None,
        chunks: Any = None,
        above: Any = None,
        quantiles: Any = None,
        block: Any = None,
    ) -> Any:
        """An `xarray.Dataset` with the `columns` of `predict_all` on a grid.

        `grid` is a dict of axes, or an xarray object that holds the coordinates, any time and the
        covariates under their names. Cells are NaN where `mask` is false or a covariate is missing.
        The result is lazy if `chunks` is given, as xarray takes it, or if the grid's own arrays
        are. Several variables give zinc_mean, zinc_sd, ….
        """
        for name in listed(columns):
            choice("columns", name, COLUMNS + ("above",) * (above is not None))
        fit, request = self._fitted(), self._request(listed(columns), above, quantiles, block)
        if not request.names:
            raise InvalidInputError("columns is empty. Name one, such as 'mean'.")
        if corners := _lazy.corners(fit.layout, grid):
            fit.screened(corners)
        return _lazy.predict_grid(fit.posterior, fit.layout, request, grid, mask, chunks)

    def predict_zones(
        self,
        zones: Any,
        *,
        above: float | None = None,
        quantiles: Any = None,
        times: Any = None,
        rasters: Any = None,
    ) -> Any:
        """A copy of the GeoDataFrame `zones`, with the average over each polygon.

        It gains area, mean, sd, lower, upper, and total with its interval. With `above` it gains
        the chance that the average exceeds that, and area_above with its interval. `times` repeats
        the rows for each. A covariate is one of `rasters`, an xarray Dataset or a dict of arrays in
        the readings' reference system, or else a column. `attrs["audit"]` has the audit as text.
        """
        fit, request = self._fitted(), self._request((), above, quantiles)
        with fit.refusing():
            return _averages.zone_table(fit, zones, request, times, rasters)

    def sample_y(
        self,
        X: Any,
        n_samples: int = 1,
        random_state: Any = 0,
        *,
        block: Any = None,
        rasters: Any = None,
    ) -> Floats:
        """Joint draws of what `of` names, along the last axis: (sites, draws), or (sites,
        variables, draws).

        They are of averages if `X` holds zones, as in `predict_zones`, or with `block`.
        `random_state` is a seed, a generator or None.
        """
        fit, request = self._fitted(), self._request((), block=block)
        if random_state is None or hasattr(random_state, "bytes"):
            source = random_state or np.random.default_rng()
            random_state = int.from_bytes(source.bytes(8), "little")
        context = fit.posterior.context(seed=whole("random_state", random_state, least=0, bits=64))
        sites, count = fit.targets(X, rasters=rasters), whole("n_samples", n_samples or 0)
        with fit.refusing():
            draws = fit.posterior.simulate(context, sites, request, count)
        fit.announce(context.audit())
        return draws

    def grade_tonnage(
        self, X: Any, cutoffs: Any, *, block: Any = None, density: Any = 1, rasters: Any = None
    ) -> Any:
        """A DataFrame of the share, tonnage, grade and content at or above each of the `cutoffs`,
        with their 95% intervals.

        The units that are taken or left whole are the zones of `X`, the boxes of the size `block`
        about its sites, or else its points, which have the size 1. `density` multiplies the sizes:
        a number, one a row, or a column's name. `attrs["audit"]` has the audit as text.
        """
        fit, request = self._fitted(), self._request((), block=block)
        with fit.refusing():
            return _averages.cutoff_table(fit, X, cutoffs, request, density, rasters)

    def validate(
        self,
        X: Any = None,
        y: Any = None,
        *,
        folds: int | None = None,
        groups: Any = None,
        gap: float | None = None,
        hide: str | None = None,
        above: Any = None,
        quantiles: Any = None,
        **rows: Any,
    ) -> Validation:
        """Predicts each reading of the fit without it, or the new readings `y` at `X`, and scores.

        Each site leaves in turn, or each of the `groups` (one label a row), or so many random
        `folds` of either. `gap` also hides all within that distance. With several variables, `hide`
        names the only one that leaves. The kernel is not fitted anew. New readings take the
        keywords of `update`.
        """
        fit, request = self._fitted(), self._request(COLUMNS, above, quantiles)
        with fit.refusing():
            if X is None and y is None and not rows:
                return _validate.left_out(fit, request, folds, groups, gap, hide)
            if X is None or any(scheme is not None for scheme in (folds, groups, gap, hide)):
                raise InvalidInputError(
                    "Give either both X and y, or any of folds, groups, gap and hide."
                )
            return _validate.on_test_set(fit, request, X, Rows(y, **rows))

    def variogram(
        self,
        *,
        lags: int | None = None,
        cutoff: float | None = None,
        directions: int | None = None,
        time_lags: int | None = None,
        time_step: Any = None,
        groups: Any = None,
    ) -> Variogram:
        """The empirical variogram of the readings, and the band in which the model expects it.

        There are `lags` classes of distance up to `cutoff`, and also so many `directions`, the
        first centred on north. With a time there are `time_lags` multiples of `time_step`, which
        for dates is in days, or such as "6h". `groups`, one label a row, pairs only readings that
        share one. It warns if the points and the model disagree.
        """
        fit = self._fitted()
        asked = _variogram.options(fit.layout.time, lags, cutoff, directions, time_lags, time_step)
        posterior = fit.posterior
        asked.groups = posterior.readings.labelled(groups, fit.kept, fit.index)
        with fit.refusing():
            found = _variogram.estimate(
                posterior.context(), posterior.model, posterior.readings, asked
            )
        fit.announce(found.audit)
        return found

    def plot(
        self, X: Any = None, *, above: Any = None, time: Any = None, rasters: Any = None
    ) -> Any:
        """A Matplotlib figure of the mean beside the sd, and the chance of exceeding `above`.

        `X` holds points or zones, or is an xarray grid. Without it the map spans the readings, at
        the given `time` if the model has one. Along one coordinate it is a curve with its interval.
        """
        fit, request = self._fitted(), self._request(("mean", "sd"), above)
        with fit.refusing():
            return _map.draw(fit, X, request, time, rasters)

    def report(
        self,
        path: FilePath,
        X: Any = None,
        *,
        above: Any = None,
        title: str | None = None,
        units: str | None = None,
    ) -> None:
        """Writes the command line's HTML report of this fit, with its warnings.

        Its maps are of the points or zones of `X`, or else cover the readings. `above` adds the
        chance of exceeding that, and `units` names those of the values. A reading's line on the
        page is its position in the fit's `X` plus 2.
        """
        _report.write_report(self._fitted(), path, X, self.of, above, title, units)

    def log_likelihood(self) -> float:
        """Of the readings under the fitted model, by its `method`."""
        state, summary = self._fitted().posterior, c.FitSummary()
        complete(state.context(), state.model, state.readings, state.engine, summary)
        return float(summary.log_likelihood)

    def save(self, path: FilePath) -> None:
        """Writes the command line's model file. It holds no readings; a pickle does."""
        self._fitted().saved.save(path)

    @classmethod
    def load(cls, path: FilePath, X: Any = None, y: Any = None, **options: Any) -> "Kriging":
        """An estimator for a model file, with such `options` as `engine`.

        The file holds no readings. Give them here or to `fit`, which then changes no parameter.
        Without `y` they are the columns of `X` that the file names.
        """
        estimator = cls(model=Model.load(path), **options)
        return estimator if X is None and y is None else estimator.fit(X, y)


def variogram(
    X: Any,
    y: Any,
    *,
    lags: int | None = None,
    cutoff: float | None = None,
    directions: int | None = None,
    time_lags: int | None = None,
    time_step: Any = None,
    groups: Any = None,
    **options: Any,
) -> Variogram:
    """As `Kriging.variogram`, before any fit. `options` are the parameters of `Kriging`.

    The model's values are NaN unless it is stated in full.
    """
    own = SimpleNamespace(**vars(Kriging(**options)))
    if own.model is None:
        own.transform = own.transform or (None if own.log else "none")
        own.family = own.family or "gaussian"
    context = Context(Settings(own.threads, own.seed, own.tolerance))
    job = set_up(context, own, X, Rows(y))
    asked = _variogram.options(job.layout.time, lags, cutoff, directions, time_lags, time_step)
    asked.groups = job.readings.labelled(groups, job.kept, job.table.index)
    found = _variogram.estimate(context, job.model, job.readings, asked)
    announce(found.audit)
    return found
