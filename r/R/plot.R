# Pictures, in base graphics. Maps are left to the packages whose objects predict() returns.

inks <- c(point = "#1f4e79", model = "#c0392b", band = "#dde3ea", faint = "#9aa5b1")

# An empty frame, in which the user's arguments win over the defaults.
frame_with <- function(defaults, ...) {
  do.call(
    graphics::plot,
    Reduce(utils::modifyList, list(defaults, list(...)), list(type = "n", bty = "l"))
  )
}

# Splits the page until the caller is left.
local_panels <- function(count, caller = parent.frame()) {
  if (count > 1) {
    before <- graphics::par(mfrow = rev(grDevices::n2mfrow(count)))
    do.call(on.exit, list(as.call(list(graphics::par, before)), add = TRUE), envir = caller)
  }
}

plot.krigo <- function(x, which = NULL, ...) {
  choices <- c("variogram", "validation")
  check_that(
    which,
    "which",
    "\"variogram\", \"validation\" or both",
    length(which) && all(which %in% choices)
  )
  # The library makes no variogram of counts, nor of many censored readings.
  lags <- if (is.null(which)) {
    tryCatch(krigo_variogram(x), krigo_invalid_input = function(e) NULL)
  } else if ("variogram" %in% which) {
    krigo_variogram(x)
  }
  if (is.null(which) && !is.null(lags$first)) {
    which <- "variogram"
  }
  checked <- if ("validation" %in% (which %||% choices)) validate(x)
  if (!is.null(lags) && !is.null(checked) && is.null(lags$first)) {
    local_panels(3)
    variogram_panel(lags, attr(lags, "scale"), "Variogram", ...)
    validation_panels(list2DF(checked$by_reading), ...)
  } else {
    if (!is.null(lags)) {
      plot(lags, ...)
    }
    if (!is.null(checked)) plot(checked, ...)
  }
  invisible(x)
}

plot.krigo_variogram <- function(x, ...) {
  titles <- if (!is.null(x$first)) {
    ifelse(x$first == x$second, x$first, paste(x$first, "with", x$second))
  }
  if (!is.null(x$azimuth)) {
    titles <- trimws(paste(
      titles,
      ifelse(is.na(x$azimuth), "All directions", paste("Azimuth", shown(x$azimuth)))
    ))
  }
  titles <- titles %||% rep("Variogram", nrow(x))
  local_panels(length(unique(titles)))
  for (title in unique(titles)) {
    variogram_panel(x[titles == title, ], attr(x, "scale"), title, ...)
  }
  invisible(x)
}

# With a time, one curve for each lag in time, and no band.
variogram_panel <- function(lags, scale, title, ...) {
  curves <- split(lags, lags$time_lag %||% 0)
  band <- if (length(curves) == 1) lags[!is.na(lags$lower %||% NA), ]
  frame_with(
    list(
      x = range(0, lags$distance),
      y = range(0, lags$semivariance, lags$model, band$upper, na.rm = TRUE),
      main = title,
      xlab = "Distance",
      ylab = paste(c("Semivariance", scale), collapse = " of ")
    ),
    ...
  )
  if (NROW(band)) {
    graphics::polygon(
      c(band$distance, rev(band$distance)),
      c(band$lower, rev(band$upper)),
      col = inks["band"],
      border = NA
    )
  }
  colours <- grDevices::hcl.colors(length(curves) + 1)
  for (k in seq_along(curves)) {
    own <- curves[[k]]
    colour <- if (length(curves) == 1) inks[c("point", "model")] else colours[c(k, k)]
    if (!is.null(own$model)) {
      graphics::lines(own$distance, own$model, col = colour[2], lwd = 2)
    }
    graphics::points(own$distance, own$semivariance, pch = 19, col = colour[1])
  }
  if (length(curves) > 1) {
    graphics::legend(
      "bottomright",
      shown(as.double(names(curves))),
      col = colours,
      pch = 19,
      title = "Time lag",
      ncol = 3,
      bty = "n",
      cex = 0.8
    )
  } else if (!is.null(lags$model)) {
    keys <- seq_len(1 + (NROW(band) > 0))
    graphics::legend(
      "bottomright",
      c("model", "95% band")[keys],
      col = inks[c("model", "band")],
      lwd = c(2, 8)[keys],
      bty = "n"
    )
  }
}

plot.krigo_validation <- function(x, ...) {
  readings <- list2DF(x$by_reading)
  readings <- readings[!is.na(readings$mean), ]
  variables <- unique(readings$variable)
  local_panels(2 * length(variables))
  for (variable in variables) {
    validation_panels(readings[readings$variable == variable, ], ...)
  }
  invisible(x)
}

validation_panels <- function(readings, ...) {
  against_diagonal <- function(x, y, ...) {
    both <- range(x, y, finite = TRUE)
    frame_with(list(x = both, y = both), ...)
    graphics::abline(0, 1, col = inks["model"], lwd = 2)
    graphics::points(x, y, pch = 19, cex = 0.6, col = grDevices::adjustcolor(inks["point"], 0.6))
  }
  panel <- function(x, y, labels) {
    do.call(against_diagonal, c(list(x, y), utils::modifyList(labels, list(...))))
  }
  panel(
    readings$mean,
    readings$observed,
    list(main = readings$variable[1], xlab = "Predicted without the reading", ylab = "Observed")
  )
  scores <- sort(readings$zscore)
  if (length(scores)) {
    panel(
      stats::qnorm(stats::ppoints(length(scores))),
      scores,
      list(main = "Calibration", xlab = "Normal quantile", ylab = "Z-score")
    )
  }
}

plot.krigo_design <- function(x, ...) {
  map <- x$map
  if (length(map$axes$places) < 2) {
    frame_with(
      list(
        x = x$sites$order,
        y = x$sites$value,
        type = "b",
        pch = 19,
        xlab = "Sensors",
        ylab = "Value"
      ),
      ...
    )
    return(invisible(x))
  }
  points <- map$coordinates[, 1:2]
  aspect <- if (map$axes$geometry == "sphere") 1 / cospi(mean(range(points[, 2])) / 180) else 1
  frame_with(
    list(x = points, asp = aspect, xlab = map$axes$places[1], ylab = map$axes$places[2]),
    ...
  )
  sensors <- map$roles %in% c("existing", "kept")
  graphics::points(points[!sensors, , drop = FALSE], pch = 16, cex = 0.4, col = inks["faint"])
  graphics::points(points[sensors, , drop = FALSE], pch = 17, cex = 0.8, col = inks["point"])
  chosen <- points[map$chosen, , drop = FALSE]
  graphics::points(chosen, pch = 19, cex = 2.2, col = inks["model"])
  if (nrow(chosen)) {
    graphics::text(chosen, labels = seq_len(nrow(chosen)), col = "white", cex = 0.7, font = 2)
  }
  keys <- c(any(!sensors), any(sensors), TRUE)
  graphics::legend(
    "bottom",
    c("site", "sensor", if (x$dropped) "to drop" else "new")[keys],
    pch = c(16, 17, 19)[keys],
    col = inks[c("faint", "point", "model")][keys],
    horiz = TRUE,
    bty = "n",
    inset = 1,
    xpd = TRUE
  )
  invisible(x)
}
