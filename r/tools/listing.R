# Prints the page that it is given, with all after its mark made anew from the help pages.
# From the root of the checkout: Rscript r/tools/listing.R docs/reference/r.md

mark <- "<!-- `make docs` writes the rest of this page from r/man/. Edit those files. -->"
topics <- c(
  "krigo",
  "predict.krigo",
  "summary.krigo",
  "update.krigo",
  "validate",
  "krigo_variogram",
  "place",
  "learn",
  "krigo_model",
  "krigo_audit"
)

tag_of <- function(node) toString(attr(node, "Rd_tag"))

markdown <- function(node) {
  if (is.character(node)) {
    return(as.vector(node))
  }
  inner <- paste(vapply(node, markdown, ""), collapse = "")
  switch(
    tag_of(node),
    "\\code" = paste0("`", inner, "`"),
    "\\dots" = "...",
    "\\method" = markdown(node[[1]]),
    inner
  )
}

argument_row <- function(item) {
  names <- gsub("([^, ]+)", "`\\1`", markdown(item[[1]]))
  paste("|", names, "|", gsub("\\s+", " ", markdown(item[[2]])), "|")
}

section <- function(topic) {
  page <- tools::parse_Rd(file.path("r/man", paste0(topic, ".Rd")))
  names(page) <- vapply(page, tag_of, "")
  text <- function(tag) if (tag %in% names(page)) trimws(markdown(page[[tag]]))
  items <- Filter(function(node) tag_of(node) == "\\item", page[["\\arguments"]])
  c(
    paste("##", text("\\title")),
    paste("```text", text("\\usage"), "```", sep = "\n"),
    text("\\description"),
    paste(c("| Argument | |", "|---|---|", vapply(items, argument_row, "")), collapse = "\n"),
    text("\\details"),
    paste("**Result.**", text("\\value"))
  )
}

stopifnot(setequal(paste0(topics, ".Rd"), dir("r/man")))
page <- readLines(commandArgs(trailingOnly = TRUE))
writeLines(c(page[seq_len(match(mark, page))], paste0("\n", unlist(lapply(topics, section)))))
