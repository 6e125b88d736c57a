test_that("a refusal has its class, its audit and its witness", {
  kernel <- "exponential(variance=[[1, 2], [2, 1]], length=500)"
  refusal <- expect_error(
    krigo(cbind(zinc, lead) ~ 1, meuse, kernel, 1),
    class = "krigo_invalid_model"
  )
  expect_s3_class(refusal, "krigo_error")
  expect_true("fail" %in% krigo_audit(refusal)$verdict)
  expect_lt(c(refusal$witness %*% matrix(c(1, 2, 2, 1), 2) %*% refusal$witness), 0)
})

test_that("cures name R's arguments and rows", {
  line <- data.frame(x = 1:60 / 60, y = 0, v = sin(1:60))
  refusal <- expect_error(
    predict(krigo(v ~ 1, line, "gaussian(variance=1, length=5)", 0, geometry = "plane")),
    class = "krigo_unreliable"
  )
  expect_match(conditionMessage(refusal), "`noise_sd = [0-9]")
  model <- krigo_model("gaussian(variance=1, length=5)", 0)
  expect_error(predict(krigo(v ~ 1, line, model = model)), "fit anew without it")
  warned <- expect_warning(
    quick_fit(log(zinc) ~ dist, meuse[c(1:155, 1:9), ]),
    class = "krigo_rows_pasted"
  )
  expect_match(conditionMessage(warned), "rows 156, ")
  expect_s3_class(warned, "krigo_warning")
  expect_identical(warned$code, "rows_pasted")
})

test_that("a fit's warning is in its results' audits, but is given once", {
  warned <- expect_warning(fit <- stated_fit(zinc ~ 1), class = "krigo_readings_unlikely")
  expect_match(conditionMessage(warned), "^output: The readings are very unlikely")
  expect_silent(found <- predict(fit, spots))
  expect_true(all(c("readings_unlikely", "roundoff_bounded") %in% krigo_audit(found)$code))
})

test_that("codes for no value are found behind the formula", {
  coded <- transform(meuse, zinc = replace(zinc, 5, -9999))
  refusal <- expect_refusal(stated_fit(asinh(zinc) ~ 1, coded), "'zinc', row 5")
  expect_match(conditionMessage(refusal), "`missing = -9999`")
  expect_warning(fit <- stated_fit(data = coded, missing = -9999), "row 5")
  expect_columns(predict(fit, spots), predict(stated_fit(data = meuse[-5, ]), spots))
  targets <- transform(spots, dist = replace(dist, 2, -9999))
  expect_identical(which(is.na(predict(fit, targets)$mean)), 2L)
  expect_refusal(predict(stated_fit(), targets), "'dist', row 2")
  expect_warning(
    worded <- stated_fit(data = transform(meuse, zinc = replace(zinc, 5, "MM")), missing = "MM"),
    "row 5"
  )
  expect_identical(coef(worded), coef(fit))
})

test_that("the other slips are screened", {
  expect_warning(
    stated_fit(data = transform(meuse, x = replace(x, 9, 0))),
    "row 9",
    class = "krigo_sites_stray"
  )
  record <- stations()
  expect_refusal(krigo(level ~ 1, record), "`time = \"date\"`")
  expect_s3_class(
    krigo(level ~ 1, record, "exponential(variance=0.1, length=20)", 0.7, coords = c("x", "y")),
    "krigo"
  )
  record$date[40] <- record$date[40] + 36500
  expect_warning(
    krigo(
      level ~ 1,
      record,
      "matern32(variance=0.5, length=30, time_length=3)",
      0.1,
      time = "date"
    ),
    "time on row 40"
  )
  expect_refusal(predict(stated_fit(), transform(spots, x = y, y = x)), "geometry = \"plane\"")
})

test_that("wrong arguments are refused by name", {
  fit <- stated_fit()
  expect_refusal(stated_fit(engine = "fast"), "`engine` takes")
  expect_refusal(stated_fit(time = day), "put it in quotes")
  expect_refusal(stated_fit(threads = 0), "`threads` takes")
  expect_refusal(stated_fit(coords = c("x", "north")), "no column 'north'")
  expect_refusal(stated_fit(exposure = "dist"), "`exposure` goes with")
  expect_refusal(stated_fit(family = binomial("probit")), "logit link")
  expect_refusal(krigo(zinc ~ 1, meuse, noise_sd = c(1, 2)), "`noise_sd` takes")
  expect_refusal(krigo(zinc ~ 1, meuse[-(1:2)]), "`coords`")
  expect_refusal(krigo(zinc ~ 1, "meuse.csv"), "`data` takes")
  expect_refusal(predict(fit, spots, abvoe = 3), "no argument `abvoe`")
  expect_refusal(predict(fit, spots, quantiles = 95), "`quantiles` takes")
  expect_refusal(predict(fit, spots[-1]), "Add it.")
  expect_refusal(predict(fit$model, spots), "has no readings")
  expect_refusal(simulate(fit, spots), "newdata = cells")
  expect_refusal(krigo_variogram(fit, kernel = "matern32"), "no argument `kernel`")
  expect_refusal(krigo_read(tempfile()), "no model file")
  expect_error(krigo_write(fit, file.path(tempfile(), "m.json")), class = "krigo_failed")
})

test_that("ids and the names of columns may be missing", {
  fit <- stated_fit()
  chosen <- function(...) place(..., k = 2, criterion = "variance")$rows
  expected <- chosen(fit, spots)
  some <- transform(spots, id = replace(seq_along(x), 1:2, NA))
  expect_identical(expect_silent(chosen(fit, some)), expected)
  expect_identical(chosen(stated_fit(data = cbind(meuse, id = NA)), spots), expected)
  expect_refusal(chosen(fit, some, existing = data.frame(id = NA)), "no candidate has the id")
  nameless <- setNames(meuse, replace(names(meuse), 3:4, c(NA, "")))
  expect_identical(coef(stated_fit(data = nameless)), coef(fit))
  expect_refusal(learn(nameless, spots), "Column 3 of `readings` has no name")
  expect_refusal(validate(fit, groups = ~ replace(soil, 3, NA)), "row 3 has no group")
})

test_that("text in another encoding than R assumes does no harm", {
  odd <- cbind(meuse, note = "caf\xe9")
  names(odd)[3] <- "\xb5g"
  expect_identical(coef(stated_fit(data = odd)), coef(stated_fit()))
  long <- transform(meuse, zinc = replace(zinc, 3, paste0("a", strrep("\u00e9", 99))))
  refusal <- expect_refusal(stated_fit(zinc ~ 1, long), "row 3")
  expect_true(all(validUTF8(c(conditionMessage(refusal), refusal$audit$message))))
})
