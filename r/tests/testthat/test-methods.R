test_that("coef and logLik are those of generalised least squares", {
  fit <- stated_fit(method = "ml")
  root <- chol(0.2 * exp(-as.matrix(dist(meuse[c("x", "y")])) / 300) + diag(0.04, 155))
  whiten <- function(x) backsolve(root, x, transpose = TRUE)
  line <- lm.fit(whiten(cbind(1, sqrt(meuse$dist))), whiten(log(meuse$zinc)))
  expect_equal(coef(fit), setNames(line$coefficients, c("constant", "sqrt(dist)")))
  expect_equal(c(logLik(fit)), sum(dnorm(line$residuals, log = TRUE)) - sum(log(diag(root))))
  expect_equal(attr(logLik(fit), "df"), 2)
  fitted <- update(krigo(log(zinc) ~ 1, meuse[1:60, ], "exponential"), . ~ dist)
  expect_equal(attr(logLik(fitted), "df"), 5)
  expect_equal(coef(fit, "parameters")[["exponential.length"]], 300)
})

test_that("added readings give a fresh solve, and leave the first fit as it was", {
  first <- stated_fit(data = meuse[1:100, ])
  before <- predict(first, spots)
  all <- update(update(first, meuse[101:154, ]), meuse[155, c("x", "y", "dist", "zinc")])
  expect_columns(predict(all, spots), predict(stated_fit(), spots))
  expect_equal(validate(all)$scores, validate(stated_fit())$scores)
  expect_equal(logLik(all), logLik(stated_fit()))
  expect_identical(predict(first, spots), before)
  chosen <- update(krigo(log(zinc) ~ sqrt(dist), meuse[-1, ]), meuse[1, ])
  expect_true("kernel_chosen" %in% krigo_audit(chosen)$code)
  expect_output(print(krigo_audit(chosen)), "dimensions +155 readings")
  expect_refusal(update(first, spots), "log(zinc)")
})

test_that("terms sum to the mean, and the gradient is its slope", {
  fit <- krigo(log(zinc) ~ sqrt(dist), meuse, "matern52(variance=0.15, length=300)", 0.3)
  part <- function(name) predict(fit, spots, terms = name)$mean
  expect_equal(part("trend"), coef(fit)[[1]] + coef(fit)[[2]] * sqrt(spots$dist))
  expect_equal(part("trend") + part("matern52"), predict(fit, spots)$mean)
  at <- function(step) predict(fit, transform(spots, y = y + step))$mean
  found <- krigo_gradient(fit, spots, sd = TRUE)
  expect_equal(found$d_y, (at(0.01) - at(-0.01)) / 0.02, tolerance = 1e-6)
  expect_true(all(found$sd_x > 0))
  expect_refusal(krigo_gradient(stated_fit(log(zinc) ~ x), spots), "mean = \"linear\"")
})

test_that("draws follow the forecast and R's seed", {
  fit <- stated_fit()
  draw <- function(n) as.matrix(simulate(fit, n, newdata = spots)[paste0("sim_", seq_len(n))])
  set.seed(1)
  draws <- draw(2000)
  expected <- predict(fit, spots)
  expect_lt(max(abs(rowMeans(draws) - expected$mean) / expected$sd), 4 / sqrt(2000))
  expect_equal(unname(apply(draws, 1, sd)), expected$sd, tolerance = 0.04)
  set.seed(1)
  expect_identical(draw(2000), draws)
  expect_false(identical(draw(2000), draws))
})

test_that("groups and a test set are predicted without themselves", {
  north <- meuse$y > 332500
  south <- stated_fit(data = meuse[!north, ])
  expected <- predict(south, meuse[north, ])
  expect_columns(validate(stated_fit(), groups = ~ y > 332500)$predictions[north, ], expected)
  tested <- validate(south, test = meuse[north, ])
  expect_equal(tested$scores[["mae"]], mean(abs(log(expected$zinc) - expected$mean)))
  expect_true(
    "brier" %in%
      names(validate(krigo(lime == 1 ~ dist, meuse, stated, 0, family = "binomial"))$scores)
  )
})

test_that("a design for a matrix is the best by brute force", {
  sites <- data.frame(id = letters[1:8], x = c(0, 1, 3, 4, 7, 8, 12, 20), y = 0)
  covariance <- exp(-abs(outer(sites$x, sites$x, "-")) / 5)
  entropy <- function(rows) c(determinant(2 * pi * exp(1) * covariance[rows, rows])$modulus) / 2
  best <- max(combn(2:8, 2, function(new) entropy(c(1, new))))
  design <- place(covariance, sites, 2, existing = data.frame(id = "a"), criterion = "entropy")
  expect_equal(c(design$value, entropy(c(1, design$rows))), c(best, best))
  model <- krigo_model("exponential(variance=1, length=5)", 0)
  expect_equal(place(model, sites, 2, existing = ~ x == 0, criterion = "entropy")$value, best)
  expect_equal(
    place(list(model, model), sites, existing = 1, evaluate = 3:4, criterion = "entropy")$value,
    entropy(c(1, 3, 4))
  )
  expect_identical(place(model, sites, existing = TRUE, drop = 1, keep = 1:7)$sites$id, "h")
})

test_that("everything prints and plots, and leaves the device as it was", {
  pdf(NULL)
  on.exit(dev.off())
  fit <- quick_fit(zinc ~ dist, transform = "log")
  expect_output(print(fit), "Transform +log")
  expect_output(print(summary(fit)), "exponential.length.*dist.*validity")
  expect_output(print(krigo_audit(fit)), "^pass +dimensions")
  expect_output(print(validate(fit)), "coverage95")
  design <- place(fit, spots, 2, criterion = "variance")
  expect_output(print(design), "of the logarithm")
  timed <- krigo(level ~ 1, stations(), "matern32", time = "date")
  counts <- krigo(lime == 1 ~ dist, meuse, stated, 0, family = "binomial")
  two <- quick_fit(cbind(zinc, lead) ~ 1, transform = "log")
  for (x in list(
    fit,
    timed,
    counts,
    two,
    design,
    validate(two),
    krigo_variogram(fit, directions = 2)
  )) {
    plot(x, main = "A title")
    expect_identical(par("mfrow"), c(1L, 1L))
  }
})

test_that("no name masks one of the usual spatial packages'", {
  usual <- c("base", "stats", "utils", "graphics", "gstat", "sf", "sp", "stars", "terra")
  taken <- unlist(lapply(usual, getNamespaceExports))
  expect_identical(intersect(getNamespaceExports("krigo"), taken), character())
})
