# Validation and the variogram.

scored_columns <- c(
  "crps",
  "interval_score",
  "covered",
  "normal_score",
  "log_score",
  "error",
  "rank_span"
)

# One label a reading, from an argument that goes by row.
group_labels <- function(fit, groups) {
  source <- as_source(groups, "groups", own_table(fit))
  if (!is.null(source)) as.character(values_of(source, fit$frame))[fit$readings$rows]
}

validate <- function(
  fit,
  folds = NULL,
  groups = NULL,
  gap = NULL,
  hide = NULL,
  test = NULL,
  of = NULL,
  covariates = NULL,
  seed = NULL
) {
  check_fit(fit)
  variables <- names(fit$layout$values)
  if (!is.null(test) && !is.null(folds %||% groups %||% gap %||% hide)) {
    refuse("Give either `test`, or any of `folds`, `groups`, `gap` and `hide`.")
  }
  if (!is.null(hide) && length(variables) == 1) {
    refuse("`hide` is for a fit of several variables.")
  }
  request <- list(
    columns = c(point_columns(fit), scored_columns),
    of = check_of(of),
    folds = check_whole(folds, "folds", least = 2),
    groups = group_labels(fit, groups),
    gap = check_that(gap, "gap", "a distance", are_numbers(gap, 1) && gap >= 0),
    only = if (!is.null(hide)) match(check_choice(hide, "hide", variables), variables)
  )
  settings <- fit$settings
  settings$seed <- job_settings(seed %||% settings$seed)$seed
  job <- local_job(settings)
  if (is.null(test)) {
    tested <- list(readings = fit$readings, table = own_table(fit))
    columns <- .Call(
      C_validate,
      job,
      fit$model,
      fit$readings,
      fit$options,
      c(request, fit$readings)
    )
    counted <- .Call(C_counted, job, fit$model, fit$readings)
  } else {
    tested <- more_readings(job, fit, test, "test", covariates)
    columns <- .Call(
      C_predict,
      job,
      posterior_of(fit),
      tested$readings,
      c(request, tested$readings)
    )
    .Call(C_finish, job, posterior_of(fit))
    counted <- TRUE
  }
  readings <- tested$readings
  variable_of <- readings$variables %||% rep(1L, length(readings$rows))
  scored <- intersect(request$only %||% seq_along(variables), variable_of)
  scores <- lapply(stats::setNames(scored, variables[scored]), function(variable) {
    label <- if (length(variables) > 1) paste0("For '", variables[variable], "': ")
    score(job, fit, readings, columns, counted & variable_of == variable, label)
  })
  shown <- c(
    list(observed = readings$values),
    columns[point_columns(fit)],
    list(residual = columns$error, zscore = columns$normal_score)
  )
  predictions <- by_variable(fit, function(variable) {
    own <- variable_of == variable
    blank <- rep(NA_real_, nrow(tested$table$frame))
    lapply(shown, function(values) replace(blank, readings$rows[own], values[own]))
  })
  structure(
    class = "krigo_validation",
    list(
      scores = if (length(variables) > 1) do.call(rbind, scores) else scores[[1]],
      predictions = tested$table$restore(predictions),
      scheme = scheme_of(request, test),
      by_reading = c(shown, list(variable = variables[variable_of]))[c(
        "observed",
        "mean",
        "zscore",
        "variable"
      )],
      audit = announce(audit_of(job), fit$audit)
    )
  )
}

# The verdict on the intervals comes from a job of its own, so that it can get its `label`.
score <- function(job, fit, readings, columns, counted, label) {
  own <- local_job()
  scores <- unlist(.Call(C_score, own, fit$model, readings, columns, counted))
  said <- audit_of(own)
  for (row in which(said$code != "not_run")) {
    note(job, said$code[row], label, said$message[row])
  }
  scores
}

scheme_of <- function(request, test) {
  if (!is.null(test)) {
    return("a test set")
  }
  parts <- if (is.null(request$groups)) "site" else "group"
  paste0(
    if (is.null(request$folds)) {
      paste("each", parts, "left out")
    } else {
      paste0(request$folds, " folds of ", parts, "s")
    },
    if (isTRUE(request$gap > 0)) paste(", with a gap of", request$gap)
  )
}

krigo_variogram <- function(
  x,
  data,
  lags = NULL,
  cutoff = NULL,
  directions = NULL,
  time_lags = NULL,
  time_step = NULL,
  groups = NULL,
  ...
) {
  request <- list(
    lags = check_whole(lags, "lags"),
    cutoff = check_positive(cutoff, "cutoff"),
    directions = check_whole(directions, "directions"),
    time_lags = check_whole(time_lags, "time_lags"),
    time_step = check_positive(
      if (inherits(time_step, "difftime")) as.double(time_step, units = "days") else time_step,
      "time_step"
    )
  )
  if (inherits(x, "krigo") != missing(data)) {
    refuse("Give either a fit, or a formula and `data`.")
  }
  options <- lapply(formals(krigo)[-(1:2)], eval)
  given <- list(...)
  unknown <- !(names(given) %||% character(length(given))) %in% if (!missing(data)) names(options)
  do.call(check_no_dots, given[unknown])
  options[names(given)] <- given
  job <- local_job(if (missing(data)) x$settings else job_settings(options$seed, options$threads))
  fit <- if (missing(data)) x else specify(job, c(list(formula = x, data = data), options))
  request$groups <- group_labels(fit, groups)
  variables <- names(fit$layout$values)
  lags_of <- function(pair = NULL) {
    list2DF(as.list(.Call(C_variogram, job, fit$model, fit$readings, request, pair)))
  }
  table <- if (length(variables) == 1) lags_of() else cross_variograms(variables, lags_of)
  if (is.null(fit$layout$axes$time)) {
    table$time_lag <- NULL
  }
  table <- table[!vapply(table, function(column) length(column) && all(is.na(column)), NA)]
  class(table) <- c("krigo_variogram", "data.frame")
  attr(table, "scale") <- fit$model$scale
  with_audit(table, announce(audit_of(job), fit$audit))
}

cross_variograms <- function(variables, lags_of) {
  pairs <- which(lower.tri(diag(length(variables)), diag = TRUE), arr.ind = TRUE)
  do.call(
    rbind,
    lapply(seq_len(nrow(pairs)), function(k) {
      lags <- lags_of(pairs[k, 2:1])
      if (nrow(lags)) cbind(first = variables[pairs[k, 2]], second = variables[pairs[k, 1]], lags)
    })
  )
}
