# The package in R's process: files, forks, the collector, signals and the other BLAS.

# Runs the code in a fresh R, and returns what it printed.
in_child <- function(code) {
  writeLines(c("library(krigo)", deparse(substitute(code))), script <- tempfile())
  system2(
    file.path(R.home("bin"), "Rscript"),
    c("--vanilla", script),
    stdout = TRUE,
    stderr = TRUE,
    timeout = 120
  )
}

test_that("a fit survives a file and a fork", {
  for (engine in c("exact", "vecchia")) {
    fit <- quick_fit(zinc ~ poly(dist, 2), transform = "log", engine = engine)
    expected <- predict(fit, spots)
    saveRDS(fit, file <- tempfile())
    expect_identical(predict(readRDS(file), spots), expected)
    forked <- parallel::mclapply(list(fit, readRDS(file)), predict, spots, mc.cores = 2)
    expect_identical(forked, list(expected, expected))
  }
})

test_that("R's BLAS and the library's leave each other alone", {
  said <- in_child({
    set.seed(1)
    a <- crossprod(matrix(rnorm(300^2), 300)) + diag(300)
    algebra <- function() list(a %*% a, solve(a))
    before <- algebra()
    wells <- data.frame(x = runif(400), y = runif(400), v = rnorm(400))
    found <- predict(krigo(v ~ 1, wells, "exponential(variance=1, length=0.1)", 1, 0), wells)$mean
    k <- exp(-as.matrix(dist(wells[1:2])) / 0.1)
    cat(identical(algebra(), before), all.equal(found, c(k %*% solve(k + diag(400), wells$v))))
  })
  expect_identical(said, "TRUE TRUE")
})

test_that("SIGINT stops a long job, frees its memory, and leaves R usable", {
  skip_if_not(file.exists("/proc/self/statm"))
  said <- in_child({
    set.seed(1)
    wells <- data.frame(x = runif(9000), y = runif(9000), v = rnorm(9000))
    pages <- function() scan("/proc/self/statm", quiet = TRUE)[2]
    before <- pages()
    # The signal comes once the job holds a good part of its matrix.
    signal <- sprintf(
      "(while [ $(cut -d ' ' -f 2 /proc/%d/statm) -lt %d ]; do sleep 0.02; done; kill -INT %d)",
      Sys.getpid(),
      before + 40000,
      Sys.getpid()
    )
    kernel <- "exponential(variance=0.1, length=0.1)"
    job <- function(rows) krigo(v ~ 1, wells[rows, ], kernel, 1, engine = "exact")
    for (turn in 1:2) {
      system(signal, wait = FALSE)
      cat(tryCatch(nobs(job(1:9000)), interrupt = function(e) "stopped"), "")
    }
    cat(pages() - before < 10000, nobs(job(1:9)))
  })
  expect_identical(said, "stopped stopped TRUE 9")
})

test_that("the library leaves no option of the command line in a cure", {
  root <- Sys.getenv("KRIGO_CHECKOUT")
  skip_if(!nzchar(root), "KRIGO_CHECKOUT does not name the checkout")
  options_in <- function(files) {
    quoted <- grep('"', unlist(lapply(files, readLines)), value = TRUE)
    unique(unlist(regmatches(quoted, gregexpr('(?<=[ "(])--[a-z-]+', quoted, perl = TRUE))))
  }
  named <- options_in(dir(file.path(root, "src"), "[.]c$", full.names = TRUE, recursive = TRUE))
  worded <- options_in(file.path(root, c("src/rules/wording.c", "r/src/job.c")))
  expect_setequal(named, worded)
})

test_that("the manual's examples run, and its listing is fresh", {
  root <- Sys.getenv("KRIGO_CHECKOUT")
  skip_if(!nzchar(root), "KRIGO_CHECKOUT does not name the checkout")
  dir.create(folder <- tempfile())
  file.symlink(file.path(root, "examples"), folder)
  before <- setwd(folder)
  pdf(NULL)
  on.exit({
    dev.off()
    setwd(before)
  })
  for (page in c(
    file.path(root, "README.md"),
    dir(file.path(root, "docs"), "[.]md$", full.names = TRUE, recursive = TRUE)
  )) {
    text <- readChar(page, file.size(page), useBytes = TRUE)
    blocks <- regmatches(text, gregexpr("(?s)(?<=\n```r\n).*?(?=\n```)", text, perl = TRUE))[[1]]
    if (length(blocks)) {
      expect_output(source(exprs = parse(text = blocks), local = new.env(), echo = TRUE))
    }
  }
  setwd(root)
  page <- "docs/reference/r.md"
  made <- system2(file.path(R.home("bin"), "Rscript"), c("r/tools/listing.R", page), stdout = TRUE)
  expect(identical(made, readLines(page)), paste(page, "is stale. Run `make docs`."))
})
