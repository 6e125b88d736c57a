skip_if_not_installed("gstat")

sph <- gstat::vgm(0.59, "Sph", 900, nugget = 0.05)
krige <- function(formula, model, ..., data = meuse, targets = spots, at = ~ x + y) {
  found <- gstat::krige(formula, at, data, targets, model = model, ..., debug.level = 0)
  list(mean = found$var1.pred, sd = sqrt(found$var1.var))
}

test_that("ordinary kriging is gstat's, under each of its models", {
  models <- list(
    sph,
    gstat::vgm(0.6, "Exp", 450, anis = c(30, 0.5)),
    gstat::vgm(0.6, "Mat", 250, nugget = 0.05, kappa = 1.2),
    gstat::vgm(0.6, "Ste", 600, nugget = 0.05, kappa = 1.2),
    gstat::vgm(0.4, "Gau", 400, Err = 0.05, add.to = gstat::vgm(0.2, "Sph", 200))
  )
  for (model in models) {
    ours <- predict(krigo(log(zinc) ~ 1, meuse, model), spots)
    expect_columns(ours, krige(log(zinc) ~ 1, model), tolerance = 1e-6)
  }
  written <- krigo(
    log(zinc) ~ 1,
    meuse,
    "spherical(variance=0.59, length=900) + nugget(variance=0.05)",
    0
  )
  expect_columns(predict(written, spots), krige(log(zinc) ~ 1, sph))
  expect_refusal(krigo(zinc ~ 1, meuse, gstat::vgm(1, "Pow", 1)), "Pow")
})

test_that("so is anisotropy in a solid", {
  set.seed(1)
  ore <- data.frame(
    x = runif(40, 0, 99),
    y = runif(40, 0, 99),
    z = runif(40, 0, 99),
    grade = rnorm(40)
  )
  model <- suppressWarnings(gstat::vgm(1, "Exp", 40, anis = c(60, 35, 20, 0.6, 0.2))) # of any roll
  ours <- predict(krigo(grade ~ 1, ore[-(1:5), ], model, coords = ~ x + y + z), ore[1:5, ])
  theirs <- krige(grade ~ 1, model, data = ore[-(1:5), ], targets = ore[1:5, ], at = ~ x + y + z)
  expect_columns(ours, theirs, tolerance = 1e-6)
})

test_that("universal and simple kriging are gstat's", {
  for (formula in c(log(zinc) ~ sqrt(dist), log(zinc) ~ x + y, log(zinc) ~ ffreq * dist)) {
    expect_columns(
      predict(krigo(formula, meuse, sph), spots),
      krige(formula, sph),
      tolerance = 1e-6
    )
  }
  expect_columns(
    predict(krigo(log(zinc) ~ 1, meuse, sph, mean = 5.9), spots),
    krige(log(zinc) ~ 1, sph, beta = 5.9)
  )
})

test_that("blocks are gstat's, as its nodes grow dense", {
  nodes <- expand.grid(x = (1:16 - 8.5) * 5, y = (1:16 - 8.5) * 5)
  ours <- predict(krigo(log(zinc) ~ 1, meuse, sph), spots, block = 80)
  theirs <- krige(log(zinc) ~ 1, sph, block = nodes)
  expect_columns(ours, theirs, "mean", tolerance = 1e-3)
  expect_columns(ours, theirs, "sd", tolerance = 1e-2)
})

test_that("cross-validation and the variogram are gstat's", {
  few <- meuse[seq(1, 155, 4), ]
  ours <- validate(krigo(log(zinc) ~ 1, few, sph))
  theirs <- gstat::krige.cv(log(zinc) ~ 1, ~ x + y, few, model = sph, verbose = FALSE)
  expect_columns(ours$predictions, theirs, c("observed", "residual", "zscore"))
  expect_equal(ours$scores[["rmse"]], sqrt(mean(theirs$residual^2)))

  ours <- krigo_variogram(log(zinc) ~ sqrt(dist), meuse, cutoff = 1500)
  theirs <- gstat::variogram(log(zinc) ~ sqrt(dist), ~ x + y, meuse, cutoff = 1500)
  expect_equal(
    unname(as.list(ours[c("pairs", "distance", "semivariance")])),
    unname(as.list(theirs[1:3])),
    ignore_attr = TRUE
  )
})

test_that("co-kriging is gstat's", {
  sparse <- transform(meuse, zinc = ifelse(seq_along(zinc) %% 2 == 0, NA, zinc))
  kernel <- "exponential(variance=[[0.7, 0.55], [0.55, 0.6]], length=500)"
  fit <- suppressWarnings(
    krigo(cbind(a = log(zinc), b = log(lead)) ~ 1, sparse, kernel, 0),
    "krigo_readings_unlikely"
  )
  ours <- predict(fit, spots)
  model <- function(sill) gstat::vgm(sill, "Exp", 500)
  both <- gstat::gstat(
    NULL,
    "a",
    log(zinc) ~ 1,
    sparse[!is.na(sparse$zinc), ],
    locations = ~ x + y,
    model = model(0.7)
  )
  both <- gstat::gstat(both, "b", log(lead) ~ 1, sparse, locations = ~ x + y, model = model(0.6))
  theirs <- predict(gstat::gstat(both, c("a", "b"), model = model(0.55)), spots, debug.level = 0)
  expect_equal(
    with(ours, c(a_mean, a_sd^2, b_mean, b_sd^2)),
    with(theirs, c(a.pred, a.var, b.pred, b.var))
  )
})
