# Jobs, their audits, and the conditions that come of them.

# Opens a job that is closed when the calling function is left, in whatever way.
local_job <- function(settings = list(), caller = parent.frame()) {
  job <- .Call(C_open_job, settings)
  do.call(on.exit, list(as.call(list(close_job, job)), add = TRUE), envir = caller)
  job
}

close_job <- function(job) .Call(C_close_job, job)

job_settings <- function(seed = 0, threads = NULL, tolerance = 1e-6) {
  list(
    seed = check_whole(seed, "seed", least = 0, most = 2^53),
    threads = check_whole(threads, "threads"),
    tolerance = check_positive(tolerance, "tolerance")
  )
}

# `code` is one of the library's, which settles the finding and the verdict.
note <- function(job, code, ...) .Call(C_note, job, code, paste0(...))

as_audit <- function(columns) {
  structure(list2DF(as.list(columns)), class = c("krigo_audit", "data.frame"))
}

audit_of <- function(job) as_audit(.Call(C_audit, job))

# One audit continued by another: each finding stays where it was first named.
join_audits <- function(earlier, later) {
  both <- unique(rbind(earlier, later))
  ran <- both$code != "not_run"
  place <- match(both$finding, both$finding)
  kept <- which(ran | !both$finding %in% both$finding[ran])
  as_audit(both[kept[order(place[kept])], ])
}

# Signals the audit's warnings, and returns it as the sequel to an `earlier` one, whose warnings
# have been given already.
announce <- function(audit, earlier = NULL) {
  fresh <- audit$verdict == "warn" & !audit$message %in% earlier$message
  for (finding in unique(audit$finding[fresh])) {
    own <- fresh & audit$finding == finding
    codes <- unique(audit$code[own])
    warning(warningCondition(
      paste0(finding, ": ", paste(audit$message[own], collapse = " ")),
      finding = finding,
      code = codes,
      audit = audit,
      class = c(paste0("krigo_", codes), "krigo_warning")
    ))
  }
  join_audits(earlier, audit)
}

signal_refusal <- function(status, message, audit, witness = NULL) {
  stop(errorCondition(
    message,
    status = status,
    audit = audit,
    witness = witness,
    class = c(paste0("krigo_", status), "krigo_error")
  ))
}

# The C code calls this when the library refuses.
refuse_job <- function(job, refusal) {
  signal_refusal(refusal$status, refusal$message, audit_of(job), refusal$witness)
}

# Refuses input before the library has seen it.
refuse <- function(...) {
  message <- paste0(...)
  audit <- as_audit(list(
    finding = "input",
    verdict = "fail",
    code = "invalid_input",
    message = message
  ))
  signal_refusal("invalid_input", message, audit)
}

# Passes on what a screen has `found`, unless it refused: then the `cure` is added.
unless_refused <- function(job, found, cure, place = NULL) {
  if (!is.null(found$refusal)) {
    message <- paste(c(place, found$refusal, cure), collapse = " ")
    signal_refusal("invalid_input", message, audit_of(job))
  }
  found
}

krigo_audit <- function(x) {
  audit <- attr(x, "krigo_audit", exact = TRUE)
  if (inherits(x, c("krigo", "krigo_model", "krigo_validation", "krigo_design", "condition"))) {
    audit <- x[["audit"]]
  }
  audit %||% refuse("`x` has no audit. Give a fit, a condition, or a result as krigo returned it.")
}

with_audit <- function(result, audit) {
  attr(result, "krigo_audit") <- audit
  result
}

print.krigo_audit <- function(x, ...) {
  if (!all(c("finding", "verdict", "code", "message") %in% names(x))) {
    return(NextMethod())
  }
  verdicts <- c("skipped", "pass", "warn", "fail")
  for (finding in unique(x$finding[x$code != "not_run"])) {
    own <- x$finding == finding
    worst <- verdicts[max(match(x$verdict[own], verdicts))]
    say(sprintf("%-7s %-13s", worst, finding), paste(x$message[own], collapse = " "))
  }
  invisible(x)
}
