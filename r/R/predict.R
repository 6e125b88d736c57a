# Predictions, draws and gradients.

predict.krigo <- function(
  object,
  newdata = NULL,
  above = NULL,
  quantiles = NULL,
  block = NULL,
  of = NULL,
  time = NULL,
  covariates = NULL,
  terms = NULL,
  bounds = FALSE,
  ...
) {
  check_no_dots(...)
  variables <- length(object$layout$values)
  check_that(
    above,
    "above",
    "one number, or one for each variable",
    are_numbers(above, c(1, variables))
  )
  check_that(
    terms,
    "terms",
    "names such as \"trend\"",
    is.character(terms) && length(terms) && !anyNA(terms)
  )
  request <- list(of = check_of(of), levels = quantile_levels(quantiles))
  posterior <- posterior_of(object)
  job <- local_job(object$settings)
  targets <- targets_of(job, object, newdata, "newdata", time, covariates, block)
  request <- c(request, targets[c("block", "zones", "within")])
  zoned <- !is.null(targets$zones)
  request$columns <- c(
    if (zoned) c("mean", "sd", "lower", "upper") else point_columns(object),
    if (!is.null(above)) c("above", if (zoned) c("share_above", "share_lower", "share_upper")),
    if (check_flag(bounds, "bounds")) c("mean_bound", "variance_bound")
  )
  if (
    !is.null(terms) &&
      (bounds || !is.null(above %||% quantiles %||% of %||% targets$block %||% targets$zones))
  ) {
    refuse("`terms` gives a mean and an sd at points. Drop polygons and what asks for more.")
  }
  columns <- by_variable(object, function(variable) {
    sites <- of_variable(object, targets$sites, variable)
    if (!is.null(terms)) {
      return(.Call(C_predict_terms, job, posterior, sites, terms))
    }
    request$above <- if (!is.null(above)) rep_len(above, variables)[variable]
    columns <- .Call(C_predict, job, posterior, sites, request)
    if (zoned) zone_columns(columns, targets$table$area[sites$rows]) else columns
  })
  if (is.null(terms)) {
    .Call(C_finish, job, posterior)
  }
  result_for(targets, columns, announce(audit_of(job), object$audit))
}

predict.krigo_model <- function(object, ...) {
  refuse("A model has no readings. Predict from krigo(value ~ 1, readings, model = model).")
}

point_columns <- function(fit) {
  normal <- fit$model$normal && is.null(fit$readings$other_ends)
  c("mean", "sd", "sd_obs", if (!normal) c("median", "lower", "upper"))
}

quantile_levels <- function(levels) {
  sound <- are_numbers(levels) && all(levels > 0 & levels < 1) && !anyDuplicated(levels)
  check_that(levels, "quantiles", "different levels between 0 and 1", sound)
  if (length(levels)) stats::setNames(as.double(levels), sprintf("q%.15g", levels))
}

zone_columns <- function(columns, area) {
  amounts <- c(
    total = "mean",
    total_lower = "lower",
    total_upper = "upper",
    area_above = "share_above",
    area_above_lower = "share_lower",
    area_above_upper = "share_upper"
  )
  amounts <- amounts[amounts %in% names(columns)]
  c(
    list(area = area),
    columns[!startsWith(names(columns), "share_")],
    lapply(amounts, function(name) area * columns[[name]])
  )
}

simulate.krigo <- function(
  object,
  nsim = 1,
  seed = NULL,
  newdata = NULL,
  block = NULL,
  of = NULL,
  time = NULL,
  covariates = NULL,
  ...
) {
  check_no_dots(...)
  if (is.list(nsim) || isS4(nsim)) {
    refuse("Name the targets, as in simulate(fit, 10, newdata = cells).")
  }
  request <- list(count = check_whole(nsim %||% 1, "nsim"), of = check_of(of))
  settings <- object$settings
  settings$seed <- job_settings(seed %||% sample.int(.Machine$integer.max, 1))$seed
  posterior <- posterior_of(object)
  job <- local_job(settings)
  targets <- targets_of(job, object, newdata, "newdata", time, covariates, block)
  count <- length(targets$sites$rows)
  variables <- rep(seq_along(object$layout$values), each = count)
  sites <- of_variable(
    object,
    pick_sites(targets$sites, rep_len(seq_len(count), length(variables))),
    variables
  )
  if (!is.null(sites$variables)) {
    sites$samples <- sites$rows
  }
  draws <- .Call(
    C_simulate,
    job,
    object$model,
    posterior,
    sites,
    c(request, targets[c("block", "zones", "within")])
  )
  columns <- by_variable(object, function(variable) {
    as_columns(draws[variables == variable, , drop = FALSE], paste0("sim_", seq_len(ncol(draws))))
  })
  result_for(targets, columns, announce(audit_of(job), object$audit))
}

as_columns <- function(matrix, names) {
  stats::setNames(lapply(seq_along(names), function(j) matrix[, j]), names)
}

krigo_gradient <- function(
  fit,
  newdata = NULL,
  sd = FALSE,
  of = NULL,
  time = NULL,
  covariates = NULL
) {
  check_fit(fit)
  coords <- fit$layout$axes$coords
  if (any(coords %in% fit$layout$trend$columns)) {
    refuse(
      "The gradient holds covariates still, and the formula makes covariates of coordinates. ",
      "Fit with `mean = \"linear\"` in place of those terms."
    )
  }
  request <- list(sd = check_flag(sd, "sd"), of = check_of(of))
  posterior <- posterior_of(fit)
  job <- local_job(fit$settings)
  targets <- targets_of(job, fit, newdata, "newdata", time, covariates)
  if (!is.null(targets$zones)) {
    refuse("A gradient is at points. Give points or a grid, not polygons.")
  }
  columns <- by_variable(fit, function(variable) {
    found <- .Call(C_gradient, job, posterior, of_variable(fit, targets$sites, variable), request)
    c(
      as_columns(found$gradient, paste0("d_", coords)),
      if (sd) as_columns(found$sd, paste0("sd_", coords))
    )
  })
  result_for(targets, columns, announce(audit_of(job), fit$audit))
}
