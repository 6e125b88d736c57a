# From a formula and a table to a fit.

krigo <- function(
  formula,
  data,
  kernel = NULL,
  noise_sd = NULL,
  mean = NULL,
  transform = NULL,
  family = NULL,
  coords = NULL,
  time = NULL,
  geometry = NULL,
  crs = NULL,
  covariates = NULL,
  min = NULL,
  max = NULL,
  censored = NULL,
  upper = NULL,
  exposure = NULL,
  trials = NULL,
  noise_cov = NULL,
  missing = NULL,
  method = NULL,
  model = NULL,
  plug_in = FALSE,
  targets = NULL,
  engine = "auto",
  neighbors = NULL,
  seed = 0,
  threads = NULL,
  tolerance = 1e-6
) {
  if (base::missing(data)) {
    refuse("Give the readings as `data`, as in krigo(zinc ~ 1, wells).")
  }
  if (base::missing(formula)) {
    formula <- NULL
  }
  options <- arguments_in(environment())
  settings <- c(job_settings(seed, threads, tolerance), model_given = !is.null(model))
  check_flag(plug_in, "plug_in")
  job <- local_job(settings)
  fit <- specify(job, options)
  fit$call <- match.call()
  fit$settings <- settings
  fit$options <- engine_options(engine, neighbors)
  if (!is.null(targets)) {
    aim <- targets_of(job, fit, targets, "targets", grid = covariates)
    count <- length(aim$sites$rows)
    probes <- choose_probes(job, pick_sites(aim$sites, is_complete(aim$sites)))
    if (!is.null(fit$model$variables)) {
      probes$variables <- rep(1L, length(probes$rows))
    }
    fit$options <- c(
      fit$options,
      list(probes = probes, targets = count, averages = length(aim$zones))
    )
  }
  parameters <- fit$model$parameters
  fit$stated <- parameters$name[!is.na(parameters$value)]
  if (!fit$model$complete && !.Call(C_are_flat, job, fit$model, fit$readings)) {
    found <- .Call(C_fit, job, fit$model, fit$readings, fit$options)
    fit$model <- described(found$model, fit$model$crs)
    fit$log_likelihood <- found$log_likelihood
  }
  if (plug_in && fit$model$complete) {
    fit$model <- described(.Call(C_plug_in, job, fit$model), fit$model$crs)
  }
  fit <- condition(job, fit)
  fit$audit <- announce(audit_of(job))
  fit
}

# Users of lm() may name a column without quotes.
arguments_in <- function(call_frame) {
  by_column <- c("noise_sd", "coords", "time", "censored", "upper", "exposure", "trials")
  lapply(stats::setNames(nm = names(formals(krigo))), function(name) {
    if (!name %in% by_column) {
      return(call_frame[[name]])
    }
    evaluating(paste0("`", name, "`"), call_frame[[name]], " To name a column, put it in quotes.")
  })
}

# All of a fit that comes before fitting: the `layout`, the `readings` and the stated `model`.
specify <- function(job, options) {
  saved <- if (!is.null(options$model)) as_model(options$model)
  formula <- options$formula %||% if (inherits(options$model, "krigo")) options$model$formula
  if (
    !(inherits(formula, "formula") && length(formula) == 3) && (is.null(saved) || !is.null(formula))
  ) {
    refuse_value(formula, "formula", "a formula such as zinc ~ 1")
  }
  if (!is.null(saved)) {
    refuse_restating(job, saved, options)
  }
  taken <- if (is.null(formula)) saved$value_name else all.vars(formula[[2]])
  settled <- settle_axes(job, as_table(options$data, "data"), options, saved, taken)
  table <- with_grid(settled$table, settled$axes, options$covariates)
  if (nrow(table$frame) == 0) {
    refuse("`data` has no rows.")
  }
  formula <- formula %||% saved_formula(table, saved)
  table$frame <- with_outside_vectors(table$frame, formula)

  layout <- c(
    list(axes = settled$axes, missing = as_missing(options$missing)),
    row_sources(job, formula, table, options, saved)
  )
  columns <- c(
    coded_columns(layout),
    if ("." %in% all.vars(formula)) names(table$frame) else all.vars(formula)
  )
  table$frame <- blank_columns(table$frame, setdiff(columns, layout$axes$coords), layout$missing)
  valued <- lapply(layout$values, function(source) {
    !is.na(suppressWarnings(read_values(job, source, layout, table$frame))$values)
  })
  layout$trend <- right_side(formula, table$frame, Reduce(`|`, valued), table$implied)
  layout$forms <- table$frame[0, c(coded_columns(layout), layout$axes$coords), drop = FALSE]
  names <- names(covariates_of(layout$trend, table$frame, lenient = TRUE))

  spec <- c(axes_spec(layout$axes), names_spec(layout))
  if (is.null(saved)) {
    if (states_scale(formula)) {
      options$transform <- options$transform %||% "none"
    }
    model <- .Call(
      C_model_new,
      job,
      c(spec, stated_spec(options, length(layout$values)), list(covariates = names))
    )
  } else {
    layout$saved_order <- match_covariates(job, saved, names)
    layout$saved_names <- saved$covariates
    model <- .Call(C_model_for_columns, job, saved, spec)
  }
  model <- described(model, if (layout$axes$named_crs) layout$axes$crs)
  readings <- readings_of(job, table, layout, model)
  screen_readings(job, layout, table$frame, readings, model, options)
  if (model$noise == "matrix") {
    readings$noise_cov <- noise_matrix(options$noise_cov, table$frame, readings$rows)
  }
  structure(
    list(
      formula = formula,
      model = model,
      layout = layout,
      frame = table$frame,
      readings = readings
    ),
    class = "krigo"
  )
}

saved_formula <- function(table, saved) {
  cure <- "If the model was fitted to an expression or to another column, give the formula."
  names <- saved$variables %||%
    saved$value_name %||%
    refuse("The model names no value. Give a formula.")
  values <- lapply(require_columns(table, names, cure), as.name)
  left <- if (length(values) > 1) as.call(c(quote(cbind), values)) else values[[1]]
  eval(call("~", left, saved_right_side(table, saved, cure)), baseenv())
}

# The layout's sources. Those that are not given are a saved model's columns.
row_sources <- function(job, formula, table, options, saved) {
  family <- saved$family %||% .Call(C_read_family, job, family_text(options$family) %||% "gaussian")
  if (!is.null(options$trials) && family != "binomial") {
    refuse("`trials` goes with `family = \"binomial\"`.")
  }
  if (!is.null(options$exposure) && !family %in% c("poisson", "negbin")) {
    refuse("`exposure` goes with `family = \"poisson\"` or `\"negbin\"`.")
  }
  left <- left_side(formula, table$frame, family == "binomial" && is.null(options$trials))
  source <- function(argument, saved_name) {
    as_source(options[[argument]], argument, table) %||%
      if (!is.null(saved_name)) {
        column_source(table, saved_name, paste0("Give it as `", argument, "`."))
      }
  }
  same <- identical(tolower(left$values[[1]]$name), tolower(saved$value_name))
  flagged <- same && isFALSE(is.na(find_columns(table$frame, saved$censored_name)))
  noise <- saved$noise %||% noise_kind(options$noise_sd, options$noise_cov, length(left$values))
  sources <- list(
    values = left$values,
    upper = source("upper", if (same) saved$upper_name),
    censored = source("censored", if (flagged) saved$censored_name),
    exposure = left$trials %||%
      source(if (family == "binomial") "trials" else "exposure", saved$exposure_name),
    noise = if (noise == "per_site") {
      source("noise_sd", saved$noise_name) %||%
        refuse("The model has noise by row. Give `noise_sd`.")
    }
  )
  if (sum(!is.null(sources$upper), !is.null(sources$censored), length(left$values) > 1) > 1) {
    refuse(
      "`upper`, `censored` and several variables do not go together. Write cells such as \"<0.5\"."
    )
  }
  sources
}

names_spec <- function(layout) {
  names <- unname(vapply(layout$values, `[[`, "", "name"))
  column <- function(source) if (is.language(source$expression)) source$name
  list(
    value_name = names[1],
    variables = if (length(names) > 1) names,
    noise_name = column(layout$noise),
    censored_name = column(layout$censored),
    upper_name = layout$upper$name,
    exposure_name = layout$exposure$name
  )
}

noise_matrix <- function(noise_cov, frame, rows) {
  if (!is.matrix(noise_cov) || !is.numeric(noise_cov) || any(dim(noise_cov) != nrow(frame))) {
    refuse(
      "`noise_cov` must be a matrix with a row and a column for each of the ", nrow(frame),
      " rows of `data`."
    )
  }
  noise_cov[rows, rows, drop = FALSE] + 0
}
