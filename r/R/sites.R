# Sites and readings as the C code takes them. Sites are a list of `coordinates`, `covariates`, the
# table's `rows`, and whatever else the library knows by site.
#
# A `layout` says how to make them of a table: its `axes`, `trend` and `missing`, the sources
# `values`, `upper`, `censored`, `noise` and `exposure`, and the `forms` of the first one's columns.

pick_sites <- function(sites, kept) {
  picked <- lapply(sites, `[`, kept)
  picked$coordinates <- sites$coordinates[kept, , drop = FALSE]
  picked$covariates <- lapply(sites$covariates, `[`, kept)
  picked
}

join_sites <- function(first, second) {
  fill <- function(sites, name) sites[[name]] %||% rep(NA, nrow(sites$coordinates))
  names <- setdiff(union(names(first), names(second)), c("coordinates", "covariates"))
  joined <- sapply(names, function(name) c(fill(first, name), fill(second, name)), simplify = FALSE)
  joined$coordinates <- rbind(first$coordinates, second$coordinates)
  joined$covariates <- Map(c, first$covariates, second$covariates)
  joined
}

first_axes <- function(sites, count) {
  list(coordinates = sites$coordinates[, seq_len(count), drop = FALSE], rows = sites$rows)
}

# The columns in which codes for no value may stand.
coded_columns <- function(layout) {
  sources <- c(layout$values, layout[c("upper", "noise", "exposure")], list(layout$trend))
  setdiff(unlist(lapply(sources, `[[`, "columns")), layout$axes$coords)
}

# Adds the layers of a grid, sampled at the table's sites, that the table has no column for.
with_grid <- function(table, axes, grid) {
  if (!is.null(grid)) {
    if (length(axes$places) < 2) {
      refuse("A grid of `covariates` needs two coordinates of place.")
    }
    layers <- sample_grid(grid, number_matrix(table$frame, axes$places[1:2]), axes$crs)
    table$sampled <- setdiff(names(layers), names(table$frame))
    table$frame[table$sampled] <- layers[table$sampled]
  }
  table
}

# A further table, with the columns that the layout needs for sites.
conform <- function(job, table, layout, model, grid = NULL) {
  table <- with_grid(locate(job, table, layout$axes, model), layout$axes, grid)
  needed <- layout$trend$columns
  cure <- "The model's trend needs it: add it, or give it as a grid in `covariates`."
  table$frame[needed] <- table$frame[require_columns(table, needed, cure)]
  table$frame <- blank_columns(table$frame, coded_columns(layout), layout$missing)
  time <- layout$axes$time
  if (!is.null(time) && is_dated(layout$forms[[time]]) && !is_dated(table$frame[[time]])) {
    table$frame[[time]] <- .Date(
      read_times(job, table$frame[[time]], time, layout$axes$clock)$times
    )
  }
  table$frame <- in_forms(table$frame, layout$forms)
  table
}

# A formula sees bare numbers, which mean the same only in the same unit and time zone.
in_form <- function(column, form, name) {
  if (is_dated(form) && is_dated(column)) {
    # Days are rounded as seconds, or 02:00 could come out just before that hour.
    seconds <- as.double(
      if (inherits(column, "Date")) round(unclass(column) * 86400, 5) else column
    )
    zone <- attr(form, "tzone")[1]
    return(if (inherits(form, "Date")) .Date(seconds / 86400) else .POSIXct(seconds, zone))
  }
  if (inherits(form, c("difftime", "units")) && inherits(column, class(form)[1])) {
    cure <- " Give it in the unit of the readings."
    evaluating(name, units(column) <- units(form), cure)
  }
  column
}

in_forms <- function(frame, forms) {
  shared <- intersect(names(forms), names(frame))
  with_columns(frame, Map(in_form, frame[shared], forms[shared], shared))
}

layout_covariates <- function(layout, frame, lenient = FALSE) {
  covariates <- covariates_of(layout$trend, frame, lenient)
  if (is.null(layout$saved_order)) {
    covariates
  } else {
    stats::setNames(covariates[layout$saved_order], layout$saved_names)
  }
}

# One site a row, complete or not. `known` is the frame of the readings.
sites_of <- function(job, frame, layout, known = NULL, lenient = FALSE) {
  for (name in setdiff(c(layout$trend$numeric, layout$noise$columns), layout$axes$coords)) {
    screen_codes(frame[[name]], name, layout$missing, known[[name]])
  }
  by_row <- function(source) {
    if (is.null(source)) {
      NULL
    } else if (is.null(known) || is_known_in(source, frame)) {
      if (!is.null(known) && !identical(frame[source$columns], known[source$columns])) {
        require_portable(source, known)
      }
      numbers_of(source, frame)
    }
  }
  sites <- list(
    coordinates = coordinates_of(job, frame, layout$axes),
    covariates = layout_covariates(layout, frame, lenient),
    rows = seq_len(nrow(frame))
  )
  sites$noise_sd <- by_row(layout$noise)
  sites$exposure <- by_row(layout$exposure)
  sites
}

is_located <- function(sites) rowSums(is.na(sites$coordinates)) == 0

is_complete <- function(sites) {
  Reduce(function(so, one) so & !is.na(one), sites$covariates, is_located(sites))
}

# The `values` and `other_ends` of one variable, with NA where there is no reading.
read_values <- function(job, source, layout, frame) {
  cells <- values_of(source, frame)
  upper <- if (!is.null(layout$upper)) numbers_of(layout$upper, frame)
  text <- is.null(upper) && (is.character(cells) || is.factor(cells))
  cells <- if (text) as.character(cells) else as_numbers(cells, source$name)
  flags <- if (!is.null(layout$censored)) as.character(values_of(layout$censored, frame))
  .Call(C_read_values, job, source$name, cells, upper, layout$censored$name, flags)
}

# A limit is no code, however it stands out.
screen_values <- function(read, source, layout, frame, model, known) {
  plain <- read$values == read$other_ends & !read$values %in% c(model$min, model$max)
  if (is.name(source$expression)) {
    frame[[source$name]] <- read$values
  }
  for (name in if (is.name(source$expression)) source$name else source$columns) {
    column <- frame[[name]]
    if (is.numeric(column)) {
      screen_codes(replace(column, !plain %in% TRUE, NA), name, layout$missing, known[[name]])
    }
  }
}

note_left_out <- function(job, rows, lacking) {
  if (any(rows)) {
    note(job, "rows_left_out", "Left out for want of ", lacking, ": ", rows_named(which(rows)), ".")
  }
}

# The readings of a table: one for each row and variable that has a value, variable by variable.
readings_of <- function(job, table, layout, model, known = NULL) {
  frame <- table$frame
  each <- lapply(unname(layout$values), function(source) {
    read <- read_values(job, source, layout, frame)
    screen_values(read, source, layout, frame, model, known)
    read
  })
  values <- unlist(lapply(each, `[[`, "values"))
  other_ends <- unlist(lapply(each, `[[`, "other_ends"))
  valued <- rowSums(matrix(!is.na(values), nrow(frame))) > 0
  sites <- sites_of(job, frame, layout, known, lenient = is.null(known))
  complete <- is_complete(sites)
  note_left_out(job, !valued & !(table$masked %||% FALSE), "a value")
  note_left_out(job, valued & !complete, "a coordinate or a covariate")
  kept <- which(!is.na(values) & complete)
  if (!length(kept)) {
    refuse("No row of `", table$title, "` has a value, its coordinates and every covariate.")
  }
  readings <- pick_sites(sites, (kept - 1L) %% nrow(frame) + 1L)
  readings$values <- values[kept]
  if (any(other_ends[kept] != values[kept])) {
    readings$other_ends <- other_ends[kept]
  }
  if (length(each) > 1) {
    readings$variables <- (kept - 1L) %/% nrow(frame) + 1L
    readings$samples <- readings$rows
  }
  readings
}

# Further readings under a fit, and their table. Their noise may be unknown, unless it is `needed`.
more_readings <- function(job, fit, data, title, grid = NULL, needed = NULL) {
  layout <- fit$layout
  table <- conform(job, as_table(data, title), layout, fit$model, grid)
  text <- !is.numeric(table$frame[[layout$values[[1]]$name]] %||% 0) # can say "<0.5" for itself
  if (text && !is_known_in(layout$censored, table$frame)) {
    layout$censored <- NULL
  }
  for (source in c(layout$values, layout[c("upper", "censored", "exposure", needed)])) {
    if (!is.null(source) && !is_known_in(source, table$frame)) {
      refuse(
        "`", title, "` has nothing for '", source$name, "'. It must be a column both there and in ",
        "the fit's data."
      )
    }
    require_portable(source, fit$frame)
  }
  readings <- readings_of(job, table, layout, fit$model, fit$frame)
  screen_targets(job, fit, readings, has_geometry(table))
  list(readings = readings, table = table)
}
