"""The estimator: its parameters, and the methods that give it readings."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _capi as c
from . import _variogram
from ._audit import Audit, InvalidInputError
from ._capi import lib
from ._checking import Checking
from ._context import Context, Settings, announce
from ._fit import Fit, new_fit
from ._model import FilePath, Model
from ._named import Coefficient, Named, Parameter
from ._posterior import complete
from ._predicting import Predicting
from ._scikit import Regressor
from ._screen import keeping_the_model
from ._setup import Rows, set_up
from ._table import listed
from ._variogram import Variogram


class Kriging(Predicting, Checking, Regressor):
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

        One reading may come as a row and a number, as in `update([0.2, 0.7], 1.5)`; the row may be
        a dict or a series. Without `y` the values are the columns that the fit's were. Messages
        about the model count rows on from those of the fit.

        The results are those of a fresh solve under `model_`, to within their round-off bounds. The
        exact engine takes O(n²) a reading; a noise matrix, readings that are censored or not
        Gaussian, and the approximate engines are solved afresh. It warns, with the code
        "parameters_stale", when a new `fit` is due. A refusal leaves the estimator as it was.
        `noise_cov` is that among the new rows, whose errors are independent of the earlier ones.
        """
        rows = Rows(y, noise_sd, noise_cov, exposure, trials, censored, interval)
        with keeping_the_model():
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

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            # As a property it would start a second fit whenever a notebook lists the attributes.
            if name == "terms_":
                return self._fitted().in_data_units.model.terms
            return super().__getattribute__(name)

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
    if "boxcox" in listed(job.model.transform) and not lib.krigo_model_is_complete(
        job.model._native
    ):
        raise InvalidInputError(
            "The power of transform='boxcox' has to be fitted. Call variogram on a fitted Kriging, "
            "or take the transform 'log', 'sqrt' or 'none'."
        )
    asked = _variogram.options(job.layout.time, lags, cutoff, directions, time_lags, time_step)
    asked.groups = job.readings.labelled(groups, job.kept, job.table.index)
    found = _variogram.estimate(context, job.model, job.readings, asked)
    announce(found.audit)
    return found
