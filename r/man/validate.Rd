\name{validate}
\alias{validate}
\title{Score a model on readings that it has not seen}
\description{
Predicts each site without its readings, or a test set, and says whether the intervals hold. The
kernel is not fitted again; the trend is estimated anew each time.
}
\usage{
validate(fit, folds = NULL, groups = NULL, gap = NULL, hide = NULL, test = NULL,
         of = NULL, covariates = NULL, seed = NULL)
}
\arguments{
\item{fit}{A fit from \code{\link{krigo}}.}
\item{folds}{Leave out so many random parts of the sites or groups in turn.}
\item{groups}{By row: leave out the rows with one label at a time, such as a survey line.}
\item{gap}{Also hide all readings this near to one left out; in km on the sphere.}
\item{hide}{With several variables, the only one to leave out.}
\item{test}{Other readings to predict, in place of all those.}
\item{of, covariates}{As for \code{\link{predict.krigo}}.}
\item{seed}{For the folds. By default the fit's.}
}
\value{
A list that \code{print()} and \code{plot()} take. Its \code{scores} are \code{rmse}, \code{mae},
\code{crps}, \code{interval_score}, \code{coverage95} and \code{log_score}, and for presence
\code{brier}; with several variables, in one row each. Its \code{predictions} are the rows with
\code{observed}, the columns of \code{predict()}, \code{residual} and \code{zscore}.
}
\examples{
data(meuse, package = "sp")
fit <- krigo(log(zinc) ~ sqrt(dist), meuse)
checked <- validate(fit, folds = 10)
checked
plot(checked)
}
