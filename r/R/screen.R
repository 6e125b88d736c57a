# The library's screens for slips, each with the argument that settles it.

screen_strays <- function(job, axes, sites) {
  if (length(axes$places)) {
    .Call(
      C_screen_strays,
      job,
      enum("geometry", axes$geometry),
      first_axes(sites, min(2, length(axes$places)))
    )
  }
  if (!is.null(axes$time)) {
    .Call(C_screen_times, job, sites)
  }
}

screen_flags <- function(job, layout, frame, readings) {
  plain <- readings$values == (readings$other_ends %||% readings$values)
  for (variable in seq_along(layout$values)) {
    value <- c(layout$values[[variable]]$columns, "")[1]
    rows <- readings$rows[plain & (readings$variables %||% 1) == variable]
    for (name in Filter(function(name) .Call(C_names_flags, name, value), names(frame))) {
      if (any(.Call(C_mark_limits, as.character(frame[[name]][rows])))) {
        note(
          job, "flags_unused", "The column '", name, "' seems to mark detection limits, yet they ",
          "are taken as plain values. Name it as `censored`, or if it means something else, ",
          "rename it."
        )
      }
    }
  }
}

screen_levels <- function(job, layout, frame, readings) {
  used <- c(layout$axes$coords, coded_columns(layout), layout$censored$columns)
  unused <- Filter(
    function(column) is.atomic(column) && NCOL(column) == 1,
    frame[setdiff(names(frame), used)]
  )
  if (!length(unused) || !anyDuplicated(readings$coordinates[, 1])) {
    return() # there are no repeats, and making labels of a large table is slow
  }
  labels <- lapply(unused, function(column) as.character(column[readings$rows]))
  found <- .Call(C_screen_levels, job, enum("geometry", layout$axes$geometry), readings, labels)
  name <- names(labels)[found$column]
  places <- layout$axes$places
  unless_refused(
    job,
    found,
    paste0(
      "Keep the rows of one depth or time",
      if (is.null(layout$axes$time)) paste0(", or give `time = ", deparse1(name), "`"),
      ", or `coords = ", deparse1(c(places, name)), "`. To average them, state `coords = ",
      deparse1(places), "`."
    )
  )
}

screen_readings <- function(job, layout, frame, readings, model, options) {
  axes <- layout$axes
  rows <- pick_sites(readings, !duplicated(readings$rows)) # one of each row's variables
  screen_strays(job, axes, rows)
  if (is.null(layout$censored %||% layout$upper)) {
    screen_flags(job, layout, frame, readings)
  }
  if (is.null(options$coords)) {
    screen_levels(job, layout, frame, rows)
  }
  if (!axes$confirmed && is.null(options$model) && is.null(axes$time) && is.null(model$variables)) {
    unless_refused(job, .Call(C_screen_lengths, job, model, readings), confirming(axes$geometry))
  }
}

choose_probes <- function(job, sites) {
  pick_sites(sites, .Call(C_choose_probes, job, length(sites$rows)))
}

# `mapped` says that the targets came with a geometry.
screen_targets <- function(job, fit, targets, mapped) {
  axes <- fit$layout$axes
  geometry <- enum("geometry", axes$geometry)
  count <- length(axes$places)
  probes <- choose_probes(job, targets)
  if (!axes$confirmed && count > 0 && length(probes$rows) > 0) {
    known <- first_axes(fit$readings, count)
    found <- .Call(C_screen_targets, job, geometry, known, first_axes(probes, count))
    unless_refused(job, found, confirming(axes$geometry, "confirm it to krigo()"))
  }
  far <- .Call(C_lie_far, geometry, fit$readings["coordinates"], probes)
  if (far$places && count >= 2 && (mapped || axes$named_crs)) {
    note(
      job, "targets_far", "The targets lie far from every reading. Check both reference systems, ",
      "and the order of the coordinates."
    )
  }
  if (far$times && !is.null(axes$time)) {
    note(job, "targets_far", "The targets' times lie far from the readings'. Check their unit.")
  }
}
