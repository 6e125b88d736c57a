\name{krigo_model}
\alias{krigo_model}
\alias{krigo_read}
\alias{krigo_write}
\title{State, read and write a model}
\description{
A model has no readings. \code{\link{krigo}} applies one to data, and \code{\link{place}}
designs for it. Its file is the one that the command line and Python read and write.
}
\usage{
krigo_model(kernel, noise_sd = NULL, mean = "constant", transform = "none",
            dimensions = 2, geometry = "plane")

krigo_read(file)

krigo_write(model, file)
}
\arguments{
\item{kernel, noise_sd, mean, transform, geometry}{As for \code{\link{krigo}}.}
\item{dimensions}{The number of coordinates.}
\item{file}{The path of a model file.}
\item{model}{A fit or a model.}
}
\details{
The file names an expression as it was written, such as \code{log(zinc)} or \code{sqrt(dist)}, so the
command line looks for columns of just those names. Names in a file are never run as code: to apply
such a model in R, give its formula again.
}
\value{
A list of the class \code{krigo_model}, with \code{kernel}, \code{noise_sd}, \code{transform},
\code{family} and \code{parameters}. \code{krigo_write()} returns \code{model}, invisibly.
}
\examples{
data(meuse, package = "sp")
file <- tempfile(fileext = ".json")
krigo_write(krigo(zinc ~ dist, meuse, transform = "log"), file)
krigo_read(file)
coef(krigo(data = meuse[1:100, ], model = file))
}
