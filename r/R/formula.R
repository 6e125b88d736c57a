# The two sides of a formula, and the other things that go by row.

# R's errors in the user's own expressions become refusals.
evaluating <- function(what, code, cure = NULL) {
  tryCatch(code, error = function(e) {
    if (inherits(e, "krigo_error")) {
      stop(e)
    }
    refuse("Could not evaluate ", what, ": ", conditionMessage(e), ".", cure)
  })
}

# Why an expression of a table's columns may have failed. R's own message misleads where a lost
# column has the name of a function, as dist has.
likely_cure <- function(expression, env, frame) {
  outside <- setdiff(all.vars(expression), names(frame))
  lost <- Filter(function(name) is.function(get0(name, env, ifnotfound = c)), outside)
  spoilt <- function(cells) is.character(cells) && any(grepl("^[-0-9. ]+$", cells, useBytes = TRUE))
  text <- names(Filter(spoilt, frame[intersect(all.vars(expression), names(frame))]))
  if (length(lost)) {
    paste0(" The data have no column '", lost[1], "'. Add it, or correct the name.")
  } else if (length(text)) {
    paste0(
      " The column '", text[1], "' is text. Name any codes in it as `missing`; for values such as ",
      "\"<0.5\", put it alone on the left, and give `transform`."
    )
  }
}

name_of <- function(expression) deparse1(expression, backtick = !is.name(expression))

# A source gives one value a row. It is an expression of the first table's `columns`, or a vector.
# Its `name` is what the model file calls it, so only a bare column goes by that column's name.
expression_source <- function(expression, env, frame) {
  columns <- intersect(all.vars(expression), names(frame))
  list(name = name_of(expression), expression = expression, env = env, columns = columns)
}

column_source <- function(table, name, cure) {
  expression_source(as.name(require_columns(table, name, cure)), baseenv(), table$frame)
}

# From an argument that is a column's name, a formula such as ~ a / 2, or a vector.
as_source <- function(value, argument, table) {
  if (is.null(value)) {
    NULL
  } else if (inherits(value, "formula") && length(value) == 2) {
    expression_source(value[[2]], environment(value), table$frame)
  } else if (is_word(value)) {
    column_source(table, value, paste0("Correct `", argument, "`."))
  } else if (is.atomic(value) && length(value) %in% c(1, nrow(table$frame))) {
    list(name = argument, expression = value, env = baseenv(), columns = character())
  } else {
    refuse_value(value, argument, "a column's name, a formula such as ~ a, or one value a row")
  }
}

values_of <- function(source, frame) {
  values <- evaluating(
    source$name,
    eval(source$expression, frame[source$columns], source$env),
    likely_cure(source$expression, source$env, frame)
  )
  if (!is.atomic(values) || NCOL(values) > 1 || !length(values) %in% c(1, nrow(frame))) {
    refuse("'", source$name, "' must have one value for each of the ", nrow(frame), " rows.")
  }
  if (length(values) == 1) rep(values, nrow(frame)) else values
}

numbers_of <- function(source, frame) as_numbers(values_of(source, frame), source$name)

# What depends on other rows, as a - mean(a) does, would mean something else in each table. It shows
# when the halves of a `frame` get other values from `evaluate` than they have in the whole.
require_by_row <- function(name, evaluate, frame) {
  whole <- evaluate(frame)
  for (rows in split(seq_len(nrow(frame)), seq_len(nrow(frame)) > nrow(frame) / 2)) {
    half <- tryCatch(suppressWarnings(evaluate(frame[rows, , drop = FALSE])), error = identity)
    expected <- if (is.matrix(whole)) whole[rows, ] else whole[rows]
    if (!inherits(half, "error") && !isTRUE(all.equal(as.vector(half), as.vector(expected)))) {
      refuse(
        "'", name, "' depends on the other rows, so it would change its meaning in new data. ",
        "Write its constants as numbers, or make it a column."
      )
    }
  }
}

# Whether a source of the first table can be read from a further one.
is_known_in <- function(source, frame) {
  constant <- is.atomic(source$expression) && length(source$expression) == 1
  constant || (length(source$columns) > 0 && all(source$columns %in% names(frame)))
}

require_portable <- function(source, frame) {
  if (is.call(source$expression)) {
    evaluate <- function(rows) suppressWarnings(values_of(source, rows))
    require_by_row(source$name, evaluate, frame[source$columns])
  }
}

# The sources of the `values`, each named for its results, and any of `trials`. As in glm(), under
# the binomial family cbind() holds the successes and the failures.
left_side <- function(formula, frame, binomial) {
  left <- formula[[2]]
  several <- is.call(left) && identical(left[[1]], quote(cbind))
  parts <- if (several) as.list(left)[-1] else list(left)
  trials <- NULL
  if (binomial && length(parts) == 2) {
    trials <- expression_source(call("+", parts[[1]], parts[[2]]), environment(formula), frame)
    parts <- parts[1]
  }
  values <- lapply(parts, expression_source, environment(formula), frame)
  labels <- names(parts) %||% character(length(parts))
  names(values) <- ifelse(nzchar(labels), labels, vapply(values, `[[`, "", "name"))
  if (!length(values) || anyDuplicated(names(values))) {
    refuse("The left side of the formula must name each variable once.")
  }
  list(values = values, trials = trials)
}

# Whoever writes log(zinc) has chosen the scale on which the field is Gaussian, and may count on
# that to go back from it. So no further transform is chosen for them.
states_scale <- function(formula) {
  scales <- c("log", "log1p", "log2", "log10", "sqrt", "asinh", "qlogis", "qnorm")
  any(setdiff(all.names(formula[[2]]), all.vars(formula[[2]])) %in% scales)
}

# A vector by row that the formula finds outside the data becomes a column. Otherwise new data of
# as many rows would silently get the readings' values.
with_outside_vectors <- function(frame, formula) {
  for (name in setdiff(all.vars(formula), names(frame))) {
    value <- get0(name, environment(formula))
    if (nrow(frame) > 1 && NROW(value) == nrow(frame)) {
      if (is.data.frame(value)) {
        refuse("The formula reaches into `", name, "`. Give that as `data`, and drop its name.")
      }
      frame[[name]] <- value
    }
  }
  frame
}

is_class <- function(variable) is.factor(variable) || is.character(variable) || is.logical(variable)

trend_frame <- function(terms, frame) {
  variables <- evaluating(
    "the formula",
    stats::model.frame(terms, frame, na.action = stats::na.pass),
    likely_cure(terms, environment(terms), frame)
  )
  if (nrow(variables) != nrow(frame)) {
    refuse("The formula's terms must have one value for each row. Make them columns of the data.")
  }
  variables
}

# The right side, with what it takes to evaluate it on other tables as lm() would: the terms with
# their bases, and the levels of each factor among the rows that are `used`. NULL if it is 1.
# A dot stands for the other columns, less those that are `implied` by a geometry.
right_side <- function(formula, frame, used = TRUE, implied = NULL) {
  own <- frame[!names(frame) %in% setdiff(implied, all.vars(formula))]
  terms <- evaluating("the formula", stats::delete.response(stats::terms(formula, data = own)))
  if (!attr(terms, "intercept")) {
    refuse("A trend always has a constant. Drop the 0 or -1; for a known mean, give `mean`.")
  }
  if (!is.null(attr(terms, "offset"))) {
    refuse("There are no offsets. For counts give `exposure`; otherwise subtract it on the left.")
  }
  if (!length(attr(terms, "term.labels"))) {
    return(NULL)
  }
  terms <- stats::terms(stats::reformulate(attr(terms, "term.labels"), env = environment(formula)))
  variables <- trend_frame(terms, frame)
  used <- used & stats::complete.cases(variables)
  classes <- vapply(variables, is_class, NA)
  expressions <- as.list(attr(terms, "variables"))[-1]
  columns <- intersect(all.vars(terms), names(frame))
  fixed <- as.list(attr(stats::terms(variables), "predvars"))[-1] # poly() with its basis
  for (k in which(!vapply(fixed, is.name, NA))) {
    evaluate <- function(rows) suppressWarnings(eval(fixed[[k]], rows, environment(formula)))
    require_by_row(names(variables)[k], evaluate, frame[columns])
  }
  list(
    terms = stats::terms(variables),
    levels = lapply(variables[classes], function(variable) levels(factor(variable[used]))),
    columns = columns,
    numeric = intersect(unlist(lapply(expressions[!classes], all.vars)), names(frame))
  )
}

# The right side that reads a saved model's covariates from columns. A name in a model file is
# never parsed, so the file cannot run code.
saved_right_side <- function(table, model, cure) {
  terms <- lapply(model$covariates, function(name) {
    column <- if (is.na(find_columns(table$frame, name))) .Call(C_covariate_column, name) else name
    symbol <- as.name(require_columns(table, column, cure))
    if (column == name) symbol else call("factor", symbol)
  })
  Reduce(function(a, b) call("+", a, b), terms) %||% 1
}

# The library's covariates: labels for a factor by itself, and else the model matrix's columns.
# A level that the readings lack is refused, or if `lenient` is NA.
covariates_of <- function(trend, frame, lenient = FALSE) {
  if (is.null(trend)) {
    return(list())
  }
  if (nrow(frame) == 1) {
    # poly(x, y) takes a single y for its degree
    return(lapply(covariates_of(trend, frame[c(1, 1), , drop = FALSE], lenient), `[`, 1))
  }
  variables <- trend_frame(trend$terms, frame[trend$columns])
  for (name in names(variables)) {
    variables[[name]] <- as_fitted(variables[[name]], name, trend$levels[[name]], lenient)
  }
  members <- attr(trend$terms, "factors") > 0
  design <- NULL
  covariates <- list()
  for (term in seq_len(ncol(members))) {
    own <- variables[members[, term]]
    if (length(own) > 1 || is.matrix(own[[1]])) {
      design <- design %||% design_matrix(trend$terms, variables)
      own <- design[, attr(design, "assign") == term, drop = FALSE]
      covariates[colnames(own)] <- lapply(seq_len(ncol(own)), function(j) unname(own[, j]))
    } else if (is.factor(own[[1]])) {
      bare <- .Call(C_covariate_column, names(own))
      covariates[[paste0("factor(", bare, ")")]] <- as.character(own[[1]])
    } else {
      covariates[[names(own)]] <- as_numbers(own[[1]], names(own))
    }
  }
  covariates
}

# Treatment contrasts, whatever the session's options: all span the same trend.
design_matrix <- function(terms, variables) {
  contrasts <- lapply(Filter(is.factor, variables), function(variable) "contr.treatment")
  evaluating("the formula", stats::model.matrix(terms, variables, if (length(contrasts)) contrasts))
}

as_fitted <- function(variable, name, levels, lenient) {
  if (is.null(levels)) {
    if (is_class(variable) && !all(is.na(variable))) {
      refuse("'", name, "' was numbers in the readings, but here is classes. Give numbers.")
    }
    return(if (is_class(variable)) rep(NA_real_, length(variable)) else variable)
  }
  labels <- as.character(variable)
  new <- which(!is.na(labels) & !labels %in% levels)
  if (length(new) && !lenient) {
    refuse(
      "Row ", new[1], " has the level '", labels[new[1]], "' of '", name, "', which no reading ",
      "has. Merge it with one of ", listed(levels, "or"), ", or set it to NA."
    )
  }
  factor(labels, levels)
}

# A saved model's covariates in its own order and spelling, as indices into those of a formula.
match_covariates <- function(job, model, names) {
  own <- vapply(
    names,
    function(name) {
      bare <- .Call(C_covariate_column, name)
      .Call(C_find_covariate, job, model, if (name %in% model$covariates) name else bare)
    },
    0L
  )
  order <- match(seq_along(model$covariates), own)
  if (anyNA(order)) {
    refuse(
      "The model's trend has '", model$covariates[is.na(order)][1], "'. Add it to the formula."
    )
  }
  order
}
