\name{update.krigo}
\alias{update.krigo}
\title{Add readings to a fit}
\description{
Conditions on more readings under the same parameters. On the exact engine that costs far less than
a new solve, and gives the same answer. It warns when the parameters have gone stale.
}
\usage{
\method{update}{krigo}(object, more, ..., covariates = NULL)
}
\arguments{
\item{object}{A fit from \code{\link{krigo}}, which stays as it is.}
\item{more}{Further readings, with the columns that the fit used. With a formula here, or with
  nothing, the fit's call is changed and run again as for \code{lm()}, on the data that it names.}
\item{\dots}{In that case, the arguments to change.}
\item{covariates}{As for \code{\link{krigo}}.}
}
\value{A fit to all the readings.}
\examples{
data(meuse, package = "sp")
fit <- krigo(log(zinc) ~ sqrt(dist), meuse[-(1:5), ])
nobs(update(fit, meuse[1:5, ]))
coef(update(fit, . ~ . + elev))
}
