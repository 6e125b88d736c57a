data(meuse, meuse.grid, package = "sp", envir = environment())
spots <- meuse.grid[seq(1, 3103, 150), ]
as_points <- function(frame) sf::st_as_sf(frame, coords = c("x", "y"), crs = 28992)
stated <- "exponential(variance=0.2, length=300)"
stated_fit <- function(formula = log(zinc) ~ sqrt(dist), data = meuse, ...) {
  krigo(formula, data, stated, noise_sd = 0.2, ...)
}

# Universal kriging by the textbook's formulas, under the `stated` kernel and its noise.
by_hand <- function(values, design, target_design, data = meuse, targets = spots) {
  covariance <- function(a, b) {
    0.2 * exp(-sqrt(outer(a$x, b$x, "-")^2 + outer(a$y, b$y, "-")^2) / 300)
  }
  system <- rbind(
    cbind(covariance(data, data) + diag(0.04, nrow(data)), design),
    cbind(t(design), matrix(0, ncol(design), ncol(design)))
  )
  right <- rbind(covariance(data, targets), t(target_design))
  weights <- solve(system, right)
  list(
    mean = c(values %*% weights[seq_along(values), ]),
    sd = unname(sqrt(0.2 - colSums(weights * right)))
  )
}

expect_columns <- function(ours, theirs, columns = c("mean", "sd"), tolerance = 1e-8) {
  for (name in columns) {
    expect_false(is.null(theirs[[name]]), label = name)
    expect_equal(
      as.double(ours[[name]]),
      as.double(theirs[[name]]),
      tolerance = tolerance,
      label = name
    )
  }
}

# Under a stated kernel, these readings rightly draw a warning of their uneven spread.
quick_fit <- function(formula, data = meuse, ...) {
  suppressWarnings(krigo(formula, data, "exponential", ...), "krigo_spread_uneven")
}

expect_refusal <- function(code, words) {
  expect_error(code, words, fixed = TRUE, class = "krigo_invalid_input")
}

# Runs the command line, with each data frame among the arguments as a file, and reads its result.
command <- function(..., output = tempfile(fileext = ".csv")) {
  skip_if(!nzchar(Sys.getenv("KRIGO")), "KRIGO does not name the program")
  words <- lapply(list(...), function(word) {
    if (!is.data.frame(word)) {
      return(word)
    }
    file <- tempfile(fileext = ".csv")
    word[] <- lapply(word, function(column) {
      if (is.numeric(column)) sprintf("%.17g", column) else column
    })
    write.csv(word, file, row.names = FALSE)
    file
  })
  said <- system2(
    Sys.getenv("KRIGO"),
    shQuote(c(unlist(words), "-o", output)),
    stdout = TRUE,
    stderr = TRUE
  )
  if (!is.null(attr(said, "status"))) {
    stop(paste(said, collapse = "\n"))
  }
  if (endsWith(output, ".csv")) read.csv(output, check.names = FALSE) else output
}

# Sixteen stations over `days`, with a wave that moves through them.
stations <- function(days = 8) {
  set.seed(3)
  record <- expand.grid(
    x = 1:4 * 10,
    y = 1:4 * 10,
    date = as.Date("2024-03-01") + seq_len(days) - 1
  )
  record$level <- sin(record$x / 15 + as.numeric(record$date) / 2) + rnorm(nrow(record), sd = 0.1)
  record
}
