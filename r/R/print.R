# What fits and results say of themselves.

# A labelled paragraph.
say <- function(label, ...) {
  label <- format(label, width = 10)
  indent <- strrep(" ", nchar(label) + 1)
  lines <- strwrap(paste0(...), max(30, getOption("width") - nchar(indent)))
  writeLines(paste0(c(paste0(label, " "), rep(indent, length(lines) - 1)), lines))
}

shown <- function(numbers) vapply(numbers, format, "", digits = 4)

say_model <- function(model) {
  kernel <- model$kernel %||% "to be chosen"
  numbers <- gregexpr("[0-9]+\\.[0-9]+(e[-+]?[0-9]+)?", kernel)
  regmatches(kernel, numbers) <- lapply(regmatches(kernel, numbers), function(own) {
    shown(as.double(own))
  })
  say("Kernel", kernel)
  say(
    "Noise sd",
    switch(
      model$noise,
      sd = toString(shown(model$noise_sd)),
      fit = "to be fitted",
      per_site = "by row",
      matrix = "from a matrix"
    )
  )
  if (model$family != "gaussian") {
    say("Family", model$family)
  }
  if (any(model$transform != "none")) {
    say("Transform", toString(model$transform))
  }
  if (length(c(model$min, model$max))) {
    say("Limits", toString(c(sprintf("at least %g", model$min), sprintf("at most %g", model$max))))
  }
  if (!is.null(model$scale)) say("Scale", "kernel, noise and trend are those of ", model$scale)
}

say_verdict <- function(audit) {
  warned <- unique(audit$finding[audit$verdict == "warn"])
  say(
    "Audit",
    if (length(warned)) paste0("warns under ", listed(warned), "; see krigo_audit()") else "passed"
  )
}

say_fit <- function(fit) {
  axes <- fit$layout$axes
  say("Kriging", deparse1(fit$formula))
  say(
    "Readings", nobs(fit), " at ", toString(axes$coords),
    if (axes$geometry == "sphere") ", on the sphere with lengths in km"
  )
  say_model(fit$model)
  say(
    "Results", "of ", if (fit$model$of_reading) "a new reading" else "the field", ", from the ",
    fit$engine, " engine"
  )
}

print.krigo <- function(x, ...) {
  say_fit(x)
  if (nrow(x$trend)) {
    say("Trend", toString(paste(x$trend$name, shown(x$trend$value))))
  }
  say_verdict(x$audit)
  invisible(x)
}

print.krigo_model <- function(x, ...) {
  say_model(x)
  if (length(x$covariates)) {
    say("Covariates", toString(x$covariates))
  }
  if (!is.null(x[["held_out"]])) {
    say(
      "Held out", "RMSE ", shown(x$held_out$rmse[1]), "; that of a stationary model is ",
      shown(x$held_out$rmse[2])
    )
    say_verdict(x$audit)
  }
  invisible(x)
}

by_name <- function(table) data.frame(table[-1], row.names = make.unique(table$name))

summary.krigo <- function(object, ...) {
  structure(
    class = "summary.krigo",
    list(
      fit = object,
      parameters = by_name(object$model$parameters),
      trend = by_name(object$trend),
      audit = object$audit
    )
  )
}

print.summary.krigo <- function(x, ...) {
  say_fit(x$fit)
  cat("\nParameters, with the 95% limits of those that were fitted:\n")
  numbers <- as.matrix(x$parameters)
  print(
    replace(numbers, TRUE, ifelse(is.na(numbers), "", shown(numbers))),
    quote = FALSE,
    right = TRUE
  )
  if (nrow(x$trend)) {
    cat("\nTrend:\n")
    print(x$trend, digits = 4)
  }
  cat("\nAudit:\n")
  print(x$audit)
  invisible(x)
}

coef.krigo <- function(object, part = "trend", ...) {
  check_no_dots(...)
  part <- check_choice(part, "part", c("trend", "parameters"))
  table <- if (part == "trend") object$trend else object$model$parameters
  stats::setNames(table$value, table$name)
}

nobs.krigo <- function(object, ...) length(object$readings$values)

logLik.krigo <- function(object, ...) {
  job <- local_job(object$settings)
  value <- object$log_likelihood %||%
    .Call(C_fit, job, object$model, object$readings, object$options)$log_likelihood
  parameters <- object$model$parameters
  fitted <- !is.na(parameters$lower) | !parameters$name %in% object$stated
  restricted <- if (object$model$method == "reml") nrow(object$trend) else 0
  structure(
    value,
    df = sum(fitted) + nrow(object$trend),
    nobs = nobs(object) - restricted,
    class = "logLik"
  )
}

print.krigo_validation <- function(x, ...) {
  say("Validation", "of ", sum(!is.na(x$by_reading$mean)), " readings: ", x$scheme)
  print(x$scores, digits = 4)
  say_verdict(x$audit)
  invisible(x)
}

print.krigo_design <- function(x, ...) {
  falls <- x$criterion %in% c("variance", "doubt")
  say(
    if (x$dropped) "To drop" else "New sites", nrow(x$sites), ", by the criterion \"", x$criterion,
    "\""
  )
  say(
    "Value",
    shown(x$value),
    if (x$optimal) {
      "; no design does better"
    } else if (!is.na(x$bound)) {
      paste("; no design gets", if (falls) "below" else "above", shown(x$bound))
    }
  )
  say(
    "Mean sd", shown(x$mean_sd), ", from ", shown(x$mean_sd_before),
    if (!is.null(x$scale)) paste0(", of ", x$scale)
  )
  say_verdict(x$audit)
  print(as.data.frame(x$sites), digits = 4)
  invisible(x)
}
