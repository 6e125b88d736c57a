# Where the next sensors should go.

place <- function(
  model,
  candidates = NULL,
  k = NULL,
  existing = NULL,
  targets = NULL,
  criterion = NULL,
  cost = NULL,
  budget = NULL,
  target_sd = NULL,
  above = NULL,
  of = NULL,
  drop = NULL,
  keep = NULL,
  evaluate = NULL,
  noise_sd = NULL,
  failure = 0,
  greedy = FALSE,
  known_mean = FALSE,
  coords = NULL,
  geometry = NULL,
  covariates = NULL,
  missing = NULL,
  engine = "auto",
  neighbors = NULL,
  seed = 0,
  threads = NULL,
  tolerance = 1e-6
) {
  check_choice(criterion, "criterion")
  if (!is.null(above) && !(inherits(model, "krigo") && is.null(existing %||% criterion))) {
    refuse("`above` goes by a fit's own readings. Give a fit, and no `existing` or `criterion`.")
  }
  if (is.null(k %||% budget %||% target_sd %||% evaluate %||% drop)) {
    refuse("Give `k`, the number of new sensors; or `budget`, `target_sd`, `evaluate` or `drop`.")
  }
  request <- c(
    engine_options(engine, neighbors),
    list(
      criterion = enum("criterion", criterion),
      k = check_whole(k, "k"),
      drop = check_whole(drop, "drop"),
      budget = check_positive(budget, "budget"),
      target_sd = check_positive(target_sd, "target_sd"),
      above = check_number(above, "above"),
      of = check_of(of),
      failure = check_number(failure, "failure"),
      greedy = check_flag(greedy, "greedy"),
      known_mean = check_flag(known_mean, "known_mean")
    )
  )
  fields <- if (is.list(model) && !is.object(model)) model else list(model)
  if (is.null(existing) && inherits(model, "krigo")) {
    existing <- model
  }
  only_sensors <- is.null(candidates) && !is.null(drop) && is_table(existing)
  job <- local_job(job_settings(seed, threads, tolerance))
  network <- network_of(
    job,
    fields,
    if (only_sensors) existing else candidates,
    list(
      coords = coords,
      geometry = geometry,
      covariates = covariates,
      missing = missing,
      known_mean = known_mean,
      noise_sd = noise_sd,
      cost = cost
    )
  )
  network <- assign_role(
    job,
    network,
    if (only_sensors) network$offered$rows else existing,
    "existing",
    "existing"
  )
  if (only_sensors) {
    network$existing$table <- network$table
  }
  network <- keep_sensors(network, keep, drop)
  if (!is.null(targets)) {
    network <- assign_role(job, network, targets, "targets", "target")
  } else if (!only_sensors && !is.null(network$layouts)) {
    network <- aim_at_offered(network, request)
  }
  network <- assign_role(job, network, evaluate, "evaluate", "candidate")
  request$evaluate <- network$evaluate$sites
  found <- .Call(C_place, job, network$sites, network$models, request)
  design <- design_of(found, network, priced = !is.null(cost))
  design$audit <- announce(audit_of(job))
  design
}

design_of <- function(found, network, priced) {
  sites <- found$steps$site + 1
  steps <- c(
    list(order = seq_along(sites)),
    found$steps[c("gain", "value", "mean_sd", if (priced) "spent")]
  )
  if (found$criterion == "doubt") {
    steps$above <- found$above[sites]
  }
  if (found$dropped) {
    steps <- c(steps[1], list(loss = -steps$gain), steps[-(1:2)])
  }
  from <- network[[
    if (found$dropped) {
      "existing"
    } else if (is.null(network$evaluate)) {
      "all"
    } else {
      "evaluate"
    }
  ]]
  rows <- from$rows[match(sites, from$sites)]
  by_row <- function(values) {
    replace(rep(NA_real_, nrow(network$table$frame)), network$all$rows, values[network$all$sites])
  }
  found$sd_before <- by_row(found$sd_before)
  found$sd_after <- by_row(found$sd_after)
  structure(
    class = "krigo_design",
    c(
      list(sites = chosen_rows(from$table, rows, steps, network$layouts[[1]]$axes), rows = rows),
      found[setdiff(names(found), c("steps", "above"))],
      list(
        scale = if (!is.null(network$layouts)) network$models[[1]]$scale,
        map = list(
          coordinates = network$sites$coordinates,
          roles = enums$role[network$sites$roles + 1],
          chosen = sites,
          axes = network$layouts[[1]]$axes
        )
      )
    )
  )
}

# With a geometry they become points of sf, in the model's system.
chosen_rows <- function(table, rows, steps, axes) {
  chosen <- with_columns(table$frame[rows, , drop = FALSE], steps)
  as_points(chosen, axes, !is.null(axes) && (!is.null(table$points) || isTRUE(table$spatial)))
}
