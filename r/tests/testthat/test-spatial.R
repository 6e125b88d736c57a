for (package in c("sf", "stars", "terra")) {
  skip_if_not_installed(package)
}

fit <- stated_fit(data = as_points(meuse))
expected <- predict(stated_fit(), meuse.grid)
grid <- sf::st_set_crs(stars::st_as_stars(meuse.grid), 28992)
raster <- terra::rast(meuse.grid[c("x", "y", "dist")], type = "xyz", crs = "EPSG:28992")
by_place <- function(frame) frame[order(frame$x, frame$y), ]

test_that("each kind of target comes back as that kind, with the same numbers", {
  points <- predict(fit, as_points(meuse.grid))
  expect_s3_class(points, "sf")
  expect_columns(points, expected)

  cells <- predict(fit, grid)
  expect_identical(stars::st_dimensions(cells), stars::st_dimensions(grid))
  expect_columns(by_place(na.omit(as.data.frame(cells))), by_place(expected))

  layers <- predict(fit, raster)
  expect_true(terra::compareGeom(layers, raster))
  expect_columns(by_place(terra::as.data.frame(layers, xy = TRUE)), by_place(expected))
  expect_true("roundoff_bounded" %in% krigo_audit(layers)$code)

  pixels <- sp::SpatialPixelsDataFrame(meuse.grid[1:2], meuse.grid[-(1:2)])
  found <- predict(stated_fit(), pixels)
  expect_s4_class(found, "SpatialPixelsDataFrame")
  expect_columns(found, expected)
  expect_s4_class(predict(fit, terra::vect(as_points(spots))), "SpatVector")
})

test_that("a grid's empty cells are a mask, and its cells are blocks", {
  plain <- krigo(log(zinc) ~ 1, as_points(meuse), "exponential(variance=0.6, length=400)", 0.2)
  expect_identical(sum(!is.na(predict(plain, grid)$mean)), 3103L)
  template <- terra::rast(terra::ext(raster), resolution = 520, crs = "EPSG:28992")
  blocks <- terra::as.data.frame(predict(plain, template, block = TRUE), xy = TRUE)
  expect_equal(nrow(blocks), terra::ncell(template))
  expect_columns(blocks, predict(plain, blocks[c("x", "y")], block = 520))
})

test_that("targets in another system are transformed or refused", {
  degrees <- sf::st_transform(as_points(spots), 4326)
  found <- predict(fit, degrees)
  expect_identical(sf::st_geometry(found), sf::st_geometry(degrees))
  expect_columns(found, predict(fit, spots), tolerance = 1e-5)
  expect_columns(predict(stated_fit(crs = 28992), degrees), found)
  sloped <- stated_fit(log(zinc) ~ x + y, as_points(meuse))
  expect_columns(predict(sloped, degrees), predict(sloped, spots), tolerance = 1e-5)

  expect_refusal(predict(stated_fit(), degrees), "as `crs`")
  expect_refusal(predict(stated_fit(geometry = "plane"), degrees), "as `crs`")
  expect_refusal(
    predict(fit, terra::project(raster, "EPSG:3035"), block = TRUE),
    "readings' system"
  )
  expect_warning(predict(fit, sf::st_set_crs(as_points(spots), NA)), class = "krigo_crs_missing")
  astray <- sf::st_as_sf(spots, coords = c("x", "y"), crs = 3857)
  expect_warning(predict(fit, astray), class = "krigo_targets_far")
  bent <- sf::st_transform(grid["dist"], 4326)
  expect_refusal(predict(fit, spots[c("x", "y")], covariates = bent), "st_warp()")
  expect_refusal(stated_fit(crs = 4326), "are not degrees")
  krigo_write(fit, file <- tempfile())
  feet <- sf::st_transform(as_points(meuse), "+proj=utm +zone=31 +units=ft")
  expect_refusal(krigo(log(zinc) ~ sqrt(dist), feet, model = file), "foot")
  mislabelled <- sf::st_set_crs(sf::st_set_crs(sf::st_transform(as_points(meuse), 4326), NA), 28992)
  expect_refusal(stated_fit(data = mislabelled), "seem to be longitude and latitude")
})

test_that("longitude and latitude go on the sphere, with lengths in km", {
  wells <- sf::st_transform(as_points(meuse), 4326)
  globe <- krigo(log(zinc) ~ sqrt(dist), wells, "exponential(variance=0.2, length=0.3)", 0.2)
  expect_identical(globe$model$geometry, "sphere")
  expect_columns(predict(globe, as_points(spots)), predict(fit, spots), tolerance = 2e-3)
  expect_refusal(stated_fit(data = wells), "geometry = \"sphere\"")
})

test_that("a column called y is not hidden by the geometry", {
  wells <- as_points(meuse)
  wells$y <- log(wells$zinc)
  expect_columns(predict(stated_fit(y ~ sqrt(dist), wells), as_points(spots)), predict(fit, spots))
})

test_that("a zone's average is that of the points in it, with covariates from a grid", {
  square <- function(half) {
    list(cbind(180200 + half * c(-1, 1, 1, -1, -1), 331300 + half * c(-1, -1, 1, 1, -1)))
  }
  zones <- sf::st_sfc(sf::st_polygon(c(square(120), square(40))), sf::st_polygon(), crs = 28992)
  inside <- expand.grid(x = 180200 + seq(-115, 115, 10), y = 331300 + seq(-115, 115, 10))
  inside <- inside[pmax(abs(inside$x - 180200), abs(inside$y - 331300)) > 40, ]
  for (covariates in list(grid, raster)) {
    found <- predict(fit, zones, covariates = covariates)
    expect_equal(found$area, c(240^2 - 80^2, NA))
    expect_equal(
      found$mean[1],
      mean(predict(fit, inside, covariates = covariates)$mean),
      tolerance = 1e-3
    )
  }
  expect_columns(predict(fit, spots[1:2], covariates = grid), predict(fit, spots))
  draws <- unlist(sf::st_drop_geometry(simulate(fit, 400, 1, zones[1], covariates = raster)))
  expect_equal(sd(draws), found$sd[1], tolerance = 0.15)
  expect_refusal(predict(fit, sf::st_cast(zones[1], "MULTILINESTRING")), "only points")
})

test_that("an error in R within a zone comes out as it is", {
  fussy <- function(x) if (length(x) %in% c(1, 155)) x / 1e3 else stop("too many")
  zone <- sf::st_buffer(as_points(spots[9, ]), 100)
  expect_refusal(predict(stated_fit(log(zinc) ~ fussy(x)), zone), "too many")
})

test_that("a cube of stars has its times", {
  record <- stations()
  timed <- krigo(
    level ~ 1,
    record,
    "matern32(variance=0.5, length=30, time_length=3)",
    0.1,
    time = ~date
  )
  cube <- stars::st_as_stars(record, dims = c("x", "y", "date"))
  found <- as.data.frame(predict(timed, cube))
  expect_columns(found, predict(timed, found[c("x", "y", "date")]))
  expect_gt(cor(found$mean, as.data.frame(cube)$level), 0.99)
})

test_that("axes that are not on the map go by their names", {
  runs <- expand.grid(heat = 1:4, flow = 1:3 / 10, depth = 1:2)
  runs$yield <- with(runs, heat + 10 * flow - depth)
  kernel <- "matern52(variance=4, length=[5, 0.5, 4])"
  emulator <- krigo(yield ~ 1, runs, kernel, 0.1, coords = ~ heat + flow + depth)
  cube <- stars::st_as_stars(runs, dims = c("flow", "heat", "depth"))
  found <- as.data.frame(predict(emulator, cube, block = TRUE))
  expect_columns(found, predict(emulator, found[1:3], block = c(1, 0.1, 1)))
  wells <- as_points(meuse)
  aside <- krigo(
    log(zinc) ~ 1,
    wells,
    "exponential(variance=0.5, length=1)",
    0.4,
    coords = c("elev", "dist")
  )
  expect_refusal(predict(aside, as_points(spots)), "no column 'elev'")
})

test_that("a design on a grid is points", {
  design <- place(fit, terra::aggregate(raster, 6), k = 2, criterion = "variance")
  expect_s3_class(design$sites, "sf")
  expect_equal(
    unname(sf::st_coordinates(design$sites)),
    unname(terra::xyFromCell(terra::aggregate(raster, 6), design$rows))
  )
})

test_that("a dot in the formula takes in no geometry", {
  solid <- sf::st_as_sf(meuse[c("x", "y", "elev", "zinc", "dist")], coords = 1:3)
  expect_named(coef(stated_fit(log(zinc) ~ ., solid)), c("constant", "dist"))
  expect_named(coef(stated_fit(log(zinc) ~ . + z, solid)), c("constant", "dist", "z"))
  old <- sp::SpatialPointsDataFrame(meuse[c("x", "y")], meuse[c("zinc", "dist")])
  expect_named(coef(stated_fit(log(zinc) ~ ., old)), c("constant", "dist"))
})

test_that("a distance in metres serves a fit in kilometres", {
  far <- function(frame) sf::st_distance(as_points(frame), as_points(meuse[1, ]))[, 1]
  wells <- transform(meuse, far = far(meuse))
  units(wells$far) <- "km"
  expect_columns(
    predict(stated_fit(log(zinc) ~ sqrt(dist) + far, wells), transform(spots, far = far(spots))),
    predict(
      stated_fit(log(zinc) ~ sqrt(dist) + far, transform(meuse, far = as.double(far(meuse)))),
      transform(spots, far = as.double(far(spots)))
    )
  )
})

test_that("among points, an empty geometry of any type is a target with no place", {
  holed <- as_points(spots)
  shapes <- replace(c(unclass(holed$geometry)), 2, list(sf::st_geometrycollection()))
  sf::st_geometry(holed) <- sf::st_sfc(shapes, crs = 28992)
  expect_equal(predict(fit, holed)$mean, replace(predict(fit, spots)$mean, 2, NA))
})
