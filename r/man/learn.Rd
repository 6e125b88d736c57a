\name{learn}
\alias{learn}
\title{Learn a model from a pilot deployment}
\description{
Estimates a mean and a nonstationary covariance from readings over time at fixed sites, and extends
both to any place.
}
\usage{
learn(readings, sites, transform = "none", stationary = FALSE, shrinkage = NULL,
      drop_suspects = FALSE, time = NULL, coords = NULL, geometry = NULL, crs = NULL,
      missing = NULL, seed = 0, threads = NULL)
}
\arguments{
\item{readings}{A matrix or a data frame with one row a time, in order, and one column a site. NA is
  a gap.}
\item{sites}{A data frame or points. Columns of \code{readings} are matched to its column \code{id} or
  its row names, and without those are taken in order.}
\item{transform}{The scale on which all is learned, as for \code{\link{krigo}}.}
\item{stationary}{Whether to fit one stationary kernel instead.}
\item{shrinkage}{From 0, the sample covariance, to 1, the stationary fit. By default held-out blocks
  of time choose it.}
\item{drop_suspects}{Whether to treat the readings that look faulty as gaps.}
\item{time}{The column of \code{readings} that has the times. By default any called time or date.}
\item{coords, geometry, crs, missing, seed, threads}{As for \code{\link{krigo}}.}
}
\value{
A \code{\link{krigo_model}}. It also has the scores \code{held_out}, and \code{suspect} and
\code{suspect_site}, which mark the readings and the sites that look faulty.
}
\examples{
set.seed(1)
sites <- expand.grid(x = 1:4, y = 1:3)
readings <- matrix(rnorm(100 * 12), 100) \%*\% chol(exp(-as.matrix(dist(sites)) / 3))
model <- learn(readings, sites)
model
place(model, sites, k = 3)
}
