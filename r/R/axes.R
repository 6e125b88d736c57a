# Which columns are the coordinates and the time. The first table settles the `axes`:
#   places, time   their names; `coords` is both
#   geometry, crs  and `named_crs`, unless that was only assumed for longitude and latitude
#   clock          how times are read, as the library's krigo_time_axis
#   by_columns     a further table's columns of these names come before its geometry
#   on_geometry    the first two places are the table's geometry; `off_geometry` if it has another
#   confirmed      the user has stated the geometry, which stills the screens for wrong units

# The frame's own spelling of each name, in any letter case as on the command line; or NA.
find_columns <- function(frame, names) {
  found <- match(names, names(frame))
  found[is.na(found)] <- match(folded(names), folded(names(frame)))[is.na(found)]
  names(frame)[found]
}

require_columns <- function(table, names, cure = "Add it.") {
  found <- find_columns(table$frame, names)
  if (anyNA(found)) {
    refuse(
      "`", table$title, "` has no column '", names[is.na(found)][1], "'; it has ",
      if (ncol(table$frame)) listed(names(table$frame)) else "none", ". ", cure
    )
  }
  found
}

# The first two may be spelt in another usual way, such as Easting for x.
respelt <- function(table, names, cure = "Add it.") {
  if (length(names) >= 2 && anyNA(find_columns(table$frame, names[1:2]))) {
    pair <- .Call(C_find_respelt, names[1:2], names(table$frame))
    if (length(pair)) names[1:2] <- names(table$frame)[pair]
  }
  require_columns(table, names, cure)
}

# From text, or from a formula such as ~ x + y.
column_names <- function(value, name) {
  if (
    inherits(value, "formula") &&
      length(value) == 2 &&
      all(all.names(value) %in% c("~", "+", all.vars(value)))
  ) {
    return(all.vars(value))
  }
  sound <- is.character(value) && !anyNA(value) && !anyDuplicated(value)
  check_that(value, name, "the names of columns, each once, as text or as in ~ a + b", sound)
}

as_numbers <- function(column, name) {
  if (
    !(is.numeric(unclass(column)) || is.logical(column)) || is.factor(column) || NCOL(column) > 1
  ) {
    refuse(
      "'", name, "' must be one column of numbers, but is of the class ", class(column)[1], "."
    )
  }
  as.double(column)
}

number_matrix <- function(frame, names) {
  columns <- Map(as_numbers, frame[names], names)
  matrix(as.double(unlist(columns, use.names = FALSE)), nrow(frame), length(names))
}

# Whether no column of these names says otherwise than the geometry.
is_geometry <- function(table, names) {
  agrees <- function(axis) {
    column <- table$frame[[names[axis]]]
    is.null(column) || isTRUE(all.equal(column, table$points[, axis], check.attributes = FALSE))
  }
  length(names) >= 2 && !is.null(table$points) && agrees(1) && agrees(2)
}

# Whether they are columns that hold something else than the geometry.
are_own_columns <- function(table, names) {
  !anyNA(find_columns(table$frame, utils::head(names, 2))) && !is_geometry(table, names)
}

usual_places <- function(names, geometry = "plane") {
  names[.Call(C_default_coordinates, enum("geometry", geometry), names)]
}

# Names for the geometry's coordinates that hide no other column, such as a value called y.
geometry_names <- function(table) {
  pairs <- if (is_geographic(table$crs)) {
    list(c("lon", "lat"), c("longitude", "latitude"))
  } else {
    list(table$axes, c("x", "y"), c("easting", "northing"))
  }
  Find(function(pair) is_geometry(table, pair), pairs) %||% c("geometry_x", "geometry_y")
}

default_places <- function(table, geometry, saved, taken) {
  count <- if (!is.null(saved)) saved$dimensions - (saved$time != "none")
  own <- saved$coords[seq_len(count %||% 0)]
  other <- !is.null(own) && !length(usual_places(own)) && are_own_columns(table, own)
  if (!is.null(table$points) && (count %||% 2) >= 2 && !other) {
    return(c(geometry_names(table), own[-(1:2)]))
  }
  if (!is.null(own)) {
    return(respelt(table, own, "Add it, or name other coordinates with `coords`."))
  }
  expected <- geometry %||% saved$geometry %||% if (is_geographic(table$crs)) "sphere" else "plane"
  places <- usual_places(names(table$frame), expected)
  if (!length(places)) {
    refuse(
      "`", table$title, "` has no columns x and y, nor lon and lat. Name the coordinates with ",
      "`coords`, or for a series with no places its time; its columns are ",
      listed(names(table$frame)), "."
    )
  }
  if (any(places %in% taken)) {
    refuse(
      "'", intersect(places, taken)[1], "' would be both the value and, by default, a coordinate. ",
      "Name the coordinates with `coords`."
    )
  }
  places
}

confirming <- function(geometry, confirm = "confirm") {
  paste0("If all is as you mean it, ", confirm, " with `geometry = \"", geometry, "\"`.")
}

# Orders the places, and settles their geometry and system.
arrange_places <- function(job, table, places, chosen, geometry, saved) {
  points <- number_matrix(table$frame, places)
  found <- .Call(
    C_arrange,
    job,
    list(
      coordinates = points,
      names = places,
      chosen = chosen,
      saved = saved,
      geographic = is_geographic(table$crs),
      stated = enum("geometry", geometry)
    )
  )
  settled <- enums$geometry[found$geometry + 1]
  unless_refused(job, found, confirming(settled))
  first <- list(coordinates = stats::na.omit(points[, utils::head(found$order, 2), drop = FALSE]))
  flat <- length(places) >= 2 && !found$degrees && nrow(first$coordinates) > 0
  if (is_geographic(table$crs)) {
    if (nrow(first$coordinates) > 0 && length(places) >= 2 && !.Call(C_may_be_degrees, first)) {
      refuse(
        "The coordinates of `", table$title, "` are not degrees, as those of ", crs_name(table$crs),
        " are. Give their own system."
      )
    }
  } else if (!is.null(table$crs)) {
    if (found$degrees || (flat && is.null(geometry) && .Call(C_look_like_degrees, first))) {
      refuse(
        "The coordinates of `", table$title, "` seem to be longitude and latitude, but ",
        crs_name(table$crs), " is a projected system. For degrees, set the system EPSG:4326. ",
        confirming("plane")
      )
    }
  }
  list(
    places = places[found$order],
    geometry = settled,
    crs = table$crs %||% if (found$degrees) longitude_latitude,
    named_crs = !is.null(table$crs),
    flat_degrees = flat && !is.null(geometry) && .Call(C_may_be_degrees, first)
  )
}

# Returns the `axes`, and the `table` with its geometry among its columns. `taken` are the columns
# of values.
settle_axes <- function(job, table, options, saved = NULL, taken = NULL) {
  coords <- column_names(options[["coords"]], "coords")
  geometry <- check_choice(options[["geometry"]], "geometry")
  time <- settle_time(table, options[["time"]], saved)
  if (!is.null(table$zones)) {
    refuse("`", table$title, "` must be points, not polygons. Take sf::st_centroid() of them.")
  }
  if (!is.null(options[["crs"]]) && !is.null(table$crs)) {
    refuse("`", table$title, "` names its own system. Drop `crs`, or use sf::st_transform().")
  }
  table$crs <- table$crs %||% check_crs(options[["crs"]])
  if (!is.null(table$points)) {
    table <- reproject(job, table, saved$crs)
  }
  places <- if (is.null(coords)) {
    default_places(table, geometry, saved, taken)
  } else {
    setdiff(coords, time)
  }
  own <- geometry_names(table)
  on_geometry <- is_geometry(table, places) && all(places[1:2] %in% c(own, names(table$frame)))
  if (on_geometry) {
    table$implied <- c(table$implied, setdiff(places[1:2], names(table$frame)))
    table$frame[places[1:2]] <- list(table$points[, 1], table$points[, 2])
  } else if (!is.null(table$points) && is.null(options[["crs"]])) {
    table$crs <- NULL # it is that of the geometry, and says nothing of other columns
  }
  places <- require_columns(table, places, "Correct `coords`.")
  axes <- if (length(places)) {
    arrange_places(job, table, places, !is.null(coords %||% saved$coords), geometry, saved)
  } else {
    list(places = character(), geometry = "plane", named_crs = FALSE)
  }
  axes$time <- time
  axes$coords <- c(axes$places, time)
  axes$on_geometry <- on_geometry
  axes$by_columns <- !on_geometry && (!is.null(coords) || !length(usual_places(places)))
  axes$off_geometry <- !on_geometry && !is.null(table$points)
  axes$confirmed <- !is.null(geometry)
  axes$clock <- list(kind = enum("time", saved$time) %||% 0, order = 0)
  if (!is.null(time)) {
    axes$clock <- read_times(job, table$frame[[time]], time, axes$clock)[-1]
  }
  list(axes = axes, table = table)
}

settle_time <- function(table, time, saved) {
  time <- column_names(time, "time")
  check_that(time, "time", "the name of one column", length(time) == 1)
  if (identical(saved$time, "none") && !is.null(time)) {
    refuse("The model has no time. Drop `time`, or fit the model anew with it.")
  }
  if (!is.null(saved) && saved$time != "none") {
    time <- time %||% saved$coords[saved$dimensions] %||% "time"
  }
  if (!is.null(time)) require_columns(table, time, "Name the column of times with `time`.")
}

is_dated <- function(column) inherits(column, c("Date", "POSIXt"))

# The `times` as numbers, in days for dates, and the `kind` and `order` of the clock.
read_times <- function(job, column, name, clock) {
  known <- !is.na(column)
  times <- rep(NA_real_, length(column))
  if (is.character(column) || is.factor(column)) {
    found <- .Call(C_read_times, job, name, as.character(column[known]), clock)
    times[known] <- found$times
    return(c(list(times = times), found[-1]))
  }
  dated <- is_dated(column)
  kind <- enum("time", if (dated) "days" else "numbers")
  if (!clock$kind %in% c(0, kind)) {
    refuse(
      "The model's times are ", if (dated) "numbers" else "dates", ", but those in '", name,
      "' are not. Give them in the same form."
    )
  }
  times <- if (inherits(column, "POSIXt")) {
    as.double(as.POSIXct(column)) / 86400
  } else if (inherits(column, "difftime")) {
    as.double(column, units = "days")
  } else {
    as_numbers(column, name)
  }
  list(times = times, kind = kind, order = clock$order)
}

# Gives a further table the columns of the first one's `axes`, in their system.
locate <- function(job, table, axes, model) {
  places <- axes$places
  own <- axes$off_geometry ||
    (axes$by_columns && is.null(table$zones) && are_own_columns(table, places))
  if (has_geometry(table) && length(places) >= 2 && !own) {
    table <- into_system(job, table, axes, model)
    if (!is.null(table$zones)) {
      table <- measure_zones(job, table, axes)
    }
    table$frame[places[1:2]] <- list(table$points[, 1], table$points[, 2])
  } else if (!is.null(table$zones)) {
    refuse("Polygons need a fit whose first two coordinates are on the map. Use `block`.")
  } else {
    table$points <- NULL
  }
  table$frame[places] <- table$frame[respelt(table, places)]
  if (!is.null(axes$time)) {
    found <- require_columns(table, axes$time, "Add it, or give one `time` for all.")
    table$frame[[axes$time]] <- table$frame[[found]]
  }
  table
}

coordinates_of <- function(job, frame, axes) {
  times <- if (!is.null(axes$time)) read_times(job, frame[[axes$time]], axes$time, axes$clock)$times
  places <- number_matrix(frame, axes$places)
  matrix(c(places, times), nrow(frame), length(axes$coords))
}

# Adds each polygon's `shapes` as the library takes them, its `area`, and its centroid as `points`.
measure_zones <- function(job, table, axes) {
  table$shapes <- lapply(table$zones, function(zone) {
    polygons <- if (inherits(zone, "POLYGON")) list(zone) else unclass(zone)
    ring <- function(corners) matrix(as.double(corners[, 1:2]), ncol = 2)
    if (inherits(zone, c("POLYGON", "MULTIPOLYGON"))) lapply(Filter(length, polygons), lapply, ring)
  })
  measures <- vapply(
    seq_along(table$shapes),
    function(row) {
      name <- paste0("in row ", row, " of `", table$title, "`")
      shape <- table$shapes[[row]]
      if (length(shape)) {
        .Call(C_measure_zone, job, enum("geometry", axes$geometry), shape, name)
      } else {
        rep(NA, 3)
      }
    },
    numeric(3)
  )
  table$area <- measures[1, ]
  table$points <- t(measures[2:3, , drop = FALSE])
  table
}
