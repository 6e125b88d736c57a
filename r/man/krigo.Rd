\name{krigo}
\alias{krigo}
\title{Fit a kriging model}
\description{
Fits whatever the arguments leave open, conditions on the readings, and audits the result. What is
stated is fixed. With no kernel, noise or known mean, krigo chooses a kernel, and where the readings
call for it a transform or a family.
}
\usage{
krigo(formula, data, kernel = NULL, noise_sd = NULL, mean = NULL, transform = NULL,
      family = NULL, coords = NULL, time = NULL, geometry = NULL, crs = NULL,
      covariates = NULL, min = NULL, max = NULL, censored = NULL, upper = NULL,
      exposure = NULL, trials = NULL, noise_cov = NULL, missing = NULL, method = NULL,
      model = NULL, plug_in = FALSE, targets = NULL, engine = "auto", neighbors = NULL,
      seed = 0, threads = NULL, tolerance = 1e-6)
}
\arguments{
\item{formula}{The quantity to be mapped and its trend, as in \code{log(zinc) ~ sqrt(dist)}. With
  \code{model} it may be left out.}
\item{data}{The readings: a data frame, or points or a grid of sf, sp, stars or terra.}
\item{kernel}{An expression such as \code{"matern32(length=300) + nugget"}, or a variogram model
  from \code{gstat::vgm()}, which states the noise too: its \code{Err}, or else 0.}
\item{noise_sd}{The sd of a reading's error: one number, 0 for exact readings; one for each
  variable; or by row. By default it is fitted.}
\item{mean}{\code{"constant"} (the default), \code{"linear"} in the coordinates, or a known mean.}
\item{transform}{The scale to model: \code{"none"}, \code{"log"}, \code{"sqrt"} or \code{"boxcox"}.
  Results stay in the units of the formula's left side.}
\item{family}{\code{"gaussian"}, \code{"student"}, \code{"student(df=4)"}, \code{"poisson"},
  \code{"negbin"} or \code{"binomial"}.}
\item{coords}{The columns of coordinates, as \code{c("x", "y", "depth")} or \code{~ x + y + depth}.
  By default the geometry, or else x and y, or else lon and lat. A geometry's own coordinates go by
  those names too.}
\item{time}{The column of times: numbers, or dates or a difftime, whose lags are counted in days.
A date alone is its midnight in UTC. For a series
  with no places, give it as \code{coords} too.}
\item{geometry}{\code{"plane"} or \code{"sphere"}. By default longitude and latitude are on the
  sphere, with lengths in km. Stating it confirms that the coordinates' units are as meant.}
\item{crs}{The reference system of data that name none, in any form that \code{sf::st_crs()} takes.}
\item{covariates}{A grid of stars or terra, which is sampled for the terms that are no columns.}
\item{min, max}{What the quantity cannot pass. A reading there is at or beyond it.}
\item{censored}{By row: where it is true, the value is a detection limit.}
\item{upper}{By row: each reading lies between the left side and this. NA is no limit.}
\item{exposure, trials}{By row: the time or area behind each count, and for \code{"binomial"} how
  many were tried. Results are rates or probabilities.}
\item{noise_cov}{The covariance matrix of the errors of the rows of \code{data}.}
\item{missing}{Codes that mean no value, such as \code{c(-9999, "MM")}. Other numbers that look like
  codes are refused, unless it has \code{"none"}.}
\item{method}{The likelihood to maximise: \code{"reml"} (the default) or \code{"ml"}.}
\item{model}{A fit, a \code{\link{krigo_model}} or the path of a model file, in place of the model's
  arguments. Its parameters are kept, and its trend is estimated anew.}
\item{plug_in}{Whether to take the best parameters as known, without their uncertainty.}
\item{targets}{What is to be predicted, so that the choice of a kernel and an approximate engine
  can suit it.}
\item{engine}{\code{"auto"}, \code{"exact"}, \code{"vecchia"} or \code{"hilbert"}.}
\item{neighbors}{For \code{"vecchia"}. By default as many as accuracy needs.}
\item{seed}{For whatever is random in fitting. R's own random numbers are not used.}
\item{threads}{The most to use. By default all cores.}
\item{tolerance}{The largest relative bound on round-off to accept.}
}
\details{
The left side is the quantity that is mapped. So \code{log(zinc) ~ 1} gives results on the log
scale, and no further transform is chosen on top of a logarithm, root or logit that is written
there. For results in the data's units, write \code{zinc ~ 1} with \code{transform = "log"}. Text
such as \code{"<0.5"} is a censored reading. \code{cbind(a, b)} kriges several variables together,
and NA there was not measured; under the binomial family it holds successes and failures.

The right side works as in \code{lm()}, with factors, \code{poly()} and interactions, and always has
a constant. A dot there is the other columns, and not a geometry's coordinates. A term such as
\code{I(x - mean(x))} would change its meaning in new data, and is refused; \code{scale()} keeps its
own. Rows that lack a value, a coordinate or a covariate are left out with a warning.

An argument that goes by row is a column's name, a formula such as \code{~ error / 2}, or a vector.
Only the first two can be read from new data. There, dates, difftimes and columns of the package units
are converted to the readings' time zone and unit.
}
\value{
A fit of the class \code{krigo}, which holds the \code{model}, the \code{audit} and a copy of the
data. It can be saved with \code{saveRDS()} and used in forked processes.
}
\seealso{\code{\link{predict.krigo}}, \code{\link{summary.krigo}}, \code{\link{validate}}}
\examples{
data(meuse, package = "sp")
krigo(log(zinc) ~ sqrt(dist), meuse)

# Non-detects, with results in mg/kg.
krigo(cadmium ~ 1, meuse, transform = "log", censored = ~ cadmium <= 0.2)
}
