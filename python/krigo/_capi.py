"""include/krigo/ as ctypes sees it. tests/test_capi.py holds it against the C compiler."""

import ctypes
from ctypes import POINTER, Structure
from ctypes import c_bool as bool_
from ctypes import c_char_p as text
from ctypes import c_double as double
from ctypes import c_int as int_
from ctypes import c_size_t as size
from ctypes import c_uint64 as uint64
from ctypes import c_void_p as address
from pathlib import Path
from typing import Any

import krigo

# Each enumeration's words, in its order.
STATUSES = ("ok", "failed", "invalid_input", "invalid_model", "unreliable", "cancelled")
VERDICTS = ("skipped", "pass", "warn", "fail")
GEOMETRIES = ("plane", "sphere")
NOISES = ("fit", "sd", "per_site", "matrix")
MEANS = ("constant", "linear", "known")
TRANSFORMS = ("none", "log", "sqrt", "boxcox", "choose")
FAMILIES = ("gaussian", "student", "poisson", "negbin", "binomial", "choose")
QUANTITIES = ("default", "field", "reading")
METHODS = ("reml", "ml")
ENGINES = ("auto", "exact", "vecchia", "hilbert")
MATRIX_KINDS = ("positive_definite", "singular", "asymmetric", "indefinite")
CRITERIA = ("mi", "entropy", "variance", "doubt")
ROLES = ("candidate", "existing", "target", "kept")
TIMES = ("none", "numbers", "days")
PARTS = (
    "kernel",
    "mean",
    "transform",
    "method",
    "geometry",
    "noise_sd",
    "noise_per_site",
    "noise_matrix",
    "family",
)
MAX_DIMENSIONS = 64
MAX_PROBES = 512
METRES_A_DEGREE = 111195
SHRINKAGE_TRIALS = 14
MAX_CODES = 16
MAX_TERMS = 33
SECONDS_A_DAY = 86400

doubles = POINTER(double)
sizes = POINTER(size)
texts = POINTER(text)

# The callback's arguments are left unread.
Progress = ctypes.CFUNCTYPE(bool_)


def _struct(name: str, *runs: tuple[Any, str]) -> Any:
    """A struct from runs of fields that share a type. Its slots make a misspelt field an error."""
    fields = [(field, kind) for kind, names in runs for field in names.split()]
    return type(name, (Structure,), {"_fields_": fields, "__slots__": ()})


Settings = _struct(
    "krigo_settings",
    (int_, "threads"),
    (uint64, "seed"),
    (double, "tolerance"),
    (size, "memory_limit"),
    (Progress, "progress"),
    (address, "progress_data"),
)
Statement = _struct("krigo_statement", (text, "code"), (int_, "verdict"), (text, "sentence"))
Finding = _struct(
    "krigo_finding",
    (text, "name"),
    (int_, "verdict"),
    (text, "message code"),
    (size, "statement_count"),
    (POINTER(Statement), "statements"),
)
Covariate = _struct("krigo_covariate", (text, "name"), (doubles, "numbers"), (texts, "labels"))
Sites = _struct(
    "krigo_sites",
    (size, "count dimensions"),
    (doubles, "coordinates"),
    (size, "covariate_count"),
    (POINTER(Covariate), "covariates"),
    (doubles, "noise_sd"),
    (sizes, "lines"),
    (doubles, "exposure"),
    (sizes, "variables samples"),
)
Readings = _struct(
    "krigo_readings", (Sites, "sites"), (doubles, "values noise_covariance other_ends")
)
Matrix = _struct(
    "krigo_matrix", (size, "rows columns"), (doubles, "values"), (texts, "ids"), (int_, "digits")
)
Codes = _struct(
    "krigo_codes", (size, "count"), (double * MAX_CODES, "codes"), (size, "first"), (bool_, "stuck")
)
ModelSpec = _struct(
    "krigo_model_spec",
    (size, "dimensions"),
    (text, "kernel"),
    (int_, "geometry noise mean transform method family"),
    (double, "noise_sd known_mean"),
    (size, "covariate_count"),
    (texts, "covariate_names"),
    (text, "value_name"),
    (texts, "coordinate_names"),
    (text, "noise_name unit_name"),
    (double, "unit_metres family_parameter"),
    (int_, "time"),
    (bool_, "has_min has_max"),
    (double, "min max"),
    (text, "exposure_name censored_name upper_name"),
    (size, "variable_count"),
    (texts, "variable_names"),
    (doubles, "noise_sds"),
)
Parameter = _struct("krigo_parameter", (text, "name"), (double, "value lower upper"))
Term = _struct("krigo_term", (ctypes.c_char * 512, "name"))
Coefficient = _struct("krigo_coefficient", (text, "name"), (double, "value sd"))
EngineOptions = _struct(
    "krigo_engine_options",
    (int_, "engine"),
    (size, "neighbors"),
    (POINTER(Sites), "probes"),
    (size, "targets averages"),
    (bool_, "averages_drawn"),
)
FitSummary = _struct(
    "krigo_fit_summary",
    (double, "log_likelihood"),
    (int_, "engine"),
    (size, "iterations"),
    (bool_, "converged"),
)
Ring = _struct("krigo_ring", (size, "count"), (doubles, "corners"), (bool_, "hole"))
Zone = _struct("krigo_zone", (size, "ring_count"), (POINTER(Ring), "rings"))
Sampler = ctypes.CFUNCTYPE(int_, address, size, doubles, sizes, POINTER(POINTER(Covariate)))
Regions = _struct(
    "krigo_regions", (POINTER(Zone), "zones"), (Sampler, "covariates"), (address, "data")
)
Predictions = _struct(
    "krigo_predictions",
    (doubles, "mean sd sd_obs median lower upper above"),
    (double, "threshold"),
    (doubles, "mean_bound variance_bound block"),
    (int_, "of"),
    (size, "quantile_count"),
    (doubles, "levels"),
    (POINTER(doubles), "quantiles"),
    (doubles, "observed crps interval_score covered normal_score log_score error"),
    (doubles, "observed_other_ends rank_span"),
    (POINTER(Regions), "regions"),
    (doubles, "share_above share_lower share_upper"),
)
Tally = _struct(
    "krigo_tally",
    (size, "targets"),
    (double, "roundoff_mean roundoff_variance approximation_mean approximation_sd"),
    (double, "approximation_worst approximation_worst_sd"),
    (bool_, "blocks means_explode propagated"),
    (ctypes.c_uint64 * 48, "reserved"),
)
Holdout = _struct(
    "krigo_holdout", (texts, "groups"), (size, "folds"), (double, "gap"), (size, "only")
)
Distances = _struct("krigo_distances", (double, "tested map"))
Scores = _struct("krigo_scores", (double, "rmse mae crps interval_score coverage95 log_score"))
Estimate = _struct("krigo_estimate", (double, "mean lower upper"))
Cutoff = _struct("krigo_cutoff", (double, "cutoff"), (Estimate, "size grade content"))
VariogramOptions = _struct(
    "krigo_variogram_options",
    (size, "lags"),
    (double, "cutoff"),
    (size, "directions time_lags"),
    (double, "time_step"),
    (texts, "groups"),
    (bool_, "band"),
)
Lag = _struct(
    "krigo_lag",
    (double, "azimuth distance"),
    (size, "pairs"),
    (double, "semivariance model time_lag expected lower upper least most"),
)
Variogram = _struct(
    "krigo_variogram",
    (size, "count"),
    (POINTER(Lag), "lags"),
    (size, "directions"),
    (double, "cutoff variance"),
    (bool_, "sampled"),
    (double, "time_step"),
)
MatrixSummary = _struct(
    "krigo_matrix_summary", (int_, "kind"), (size, "rank"), (double, "condition")
)
Blocks = _struct(
    "krigo_blocks",
    (Matrix, "kxx ksx kss y mean_x mean_s noise_cov"),
    (doubles, "noise_sd"),
    (double, "target_noise_sd"),
    (Matrix, "claimed_mean claimed_cov"),
)
Conditioned = _struct(
    "krigo_conditioned",
    (doubles, "mean covariance weights mean_bound variance_bound"),
    (double, "roundoff_mean roundoff_variance"),
    (bool_, "extended claim_agrees"),
)
Pilot = _struct(
    "krigo_pilot",
    (Sites, "sites"),
    (int_, "geometry"),
    (size, "times"),
    (doubles, "values"),
    (texts, "ids time_names"),
    (text, "value_name"),
    (texts, "coordinate_names"),
)
LearnOptions = _struct(
    "krigo_learn_options",
    (bool_, "stationary"),
    (doubles, "shrinkage"),
    (bool_, "drop_suspects"),
    (int_, "transform"),
)
HeldOut = _struct("krigo_held_out", (double, "shrinkage rmse log_likelihood"))
LearnSummary = _struct(
    "krigo_learn_summary",
    (POINTER(bool_), "suspect suspect_site"),
    (size, "sites times gaps suspects references blocks"),
    (HeldOut, "learned stationary"),
    (HeldOut * SHRINKAGE_TRIALS, "trials"),
)
Network = _struct(
    "krigo_network",
    (Sites, "sites"),
    (POINTER(int_), "roles"),
    (doubles, "costs"),
    (size, "model_count"),
    (POINTER(address), "models"),
    (POINTER(Matrix), "covariances"),
    (doubles, "values other_ends"),
    (texts, "ids"),
)
PlaceOptions = _struct(
    "krigo_place_options",
    (int_, "criterion"),
    (size, "count"),
    (double, "budget target_sd"),
    (bool_, "greedy known_mean"),
    (double, "failure"),
    (sizes, "evaluate"),
    (size, "evaluate_count"),
    (EngineOptions, "engine"),
    (double, "threshold"),
    (int_, "of"),
    (size, "drop"),
)
Step = _struct("krigo_step", (size, "site"), (double, "gain value mean_sd spent"))
Design = _struct(
    "krigo_design",
    (size, "count"),
    (POINTER(Step), "steps"),
    (double, "value bound roundoff"),
    (bool_, "optimal"),
    (double, "share value_before mean_sd_before mean_sd next_gain"),
    (doubles, "sd_before sd_after model_values"),
    (int_, "engine"),
    (double, "approximation sampling_error"),
    (bool_, "dropped"),
    (doubles, "above doubt_after"),
    (double, "threshold"),
    (bool_, "of_reading"),
)

Columns = _struct(
    "krigo_columns",
    (Sites, "sites"),
    (texts, "names"),
    (bool_, "chosen geographic"),
    (POINTER(int_), "stated"),
    (address, "saved"),
)
Arrangement = _struct(
    "krigo_arrangement", (size * MAX_DIMENSIONS, "order"), (int_, "geometry"), (bool_, "degrees")
)
NamedSites = _struct("krigo_named_sites", (Sites, "sites"), (texts, "ids"), (int_, "geometry"))
TimeAxis = _struct("krigo_time_axis", (int_, "kind order"))
Wording = _struct("krigo_wording", (text, "assign quote alone mark"), (texts, "own"))

_P: Any = POINTER
_made = _P(address)
_fitting = (address, address, _P(Readings), _P(EngineOptions))
_at = (address, address, _P(Sites))
_read = (address, text, size)

# The result, then the arguments. Opaque objects are addresses.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "krigo_context_new": (address, _P(Settings)),
    "krigo_context_free": (None, address),
    "krigo_message": (text, address),
    "krigo_finding_count": (size, address),
    "krigo_finding_at": (Finding, address, size),
    "krigo_add_statement": (None, address, text, _P(Statement)),
    "krigo_note_code": (None, address, text, text),
    "krigo_witness": (doubles, address, sizes),
    "krigo_trend": (_P(Coefficient), address, sizes),
    "krigo_version": (text,),
    "krigo_blas_name": (text,),
    "krigo_simd_name": (text,),
    "krigo_free": (None, address),
    "krigo_model_new": (int_, address, _P(ModelSpec), _made),
    "krigo_model_free": (None, address),
    "krigo_model_describe": (_P(ModelSpec), address),
    "krigo_model_is_complete": (bool_, address),
    "krigo_model_noise_was_fitted": (bool_, address),
    "krigo_read_family": (int_, address, text, POINTER(ModelSpec)),
    "krigo_model_chose_transform": (bool_, address),
    "krigo_model_members": (size, address),
    "krigo_model_spread_varies": (bool_, address),
    "krigo_model_plug_in": (int_, address, address, _made),
    "krigo_model_parameters": (_P(Parameter), address, sizes),
    "krigo_model_require_unit": (int_, address, address, text, double),
    "krigo_model_for_columns": (int_, address, address, _P(ModelSpec), _made),
    "krigo_model_to_json": (int_, address, address, _made),
    "krigo_model_from_json": (int_, address, text, size, _made),
    "krigo_covariance": (int_, address, address, _P(Sites), _P(Sites), doubles),
    "krigo_screen_codes": (int_, address, size, doubles, size, doubles, _P(Codes)),
    "krigo_blank_codes": (None, size, doubles, size, doubles),
    "krigo_screen_strays": (int_, address, int_, _P(Sites), bool_),
    "krigo_screen_levels": (int_, address, int_, _P(Readings), size, _P(Covariate), sizes),
    "krigo_screen_targets": (int_, address, int_, _P(Sites), _P(Sites)),
    "krigo_screen_lengths": (int_, address, address, _P(Readings)),
    "krigo_screen_ids": (int_, address, _P(NamedSites)),
    "krigo_default_coordinates": (bool_, int_, size, texts, sizes),
    "krigo_find_respelt": (bool_, texts, size, texts, sizes),
    "krigo_arrange_coordinates": (int_, address, _P(Columns), _P(Arrangement)),
    "krigo_may_restate": (bool_, address, int_),
    "krigo_find_covariate": (int_, address, address, text, sizes),
    "krigo_match_sites": (int_, address, _P(NamedSites), _P(int_), _P(NamedSites), int_, sizes),
    "krigo_choose_probes": (size, address, size, sizes),
    "krigo_covariate_column": (text, text, sizes),
    "krigo_read_values": (int_, *_read, texts, doubles, doubles),
    "krigo_read_flags": (int_, *_read, texts, doubles, doubles),
    "krigo_read_intervals": (int_, *_read, sizes, doubles, doubles, doubles, doubles),
    "krigo_read_times": (int_, *_read, texts, _P(TimeAxis), doubles),
    "krigo_parse_flag": (bool_, text, _P(int_)),
    "krigo_names_flags": (bool_, text, text),
    "krigo_parse_compact_date": (double, text),
    "krigo_parse_duration": (double, text, bool_),
    "krigo_screen_times": (int_, address, _P(Sites)),
    "krigo_places_lie_far": (bool_, int_, _P(Sites), _P(Sites)),
    "krigo_times_lie_far": (bool_, _P(Sites), _P(Sites)),
    "krigo_reword": (size, text, _P(Wording), text, size),
    "krigo_scale_of": (text, _P(ModelSpec)),
    "krigo_model_variable": (address, address, size),
    "krigo_cure_changes_model": (bool_, text),
    "krigo_fit": (int_, *_fitting, _made, _P(FitSummary)),
    "krigo_counted_readings": (int_, address, address, _P(Readings), _P(bool_)),
    "krigo_posterior_new": (int_, *_fitting, _made),
    "krigo_posterior_update": (int_, *_fitting, _made),
    "krigo_model_terms": (size, address, _P(Term)),
    "krigo_predict_terms": (int_, *_at, size, texts, doubles, doubles),
    "krigo_predict_gradient": (int_, *_at, int_, doubles, doubles),
    "krigo_posterior_free": (None, address),
    "krigo_readings_are_flat": (bool_, address, _P(Readings)),
    "krigo_posterior_engine": (int_, address),
    "krigo_predict": (int_, address, address, _P(Sites), _P(Predictions), _P(Tally)),
    "krigo_predict_finish": (None, address, address, _P(Tally)),
    "krigo_predict_joint": (int_, address, address, _P(Sites), doubles, doubles),
    "krigo_simulate_admit": (int_, address, address, size, size),
    "krigo_simulate_averages": (int_, *_at, doubles, _P(Regions), int_, size, doubles),
    "krigo_zone_measure": (int_, address, int_, _P(Zone), text, doubles, doubles),
    "krigo_block_sizes": (int_, *_at, doubles, doubles),
    "krigo_cutoff_draws": (size, size, bool_),
    "krigo_grade_tonnage": (int_, address, size, doubles, size, doubles, size, _P(Cutoff)),
    "krigo_variogram_new": (int_, *_fitting[:3], _P(VariogramOptions), _made),
    "krigo_cross_variogram_new": (int_, *_fitting[:3], size, size, _P(VariogramOptions), _made),
    "krigo_variogram_free": (None, address),
    "krigo_is_presence": (bool_, address, _P(Readings)),
    "krigo_score_chances": (double, address, size, _P(Predictions)),
    "krigo_validate": (int_, *_fitting, _P(Holdout), _P(Predictions), _P(Tally), _P(int_)),
    "krigo_validation_distances": (Distances, _P(Tally)),
    "krigo_score_predictions": (Scores, address, size, _P(Predictions), _P(bool_)),
    "krigo_check_matrix": (int_, address, _P(Matrix), _P(MatrixSummary)),
    "krigo_condition": (int_, address, _P(Blocks), _P(Conditioned)),
    "krigo_learn": (int_, address, _P(Pilot), _P(LearnOptions), _made, _P(LearnSummary)),
    "krigo_place": (int_, address, _P(Network), _P(PlaceOptions), _made),
    "krigo_default_criterion": (int_, _P(PlaceOptions), bool_),
    "krigo_aim_at_offered": (size, _P(PlaceOptions), size, _P(int_), sizes),
    "krigo_design_free": (None, address),
}


def bundled(name: str) -> Path:
    """An editable install keeps what was compiled in a second folder of the package."""
    for folder in krigo.__path__:
        if (path := Path(folder, name)).exists():
            return path.absolute()
    raise ImportError(f"This copy of krigo has no {name}. Install it with pip.")


def _load() -> ctypes.CDLL:
    library = ctypes.CDLL(str(bundled("libkrigo.so")))
    for name, (result, *arguments) in PROTOTYPES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


lib = _load()


def pointer(array: Any, kind: Any = double) -> Any:
    """The address of a C-ordered array of `kind`, or NULL for None.

    A struct that is given the result keeps the array alive. It would not with NumPy's `data_as`.
    """
    if array is None:
        return None
    start = (kind * 0).from_address(array.ctypes.data)
    start.owner = array
    return start


def array_of(kind: Any, items: Any) -> Any:
    return (kind * len(items))(*items)


def encoded(word: object) -> bytes | None:
    # C would stop at a NUL, and take two different labels for one.
    return None if word is None else str(word).replace("\0", "\\0").encode(errors="replace")


def decoded(word: bytes) -> str:
    return word.decode(errors="replace")


def words(items: Any) -> Any:
    return None if items is None else array_of(text, [encoded(item) for item in items])
