#include "model/trend.h"

#include "base/text.h"
#include "krigo/rules.h"
#include "numeric/dd.h"
#include "numeric/dense.h"

#include <string.h>

#define LARGEST_COVARIATE 1e150

/* What x + low may miss of a Cartesian coordinate on the sphere, in km. */
#define SPHERE_ERROR (KG_EARTH_RADIUS_KM * 0x1p-96)

static krigo_status check_covariate(krigo_context *context, const krigo_sites *sites,
                                    size_t index) {
    const krigo_covariate *covariate = &sites->covariates[index];
    const char *name = covariate->name ? covariate->name : "";
    if (!covariate->numbers == !covariate->labels) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The covariate '%s' needs either numbers or labels.", name);
    }
    for (size_t i = 0; i < sites->count; i++) {
        if (covariate->numbers ? !(fabs(covariate->numbers[i]) <= LARGEST_COVARIATE)
                               : !covariate->labels[i]) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "The covariate '%s' is missing, or beyond ±1e150, on %s. Fill it in, "
                             "or leave that row out.",
                             name, kg_row_name(sites->lines, i).text);
        }
    }
    return KRIGO_OK;
}

static krigo_status check_covariates(krigo_context *context, size_t wanted,
                                     const krigo_sites *sites) {
    if (sites->covariate_count != wanted) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The model has %zu covariate%s but the sites come with %zu. Give the "
                         "model's covariates, in its order.",
                         wanted, kg_plural(wanted), sites->covariate_count);
    }
    for (size_t c = 0; c < wanted; c++) {
        KG_TRY(check_covariate(context, sites, c));
    }
    return KRIGO_OK;
}

static kg_trend_term numeric_term(const char *name, size_t source, size_t n, const double *values) {
    double lowest = values[0];
    double highest = values[0];
    for (size_t i = 1; i < n; i++) {
        lowest = fmin(lowest, values[i]);
        highest = fmax(highest, values[i]);
    }
    const double spread = highest - lowest;
    return (kg_trend_term){.name = name,
                           .source = source,
                           .centre = lowest + spread / 2,
                           .scale = spread > 1e-150 ? ldexp(1, -ilogb(spread)) : 1};
}

static krigo_status add_term(krigo_context *context, kg_trend *trend, kg_trend_term term) {
    if (trend->count == KRIGO_MAX_TREND_TERMS) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "With '%s' the trend passes its limit of %d terms; a factor takes one for "
                         "each level. Merge levels, or use fewer covariates.",
                         term.name, KRIGO_MAX_TREND_TERMS);
    }
    trend->terms[trend->count++] = term;
    return KRIGO_OK;
}

/* The column of a factor's level: 0 for its baseline, trend->count if the level is new. */
static size_t level_column(const kg_trend *trend, size_t covariate, const char *level) {
    if (strcmp(level, trend->baselines[covariate]) == 0) {
        return 0;
    }
    for (size_t j = 1; j < trend->count; j++) {
        const kg_trend_term *term = &trend->terms[j];
        if (term->level && term->source == covariate && strcmp(term->level, level) == 0) {
            return j;
        }
    }
    return trend->count;
}

static krigo_status add_factor(krigo_context *context, kg_arena *arena, const char *name,
                               size_t source, const krigo_sites *sites, kg_trend *trend) {
    const char *const *labels = sites->covariates[source].labels;
    trend->baselines[source] = kg_copy_text(arena, labels[0]);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 1; i < sites->count; i++) {
        if (level_column(trend, source, labels[i]) == trend->count) {
            const kg_trend_term term = {
                .name = name, .source = source, .level = kg_copy_text(arena, labels[i])};
            KG_TRY(kg_allocated(context, arena));
            KG_TRY(add_term(context, trend, term));
        }
    }
    return KRIGO_OK;
}

/* On the sphere the first three point from the Earth's centre to 0°E, 90°E and the north pole. */
static const char *axis_name(kg_arena *arena, const krigo_model_spec *spec, size_t axis) {
    static const char *const globe[] = {"earth_x_km", "earth_y_km", "earth_z_km"};
    const bool sphere = spec->geometry == KRIGO_SPHERE;
    if (sphere && axis < KG_COUNT(globe)) {
        return globe[axis];
    }
    if (spec->coordinate_names && spec->coordinate_names[axis - sphere]) {
        return spec->coordinate_names[axis - sphere];
    }
    kg_label label = {""};
    kg_append(label.text, sizeof label.text, "coordinate %zu", axis - sphere + 1);
    return kg_copy_text(arena, label.text);
}

krigo_status kg_trend_new(krigo_context *context, kg_arena *arena, const krigo_model_spec *spec,
                          const krigo_sites *sites, const kg_points *points, kg_trend *trend) {
    *trend = (kg_trend){.covariate_count = spec->covariate_count};
    KG_TRY(check_covariates(context, spec->covariate_count, sites));
    if (spec->mean == KRIGO_MEAN_KNOWN) {
        return KRIGO_OK;
    }
    trend->terms = KG_NEW(arena, kg_trend_term, KRIGO_MAX_TREND_TERMS);
    trend->baselines = KG_NEW(arena, const char *, spec->covariate_count);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(add_term(context, trend, (kg_trend_term){.name = "constant"}));
    for (size_t a = 0; spec->mean == KRIGO_MEAN_LINEAR && a < points->dimensions; a++) {
        kg_trend_term term =
            numeric_term(axis_name(arena, spec, a), a, points->count, kg_axis(points, a));
        KG_TRY(kg_allocated(context, arena));
        term.is_axis = true;
        term.error = points->low && a < 3 ? SPHERE_ERROR * term.scale : 0;
        KG_TRY(add_term(context, trend, term));
    }
    for (size_t c = 0; c < spec->covariate_count; c++) {
        const char *name = spec->covariate_names[c];
        const double *numbers = sites->covariates[c].numbers;
        KG_TRY(numbers ? add_term(context, trend, numeric_term(name, c, sites->count, numbers))
                       : add_factor(context, arena, name, c, sites, trend));
    }
    return KRIGO_OK;
}

static void write_numeric(const kg_trend_term *term, const krigo_sites *sites,
                          const kg_points *points, double *high, double *low) {
    const size_t offset = term->source * points->stride;
    const double *values =
        term->is_axis ? points->x + offset : sites->covariates[term->source].numbers;
    const double *rest = term->is_axis && points->low ? points->low + offset : NULL;
    for (size_t i = 0; i < points->count; i++) {
        const kg_dd centred =
            kg_dd_add((kg_dd){values[i], rest ? rest[i] : 0}, kg_dd_of(-term->centre));
        high[i] = centred.hi * term->scale;
        low[i] = centred.lo * term->scale;
    }
}

bool kg_trend_knows_levels(const kg_trend *trend, const krigo_sites *sites, size_t i) {
    bool known = true;
    for (size_t c = 0; trend->baselines && sites->covariates && c < trend->covariate_count; c++) {
        const char *const *labels = sites->covariates[c].labels;
        known &=
            !labels || !trend->baselines[c] || level_column(trend, c, labels[i]) < trend->count;
    }
    return known;
}

static krigo_status write_factor(krigo_context *context, const kg_trend *trend, size_t covariate,
                                 const krigo_sites *sites, double *high) {
    const krigo_covariate *factor = &sites->covariates[covariate];
    for (size_t i = 0; i < sites->count; i++) {
        const size_t column = level_column(trend, covariate, factor->labels[i]);
        if (column == trend->count) {
            return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                             "The factor '%s' has the level '%s' on %s, but no reading has that "
                             "level, so the trend there is undetermined. Add a reading at that "
                             "level, merge it with another, or leave the row out.",
                             factor->name ? factor->name : "", factor->labels[i],
                             kg_row_name(sites->lines, i).text);
        }
        high[i + column * sites->count] = 1;
    }
    return KRIGO_OK;
}

static krigo_status write_columns(krigo_context *context, const kg_trend *trend,
                                  const krigo_sites *sites, const kg_points *points, double *high,
                                  double *low) {
    const size_t n = points->count;
    KG_TRY(check_covariates(context, trend->covariate_count, sites));
    memset(high, 0, n * trend->count * sizeof *high);
    memset(low, 0, n * trend->count * sizeof *low);
    for (size_t c = 0; c < trend->covariate_count; c++) {
        const krigo_covariate *covariate = &sites->covariates[c];
        if (!covariate->labels != !trend->baselines[c]) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "The covariate '%s' holds %s at the readings but not at the targets. "
                             "Spell it the same way in both.",
                             covariate->name ? covariate->name : "",
                             trend->baselines[c] ? "text" : "numbers");
        }
        KG_TRY(covariate->labels ? write_factor(context, trend, c, sites, high) : KRIGO_OK);
    }
    for (size_t i = 0; trend->count > 0 && i < n; i++) {
        high[i] = 1;
    }
    for (size_t j = 1; j < trend->count; j++) {
        if (!trend->terms[j].level) {
            write_numeric(&trend->terms[j], sites, points, high + j * n, low + j * n);
        }
    }
    return KRIGO_OK;
}

krigo_status kg_trend_columns(krigo_context *context, const kg_trend *trend,
                              const krigo_sites *sites, const kg_points *points, double *high,
                              double *low) {
    KG_TRY(write_columns(context, trend->each ? trend->each : trend, sites, points, high, low));
    const size_t n = points->count;
    for (size_t j = trend->each ? trend->count : 0; j-- > 0;) {
        const size_t variable = j / trend->each->count, from = j % trend->each->count;
        for (size_t i = 0; i < n; i++) {
            high[i + j * n] = sites->variables[i] == variable ? high[i + from * n] : 0;
            low[i + j * n] = sites->variables[i] == variable ? low[i + from * n] : 0;
        }
    }
    return KRIGO_OK;
}

const char *krigo_covariate_column(const char *name, size_t *length) {
    const size_t start = strlen("factor(");
    *length = strlen(name);
    if (strncmp(name, "factor(", start) != 0 || name[*length - 1] != ')') {
        return name;
    }
    *length -= start + 1;
    return name + start;
}

static const char *title_of(kg_arena *arena, const kg_trend_term *term) {
    if (!term->level) {
        return term->name;
    }
    const size_t size = strlen(term->name) + strlen(term->level) + 2;
    char *title = KG_NEW(arena, char, size);
    if (title) {
        size_t length = 0;
        const char *column = krigo_covariate_column(term->name, &length);
        kg_append(title, size, "%.*s=%s", (int)length, column, term->level);
    }
    return title;
}

krigo_status kg_trend_for_variables(krigo_context *context, kg_arena *arena,
                                    const krigo_model_spec *spec, const double *units,
                                    kg_trend *trend) {
    const kg_trend *each = KG_COPY(arena, kg_trend, trend, 1);
    trend->terms = KG_NEW(arena, kg_trend_term, KRIGO_MAX_TREND_TERMS);
    KG_TRY(kg_allocated(context, arena));
    trend->each = each;
    trend->units = units;
    trend->count = 0;
    for (size_t j = 0; j < spec->variable_count * each->count; j++) {
        kg_trend_term term = each->terms[j % each->count];
        size_t length = 0;
        const char *column = krigo_covariate_column(term.name, &length);
        char name[512] = "";
        kg_append(name, sizeof name, "%s.%.*s", spec->variable_names[j / each->count], (int)length,
                  column);
        term.name = kg_copy_text(arena, name);
        KG_TRY(kg_allocated(context, arena));
        KG_TRY(add_term(context, trend, term));
    }
    return KRIGO_OK;
}

/* Entry j of a vector of F's coefficients, once each column is no longer centred and scaled. */
static double in_users_units(const kg_trend *trend, const double *v, size_t j) {
    if (trend->each) {
        const size_t own = j % trend->each->count;
        return in_users_units(trend->each, v + j - own, own) * trend->units[j / trend->each->count];
    }
    if (j > 0) {
        return trend->terms[j].level ? v[j] : v[j] * trend->terms[j].scale;
    }
    double constant = v[0];
    for (size_t k = 1; k < trend->count; k++) {
        constant -= v[k] * trend->terms[k].scale * trend->terms[k].centre;
    }
    return constant;
}

krigo_status kg_trend_report(krigo_context *context, const kg_trend *trend, const double *beta,
                             const double *root) {
    const size_t count = trend->count;
    krigo_coefficient terms[KRIGO_MAX_TREND_TERMS];
    kg_arena scratch = {0};
    for (size_t j = 0; j < count; j++) {
        terms[j] = (krigo_coefficient){title_of(&scratch, &trend->terms[j]),
                                       in_users_units(trend, beta, j), 0};
        for (size_t k = 0; k < count; k++) {
            terms[j].sd = hypot(terms[j].sd, in_users_units(trend, root + k * count, j));
        }
    }
    krigo_status status = kg_allocated(context, &scratch);
    if (status == KRIGO_OK) {
        status = kg_set_trend(context, terms, count);
    }
    kg_arena_free(&scratch);
    return status;
}

/* Gram–Schmidt with a second pass. */
double kg_trend_orthonormalise(const kg_trend *trend, size_t term, size_t n, size_t count,
                               double *q) {
    double coefficients[KRIGO_MAX_TREND_TERMS];
    double *column = q + count * n;
    double magnitude = 0; /* of the entries before centring, in which their rounding is relative */
    for (size_t j = 0; j <= term; j++) {
        magnitude += 1 + fabs(trend->terms[j].centre) * trend->terms[j].scale;
    }
    for (int pass = 0; count > 0 && pass < 2; pass++) {
        kg_gemv(1, KG_TRANSPOSED, n, count, 1, q, n, column, 0, coefficients);
        kg_gemv(1, KG_AS_IS, n, count, -1, q, n, coefficients, 1, column);
    }
    const double norm = kg_norm(n, column);
    if (count >= n || !(norm > 8 * KG_UNIT * sqrt((double)n) * magnitude)) {
        return 0;
    }
    for (size_t i = 0; i < n; i++) {
        column[i] /= norm;
    }
    return norm;
}

krigo_status kg_trend_require_rank(krigo_context *context, const kg_trend *trend, size_t n,
                                   const double *columns) {
    if (n < trend->count) {
        return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                         "The trend has %zu unknown terms, which %zu reading%s cannot determine. "
                         "Add readings, or use a simpler mean.",
                         trend->count, n, kg_plural(n));
    }
    kg_arena scratch = {0};
    double *q = KG_COPY(&scratch, double, columns, n * trend->count);
    KG_TRY(kg_allocated(context, &scratch));
    size_t dependent = 0;
    while (dependent < trend->count &&
           kg_trend_orthonormalise(trend, dependent, n, dependent, q) > 0) {
        dependent++;
    }
    kg_arena_free(&scratch);
    if (dependent == trend->count) {
        return KRIGO_OK;
    }
    const kg_trend_term *term = &trend->terms[dependent];
    if (term->is_axis) {
        return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                         "The readings leave a linear trend undetermined: their sites lie on one "
                         "line or plane, so the slope across it is unknown. Use a constant mean, "
                         "or add a reading off that line or plane.");
    }
    return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                     "The readings leave the trend undetermined: among them the covariate '%s'%s%s "
                     "is constant, or follows from the terms before it. Drop that covariate.",
                     term->name, term->level ? " at the level " : "",
                     term->level ? term->level : "");
}
