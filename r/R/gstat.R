# The kernel of a variogram model from gstat::vgm() or gstat::fit.variogram().

gstat_kernel <- function(variogram) {
  terms <- variogram[
    variogram$model != "Err" & !(variogram$model == "Nug" & variogram$psill %in% 0),
  ]
  paste(vapply(split(terms, seq_len(nrow(terms))), gstat_term, ""), collapse = " + ")
}

# A sill or a range that is NA there is left to be fitted.
gstat_term <- function(term) {
  model <- as.character(term$model)
  kernels <- c(
    Nug = "nugget",
    Exp = "exponential",
    Sph = "spherical",
    Gau = "gaussian",
    Mat = "matern",
    Ste = "matern"
  )
  if (!model %in% names(kernels)) {
    refuse(
      "gstat's model \"", model, "\" has no kernel here. Use ", listed(names(kernels), "or"), "."
    )
  }
  length <- term$range * switch(model, Gau = , Ste = sqrt(0.5), Mat = sqrt(2 * term$kappa), 1)
  digits <- function(x) if (anyNA(x)) NA else toString(sprintf("%.17g", x))
  parameters <- c(variance = digits(term$psill))
  if (kernels[[model]] == "matern") {
    parameters["nu"] <- digits(term$kappa)
  }
  if (model != "Nug" && term$ang2 == 0 && term$ang3 == 0 && term$anis2 == 1) {
    parameters["length"] <- digits(length)
    if (term$anis1 != 1) {
      parameters[c("azimuth", "ratio")] <- c(digits(term$ang1), digits(term$anis1))
    }
  } else if (model != "Nug") {
    # in a solid; gstat's dip rises
    parameters["length"] <- paste0("[", digits(length * c(1, term$anis1, term$anis2)), "]")
    dip <- if (term$ang2 > 180) 360 - term$ang2 else -term$ang2
    parameters[c("azimuth", "dip", "roll")] <- c(digits(term$ang1), digits(dip), digits(term$ang3))
  }
  parameters <- parameters[!is.na(parameters)]
  stated <- if (length(parameters)) {
    paste0("(", toString(paste0(names(parameters), "=", parameters)), ")")
  }
  paste0(kernels[[model]], stated)
}
