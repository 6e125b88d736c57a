"""Whether a fitted GaussianProcessRegressor of scikit-learn's predicts what its kernel implies."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _capi as c
from ._arrays import floats, per_row
from ._audit import Audit, Error, Floats, InvalidInputError, InvalidModelError
from ._context import Context, Settings, announce
from ._matrices import Conditioned, examine, solve
from ._model import Model, describe
from ._posterior import Engine, Posterior
from ._prediction import Request
from ._readings import Readings
from ._table import Sites, Table
from ._translate import translate

_DEFAULT_ALPHA = 1e-10
_BATCH = 256  # targets in one joint matrix
_ENTRY_ERROR = 4 * np.finfo(float).eps  # relative, allowed for in a kernel's computed entries


@dataclass(frozen=True, eq=False)
class Verdict:
    """`right` is True, False, or None where the kernel's rounded matrix cannot tell.

    `reason` says why. `mean` and `sd` are the right answer, to compare with the regressor's own
    (NaN if its kernel is invalid), and `mean_error` and `sd_error` its largest distances from them.
    `kernel` is the translation, if there is one, on the scale that the regressor fitted on.
    """

    right: bool | None
    reason: str
    mean_error: float
    sd_error: float
    kernel: str | None
    mean: Floats = field(repr=False)
    sd: Floats = field(repr=False)
    audit: Audit = field(repr=False)

    def __bool__(self) -> bool:
        return self.right is True

    def _repr_html_(self) -> str:
        return self.audit._html(self.reason)


@dataclass(frozen=True)
class _Truth:
    """Mean and variance, one a row, on the scale that the regressor fitted on.

    `bounds` are the library's; `doubt` is what the rounding of given matrices may add.
    """

    moments: Floats
    bounds: Floats
    audit: Audit
    doubt: Floats | float = 0.0


class _Inquiry:
    def __init__(self, gp: Any, X: Any, settings: Settings) -> None:
        if not all(hasattr(gp, name) for name in ("kernel_", "X_train_", "y_train_", "alpha_")):
            raise InvalidInputError("audit takes a GaussianProcessRegressor. Fit it first.")
        self.y = floats("y", gp.y_train_).ravel()
        if len(self.y) != len(gp.X_train_):
            raise InvalidInputError("The regressor has several outputs. Fit and audit each alone.")
        self.gp, self.settings = gp, settings
        self.scale, self.shift = np.ravel(gp._y_train_std)[0], np.ravel(gp._y_train_mean)[0]
        self.claim = self.prediction(gp, X, self.shift, self.scale)
        self.X = np.asarray(X) if gp.kernel_.requires_vector_input else X
        self.alpha = per_row("alpha", gp.alpha, len(self.y))
        self.kernel: str | None = None
        self.white = 0.0
        if gp.kernel_.requires_vector_input and (found := translate(gp.kernel_, self.X.shape[1])):
            self.kernel, self.white = found

    @staticmethod
    def prediction(gp: Any, X: Any, shift: float = 0, scale: float = 1) -> Floats:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Predicted variances smaller than 0")
            mean, sd = gp.predict(X, return_std=True)
        return np.array([(np.ravel(mean) - shift) / scale, (np.ravel(sd) / scale) ** 2], float)

    def from_kernel(self, alpha: Floats) -> _Truth:
        """The library evaluates the kernel itself, so its bounds cover the entries too."""
        known, wanted = Table("X_train_", self.gp.X_train_), Table("X", self.X)
        axes = range(len(known.columns))
        spec = describe(self.kernel, None, 0, "plane")
        spec.dimensions, spec.noise = len(axes), c.NOISES.index("per_site")
        context = Context(self.settings)
        model = Model._of(context, spec)
        sites = Sites(known.coordinates(axes), noise_sd=np.sqrt(alpha + self.white))
        posterior = Posterior(
            context, model, Readings(sites, self.y), Engine("exact"), self.settings
        )
        # The regressor's sd counts a WhiteKernel, but not alpha.
        targets = Sites(wanted.coordinates(axes), noise_sd=np.full(wanted.count, self.white**0.5))
        request = Request(("mean", "sd_obs", "mean_bound", "variance_bound"))
        columns, _, audit = posterior.predict(targets, request)
        mean, sd, *bounds = columns.values()
        return _Truth(np.array([mean, sd**2]), np.array(bounds), posterior.whole_audit(audit))

    def conditioned(self, rows: Any, context: Context, **claim: Any) -> Conditioned:
        kernel, known, wanted = self.gp.kernel_, self.gp.X_train_, np.asarray(self.X)[rows]
        blocks = {"kxx": kernel(known), "ksx": kernel(wanted, known), "kss": kernel(wanted)}
        return solve(context, None, 0, y=self.y, noise_cov=np.diag(self.alpha), **blocks, **claim)

    def from_matrices(self) -> _Truth:
        """For any other kernel. To first order, entries that are off by δ move the mean by up to
        (|δk| + |w|ᵀ|δK|)|α|, and the variance by (2|δk| + |w|ᵀ|δK|)|w|."""
        parts, audits = [], []
        kxx, dual = abs(self.gp.kernel_(self.gp.X_train_)), abs(np.ravel(self.gp.alpha_))
        for first in range(0, self.claim.shape[1], _BATCH):
            rows = slice(first, first + _BATCH)
            part = self.conditioned(rows, Context(self.settings))
            audits.append(part.audit)
            ksx = abs(self.gp.kernel_(np.asarray(self.X)[rows], self.gp.X_train_))
            weights = abs(part.weights)
            spread = ksx + weights @ kxx
            doubt = spread @ dual, ((ksx + spread) * weights).sum(axis=1)
            parts.append([part.mean, part.sd**2, part.mean_bound, part.variance_bound, *doubt])
        every = np.concatenate(parts, axis=1)
        worst = max(audits, key=lambda audit: len(audit.warnings))
        return _Truth(every[:2], every[2:4], worst, _ENTRY_ERROR * every[4:])

    def truth(self) -> _Truth:
        if self.kernel and (self.alpha >= 0).all():
            try:
                return self.from_kernel(self.alpha)
            except InvalidInputError:  # past a limit of the expressions, such as 64 coordinates
                self.kernel = None
        return self.from_matrices()

    def slack(self, truth: _Truth) -> Floats:
        """What still counts as agreement: the library's own tolerance, and its bounds."""
        prior = np.max(self.gp.kernel_.diag(self.X))
        sizes = np.array([[max(prior**0.5, abs(truth.moments[0]).max())], [prior]])
        # Undoing normalize_y rounds the mean at the size of the shift.
        rescaling = np.array([[_ENTRY_ERROR * abs(self.shift / self.scale)], [0]])
        slack: Floats = self.settings.tolerance * sizes + rescaling + truth.bounds
        return slack

    def cause(self, truth: _Truth, excess: Floats) -> str:
        from sklearn.gaussian_process import GaussianProcessRegressor

        gp, context = self.gp, Context(self.settings)
        fresh = GaussianProcessRegressor(gp.kernel_, alpha=gp.alpha, optimizer=None)
        try:
            again = self.prediction(fresh.fit(gp.X_train_, gp.y_train_), self.X)
        except np.linalg.LinAlgError:
            return "Its kernel or alpha cannot be the ones it was fitted with. Fit it again."
        if (abs(again - self.claim) <= self.slack(truth)).all():
            return self.roundoff(context)
        stale = (
            "A new regressor with the same kernel_ and alpha predicts otherwise, so this one was "
            "changed after its fit, or has a predict of its own. "
        )
        worst = np.argsort(excess.max(axis=0))[-16:]
        mean, variance = self.claim[:, worst]
        try:
            judged = self.conditioned(worst, context, claimed_mean=mean, claimed_cov=variance)
        except Error:
            return stale.rstrip()
        return stale + judged.audit["claim"].message

    def roundoff(self, context: Context) -> str:
        matrix = self.gp.kernel_(self.gp.X_train_) + np.diag(self.alpha)
        try:
            condition = examine(context, matrix).condition
        except InvalidModelError:
            condition = np.inf
        state = (
            f"has a condition number of {condition:.1e}" if condition < np.inf else "is singular"
        )
        cure = "State the readings' real noise as alpha, or use a rougher kernel."
        if np.float32 in (np.asarray(self.X).dtype, np.asarray(self.gp.X_train_).dtype):
            cure = "Give it float64 coordinates: it evaluates the kernel partly in float32."
        zeros = np.count_nonzero(self.claim[1] == 0)
        clipped = f" It gives an sd of exactly 0 at {zeros} of the sites." * bool(zeros)
        return f"The cause is round-off: in doubles, K + alpha·I {state}.{clipped} {cure}"

    def judge_jitter(self, context: Context, truth: _Truth) -> None:
        """The default alpha is there to help the solver, but it is part of the model as well."""
        if not self.kernel or self.white or (self.alpha != _DEFAULT_ALPHA).any():
            return
        lead = f"alpha is scikit-learn's default of {_DEFAULT_ALPHA}, which acts as noise."
        try:
            plain = self.from_kernel(0 * self.alpha)
        except Error as error:
            context.note("jitter_needed", f"{lead} Without it there is no answer: {error}")
            return
        gap = abs(plain.moments - truth.moments)
        matters = (gap > self.slack(truth) + plain.bounds).any()
        advice = " If the readings are exact, these are not their predictions." * bool(matters)
        moved = f"It moves the mean by up to {gap[0].max() * self.scale:.3g}."
        context.note("jitter_matters" if matters else "jitter_harmless", f"{lead} {moved}{advice}")


def audit(gp: Any, X: Any, *, tolerance: float = 1e-6, threads: int | None = None) -> Verdict:
    """Judges `gp.predict(X, return_std=True)` by exact arithmetic on its own kernel and alpha.

    Means must agree to `tolerance` times the prior sd or the largest mean, and variances to that
    times the prior variance. Where krigo cannot find the answer either, it raises its refusal.
    """
    inquiry = _Inquiry(gp, X, Settings(threads, tolerance=tolerance))
    try:
        truth = inquiry.truth()
    except InvalidModelError as error:
        reason = f"The predictions mean nothing, because the model is not valid. {error}"
        nothing = np.full(inquiry.claim.shape[1], np.nan)
        return Verdict(False, reason, np.nan, np.nan, inquiry.kernel, nothing, nothing, error.audit)
    gap, slack = np.nan_to_num(abs(inquiry.claim - truth.moments), nan=np.inf), inquiry.slack(truth)
    mean_error = float(gap[0].max() * inquiry.scale)
    sd = np.sqrt(truth.moments[1]) * inquiry.scale
    sd_error = float(abs(np.sqrt(inquiry.claim[1]) * inquiry.scale - sd).max())
    off = f"its mean is off by up to {mean_error:.3g} and its sd by up to {sd_error:.3g}"
    right: bool | None
    if (gap > slack + truth.doubt).any():
        right = False
        reason = f"The regressor is wrong for its own kernel: {off}. "
        reason += inquiry.cause(truth, gap / slack)
    elif (gap + truth.doubt > slack).any():
        right = None
        reason = (
            "There is no telling: this kernel is known only through its rounded matrix, whose "
            "last digits could move the answer by more than the tolerance. State the readings' "
            "real noise as alpha, or use sums and products of RBF and Matern kernels."
        )
    else:
        right, reason = True, f"The regressor is right for its own kernel: {off}."
    context = Context(inquiry.settings, truth.audit)
    context.note(
        {True: "claim_right", False: "claim_wrong", None: "claim_undecided"}[right], reason
    )
    inquiry.judge_jitter(context, truth)
    mean = truth.moments[0] * inquiry.scale + inquiry.shift
    findings = announce(context.audit())
    return Verdict(right, reason, mean_error, sd_error, inquiry.kernel, mean, sd, findings)
