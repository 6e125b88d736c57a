\name{krigo_audit}
\alias{krigo_audit}
\alias{krigo_error}
\alias{krigo_warning}
\title{Audits, warnings and refusals}
\description{
Every result comes with an audit. A finding that calls for action is also signalled as a warning,
and a job that has no right answer is refused with an error.
}
\usage{
krigo_audit(x)
}
\arguments{
\item{x}{A fit, a result as it was returned, or one of krigo's conditions.}
}
\details{
A warning has the class \code{krigo_warning}, and \code{krigo_} followed by its code, as in
\code{krigo_rows_left_out}. It carries its \code{finding}, its \code{code} and the \code{audit}.

A refusal has the class \code{krigo_error}, and one of \code{krigo_invalid_input},
\code{krigo_invalid_model}, \code{krigo_unreliable} and \code{krigo_failed}. It carries the
\code{audit}, and for a matrix that is no covariance a \code{witness}: weights whose sum would have a
negative variance.
}
\value{
A data frame with one row a statement: its \code{finding}, \code{verdict}, \code{code} and
\code{message}. Programs should read the code, since the message may change.
}
\examples{
wells <- data.frame(x = c(0, 0, 1), y = 0, depth = c(3, 4, 5))
refusal <- tryCatch(
  krigo(depth ~ 1, wells, "exponential(variance=1, length=1)", noise_sd = 0),
  krigo_invalid_model = identity
)
krigo_audit(refusal)
}
