#include "model/data.h"

#include "base/sort.h"
#include "base/text.h"

#define LARGEST_VALUE 1e100

const char *kg_exposure_objection(const kg_response *response, double exposure) {
    if (response == &kg_binomial_response) {
        return exposure >= 1 && !kg_poisson_response.objection(exposure, 1)
                   ? NULL
                   : "Trials are a whole number from 1 to 1e10";
    }
    return exposure >= 1 / LARGEST_VALUE && exposure <= LARGEST_VALUE
               ? NULL
               : "An exposure is a number above 0, and within 1e±100";
}

static krigo_status take_count(krigo_context *context, const krigo_model *model,
                               const krigo_readings *readings, size_t i, kg_datum *datum) {
    const kg_response *response = model->response;
    const size_t *lines = readings->sites.lines;
    datum->exposure = readings->sites.exposure ? readings->sites.exposure[i] : 1;
    const char *fault = kg_exposure_objection(response, datum->exposure);
    if (fault) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "%s, but that on %s is %g. Correct it, or remove the row.", fault,
                         kg_row_name(lines, i).text, datum->exposure);
    }
    if (kg_is_censored(datum)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The reading on %s is censored, and the %s family takes only plain "
                         "counts. Use the gaussian family, with a transform.",
                         kg_row_name(lines, i).text, response->name);
    }
    fault = response->objection(datum->to, datum->exposure);
    if (fault) {
        return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY, "The value on %s is %.15g, %s.",
                         kg_row_name(lines, i).text, datum->to, fault);
    }
    const kg_law law = {response, response->fitted[1], 0, datum->exposure};
    datum->low = datum->high = datum->to;
    datum->start = response->alone(&law, datum->to).mean - datum->known_mean;
    return KRIGO_OK;
}

typedef struct {
    char text[128];
} place;

/* "on line 5", or "of 'zinc' on line 5" unless `variable` is NULL. */
static place place_of(const char *variable, const size_t *lines, size_t i) {
    place p = {""};
    if (variable) {
        kg_append(p.text, sizeof p.text, "of '%.60s' ", variable);
    }
    kg_append(p.text, sizeof p.text, "on %s", kg_row_name(lines, i).text);
    return p;
}

static krigo_status take_measurement(krigo_context *context, const krigo_model *model,
                                     const char *variable, const size_t *lines, size_t i,
                                     kg_datum *datum) {
    const kg_observation *observation = model->observation;
    const double *limits =
        observation->limited ? observation->limits : (double[]){-INFINITY, INFINITY};
    const bool under = datum->to < limits[0];
    if (under || datum->from > limits[1]) {
        return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                         "The value %s is %g, and the model's %s is %g. Correct it, or %s.",
                         place_of(variable, lines, i).text, under ? datum->to : datum->from,
                         under ? "minimum" : "maximum", limits[!under],
                         model->estimate.min_chosen && under ? "fit a model to these readings"
                                                             : "state a limit that holds");
    }
    const bool open_below = kg_is_censored(datum) && observation->scale && datum->from <= 0;
    if (observation->objection(datum->to)) {
        return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY, "The value %s is %g, %s.",
                         place_of(variable, lines, i).text, datum->to,
                         observation->objection(datum->to));
    }
    datum->from = datum->from <= limits[0] || open_below ? -INFINITY : datum->from;
    datum->to = datum->to >= limits[1] ? INFINITY : datum->to;
    if (isinf(datum->from) && isinf(datum->to)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The reading on %s could be any value that the model allows, so it says "
                         "nothing. Correct it, or remove the row.",
                         kg_row_name(lines, i).text);
    }
    return KRIGO_OK;
}

static krigo_status take(krigo_context *context, const krigo_model *model,
                         const krigo_readings *readings, size_t i, kg_datum *datum) {
    const double value = readings->values[i];
    const double other = readings->other_ends ? readings->other_ends[i] : value;
    if (!(fabs(value) <= LARGEST_VALUE && (isinf(other) || fabs(other) <= LARGEST_VALUE))) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The value on %s is %g, and values must be numbers within ±1e100. Leave "
                         "it out, or use larger units.",
                         kg_row_name(readings->sites.lines, i).text,
                         fabs(value) <= LARGEST_VALUE ? other : value);
    }
    datum->from = fmin(value, other);
    datum->to = fmax(value, other);
    if (model->response->link) {
        return take_count(context, model, readings, i, datum);
    }
    const krigo_model *own = kg_model_at(model, readings->sites.variables, i);
    return take_measurement(context, own, model->variables ? own->spec.value_name : NULL,
                            readings->sites.lines, i, datum);
}

/* A wild reading must not set the scale of a fit's starts. So a start lies no further from the
 * middle four fifths than they span. */
static krigo_status tame_starts(krigo_context *context, kg_arena *scratch, size_t count,
                                kg_datum *data) {
    double *starts = KG_NEW(scratch, double, count);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t i = 0; i < count; i++) {
        starts[i] = data[i].start;
    }
    const size_t *order = kg_rising_order(scratch, starts, count);
    KG_TRY(kg_allocated(context, scratch));
    const double low = starts[order[count / 10]], high = starts[order[count - 1 - count / 10]];
    for (size_t i = 0; low < high && i < count; i++) {
        data[i].start = fmin(fmax(starts[i], 2 * low - high), 2 * high - low);
    }
    return KRIGO_OK;
}

krigo_status kg_data_to_scale(krigo_context *context, const kg_response *response,
                              const kg_observation *observation, size_t count, kg_datum *data) {
    for (kg_datum *d = data; d < data + count; d++) {
        d->low = isinf(d->from) ? d->from : kg_to_model_scale(observation, d->from);
        d->high = isinf(d->to) ? d->to : kg_to_model_scale(observation, d->to);
        d->start = (isinf(d->low)    ? d->high
                    : isinf(d->high) ? d->low
                                     : (d->low + d->high) / 2) -
                   d->known_mean;
    }
    kg_arena scratch = {0};
    const krigo_status status =
        response->owns_noise ? tame_starts(context, &scratch, count, data) : KRIGO_OK;
    kg_arena_free(&scratch);
    return status;
}

/* Those that bound the field on one side only, and those that lie between two ends. */
typedef struct {
    size_t below, above, between;
} census;

static krigo_status describe_counts(krigo_context *context, const krigo_model *model, size_t n,
                                    const kg_datum *data) {
    const bool binomial = model->response == &kg_binomial_response;
    census c = {0};
    for (size_t i = 0; i < n; i++) {
        c.below += data[i].to == 0;
        c.above += binomial && data[i].to == data[i].exposure;
    }
    const bool needs_level =
        model->spec.mean != KRIGO_MEAN_KNOWN || !krigo_model_is_complete(model);
    if (needs_level && (c.below == n || c.above == n)) {
        return KG_REFUSE(
            context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
            "Every %s, which does not say how %s the %s may be. Give more readings, or "
            "state the kernel in full, the noise and the mean as a number.",
            c.below ? "count is 0" : "trial is a success", c.below ? "low" : "high",
            binomial ? "probability" : "rate");
    }
    kg_note(context, "readings_counted",
            "Each reading is a count of the %s family. The kernel and any noise are those of %s.",
            model->response->name, binomial ? "its log-odds" : "its rate's logarithm");
    return KRIGO_OK;
}

static krigo_status describe_measurements(krigo_context *context, const krigo_model *model,
                                          const krigo_readings *readings, const kg_datum *data) {
    const size_t n = readings->sites.count;
    census c = {0};
    for (size_t i = 0; i < n; i++) {
        const double other = readings->other_ends ? readings->other_ends[i] : INFINITY;
        const bool between = isfinite(other) && other != readings->values[i];
        c.below += !between && isinf(data[i].from);
        c.above += !between && isinf(data[i].to);
        c.between += between;
    }
    if (c.below + c.above == n) {
        return KG_REFUSE(
            context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
            "All readings are censored (%zu at or below a limit, %zu at or above one), "
            "so none says how large the quantity is. Give some that were measured%s.",
            c.below, c.above,
            c.below && c.above ? ", or map which side they lie on as 0 and 1" : "");
    }
    if (c.below + c.above + c.between > 0) {
        kg_note(
            context, "readings_censored",
            "Censored readings: %zu at or below a limit, %zu at or above one, and %zu between two.",
            c.below, c.above, c.between);
    }
    if (model->response->owns_noise) {
        kg_note(context, "noise_student", "The noise is Student's t, and σ is its scale.");
    }
    return KRIGO_OK;
}

/* Each variable has its own scale and unit, and needs a reading that was measured. */
static krigo_status to_own_scales(krigo_context *context, const krigo_model *model,
                                  const krigo_sites *sites, kg_datum *data) {
    bool seen[KRIGO_MAX_VARIABLES] = {0}, measured[KRIGO_MAX_VARIABLES] = {0};
    for (size_t i = 0; i < sites->count; i++) {
        kg_datum *d = &data[i];
        const double unit = kg_unit_at(model, sites->variables, i);
        d->known_mean *= unit;
        KG_TRY(kg_data_to_scale(context, model->response,
                                kg_model_at(model, sites->variables, i)->observation, 1, d));
        d->low /= unit, d->high /= unit, d->start /= unit, d->known_mean /= unit;
        seen[sites->variables[i]] = true;
        measured[sites->variables[i]] |= isfinite(d->to - d->from);
    }
    for (size_t v = 0; v < model->variables->count; v++) {
        if (seen[v] && !measured[v]) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "All readings of '%.60s' are censored, so none says how large it is. "
                             "Give some that were measured, or leave that variable out.",
                             model->spec.variable_names[v]);
        }
    }
    return KRIGO_OK;
}

krigo_status kg_data_new(krigo_context *context, kg_arena *arena, const krigo_model *model,
                         const krigo_readings *readings, const double *known_mean,
                         const kg_datum **data) {
    const size_t n = readings->sites.count;
    bool plain = model->response == &kg_normal_response;
    *data = NULL;
    if (n > 0 && model->response->link && model->spec.exposure_name && !readings->sites.exposure) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The model takes each count's exposure or trials from '%.60s', and none "
                         "were given. Give one for each reading.",
                         model->spec.exposure_name);
    }
    for (size_t i = 0; i < n; i++) {
        kg_datum datum = {0};
        KG_TRY(take(context, model, readings, i, &datum));
        plain &= !kg_is_censored(&datum);
    }
    if (plain || n == 0) {
        return KRIGO_OK;
    }
    if (model->spec.noise == KRIGO_NOISE_MATRIX) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_NOISE,
                         "A noise matrix goes only with Gaussian readings that are not censored. "
                         "Give each reading its own noise sd instead.");
    }
    kg_datum *made = KG_NEW(arena, kg_datum, n);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < n; i++) {
        made[i].known_mean = known_mean[i];
        KG_TRY(take(context, model, readings, i, &made[i]));
    }
    *data = made;
    if (model->response->link) {
        return describe_counts(context, model, n, made);
    }
    KG_TRY(describe_measurements(context, model, readings, made));
    return model->variables
               ? to_own_scales(context, model, &readings->sites, made)
               : kg_data_to_scale(context, model->response, model->observation, n, made);
}

kg_datum *kg_data_gather(kg_arena *arena, const kg_datum *data, const size_t *indices,
                         size_t count) {
    kg_datum *some = data ? KG_NEW(arena, kg_datum, count) : NULL;
    for (size_t i = 0; some && i < count; i++) {
        some[i] = data[indices[i]];
    }
    return some;
}
