# Learning a model from a pilot deployment.

learn <- function(
  readings,
  sites,
  transform = "none",
  stationary = FALSE,
  shrinkage = NULL,
  drop_suspects = FALSE,
  time = NULL,
  coords = NULL,
  geometry = NULL,
  crs = NULL,
  missing = NULL,
  seed = 0,
  threads = NULL
) {
  request <- list(
    transform = enum("transform", check_transform(transform)),
    stationary = check_flag(stationary, "stationary"),
    shrinkage = if (!is.null(shrinkage)) as.double(check_number(shrinkage, "shrinkage")),
    drop_suspects = check_flag(drop_suspects, "drop_suspects")
  )
  job <- local_job(job_settings(seed, threads))
  settled <- settle_axes(
    job,
    as_table(sites, "sites"),
    list(coords = coords, geometry = geometry, crs = crs)
  )
  axes <- settled$axes
  record <- record_of(job, readings, time, as_missing(missing))
  rows <- sites_of_columns(record, settled$table$frame)
  places <- list(
    coordinates = number_matrix(settled$table$frame, axes$places)[rows, , drop = FALSE],
    rows = rows
  )
  if (!all(is_located(places))) {
    refuse("`sites` lacks a coordinate in ", rows_named(rows[!is_located(places)]), ". Fill it in.")
  }
  screen_strays(job, axes, places)
  ids <- colnames(record) %||% as.character(rows)
  found <- .Call(
    C_learn,
    job,
    places,
    record,
    c(request, axes_spec(axes), list(ids = ids, time_names = rownames(record)))
  )
  model <- described(
    .Call(C_model_for_columns, job, found$model, axes_spec(axes)),
    if (axes$named_crs) axes$crs
  )
  model$held_out <- data.frame(
    found[c("shrinkage", "rmse", "log_likelihood")],
    row.names = c("learned", "stationary")
  )
  model$suspect <- matrix(
    found$suspect,
    nrow(record),
    byrow = TRUE,
    dimnames = list(rownames(record), ids)
  )
  model$suspect_site <- stats::setNames(found$suspect_site, ids)
  model$audit <- announce(audit_of(job))
  model
}

# A matrix of times by sites, in order of time.
record_of <- function(job, readings, time, missing) {
  check_that(
    readings,
    "readings",
    "a matrix or a data frame",
    is.matrix(readings) || is.data.frame(readings)
  )
  table <- list(frame = as.data.frame(readings), title = "readings")
  headers <- colnames(readings)
  if (any(headers %in% c(NA, ""))) {
    refuse("Column ", which(headers %in% c(NA, ""))[1], " of `readings` has no name. Give it one.")
  }
  time <- settle_time(table, time, NULL) %||%
    stats::na.omit(find_columns(table$frame, c("time", "date")))[1]
  names <- if (is.matrix(readings)) rownames(readings)
  if (!is.na(time)) {
    clock <- table$frame[[time]]
    times <- read_times(job, clock, time, list(kind = 0, order = 0))$times
    if (anyNA(times) || is.unsorted(times)) {
      refuse("Each row of `readings` needs a time, in rising order. Sort them.")
    }
    names <- as.character(clock)
    headers <- headers[headers != time]
    table$frame[[time]] <- NULL
  }
  if (anyDuplicated(headers)) {
    refuse("`readings` has two columns '", headers[duplicated(headers)][1], "'. Keep one.")
  }
  record <- number_matrix(
    blank_columns(table$frame, names(table$frame), missing),
    names(table$frame)
  )
  dimnames(record) <- list(names, headers)
  screen_codes(record, "readings", missing, record = TRUE)
  record
}

# The row of `sites` for each column: by id, or without ids in their order.
sites_of_columns <- function(record, frame) {
  id <- find_columns(frame, "id")
  ids <- if (!is.na(id)) {
    as.character(frame[[id]])
  } else if (is.character(attr(frame, "row.names"))) {
    row.names(frame)
  }
  if (is.null(ids) || is.null(colnames(record))) {
    if (ncol(record) != nrow(frame)) {
      refuse(
        "`readings` has ", ncol(record), " columns and `sites` has ", nrow(frame),
        " rows. Give one ", "column a site, or name the columns by the sites' `id`."
      )
    }
    return(seq_len(nrow(frame)))
  }
  if (anyDuplicated(ids)) {
    refuse("Two sites have the id '", ids[duplicated(ids)][1], "'. Give each its own.")
  }
  rows <- match(colnames(record), ids)
  as_read_csv_spells <- match(colnames(record), make.names(ids))
  rows[is.na(rows)] <- as_read_csv_spells[is.na(rows)]
  if (anyNA(rows)) {
    refuse(
      "The column '", colnames(record)[is.na(rows)][1],
      "' of `readings` is the id of no site. Add ",
      "that site, or drop the column; or if it holds the times, name it as `time`."
    )
  }
  rows
}
