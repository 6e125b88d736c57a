\name{summary.krigo}
\alias{summary.krigo}
\alias{coef.krigo}
\alias{logLik.krigo}
\alias{plot.krigo}
\title{Look at a fit}
\description{
\code{summary()} lists the parameters with their 95\% limits, the trend with its sds, and the audit.
\code{plot()} draws the variogram beside the model's, and each reading against its prediction from
the others.
}
\usage{
\method{summary}{krigo}(object, ...)

\method{coef}{krigo}(object, part = "trend", ...)

\method{logLik}{krigo}(object, ...)

\method{plot}{krigo}(x, which = NULL, ...)
}
\arguments{
\item{object, x}{A fit from \code{\link{krigo}}.}
\item{part}{\code{"trend"}, or \code{"parameters"} for those of the kernel, noise and transform.}
\item{which}{\code{"variogram"}, \code{"validation"} or both. By default those that suit the model.}
\item{\dots}{For \code{plot()}, graphical parameters.}
}
\value{
\code{summary()} gives a list with the data frames \code{parameters}, \code{trend} and \code{audit}.

\code{coef()} gives named numbers on the model's scale. A factor's are named as \code{soil=2}, and
are offsets from the class of the first reading.

\code{logLik()} is by the fit's \code{method}. To compare trends, as with \code{AIC()}, fit by
\code{"ml"}.
}
\examples{
data(meuse, package = "sp")
fit <- krigo(log(zinc) ~ sqrt(dist) + ffreq, meuse)
summary(fit)
coef(fit, "parameters")
plot(fit)
}
