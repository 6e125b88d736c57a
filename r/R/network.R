# The sites of a placement: the candidates, and then the sensors and targets that are none of them.
# For each argument the network keeps its `table`, and which of its `rows` are which `sites`.

is_table <- function(x) is.list(x) || isS4(x) || is.matrix(x)

table_or_readings <- function(x, title) {
  if (!inherits(x, "krigo")) {
    return(as_table(x, title))
  }
  table <- c(own_table(x), list(spatial = x$layout$axes$on_geometry, readings = x$readings))
  table$masked <- !seq_len(nrow(x$frame)) %in% x$readings$rows
  table
}

network_of <- function(job, fields, candidates, options) {
  if (!length(fields)) {
    refuse("`model` is an empty list. Give a model.")
  }
  network <- if (all(vapply(fields, is.matrix, NA))) {
    matrix_network(fields, candidates)
  } else {
    model_network(job, fields, candidates, options)
  }
  network$options <- options
  read <- network_sites(job, network, network$table, located = !is.null(network$layouts))
  if (!length(read$sites$rows)) {
    refuse("No row of `candidates` has its coordinates and every covariate.")
  }
  cost <- as_source(options$cost, "cost", read$table)
  if (!is.null(cost)) {
    read$sites$costs <- numbers_of(cost, read$table$frame)[read$sites$rows]
  }
  network$sites <- network$offered <- read$sites
  network$table <- read$table
  network$all <- list(
    table = read$table,
    rows = read$sites$rows,
    sites = seq_along(read$sites$rows)
  )
  if (!is.na(find_columns(read$table$frame, "id"))) {
    .Call(C_screen_ids, job, network$geometry, read$sites)
  }
  network
}

matrix_network <- function(matrices, candidates) {
  count <- nrow(matrices[[1]])
  if (!all(vapply(matrices, is.numeric, NA))) {
    refuse("A covariance matrix must be of numbers.")
  }
  if (length(unique(lapply(matrices, rownames))) > 1) {
    refuse("The matrices name their rows differently. Give them the same sites in the same order.")
  }
  table <- as_table(
    candidates %||% data.frame(id = rownames(matrices[[1]]) %||% seq_len(count)),
    "candidates"
  )
  ids <- table$frame[["id"]]
  named <- !is.null(ids) && !is.null(rownames(matrices[[1]]))
  if (
    nrow(table$frame) != count || (named && !identical(as.character(ids), rownames(matrices[[1]])))
  ) {
    refuse("`candidates` must describe the ", count, " rows of the matrix, in their order.")
  }
  list(table = table, models = lapply(matrices, `+`, 0), geometry = 0L)
}

# A fit brings its layout. That of another model is settled by the candidates.
model_network <- function(job, fields, candidates, options) {
  if (is.null(candidates)) {
    refuse("Give the `candidates`: the sites that may take a sensor.")
  }
  table <- table_or_readings(candidates, "candidates")
  models <- lapply(fields, as_model)
  if (inherits(fields[[1]], "krigo")) {
    if (!is.null(options$coords %||% options$geometry)) {
      refuse("A fit has its `coords` and `geometry`. Drop them.")
    }
    axes <- fields[[1]]$layout$axes
  } else {
    refuse_restating(job, models[[1]], options["geometry"])
    settled <- settle_axes(job, table, options, models[[1]])
    axes <- settled$axes
    table <- settled$table
  }
  cure <- "The model's trend needs it: add it, or give the fit itself, or `known_mean = TRUE`."
  layouts <- Map(
    function(field, model) {
      layout <- list(axes = axes, missing = as_missing(options$missing))
      if (options$known_mean) {
        return(layout)
      }
      if (inherits(field, "krigo")) {
        if (is.null(options$missing)) {
          layout$missing <- field$layout$missing
        }
        kept <- c("trend", "forms", "saved_order", "saved_names")
        return(c(layout, field$layout[intersect(names(field$layout), kept)]))
      }
      own <- with_grid(locate(job, table, axes, model), axes, options$covariates)
      formula <- eval(call("~", saved_right_side(own, model, cure)), baseenv())
      trend <- right_side(formula, blank_columns(own$frame, all.vars(formula), layout$missing))
      c(
        layout,
        list(
          trend = trend,
          saved_order = seq_along(model$covariates),
          saved_names = model$covariates
        )
      )
    },
    fields,
    models
  )
  models <- lapply(models, function(model) {
    described(.Call(C_model_for_columns, job, model, c(axes_spec(axes), model["variables"])))
  })
  list(
    table = table,
    models = models,
    layouts = layouts,
    geometry = enum("geometry", axes$geometry)
  )
}

# The `sites` of a table, with the covariates of all models, and the `table` as it was read. Sites
# that are not `located` go by their ids.
network_sites <- function(job, network, table, located) {
  if (located && !is.null(table$zones)) {
    refuse("`", table$title, "` must be points or a grid. Fill polygons with sf::st_make_grid().")
  }
  count <- nrow(table$frame)
  sites <- list(coordinates = matrix(0, count, 0), covariates = list(), rows = seq_len(count))
  for (k in seq_along(if (located) network$layouts)) {
    table <- conform(
      job,
      table,
      network$layouts[[k]],
      network$models[[k]],
      network$options$covariates
    )
    frame <- table$frame
    frame[table$masked %||% FALSE, network$layouts[[k]]$trend$columns] <- NA
    own <- sites_of(job, frame, network$layouts[[k]])
    sites$coordinates <- own$coordinates
    sites$covariates[names(own$covariates)] <- own$covariates
  }
  id <- find_columns(table$frame, "id")
  sites$ids <- as.character(if (is.na(id)) sites$rows else table$frame[[id]])
  sites$ids[is.na(sites$ids)] <- paste("row", which(is.na(sites$ids)), "of", table$title)
  sites$roles <- integer(count)
  sites$noise_sd <- sensor_noise(network, table)
  for (name in intersect(c("values", "other_ends"), names(table$readings))) {
    sites[[name]] <- replace(rep(NA_real_, count), table$readings$rows, table$readings[[name]])
  }
  shown <- !(table$masked %||% FALSE)
  lost <- which(shown & !is_complete(sites))
  if (length(lost)) {
    note(
      job, "sites_left_out", "Left out of `", table$title,
      "` for want of a coordinate or a covariate: ", rows_named(lost), "."
    )
  }
  list(sites = pick_sites(sites, shown & is_complete(sites)), table = table)
}

# A fit's readings keep a noise of their own. Otherwise `noise_sd` holds wherever it can be read.
sensor_noise <- function(network, table) {
  if (!is.null(table$readings$noise_sd)) {
    return(replace(rep(NA_real_, nrow(table$frame)), table$readings$rows, table$readings$noise_sd))
  }
  source <- as_source(network$options$noise_sd, "noise_sd", network$table)
  if (!is.null(source) && (is.null(network$sites) || is_known_in(source, table$frame))) {
    sds <- blank_column(numbers_of(source, table$frame), as_missing(network$options$missing))
    screen_codes(sds, source$name, as_missing(network$options$missing))
    sds
  }
}

# The rows that numbers, a logical vector or a formula such as ~ active pick from a table.
picked_rows <- function(chosen, title, table) {
  count <- nrow(table$frame)
  if (inherits(chosen, "formula")) {
    chosen <- values_of(as_source(chosen, title, table), table$frame)
  }
  if (is.logical(chosen) && length(chosen) %in% c(1, count)) {
    chosen <- which(rep_len(chosen, count))
  }
  sound <- is.numeric(chosen) && all(chosen %in% seq_len(count)) && !anyDuplicated(chosen)
  check_that(
    chosen,
    title,
    paste0("different row numbers up to ", count, ", or TRUE or FALSE for each"),
    sound
  )
}

assign_role <- function(job, network, chosen, title, role) {
  if (is.null(chosen)) {
    return(network)
  }
  if (is_table(chosen)) {
    network <- add_table(job, network, table_or_readings(chosen, title), title, role)
  } else {
    rows <- picked_rows(chosen, title, network$table)
    sites <- match(rows, network$offered$rows)
    if (anyNA(sites)) {
      refuse("`", title, "` names a row that lacks a coordinate or a covariate. Fill it in.")
    }
    network[[title]] <- list(table = network$table, rows = rows, sites = sites)
  }
  sites <- network[[title]]$sites
  if (any(network$sites$roles[sites] != 0)) {
    refuse("A site of `", title, "` has a sensor or is a target already. Give it one part.")
  }
  network$sites$roles[sites] <- enum("role", role)
  network
}

# What the table says of a site that is a candidate too takes the place of what was known.
add_table <- function(job, network, table, title, role) {
  axes <- network$layouts[[1]]$axes
  by_id <- is.null(axes) ||
    (!has_geometry(table) &&
      !is.na(find_columns(table$frame, "id")) &&
      inherits(tryCatch(respelt(table, axes$places), krigo_error = identity), "krigo_error"))
  if (by_id) {
    require_columns(table, "id", "The rows of a matrix go by their ids.")
  }
  read <- network_sites(job, network, table, located = !by_id)
  offered <- pick_sites(network$sites, seq_along(network$offered$rows))
  found <- .Call(C_match_sites, job, network$geometry, offered, read$sites, enum("role", role))
  known <- !is.na(found)
  if (!by_id) {
    found[!known] <- length(network$sites$rows) + seq_len(sum(!known))
    sites <- join_sites(network$sites, pick_sites(read$sites, !known))
    for (name in intersect(c("noise_sd", "values", "other_ends"), names(read$sites))) {
      stated <- !is.na(read$sites[[name]])
      sites[[name]][found[stated]] <- read$sites[[name]][stated]
    }
    sites$covariates <- Map(
      replace,
      sites$covariates,
      list(found)[length(sites$covariates) > 0],
      read$sites$covariates
    )
    network$sites <- sites
  }
  if (by_id) {
    read$table <- network$table
  }
  rows <- if (by_id) network$offered$rows[found] else read$sites$rows
  network[[title]] <- list(table = read$table, rows = rows, sites = found)
  network
}

keep_sensors <- function(network, keep, drop) {
  existing <- network$existing
  if (!is.null(keep %||% drop) && (is.null(drop) || is.null(existing))) {
    refuse("`drop` needs `existing` sensors, and `keep` needs `drop`.")
  }
  if (!is.null(keep)) {
    kept <- existing$rows %in% picked_rows(keep, "keep", existing$table)
    network$sites$roles[existing$sites[kept]] <- enum("role", "kept")
  }
  network
}

aim_at_offered <- function(network, request) {
  offered <- seq_along(network$offered$rows)
  aim <- .Call(C_aim_at_offered, request, network$sites$roles[offered])
  network$sites$roles[offered] <- aim$roles
  twins <- pick_sites(network$sites, aim$twins)
  twins$roles[] <- enum("role", "target")
  network$sites <- join_sites(network$sites, twins)
  network
}
