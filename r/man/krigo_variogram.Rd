\name{krigo_variogram}
\alias{krigo_variogram}
\title{The empirical variogram}
\description{
That of the residuals from the trend, on the model's scale. For a complete model it adds the model's
own, and the band in which a sound model's points would lie.
}
\usage{
krigo_variogram(x, data, lags = NULL, cutoff = NULL, directions = NULL, time_lags = NULL,
                time_step = NULL, groups = NULL, ...)
}
\arguments{
\item{x}{A fit, or a formula. With a formula nothing is fitted.}
\item{data}{With a formula, the readings.}
\item{lags, cutoff}{The number of classes of distance, and the largest distance.}
\item{directions}{The number of sectors, of which the first is centred on north.}
\item{time_lags, time_step}{The number of classes of time, and their width: a number or a difftime.}
\item{groups}{By row: pair only readings with one label, such as a drill hole.}
\item{\dots}{With a formula, further arguments of \code{\link{krigo}}.}
}
\value{
A data frame that \code{plot()} takes, of \code{distance}, \code{pairs} and \code{semivariance}.
A complete model adds \code{model}, the \code{expected} semivariance, its 95\% band from \code{lower}
to \code{upper}, and the limits \code{least} and \code{most} beyond which a point draws a warning.
Several variables are paired as \code{first} and \code{second}.
}
\examples{
data(meuse, package = "sp")
plot(krigo_variogram(log(zinc) ~ 1, meuse, directions = 3))
}
