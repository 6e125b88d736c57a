# Targets: the `table`, those of its rows that are `sites`, and what the library needs to average
# over their `zones` or `block`.

targets_of <- function(job, fit, newdata, title, time = NULL, grid = NULL, block = NULL) {
  layout <- fit$layout
  table <- if (is.null(newdata)) own_table(fit) else as_table(newdata, title)
  if (!is.null(time)) {
    if (is.null(layout$axes$time)) {
      refuse("The model has no time. Drop `time`, or fit it anew with one.")
    }
    check_that(time, "time", "one time for all targets", NROW(time) == 1 && !is.na(time))
    table$frame[[layout$axes$time]] <- rep(time, nrow(table$frame))
  }
  table <- conform(job, table, layout, fit$model, grid)
  block <- block_sides(block, table, layout$axes)
  moving <- intersect(layout$trend$columns, c(table$sampled, layout$axes$places))
  within <- if (length(moving) && !is.null(block %||% table$zones)) moving
  masked <- table$masked %||% FALSE
  frame <- table$frame
  frame[masked, layout$trend$columns] <- NA
  sites <- sites_of(
    job,
    frame,
    layout,
    fit$frame,
    lenient = !is.null(table$zones) && !is.null(within)
  )
  # A zone may lack at its centroid what a grid has elsewhere in it.
  usable <- if (is.null(table$zones) || is.null(within)) is_complete(sites) else is_located(sites)
  sites <- pick_sites(sites, usable & !masked)
  screen_targets(job, fit, sites, has_geometry(table))
  list(
    table = table,
    sites = sites,
    block = block,
    zones = table$shapes[sites$rows],
    within = if (!is.null(within)) sampler(layout, table, sites$rows, within, grid)
  )
}

# The fit's own rows, as sf if they came with a geometry.
own_table <- function(fit, rows = seq_len(nrow(fit$frame))) {
  axes <- fit$layout$axes
  table <- c(plain_table(fit$frame[rows, , drop = FALSE]), title = "data")
  as_frame <- table$restore
  table$restore <- function(columns) as_points(as_frame(columns), axes, axes$on_geometry)
  table
}

as_points <- function(frame, axes, spatial) {
  if (!spatial || !requireNamespace("sf", quietly = TRUE)) {
    return(frame)
  }
  sf::st_as_sf(
    frame,
    coords = axes$places[1:2],
    crs = sf::st_crs(axes$crs %||% NA),
    na.fail = FALSE
  )
}

# One side for each coordinate. A block is of one instant, unless it is given a length of time.
block_sides <- function(block, table, axes) {
  if (is.null(block) || isFALSE(block)) {
    return(NULL)
  }
  if (!is.null(table$zones)) {
    refuse("Polygons are averaged as they are. Drop `block`.")
  }
  places <- length(axes$places)
  if (isTRUE(block)) {
    mapped <- if (!is.null(table$points)) table$cell %||% c(NA, NA)
    further <- axes$places[seq_len(places) > length(mapped)]
    block <- c(mapped, unname(c(table$steps, NA)[further]))
    if (anyNA(block)) {
      refuse("`block = TRUE` needs a regular grid in the readings' system. Give the block's sides.")
    }
  } else {
    sound <- are_numbers(block, c(1, places, length(axes$coords))) && all(block >= 0)
    check_that(block, "block", "TRUE, one length, or one for each coordinate", sound)
  }
  if (length(block) == 1 && places > 0) {
    block <- rep(block, places)
  }
  c(as.double(block), double(length(axes$coords) - length(block)))
}

# The function by which the library asks for the covariates at places within regions. The `moving`
# columns are coordinates or the grid's layers, and the others hold all over a target's region.
sampler <- function(layout, table, rows, moving, grid) {
  own <- table$frame[rows, layout$trend$columns, drop = FALSE]
  axes <- layout$axes
  function(places, targets) {
    frame <- list2DF(lapply(own, function(column) {
      if (is.matrix(column)) column[targets, , drop = FALSE] else column[targets]
    }))
    for (axis in which(axes$places %in% moving)) {
      frame[[axes$places[axis]]] <- places[, axis]
    }
    layers <- intersect(moving, table$sampled)
    if (length(layers)) {
      values <- sample_grid(grid, places[, 1:2, drop = FALSE], axes$crs)
      frame[layers] <- in_forms(blank_columns(values[layers], layers, layout$missing), layout$forms)
    }
    layout_covariates(layout, frame, lenient = TRUE)
  }
}

# Results at the targets' sites, in the form in which the targets came.
result_for <- function(targets, columns, audit) {
  count <- nrow(targets$table$frame)
  spread <- function(values) replace(rep(NA_real_, count), targets$sites$rows, values)
  with_audit(targets$table$restore(lapply(columns, spread)), audit)
}

# `work` gives the columns of one variable; with several, each gets its variable's name in front.
by_variable <- function(fit, work) {
  names <- names(fit$layout$values)
  if (length(names) == 1) {
    return(work(1L))
  }
  unlist(
    lapply(seq_along(names), function(variable) {
      columns <- work(variable)
      stats::setNames(columns, paste0(names[variable], "_", names(columns)))
    }),
    recursive = FALSE
  )
}

of_variable <- function(fit, sites, variable) {
  if (!is.null(fit$model$variables)) {
    sites$variables <- rep_len(variable, length(sites$rows))
  }
  sites
}
