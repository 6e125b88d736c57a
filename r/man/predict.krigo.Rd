\name{predict.krigo}
\alias{predict.krigo}
\alias{simulate.krigo}
\alias{krigo_gradient}
\title{Predict, simulate and differentiate}
\description{
\code{predict()} gives the forecast at each target, \code{simulate()} joint draws, and
\code{krigo_gradient()} the slope of the mean.
}
\usage{
\method{predict}{krigo}(object, newdata = NULL, above = NULL, quantiles = NULL, block = NULL,
        of = NULL, time = NULL, covariates = NULL, terms = NULL, bounds = FALSE, ...)

\method{simulate}{krigo}(object, nsim = 1, seed = NULL, newdata = NULL, block = NULL, of = NULL,
         time = NULL, covariates = NULL, ...)

krigo_gradient(fit, newdata = NULL, sd = FALSE, of = NULL, time = NULL, covariates = NULL)
}
\arguments{
\item{object, fit}{A fit from \code{\link{krigo}}.}
\item{newdata}{The targets: a data frame, or points, polygons or a grid of sf, sp, stars or terra.
  By default the fit's own rows.}
\item{above}{A limit, or one for each variable. Adds the probability of exceeding it.}
\item{quantiles}{Levels such as \code{c(0.05, 0.95)}. Adds the columns \code{q0.05} and \code{q0.95}.}
\item{block}{The side of a box about each target to average over, or one side for each coordinate,
  in the readings' units. \code{TRUE} takes a grid's cells.}
\item{of}{What results describe: \code{"field"} or \code{"reading"}. By default a reading if the noise
  was fitted, since it may be real variation, and else the field.}
\item{time}{One time for all targets, in place of a column or a dimension of stars.}
\item{covariates}{A grid of stars or terra, which is sampled for the terms that are no columns of
  \code{newdata}, and all over each polygon or block.}
\item{terms}{Parts of the model to predict by themselves, such as \code{"trend"} or
  \code{"periodic"}. Gives the mean and sd of their sum, on the model's scale.}
\item{bounds}{Whether to add the proven bounds on round-off, \code{mean_bound} and
  \code{variance_bound}.}
\item{nsim}{The number of draws.}
\item{seed}{The same seed gives the same draws. By default it is drawn from R's random numbers.}
\item{sd}{Whether to add the sd of each slope.}
\item{\dots}{Must be empty.}
}
\details{
Targets in another reference system than the readings' are transformed for the computation, and
come back as they were. A target that lacks a coordinate or a covariate gets NA, and so does a
grid's cell that is NA in every layer.
}
\value{
An object of the kind of \code{newdata}. A table keeps its own columns, but for those of the same
name as a result, and a grid has only the results. \code{\link{krigo_audit}} gives its audit.

\code{predict()} adds \code{mean}, \code{sd} (of the field) and \code{sd_obs} (of a new reading).
Unless the model is stated in full, Gaussian and untransformed, \code{median} and the 95\% interval
from \code{lower} to \code{upper} follow. A polygon gets its \code{area}, the \code{mean}, \code{sd}
and interval of its average, and its \code{total}; with \code{above}, also \code{area_above}.

\code{simulate()} adds \code{sim_1}, \code{sim_2} and so on. \code{krigo_gradient()} adds \code{d_x},
\code{d_y} and so on, with covariates held still; on the sphere they are per km east and north.

With several variables each column has its variable's name in front, as in \code{zinc_mean}.
}
\examples{
data(meuse, meuse.grid, package = "sp")
fit <- krigo(zinc ~ sqrt(dist), meuse, transform = "log")
cells <- meuse.grid[1:4, c("x", "y", "dist")]
predict(fit, cells, above = 500)
simulate(fit, 3, seed = 1, newdata = cells)
krigo_gradient(fit, cells)
}
