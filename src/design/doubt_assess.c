/* The doubt that a design leaves at every site, a block of sites at a time. */
#include "design/assess.h"
#include "design/doubt.h"
#include "design/failures.h"

#include <string.h>

enum { SITES_A_STEP = 2048, FEWEST_PATTERNS = 16, MOST_PATTERNS = 65536 };

static const double pattern_work = 4e9;

typedef struct {
    const kg_network *network;
    const size_t *sites;
    size_t count;
    kg_failures failures;
    double *outcomes; /* the value under each pattern */
    kg_course *course;
    double *after;

    size_t model;
    kg_doubt doubt; /* whose candidates are the design's sites */
    double *block;
    kg_sensors sensors;
    bool *failed;
    double *root, *learnt, *shares;
} survey;

/* All sensors working: the doubt at each site, and how far round-off can move it. An error of
 * η·sᵢ·sⱼ in each covariance moves r by η·s², with s as in sensors.h for all sensors. */
static krigo_status survey_working(krigo_context *context, survey *s, size_t first, double weight) {
    const kg_doubt *doubt = &s->doubt;
    const kg_field *field = doubt->existing.field;
    const size_t rows = doubt->targets, k = s->count;
    const double share = 1 / (double)s->network->model_count;
    const double eta =
        2 * kg_backward_error(field->error + field->trend.error, s->network->existing + k);
    for (size_t j = 0; j < k; j++) {
        for (size_t t = 0; t < rows; t++) {
            s->learnt[t + j * rows] = doubt->cross[j + t * k];
        }
    }
    KG_TRY(kg_sensors_whiten(context, &s->sensors, rows, s->learnt, doubt->scale));
    for (size_t t = 0; t < rows; t++) {
        const kg_curve *curve = &doubt->curves[t];
        const double error = eta * doubt->scale[t];
        double r = 1;
        for (size_t j = 0; j < k; j++) {
            r -= s->learnt[t + j * rows] * s->learnt[t + j * rows];
        }
        s->after[first + t] += share * fmax(kg_doubt_left(curve, r), 0);
        s->course->roundoff +=
            weight * (KG_CURVE_ERROR + fabs(kg_doubt_left(curve, fmin(r + error, 1)) -
                                            kg_doubt_left(curve, r - error)));
    }
    return KRIGO_OK;
}

static krigo_status survey_pattern(krigo_context *context, survey *s, size_t index, double weight) {
    const kg_doubt *doubt = &s->doubt;
    const size_t rows = doubt->targets;
    const double chance = kg_failures_pattern(&s->failures, index, s->failed);
    if (s->failures.probability > 0 &&
        !kg_doubt_whiten(kg_threads_for(context, s->count), doubt, NULL, s->count, s->failed,
                         s->block, s->root, s->learnt)) {
        return KG_REFUSE_SINGULAR(context, s->network, s->sites[0]);
    }
    double sum = 0;
    for (size_t j = 0; j <= s->count; j++) {
        sum = 0;
        for (size_t t = 0; t < rows; t++) {
            s->shares[t] = j ? s->shares[t] - pow(s->learnt[t + (j - 1) * rows], 2) : 1;
            sum += weight * kg_doubt_left(&doubt->curves[t], s->shares[t]);
        }
        s->course->values[j] += chance * sum;
    }
    s->outcomes[index] += sum;
    s->course->model_values[s->model] += chance * sum * (double)s->network->model_count;
    return kg_progress(context, "scoring", (double)index / (double)s->failures.count);
}

static krigo_status survey_model(krigo_context *context, kg_arena *scratch, survey *s,
                                 const kg_network *chosen) {
    const kg_network *network = s->network;
    const size_t k = s->count;
    kg_doubt *doubt = &s->doubt;
    kg_gram sigma;
    KG_TRY(kg_doubt_new(context, scratch, chosen, &chosen->fields[s->model], SITES_A_STEP, &sigma,
                        doubt));
    kg_doubt_block(doubt, NULL, k, 0, s->block, &(double){0});
    double *root = KG_COPY(scratch, double, s->block, k *k);
    KG_TRY(kg_sensors_of_block(context, scratch, network, s->sites, k, root, &s->sensors));
    for (size_t j = 0; j < k; j++) {
        const double of_trend = fmax(s->block[j + j * k] - sigma.diagonal[j], 0);
        s->sensors.spread[j] = sqrt(sigma.scale[j]) + doubt->trend_spread * sqrt(of_trend);
    }
    const double weight = 1 / (double)((network->count - network->focus) * network->model_count);
    for (size_t first = 0; first < network->count; first += doubt->targets) {
        const bool counts = first >= network->focus;
        const size_t rows =
            kg_min(SITES_A_STEP, (counts ? network->count : network->focus) - first);
        KG_TRY(kg_doubt_reach(context, doubt, &network->fields[s->model], first, rows));
        KG_TRY(survey_working(context, s, first, counts ? weight : 0));
        for (size_t index = 0; counts && index < s->failures.count; index++) {
            KG_TRY(survey_pattern(context, s, index, weight));
        }
    }
    return KRIGO_OK;
}

krigo_status kg_assess_doubt(krigo_context *context, kg_arena *arena, const kg_network *network,
                             const kg_design_objective *objective, const size_t *sites,
                             size_t count, kg_course *course, double *after) {
    const size_t k = count, e = network->existing;
    const double targets = (double)((network->count - network->focus) * network->model_count);
    const double each = targets * (double)(k + 1) * ((double)k / 8 + 20) + 1000;
    const size_t most = (size_t)fmin(MOST_PATTERNS, fmax(FEWEST_PATTERNS, pattern_work / each));
    survey s = {.network = network,
                .sites = sites,
                .count = k,
                .failures = kg_failures_new(objective->failure, k, most, ~objective->seed),
                .outcomes = KG_NEW(arena, double, most),
                .course = course,
                .after = after,
                .block = KG_NEW(arena, double, k *k),
                .failed = KG_NEW(arena, bool, k),
                .root = KG_NEW(arena, double, k *k),
                .learnt = KG_NEW(arena, double, SITES_A_STEP *k),
                .shares = KG_NEW(arena, double, SITES_A_STEP)};
    size_t *listed = KG_NEW(arena, size_t, k + e);
    KG_TRY(kg_course_new(context, arena, network->model_count, k, course));
    for (size_t i = 0; i < k + e; i++) {
        listed[i] = i < k ? sites[i] : network->candidates + i - k;
    }
    kg_network chosen;
    KG_TRY(kg_network_select(context, arena, network, listed, k, k + e, &chosen));
    for (; s.model < network->model_count; s.model++) {
        kg_arena scratch = {0};
        const krigo_status status = survey_model(context, &scratch, &s, &chosen);
        kg_arena_free(&scratch);
        KG_TRY(status);
    }
    course->base = course->values[0];
    for (size_t j = 0; j < k; j++) {
        course->gains[j] = course->values[j] - course->values[j + 1];
    }
    course->sampling_error = kg_failures_error(&s.failures, s.outcomes, course->values[k], 1);
    return KRIGO_OK;
}
