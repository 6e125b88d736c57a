# The library's posterior of a fit. It lives outside R, so a fit that was read from a file makes it
# again on first use.

# R does not see the memory of posteriors, and would let dead ones pile up.
unseen <- list2env(list(readings_squared = 0))

collect_posteriors <- function(count) {
  if (unseen$readings_squared > 5000^2) {
    unseen$readings_squared <- 0
    gc()
  }
  unseen$readings_squared <- unseen$readings_squared + as.double(count)^2
}

condition <- function(job, fit, earlier = NULL) {
  collect_posteriors(length(fit$readings$values))
  found <- .Call(C_condition, job, fit$model, earlier, fit$readings, fit$options)
  fit$cache <- list2env(found["posterior"], parent = emptyenv())
  fit$engine <- found$engine
  fit$trend <- list2DF(found$trend)
  fit
}

posterior_of <- function(fit) {
  if (!.Call(C_is_alive, fit$cache$posterior)) {
    job <- local_job(fit$settings)
    fit$cache$posterior <- condition(job, fit)$cache$posterior
  }
  fit$cache$posterior
}

update.krigo <- function(object, more, ..., covariates = NULL) {
  if (missing(more) || inherits(more, "formula")) {
    call <- match.call()
    names(call)[names(call) == "more"] <- "formula."
    call[[1]] <- quote(stats::update.default)
    return(eval(call, parent.frame()))
  }
  check_no_dots(...)
  if (object$model$noise == "matrix") {
    refuse("More readings need a larger `noise_cov`. Give it to krigo(), with this fit as `model`.")
  }
  earlier <- posterior_of(object)
  job <- local_job(object$settings)
  added <- more_readings(job, object, more, "more", covariates, needed = "noise")
  object$readings <- append_readings(object$readings, added$readings, nrow(object$frame))
  object$frame <- append_rows(object$frame, added$table$frame)
  object$log_likelihood <- NULL
  object <- condition(job, object, earlier)
  audit <- announce(audit_of(job))
  renewed <- setdiff(audit$finding[audit$code != "not_run"], "input")
  lasting <- !object$audit$finding %in% renewed & object$audit$code != "parameters_stale"
  object$audit <- join_audits(audit, object$audit[lasting, ])
  object
}

append_readings <- function(readings, more, offset) {
  more$rows <- more$rows + offset
  if (!is.null(more$samples)) {
    more$samples <- more$rows
  }
  joined <- join_sites(readings, more)
  plain <- is.na(joined$other_ends)
  if (length(plain)) {
    joined$other_ends[plain] <- joined$values[plain]
  }
  joined
}

# A column that only one of the two has is NA in the other's rows. Dates that join text become text.
append_rows <- function(frame, more) {
  for (name in intersect(names(Filter(is_dated, more)), names(Filter(is_class, frame)))) {
    more[[name]] <- format(as.POSIXct(more[[name]]), "%Y-%m-%dT%H:%M:%OS6", tz = "UTC")
  }
  blank <- function(from, count) from[rep(NA_integer_, count), , drop = FALSE]
  frame <- with_columns(frame, blank(more[setdiff(names(more), names(frame))], nrow(frame)))
  more <- with_columns(more, blank(frame[setdiff(names(frame), names(more))], nrow(more)))
  rbind(frame, more, make.row.names = FALSE)
}
