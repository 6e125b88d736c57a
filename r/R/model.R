# Models without readings. One is the text of its file, `json`, beside the library's description.

described <- function(model, crs = NULL) {
  for (kind in c("geometry", "noise", "time", "method")) {
    model[[kind]] <- enums[[kind]][model[[kind]] + 1]
  }
  model$parameters <- list2DF(model$parameters)
  model$transform[model$transform == "choose"] <- "none"
  model$family[model$family == "choose"] <- "gaussian"
  structure(c(model, list(crs = crs)), class = "krigo_model")
}

# The part of the library's spec that the model's options state.
stated_spec <- function(options, variables = 1) {
  kernel <- options[["kernel"]]
  noise_sd <- options[["noise_sd"]]
  if (inherits(kernel, "variogramModel")) {
    errors <- kernel$psill[kernel$model == "Err"]
    if (length(errors) && !is.null(noise_sd)) {
      refuse("`Err` and `noise_sd` both state the noise. Keep one.")
    }
    noise_sd <- noise_sd %||% sqrt(sum(errors))
    kernel <- gstat_kernel(kernel)
  }
  check_that(kernel, "kernel", "an expression such as \"matern32(length=300)\"", is_word(kernel))
  mean <- options[["mean"]] %||% "constant"
  known <- are_numbers(mean, 1)
  check_that(
    mean,
    "mean",
    "\"constant\", \"linear\" or a number",
    known || (is_word(mean) && mean %in% enums$mean[1:2])
  )
  noise <- noise_kind(noise_sd, options[["noise_cov"]], variables)
  list(
    kernel = kernel,
    noise = enum("noise", noise),
    noise_sd = if (noise == "sd") as.double(noise_sd),
    mean = enum("mean", if (known) "known" else mean),
    known_mean = if (known) mean,
    transform = enum("transform", check_transform(options[["transform"]]) %||% "choose"),
    method = enum("method", check_choice(options[["method"]], "method")),
    family = family_text(options[["family"]]),
    min = check_number(options[["min"]], "min"),
    max = check_number(options[["max"]], "max")
  )
}

check_transform <- function(transform) check_choice(transform, "transform", enums$transform[1:4])

noise_kind <- function(noise_sd, noise_cov, variables) {
  if (!is.null(noise_sd) && !is.null(noise_cov)) {
    refuse("`noise_sd` and `noise_cov` both state the noise. Keep one.")
  }
  common <- is.numeric(noise_sd) && length(noise_sd) %in% c(1, variables)
  if (!is.null(noise_cov)) {
    "matrix"
  } else if (common) {
    "sd"
  } else if (is.null(noise_sd)) {
    "fit"
  } else {
    "per_site"
  }
}

# As in glm(), a family may also be given as poisson or poisson().
family_text <- function(family) {
  if (is.function(family)) {
    family <- evaluating("`family`", family())
  }
  if (inherits(family, "family")) {
    links <- c(gaussian = "identity", poisson = "log", binomial = "logit")
    if (family$family %in% names(links) && family$link != links[[family$family]]) {
      refuse(
        "The ", family$family, " family has the ", links[[family$family]],
        " link here. Drop the other."
      )
    }
    family <- family$family
  }
  check_that(family, "family", "a name such as \"poisson\" or \"student(df=4)\"", is_word(family))
}

refuse_restating <- function(job, saved, options) {
  parts <- c(
    kernel = "kernel",
    mean = "mean",
    transform = "transform",
    method = "method",
    family = "family",
    min = "family",
    max = "family",
    noise_sd = "per_site",
    noise_cov = "matrix",
    geometry = "geometry"
  )
  if (identical(options$geometry, saved$geometry)) {
    options$geometry <- NULL
  }
  for (name in names(parts)) {
    if (
      !is.null(options[[name]]) && !.Call(C_may_restate, job, saved, enum("part", parts[[name]]))
    ) {
      refuse("`model` already settles what `", name, "` states. Keep one of the two.")
    }
  }
}

# The part of the spec that the coordinates settle.
axes_spec <- function(axes) {
  c(
    list(
      coords = axes$coords,
      dimensions = length(axes$coords),
      geometry = enum("geometry", axes$geometry),
      time = axes$clock$kind
    ),
    if (axes$geometry == "plane" && length(axes$places) >= 2) crs_unit(axes$crs)
  )
}

krigo_model <- function(
  kernel,
  noise_sd = NULL,
  mean = "constant",
  transform = "none",
  dimensions = 2,
  geometry = "plane"
) {
  check_number(noise_sd, "noise_sd")
  spec <- stated_spec(list(
    kernel = kernel,
    noise_sd = noise_sd,
    mean = mean,
    transform = transform,
    family = "gaussian"
  ))
  spec$dimensions <- check_whole(dimensions, "dimensions")
  spec$geometry <- enum("geometry", check_choice(geometry, "geometry"))
  job <- local_job()
  described(.Call(C_model_new, job, spec))
}

as_model <- function(model) {
  if (is_word(model)) {
    krigo_read(model)
  } else if (inherits(model, "krigo")) {
    model$model
  } else if (inherits(model, "krigo_model")) {
    model
  } else {
    refuse_value(model, "model", "a fit, a krigo_model or the path of a model file")
  }
}

krigo_read <- function(file) {
  if (!is_word(file)) {
    refuse_value(file, "file", "the path of a model file")
  }
  if (!utils::file_test("-f", file)) {
    refuse("There is no model file ", file, ". Check the path.")
  }
  bytes <- readBin(normalizePath(file), "raw", file.size(file))
  byte_order_mark <- as.raw(c(0xef, 0xbb, 0xbf))
  if (identical(bytes[1:3], byte_order_mark)) {
    bytes <- bytes[-(1:3)]
  }
  job <- local_job()
  described(.Call(C_model_read, job, bytes))
}

# The file is replaced whole or not at all.
krigo_write <- function(model, file) {
  json <- charToRaw(as_model(model)$json)
  if (!is_word(file)) {
    refuse_value(file, "file", "the path of a model file")
  }
  draft <- tempfile(".krigo", dirname(file))
  on.exit(unlink(draft))
  failed <- function(e) {
    message <- paste0("Could not write ", file, ": ", conditionMessage(e), ".")
    signal_refusal(
      "failed",
      message,
      as_audit(list(finding = "output", verdict = "fail", code = "failed", message = message))
    )
  }
  tryCatch(
    {
      writeBin(json, draft)
      stopifnot("the disk is full" = file.size(draft) == length(json))
      file.rename(draft, file)
    },
    error = failed,
    warning = failed
  )
  invisible(model)
}
