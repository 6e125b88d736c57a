# Reference systems, which are kept as text so that a fit needs sf only to compare two.

longitude_latitude <- "OGC:CRS84"

need_sf <- function() {
  if (!requireNamespace("sf", quietly = TRUE)) {
    refuse("Reference systems and polygons need the package sf. Install it.")
  }
}

as_crs <- function(crs) {
  need_sf()
  sf::st_crs(crs)
}

check_crs <- function(crs) {
  if (is.null(crs)) {
    return(NULL)
  }
  need_sf()
  known <- tryCatch(sf::st_crs(crs), error = function(e) NA, warning = function(w) NA)
  crs_text(known) %||% refuse_value(crs, "crs", "a reference system such as \"EPSG:28992\"")
}

is_geographic <- function(crs) {
  identical(crs, longitude_latitude) || (!is.null(crs) && isTRUE(as_crs(crs)$IsGeographic))
}

same_crs <- function(one, other) identical(one, other) || as_crs(one) == as_crs(other)

crs_name <- function(crs) as_crs(crs)$Name

# The name and the size of the coordinates' unit.
crs_unit <- function(crs) {
  if (is_geographic(crs)) {
    return(list(unit = "degree", metres = .Call(C_metres_a_degree)))
  }
  pattern <- "(?s)CS\\[Cartesian.*?LENGTHUNIT\\[\"([^\"]*)\",([^],]*)"
  wkt <- if (is.null(crs)) "" else as_crs(crs)$wkt
  found <- regmatches(wkt, regexec(pattern, wkt, perl = TRUE))[[1]]
  if (length(found)) list(unit = found[2], metres = as.double(found[3]))
}

# A point that the other system cannot hold becomes NA.
project <- function(points, from, to) {
  known <- stats::complete.cases(points)
  if (any(known) && !same_crs(from, to)) {
    points[known, ] <- sf::sf_project(
      as_crs(from),
      as_crs(to),
      points[known, , drop = FALSE],
      keep = TRUE,
      warn = FALSE,
      authority_compliant = FALSE
    )
    points[!is.finite(points)] <- NA
  }
  points
}

# A table whose geometry is in the system `crs`. Its cells are no boxes there.
reproject <- function(job, table, crs) {
  if (is.null(table$crs) || is.null(crs) || same_crs(table$crs, crs)) {
    return(table)
  }
  note(
    job, "reprojected", "`", table$title, "` is in ", crs_name(table$crs),
    ", and was reprojected to ", crs_name(crs), "."
  )
  if (is.null(table$zones)) {
    table$points <- project(table$points, table$crs, crs)
  } else {
    table$zones <- sf::st_transform(table$zones, as_crs(crs))
  }
  table$cell <- NULL
  table$crs <- crs
  table
}

# A further table in the system of the first, whose `axes` are known; or a refusal.
into_system <- function(job, table, axes, model) {
  if (is.null(table$crs) && axes$named_crs) {
    note(
      job, "crs_missing", "`", table$title, "` names no reference system, and was taken to be in ",
      crs_name(axes$crs), ". Set its own, as with sf::st_set_crs()."
    )
  } else if (!is.null(table$crs) && is.null(axes$crs)) {
    if (is_geographic(table$crs) && !axes$flat_degrees) {
      refuse(
        "`", table$title, "` is in longitude and latitude, but the readings are in the plane and ",
        "name no reference system. Give theirs to krigo() as `crs`, or if both are in the same ",
        "coordinates, remove that of `", table$title, "`."
      )
    }
    .Call(C_require_unit, job, model, crs_unit(table$crs))
    note(
      job, "crs_adopted", "The readings were taken to be in ", crs_name(table$crs), ", as `",
      table$title, "` is; `crs` would say otherwise."
    )
  }
  reproject(job, table, axes$crs)
}
