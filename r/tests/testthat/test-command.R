# The command line rounds what it writes, so its numbers agree to only so many digits.
expect_same <- function(
  ours,
  theirs,
  columns = setdiff(names(theirs), c(names(meuse), names(spots)))
) {
  expect_gt(length(columns), 0)
  expect_columns(ours, theirs, columns, tolerance = 1e-4)
}
model_file <- function() tempfile(fileext = ".json")

test_that("the package has the program's version", {
  skip_if(!nzchar(Sys.getenv("KRIGO")), "KRIGO does not name the program")
  said <- system2(Sys.getenv("KRIGO"), "--version", stdout = TRUE)
  expect_identical(said[1], paste("krigo", packageVersion("krigo")))
})

test_that("the default model and its file are the command line's", {
  fit <- krigo(lead ~ dist + ffreq, meuse)
  file <- command(
    "fit",
    meuse,
    "--value=lead",
    "--covariates=dist,factor(ffreq)",
    output = model_file()
  )
  expect_identical(fit$model$json, krigo_read(file)$json)

  krigo_write(fit, own <- model_file())
  theirs <- command(
    "predict",
    meuse,
    "--model",
    own,
    "--at",
    spots,
    "--above=150",
    "--quantiles=0.1"
  )
  ours <- predict(krigo(data = meuse, model = file), spots, above = 150, quantiles = 0.1)
  expect_named(ours, names(theirs))
  expect_same(ours, theirs)
  expect_same(
    simulate(fit, 2, seed = 7, newdata = spots),
    command("simulate", meuse, "--model", own, "--at", spots, "-n2", "--seed=7")
  )
  expect_same(
    validate(fit, folds = 5)$predictions,
    command("validate", meuse, "--model", own, "--folds=5")
  )
  lags <- command("variogram", meuse, "--model", own)
  expect_columns(krigo_variogram(fit), lags, names(lags), tolerance = 1e-3)
})

test_that("a model file never labels an expression as its column", {
  krigo_write(stated_fit(), file <- model_file())
  expect_identical(
    krigo_read(file)[c("value_name", "covariates")],
    list(value_name = "log(zinc)", covariates = "sqrt(dist)")
  )
  expect_refusal(krigo(data = meuse, model = file), "give the formula")
  expect_refusal(krigo(log(zinc) ~ dist, meuse, model = file), "no covariate 'dist'")
  expect_refusal(krigo(log(zinc) ~ 1, meuse, model = file), "Add it to the formula")
  expect_refusal(krigo(log(zinc) ~ sqrt(dist), meuse, model = file, mean = 3), "already settles")
  expected <- predict(stated_fit(), spots)
  expect_columns(predict(krigo(log(zinc) ~ sqrt(dist), meuse, model = file), spots), expected)

  spelt <- function(frame) data.frame(frame, `sqrt(dist)` = sqrt(frame$dist), check.names = FALSE)
  readings <- cbind(spelt(meuse), `log(zinc)` = log(meuse$zinc))
  expect_same(
    expected,
    command("predict", readings, "--model", file, "--at", spelt(spots)),
    c("mean", "sd")
  )
  expect_error(
    suppressWarnings(command("predict", meuse, "--model", file, "--at", spots)),
    "no column"
  )
})

test_that("a name in a model file is not run", {
  writeLines(
    sub(
      "sqrt(dist)",
      "Sys.setenv(KRIGO_RAN = 1)",
      stated_fit(dist.m / 400 ~ sqrt(dist))$model$json,
      fixed = TRUE
    ),
    file <- model_file()
  )
  expect_refusal(krigo(data = cbind(meuse, `dist.m/400` = 1), model = file), "Sys.setenv")
  expect_identical(Sys.getenv("KRIGO_RAN"), "")
})

test_that("non-detects are the command line's, in each of their forms", {
  low <- meuse$cadmium < 1
  lab <- data.frame(
    meuse[c("x", "y")],
    text = ifelse(low, "<1", meuse$cadmium),
    limit = pmax(meuse$cadmium, 1),
    flag = low,
    from = ifelse(low, NA, meuse$cadmium)
  )
  kernel <- "exponential(variance=1, length=400)"
  theirs <- command(
    "predict",
    lab,
    "--value=text",
    "--kernel",
    kernel,
    "--noise-sd=0.4",
    "--transform=log",
    "--at",
    spots
  )
  ours <- function(formula, ...) {
    predict(krigo(formula, lab, kernel, 0.4, transform = "log", ...), spots)
  }
  expect_same(ours(text ~ 1), theirs)
  expect_same(ours(limit ~ 1, censored = "flag"), theirs)
  expect_same(ours(from ~ 1, upper = ~limit), theirs)
  part <- krigo(limit ~ 1, lab[1:90, ], kernel, 0.4, transform = "log", censored = "flag")
  expect_same(predict(update(part, lab[-(1:90), ]), spots), theirs)
  expect_refusal(update(part, lab[-(1:90), c("x", "y", "limit")]), "nothing for 'flag'")
  lab$limit_nd <- lab$flag
  expect_warning(ours(limit ~ 1), "limit_nd", class = "krigo_flags_unused")
})

test_that("so are counts, limits and noise by row", {
  set.seed(2)
  survey <- data.frame(meuse[c("x", "y")], tried = 20, error = runif(155, 0.1, 0.3))
  survey$found <- rbinom(155, 20, plogis(log(meuse$zinc) - 6))
  survey$rain <- pmax(log(meuse$zinc) - 5.5, 0)
  agree <- function(fit, ...) {
    expect_same(
      predict(fit, spots),
      command("predict", survey, "--kernel", stated, "--at", spots, ...)
    )
  }
  counts <- c("--value=found", "--noise-sd=0.3")
  agree(
    krigo(found ~ 1, survey, stated, 0.3, family = poisson, exposure = "tried"),
    counts,
    "--family=poisson",
    "--exposure=tried"
  )
  agree(
    krigo(cbind(found, tried - found) ~ 1, survey, stated, 0.3, family = "binomial"),
    counts,
    "--family=binomial",
    "--trials=tried"
  )
  agree(
    krigo(rain ~ 1, survey, stated, "error", min = 0),
    "--value=rain",
    "--noise-sd-column=error",
    "--min=0"
  )
})

test_that("so are dates, the sphere and several variables", {
  record <- stations()
  kernel <- "matern32(variance=0.5, length=30, time_length=3)"
  at <- data.frame(x = 15, y = 25, date = as.Date("2024-03-04") + 0:2)
  theirs <- command(
    "predict",
    record,
    "--value=level",
    "--time=date",
    "--kernel",
    kernel,
    "--noise-sd=0.1",
    "--at",
    at
  )
  fit <- krigo(level ~ 1, record, kernel, 0.1, time = "date")
  for (date in list(at$date, format(at$date), as.POSIXct(format(at$date), "UTC"))) {
    expect_same(predict(fit, data.frame(at[1:2], date)), theirs, c("mean", "sd"))
  }
  expect_same(predict(fit, at[1, 1:2], time = at$date[2]), theirs[2, ], c("mean", "sd"))
  expect_warning(predict(fit, transform(at, date = date + 365)), class = "krigo_targets_far")
  expect_refusal(predict(fit, transform(at, date = 3)), "times are dates")

  globe <- data.frame(lat = c(50, 52, 55, 51), lon = c(179, -179, 178, -177), v = c(1, 2, 1.5, 2.2))
  at <- data.frame(lon = 180, lat = 52)
  expect_same(
    predict(krigo(v ~ 1, globe, stated, 0.2), at),
    command("predict", globe, "--value=v", "--kernel", stated, "--noise-sd=0.2", "--at", at),
    c("mean", "sd")
  )

  fit <- quick_fit(cbind(zinc, lead) ~ 1, transform = "log")
  krigo_write(fit, file <- model_file())
  expect_same(
    predict(fit, spots, above = c(500, 100)),
    command("predict", meuse, "--model", file, "--at", spots, "--above=500,100")
  )
  expect_same(
    simulate(fit, 2, 1, spots),
    command("simulate", meuse, "--model", file, "--at", spots, "-n2", "--seed=1")
  )
  hidden <- validate(krigo(data = meuse, model = file), hide = "zinc")
  expect_same(
    hidden$predictions,
    command("validate", meuse, "--model", file, "--hide=zinc"),
    c("zinc_mean", "zinc_sd")
  )
  expect_identical(rownames(hidden$scores), "zinc")
})

test_that("so are zones", {
  skip_if_not_installed("sf")
  zones <- sf::st_buffer(as_points(spots[c(5, 9), c("x", "y", "dist")]), 80, nQuadSegs = 2)
  sf::write_sf(zones, file <- tempfile(fileext = ".gpkg"))
  theirs <- command(
    "predict",
    meuse,
    "--value=zinc",
    "--covariates=dist",
    "--transform=log",
    "--kernel",
    stated,
    "--noise-sd=0.2",
    "--zones",
    file,
    "--above=300"
  )
  expect_same(predict(stated_fit(zinc ~ dist, transform = "log"), zones, above = 300), theirs)
})

test_that("so are designs", {
  fit <- stated_fit(zinc ~ dist, transform = "log")
  krigo_write(fit, file <- model_file())
  sites <- transform(meuse.grid[seq(1, 3103, 40), ], price = 1 + dist)
  agree <- function(design, ...) {
    theirs <- command("place", "--model", file, "--existing", meuse, ...)
    expect_columns(design$sites, theirs, c("x", "y", "value", "mean_sd"), tolerance = 1e-5)
  }
  agree(place(fit, sites, 3), "--candidates", sites, "-k3")
  agree(
    place(file, sites, existing = meuse, cost = "price", budget = 4),
    "--candidates",
    sites,
    "--cost=price",
    "--budget=4"
  )
  agree(
    place(fit, sites, 2, targets = spots, criterion = "variance"),
    "--candidates",
    sites,
    "-k2",
    "--targets",
    spots,
    "--criterion=variance"
  )
  agree(place(fit, sites, 2, above = 400), "--candidates", sites, "-k2", "--above=400")
  agree(place(fit, sites, drop = 2), "--candidates", sites, "--drop=2")
  agree(place(fit, drop = 2), "--drop=2")
})

test_that("so is a learned model", {
  set.seed(4)
  sites <- data.frame(id = as.character(11:22), expand.grid(x = 1:4, y = 1:3))
  values <- matrix(rnorm(60 * 12), 60) %*% chol(exp(-as.matrix(dist(sites[-1])) / 3))
  values[5, 2] <- NA
  record <- data.frame(time = 1:60, setNames(as.data.frame(values), sites$id), check.names = FALSE)
  model <- learn(record, sites)
  theirs <- krigo_read(command("learn", record, "--sites", sites, output = model_file()))
  today <- transform(sites, v = values[1, ])[1:6, ]
  expected <- predict(krigo(v ~ 1, today, model = theirs), sites)
  expect_columns(predict(krigo(v ~ 1, today, model = model), sites), expected)
  shuffled <- learn(data.frame(record), sites[12:1, ])
  expect_columns(predict(krigo(v ~ 1, today, model = shuffled), sites), expected)
  expect_identical(dim(model$suspect), c(60L, 12L))
  expect_refusal(learn(record, sites[-1, ]), "'11' of `readings` is the id of no site")
  expect_refusal(learn(record[60:1, ], sites), "Sort them")
})
