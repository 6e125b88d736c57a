# Data frames and spatial objects, all seen as one kind of table. That is a list of:
#   title    the argument's name, for messages
#   frame    the columns, without the geometry
#   implied  those of its columns that only spell out the geometry
#   points   a matrix of the geometry's two coordinates, if it has points or cells
#   axes     the names that the object gives those, under which they are columns too
#   zones    or else its polygons, as an sfc
#   crs      its reference system as text, if it names one
#   masked   for a grid, the cells that have no value at all
#   cell     for a regular grid, the two sides of a cell; `steps` has those of any axis by name
#   restore  a function that gives a list of results the object's own form

as_table <- function(x, title) {
  table <- if (inherits(x, c("sf", "sfc"))) {
    sf_table(x, title)
  } else if (inherits(x, "stars")) {
    stars_table(x, title)
  } else if (inherits(x, "SpatRaster")) {
    terra_table(x)
  } else if (inherits(x, "SpatVector")) {
    through_sf(x, title, terra::vect)
  } else if (inherits(x, c("SpatialPoints", "SpatialGrid"))) {
    sp_table(x)
  } else if (inherits(x, "SpatialPolygons")) {
    through_sf(x, title, sf::as_Spatial)
  } else if (is.data.frame(x) || is.matrix(x) || (is.list(x) && !is.object(x))) {
    plain_table(if (is.data.frame(x)) x else as.data.frame(x, optional = is.list(x)))
  } else {
    refuse_value(x, title, "a data frame, or an object of sf, sp, stars or terra")
  }
  table$frame <- table$frame[!names(table$frame) %in% c(NA, "")]
  c(table, title = title)
}

has_geometry <- function(table) !is.null(table$points) || !is.null(table$zones)

with_columns <- function(x, columns) {
  x[names(columns)] <- columns
  x
}

plain_table <- function(x) {
  list(frame = as.data.frame(x), restore = function(columns) with_columns(x, columns))
}

crs_text <- function(crs) if (!is.na(crs)) crs$wkt

sf_table <- function(x, title) {
  if (inherits(x, "sfc")) {
    x <- sf::st_sf(geometry = x)
  }
  geometry <- sf::st_geometry(x)
  table <- list(
    frame = as.data.frame(sf::st_drop_geometry(x)),
    crs = crs_text(sf::st_crs(x)),
    restore = function(columns) with_columns(x, columns)
  )
  # A file's features that have no geometry come as empty ones of any type.
  pure <- inherits(geometry, "sfc_POINT")
  full <- if (!pure) which(!vapply(geometry, function(one) all(is.na(unlist(one))), NA))
  kinds <- if (pure) "POINT" else unique(as.character(sf::st_geometry_type(geometry)[full]))
  if (identical(kinds, "POINT")) {
    points <- sf::st_coordinates(if (pure) geometry else geometry[full])
    if (!pure) {
      points <- points[match(seq_along(geometry), full), , drop = FALSE]
    }
    if ("Z" %in% colnames(points)) {
      table$implied <- setdiff("z", names(table$frame))
      table$frame[table$implied] <- list(points[, "Z"])[seq_along(table$implied)]
    }
    return(c(table, list(points = matrix(as.double(points[, 1:2]), ncol = 2))))
  }
  if (!all(kinds %in% c("POLYGON", "MULTIPOLYGON"))) {
    refuse(
      "`", title, "` has geometries of the type ", listed(kinds), ". Give only points, or only ",
      "polygons; sf::st_cast() converts others."
    )
  }
  c(
    table,
    if (length(kinds)) list(zones = geometry) else list(points = matrix(NA_real_, nrow(x), 2))
  )
}

through_sf <- function(x, title, back) {
  need_sf()
  table <- sf_table(sf::st_as_sf(x), title)
  as_sf <- table$restore
  table$restore <- function(columns) back(as_sf(columns))
  table
}

# A grid that has no values anywhere is a template, and masks nothing.
cells_without_values <- function(layers) {
  empty <- Reduce(`&`, lapply(layers, is.na))
  if (!all(empty)) empty
}

stars_table <- function(x, title) {
  x <- stars::st_as_stars(x)
  dimensions <- stars::st_dimensions(x)
  axes <- attr(dimensions, "raster")$dimensions
  if (any(vapply(dimensions, function(one) inherits(one$values, "sfc"), NA))) {
    refuse("`", title, "` has a dimension of geometries. Convert it with sf::st_as_sf().")
  }
  layers <- lapply(x, `dim<-`, NULL)
  cells <- sf::st_coordinates(x, center = NA)
  frame <- data.frame(c(cells, layers), check.names = FALSE)
  table <- list(
    frame = frame,
    implied = names(cells),
    masked = cells_without_values(layers),
    steps = vapply(dimensions, function(one) abs(as.double(one$delta)), 0),
    restore = function(columns) {
      stars::st_as_stars(lapply(columns, `dim<-`, dim(dimensions)), dimensions = dimensions)
    }
  )
  if (anyNA(axes)) {
    return(table)
  }
  sides <- unname(table$steps[axes])
  c(
    table,
    list(
      axes = axes,
      points = cbind(as.double(frame[[axes[1]]]), as.double(frame[[axes[2]]])),
      crs = crs_text(sf::st_crs(x)),
      cell = if (!anyNA(sides) && all(attr(dimensions, "raster")$affine == 0)) sides
    )
  )
}

terra_table <- function(x) {
  cells <- seq_len(terra::ncell(x))
  frame <- if (terra::hasValues(x)) {
    terra::values(x, dataframe = TRUE)
  } else {
    list2DF(nrow = max(cells))
  }
  if (terra::hasValues(x)) {
    names(frame) <- names(x)
  }
  list(
    frame = frame,
    points = unname(terra::xyFromCell(x, cells)),
    crs = if (nzchar(terra::crs(x))) terra::crs(x),
    masked = cells_without_values(frame),
    cell = terra::res(x),
    restore = function(columns) {
      values <- do.call(cbind, unname(columns))
      terra::rast(x, nlyrs = length(columns), names = names(columns), vals = values)
    }
  )
}

sp_table <- function(x) {
  points <- sp::coordinates(x)
  frame <- if (is.null(attr(x, "data"))) list2DF(nrow = nrow(points)) else x@data
  masked <- if (inherits(x, "SpatialGrid")) cells_without_values(frame)
  own <- frame
  axes <- colnames(points)
  implied <- setdiff(axes, names(own))
  frame[implied] <- as.data.frame(points)[implied]
  if (!is.na(x@proj4string@projargs)) {
    need_sf()
  }
  list(
    frame = frame,
    points = matrix(as.double(points[, 1:2]), ncol = 2),
    crs = if (!is.na(x@proj4string@projargs)) crs_text(sf::st_crs(x)),
    implied = implied,
    axes = axes[1:2],
    masked = masked,
    cell = if (sp::gridded(x)) unname(x@grid@cellsize[1:2]),
    restore = function(columns) {
      sp::addAttrToGeom(sp::geometry(x), with_columns(own, columns), match.ID = FALSE)
    }
  )
}

# The values of a grid at points of the system `crs`, as a data frame.
sample_grid <- function(grid, points, crs) {
  if (!inherits(grid, c("SpatRaster", "stars")) || (is.list(grid) && length(dim(grid)) != 2)) {
    refuse_value(grid, "covariates", "a SpatRaster, or a stars object of two dimensions")
  }
  own <- if (is.list(grid)) crs_text(sf::st_crs(grid)) else terra::crs(grid)
  if (!is.null(crs) && isTRUE(nzchar(own))) {
    points <- project(points, crs, own)
  }
  if (!is.list(grid)) {
    return(stats::setNames(terra::extract(grid, points), names(grid)))
  }
  grid <- stars::st_as_stars(grid)
  numbered <- stars::st_as_stars(
    list(cell = array(seq_along(grid[[1]]), dim(grid))),
    dimensions = stars::st_dimensions(grid)
  )
  cells <- evaluating(
    "`covariates` at the sites",
    unlist(stars::st_extract(numbered, points), use.names = FALSE),
    " Give a regular grid, as stars::st_warp() makes."
  )
  list2DF(lapply(grid, function(layer) layer[cells]))
}
