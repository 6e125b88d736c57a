test_that("terms work on new data as lm()'s do", {
  formulas <- c(
    log(zinc) ~ poly(dist, 3),
    log(zinc) ~ soil + scale(dist),
    log(zinc) ~ ffreq:dist,
    log(zinc) ~ I(dist > 0.3) * x + ordered(ffreq),
    log(zinc) ~ dist + soil - soil
  )
  for (formula in formulas) {
    line <- lm(formula, meuse)
    there <- model.matrix(delete.response(terms(line)), spots, xlev = line$xlevels)
    scale <- apply(abs(model.matrix(line)), 2, max)
    expected <- by_hand(log(meuse$zinc), t(t(model.matrix(line)) / scale), t(t(there) / scale))
    fit <- stated_fit(formula)
    expect_columns(predict(fit, spots), expected, tolerance = 1e-6)
    expect_columns(predict(fit, droplevels(spots[3, ])), lapply(expected, `[`, 3), tolerance = 1e-6)
  }
})

test_that("rows with NA are left out of a fit, and get NA as targets", {
  holed <- meuse
  holed$zinc[3] <- holed$dist[7] <- NA
  expect_warning(
    fit <- stated_fit(data = holed),
    "value: row 3.*covariate: row 7",
    class = "krigo_rows_left_out"
  )
  expect_columns(predict(fit, spots), predict(stated_fit(data = meuse[-c(3, 7), ]), spots))
  expect_identical(which(is.na(validate(fit)$predictions$mean)), c(3L, 7L))
  targets <- spots
  targets$dist[2] <- targets$x[4] <- NA
  expect_identical(predict(fit, targets)$mean, replace(predict(fit, spots)$mean, c(2, 4), NA))
  expect_identical(predict(fit, targets[2, ])$mean, NA_real_)
  expect_identical(nrow(predict(fit, spots[0, ])), 0L)
})

test_that("a level that no reading has neither spoils the fit nor gets a prediction", {
  fit <- stated_fit(log(zinc) ~ soil * dist, meuse[meuse$soil != 3, ])
  expect_named(coef(fit), c("constant", "soil=2", "dist", "soil2:dist"))
  expect_refusal(predict(fit, spots), "level '3' of 'soil'")
})

test_that("the left side is the quantity mapped, and a transform is undone", {
  logs <- predict(stated_fit(), spots)
  expect_equal(
    predict(stated_fit(zinc ~ sqrt(dist), transform = "log"), spots)$mean,
    exp(logs$mean + logs$sd^2 / 2)
  )
  expect_identical(krigo(log(zinc) ~ sqrt(dist), meuse)$model$transform, "none")
  expect_identical(krigo(I(zinc / 1000) ~ sqrt(dist), meuse)$model$transform, "boxcox")
})

test_that("a vector from outside the data is never taken for that of the targets", {
  away <- meuse$dist
  fit <- stated_fit(log(zinc) ~ sqrt(away))
  expect_columns(predict(fit), predict(stated_fit()))
  expect_refusal(predict(fit, meuse[155:1, ]), "no column 'away'")
  expect_refusal(stated_fit(log(zinc) ~ meuse$dist), "reaches into `meuse`")
})

test_that("a formula that cannot be meant is refused", {
  expect_refusal(stated_fit(log(zinc) ~ dist - 1), "always has a constant")
  expect_refusal(stated_fit(log(zinc) ~ offset(dist)), "`exposure`")
  expect_refusal(stated_fit(log(zink) ~ 1), "no column 'zink'")
  expect_refusal(stated_fit(data = meuse[c("x", "y", "zinc")]), "no column 'dist'")
  expect_refusal(stated_fit(data = transform(meuse, zinc = replace(zinc, 3, "<9"))), "`transform`")
  expect_refusal(stated_fit(~dist), "a formula such as zinc ~ 1, not ~dist")
  expect_refusal(stated_fit(cbind(zinc, zinc) ~ 1), "each variable once")
  expect_refusal(predict(stated_fit(), spots[c("x", "y")]), "no column 'dist'")
  expect_refusal(
    predict(stated_fit(log(zinc) ~ dist), transform(spots, dist = "near")),
    "was numbers"
  )
})

test_that("a noise matrix follows the rows that are kept", {
  sds <- seq(0.1, 0.4, length.out = 155)
  holed <- transform(meuse, zinc = replace(zinc, 2, NA))
  fit <- function(...) {
    suppressWarnings(krigo(log(zinc) ~ dist, holed, stated, ...), "krigo_rows_left_out")
  }
  expect_columns(predict(fit(noise_cov = diag(sds^2)), spots), predict(fit(noise_sd = sds), spots))
})

test_that("a class that keeps its numbers in another form, as integer64 does, is asked for them", {
  .S3method("as.double", "halved", function(x, ...) 2 * unclass(x))
  kept <- meuse
  kept$dist <- structure(meuse$dist / 2, class = "halved")
  expect_equal(coef(stated_fit(log(zinc) ~ dist, kept)), coef(stated_fit(log(zinc) ~ dist)))
})

test_that("new data are read in the readings' class of dates, time zone and unit", {
  record <- stations(4)
  timed <- function(formula, data = record) {
    krigo(formula, data, "matern32(variance=0.5, length=30, time_length=3)", 0.1, time = "date")
  }
  agree <- function(fit, one, other) {
    spot <- data.frame(x = 15, y = 15)
    expect_columns(predict(fit, spot, time = one), predict(fit, spot, time = other))
  }
  midnight <- as.POSIXct("2024-03-02 19:00", tz = "America/New_York")
  agree(timed(level ~ date), as.Date("2024-03-03"), midnight)
  hourly <- transform(record, date = as.POSIXct(format(date), tz = "UTC") + 360 * x)
  agree(timed(level ~ as.POSIXlt(date)$hour, hourly), .POSIXct(midnight, "UTC"), midnight)
  elapsed <- timed(level ~ date, transform(record, date = date - date[1]))
  agree(elapsed, as.difftime(2, units = "days"), as.difftime(48, units = "hours"))

  more <- data.frame(x = 11, y = 11, date = midnight + 6 * 3600, level = -0.5)
  added <- update(timed(level ~ 1), more)
  expected <- predict(added, more)
  expect_columns(predict(added)[65, ], expected)
  written <- transform(more, date = "2024-03-03 06:00")
  expect_columns(predict(update(timed(level ~ 1), written))[65, ], expected)
  from_file <- timed(level ~ 1, transform(record, date = format(date)))
  expect_columns(predict(update(from_file, more))[65, ], expected)
  agree(timed(level ~ date), as.Date("2024-03-03"), "2024-03-03")
})

test_that("what would change its meaning in new data is refused", {
  expect_refusal(stated_fit(log(zinc) ~ I(dist - mean(dist))), "depends on the other rows")
  expect_refusal(stated_fit(log(zinc) ~ I(dist / max(dist))), "depends on the other rows")
  expect_refusal(stated_fit(log(zinc) ~ cut(dist, 3)), "depends on the other rows")
  expect_length(coef(stated_fit(log(zinc) ~ cut(dist, c(-1, 0.2, 1)) + relevel(soil, "3"))), 4)
  weighed <- krigo(log(zinc) ~ sqrt(dist), meuse, stated, noise_sd = ~ 0.2 * elev / mean(elev))
  expect_false(anyNA(predict(weighed)$sd_obs))
  expect_refusal(predict(weighed, meuse[1:5, ]), "depends on the other rows")
  centred <- stated_fit(log(zinc) - mean(log(zinc)) ~ sqrt(dist), meuse[-(1:5), ])
  expect_refusal(validate(centred, test = meuse[1:5, ]), "depends on the other rows")
})

test_that("a trend surface reaches a single target", {
  fit <- stated_fit(log(zinc) ~ poly(x, y, degree = 2))
  expect_columns(predict(fit, spots[3, ]), predict(fit, spots)[3, ])
})
