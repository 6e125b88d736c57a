\name{place}
\alias{place}
\title{Choose where the next sensors should go}
\description{
Chooses among candidate sites, with a true bound on the best design; or names the sensors that can go.
}
\usage{
place(model, candidates = NULL, k = NULL, existing = NULL, targets = NULL,
      criterion = NULL, cost = NULL, budget = NULL, target_sd = NULL, above = NULL,
      of = NULL, drop = NULL, keep = NULL, evaluate = NULL, noise_sd = NULL,
      failure = 0, greedy = FALSE, known_mean = FALSE, coords = NULL, geometry = NULL,
      covariates = NULL, missing = NULL, engine = "auto", neighbors = NULL, seed = 0,
      threads = NULL, tolerance = 1e-6)
}
\arguments{
\item{model}{A fit, a \code{\link{krigo_model}}, the path of a model file or a covariance matrix.
  Over a list of models or of matrices, the criterion is their mean.}
\item{candidates}{The sites that may take a sensor: a data frame, points or a grid. With \code{drop},
  the map that matters.}
\item{k}{The number of new sensors.}
\item{existing}{The sites that have a sensor. By default a fit's readings; \code{FALSE} for none.}
\item{targets}{Sites that matter, but cannot take a sensor.}
\item{criterion}{\code{"mi"} (mutual information), \code{"entropy"} or \code{"variance"}. By default
  the last with \code{target_sd} or \code{drop}, and else the first.}
\item{cost, budget}{In place of \code{k}: each candidate's cost, by row, and what all may cost.}
\item{target_sd}{In place of \code{k}: as few sensors as bring the mean sd down to this.}
\item{above, of}{Sample to settle where a fit's quantity exceeds this limit. \code{of} is as for
  \code{\link{predict.krigo}}.}
\item{drop, keep}{The number of existing sensors that are to go, and the rows of those that may not.}
\item{evaluate}{Sites to score, with no search.}
\item{noise_sd}{The sensors' noise in place of the model's: one number, or by row.}
\item{failure}{The probability that a new sensor fails.}
\item{greedy}{Whether to take the plain greedy design, and not improve it.}
\item{known_mean}{Whether to leave the trend's uncertainty out of the sds.}
\item{coords, geometry, covariates, missing, engine, neighbors, seed, threads, tolerance}{As for
  \code{\link{krigo}}.}
}
\details{
\code{existing}, \code{targets} and \code{evaluate} are each a table of coordinates or of ids, or
rows of \code{candidates}: their numbers, a logical vector, or a formula such as \code{~ active}.
Under a transform, sds are on the model's scale.
}
\value{
A list that \code{print()} and \code{plot()} take. \code{sites} has the chosen \code{rows}, each with
its \code{order}, its \code{gain} or \code{loss}, and the \code{value} and \code{mean_sd} so far. No
design beats \code{bound}; this one has \code{value}, and at least \code{share} of the best possible.
\code{sd_before} and \code{sd_after} are the field's at each candidate. \code{roundoff},
\code{approximation} and \code{sampling_error} are three separate errors in \code{value}.
}
\examples{
data(meuse, meuse.grid, package = "sp")
fit <- krigo(log(zinc) ~ sqrt(dist), meuse)
design <- place(fit, meuse.grid[seq(1, 3103, 10), ], k = 4, criterion = "variance")
design
plot(design)
}
