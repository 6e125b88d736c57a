# Checks of arguments, which let NULL pass but for a flag, and words for messages.

# The library's enumerations, in its order.
enums <- list(
  geometry = c("plane", "sphere"),
  noise = c("fit", "sd", "per_site", "matrix"),
  mean = c("constant", "linear", "known"),
  transform = c("none", "log", "sqrt", "boxcox", "choose"),
  method = c("reml", "ml"),
  time = c("none", "numbers", "days"),
  engine = c("auto", "exact", "vecchia", "hilbert"),
  of = c("default", "field", "reading"),
  criterion = c("mi", "entropy", "variance"),
  role = c("candidate", "existing", "target", "kept"),
  part = c(
    "kernel",
    "mean",
    "transform",
    "method",
    "geometry",
    "sd",
    "per_site",
    "matrix",
    "family"
  )
)

enum <- function(kind, word) if (!is.null(word)) match(word, enums[[kind]]) - 1L

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x

# "a, b and c", of at most ten.
listed <- function(words, last = "and") {
  if (length(words) > 11) {
    words <- c(words[1:10], paste(length(words) - 10, "more"))
  }
  n <- length(words)
  if (n < 2) paste(words, collapse = "") else paste(toString(words[-n]), last, words[n])
}

# enc2utf8() spells out the bytes that are no text, on which tolower() would fail.
folded <- function(text) tolower(enc2utf8(as.character(text)))

rows_named <- function(rows) paste(if (length(rows) == 1) "row" else "rows", listed(rows))

refuse_value <- function(value, name, wanted) {
  shown <- if (is.object(value) && !is.call(value)) paste("an object of class", class(value)[1])
  shown <- shown %||% toString(deparse(value, nlines = 1), width = 40)
  refuse("`", name, "` takes ", wanted, ", not ", shown, ".")
}

check_that <- function(value, name, wanted, holds) {
  if (is.null(value) || isTRUE(holds)) value else refuse_value(value, name, wanted)
}

is_word <- function(x) is.character(x) && length(x) == 1 && !is.na(x)

are_numbers <- function(x, lengths = length(x)) {
  is.numeric(x) && length(x) %in% lengths && all(is.finite(x))
}

check_choice <- function(value, name, words = enums[[name]]) {
  wanted <- listed(dQuote(words, FALSE), "or")
  check_that(value, name, wanted, is_word(value) && value %in% words)
}

check_flag <- function(value, name) {
  if (isTRUE(value) || isFALSE(value)) value else refuse_value(value, name, "TRUE or FALSE")
}

check_number <- function(value, name) check_that(value, name, "one number", are_numbers(value, 1))

check_positive <- function(value, name) {
  check_that(value, name, "one number above 0", are_numbers(value, 1) && value > 0)
}

check_whole <- function(value, name, least = 1, most = .Machine$integer.max) {
  check_that(
    value,
    name,
    paste("a whole number from", least),
    are_numbers(value, 1) && value == round(value) && value >= least && value <= most
  )
}

check_of <- function(of) enum("of", check_choice(of, "of", c("field", "reading")))

check_fit <- function(fit) {
  if (!inherits(fit, "krigo")) refuse_value(fit, "fit", "the result of krigo()")
}

# A misspelt argument would otherwise vanish into a method's dots.
check_no_dots <- function(...) {
  if (...length() > 0) {
    name <- c(...names(), "")[1]
    refuse(
      if (nzchar(name)) paste0("There is no argument `", name, "`") else "An argument has no name",
      ". Check the call against its help page."
    )
  }
}

engine_options <- function(engine, neighbors) {
  list(
    engine = enum("engine", check_choice(engine, "engine")),
    neighbors = check_whole(neighbors, "neighbors")
  )
}
