# Codes for no value: those that `missing` declares, and those that it should have. Both are sought
# in the columns as they stand, since a formula would disguise them.

as_missing <- function(missing) {
  wanted <- "codes such as c(-9999, \"MM\"), or \"none\""
  check_that(
    missing,
    "missing",
    wanted,
    (is.numeric(missing) || is.character(missing)) && !anyNA(missing)
  )
  numbers <- suppressWarnings(as.double(missing))
  words <- tolower(missing[is.na(numbers)])
  list(
    stated = missing,
    numbers = numbers[!is.na(numbers)],
    words = setdiff(words, "none"),
    complete = "none" %in% words
  )
}

# Text that is all numbers once its codes are gone becomes numbers.
blank_column <- function(column, missing) {
  if (!length(c(missing$numbers, missing$words)) || is.logical(column)) {
    return(column)
  }
  text <- is.character(column) || is.factor(column)
  numbers <- suppressWarnings(as.double(if (text) as.character(column) else column))
  coded <- !is.na(numbers) & is.na(.Call(C_blank_codes, missing$numbers, numbers))
  worded <- if (text) trimws(folded(column)) %in% missing$words else FALSE
  column[coded | worded] <- NA
  if (is.character(column) && any(worded) && !anyNA(numbers[!is.na(column)])) {
    as.double(column)
  } else {
    column
  }
}

blank_columns <- function(frame, columns, missing) {
  columns <- intersect(columns, names(frame))
  frame[columns] <- lapply(frame[columns], blank_column, missing)
  frame
}

# `known` are sound values of the same quantity. In a pilot's record, which has one column a site,
# stuck sensors are left to the search for faults.
screen_codes <- function(values, name, missing, known = NULL, record = FALSE) {
  if (missing$complete || !is.numeric(values)) {
    return()
  }
  job <- local_job()
  known <- if (is.numeric(known)) as.double(known[!is.na(known)])
  found <- .Call(C_screen_codes, job, as.double(values), known %||% double())
  if (!record || !found$stuck) {
    cure <- paste0(
      "Give `missing = ", deparse1(c(missing$stated, signif(found$codes, 10))),
      "`, or if the numbers are true, `missing = ", deparse1(c(missing$stated, "none")), "`."
    )
    row <- (found$first - 1) %% NROW(values) + 1
    unless_refused(job, found, cure, paste0("'", name, "', row ", row, ":"))
  }
}
