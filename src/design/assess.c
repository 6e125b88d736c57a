#include "design/assess.h"

#include "design/score.h"
#include "design/trend.h"
#include "numeric/wide.h"

#include <math.h>
#include <string.h>

enum { ROWS_A_STEP = 4096, FEWEST_PATTERNS = 16, MOST_PATTERNS = 32768 };

static const double pattern_work = 5e8;

/* Sites squared times sensors, up to which round-off is measured in extended precision. */
static const double most_measuring = 4e9;

krigo_status kg_course_new(krigo_context *context, kg_arena *arena, size_t models, size_t count,
                           kg_course *course) {
    *course = (kg_course){.values = KG_NEW(arena, double, count + 1),
                          .gains = KG_NEW(arena, double, count),
                          .model_values = KG_NEW(arena, double, models)};
    return kg_allocated(context, arena);
}

static void accumulate(kg_course *course, size_t count, double sign) {
    course->values[0] = course->base;
    for (size_t i = 0; i < count; i++) {
        course->values[i + 1] = course->values[i] + sign * course->gains[i];
    }
}

/* Completes a course with the gains of an objective's first `size` candidates, adding `sign` times
 * each model's merit to its value. The failures are not those that the search saw. */
static krigo_status score(krigo_context *context, kg_arena *arena, kg_design_objective *objective,
                          double sign, kg_course *course) {
    const double each =
        kg_score_work(objective, objective->size + 1, true) * (double)objective->part_count;
    const size_t patterns = (size_t)fmin(MOST_PATTERNS, fmax(FEWEST_PATTERNS, pattern_work / each));
    objective->seed = ~objective->seed;
    kg_scorer scorer;
    KG_TRY(kg_scorer_new(context, arena, objective, patterns, &scorer));
    scorer.merits = objective->terms > 0 ? course->values : NULL;
    kg_score_design(&scorer, NULL, objective->size);
    memcpy(course->gains, scorer.gains, objective->size * sizeof *course->gains);
    for (size_t m = 0; m < objective->part_count; m++) {
        course->model_values[m] += sign * scorer.part_merits[m];
    }
    course->sampling_error = scorer.sampling_error;
    course->roundoff += scorer.roundoff;
    course->undetermined = scorer.undetermined;
    for (size_t i = 0; scorer.merits && i <= objective->size; i++) {
        course->values[i] = course->base + sign * scorer.merits[i];
    }
    if (!scorer.merits) {
        accumulate(course, objective->size, sign);
    }
    return KRIGO_OK;
}

/* One model's pass over the sites. */
typedef struct {
    const kg_network *network;
    kg_sensors sensors; /* the existing ones, then the new */
    double share;       /* of this model */
    double before;      /* its mean variance with the existing sensors */
    double *overlap; /* the mean over the targets of fᵀf, for their rows f of F at the new sites */
    bool whole;      /* all of that is wanted, not only its diagonal */
    kg_border border;              /* of the new sites, whitened as `overlap` is */
    kg_information information[2]; /* of the existing sensors, and of all */
} survey;

/* Adds the trend's variance at some sites, and their part of J and H. `u` is room for their rows.
 */
static void survey_trend(int threads, survey *s, size_t first, size_t rows, double weight,
                         const double *factor, double *u, kg_assessment *out) {
    const kg_field *field = s->sensors.field;
    const size_t p = field->trend.terms;
    const size_t e = s->network->existing;
    const size_t k = s->sensors.count - e;
    kg_field_trend(field, first, rows, u);
    kg_sensors_detrend(threads, &s->sensors, 0, e, rows, factor, u);
    for (size_t v = 0; v < rows; v++) {
        out->before[first + v] +=
            s->share * kg_information_variance(&s->information[0], field, u + v, rows);
    }
    kg_gemm(threads, KG_TRANSPOSED, KG_AS_IS, k, p, rows, weight, factor + e * rows, rows, u, rows,
            1, s->border.sides[1], k);
    kg_syrk(threads, KG_TRANSPOSED, p, rows, weight, u, rows, 1, s->border.corners[1], p);
    kg_sensors_detrend(threads, &s->sensors, e, e + k, rows, factor, u);
    for (size_t v = 0; v < rows; v++) {
        out->after[first + v] +=
            s->share * kg_information_variance(&s->information[1], field, u + v, rows);
    }
}

static krigo_status survey_rows(krigo_context *context, survey *s, size_t first, size_t rows,
                                double *factor, double *scale, kg_assessment *out) {
    const kg_network *network = s->network;
    const kg_field *field = s->sensors.field;
    const size_t e = network->existing;
    const size_t k = s->sensors.count - e;
    const double weight =
        first < network->focus ? 0 : 1 / (double)(network->count - network->focus);
    const double eta = kg_backward_error(field->error, s->sensors.count);
    KG_TRY(kg_sensors_explain(context, &s->sensors, first, rows, factor, scale));
    for (size_t v = 0; v < rows; v++) {
        double left = field->prior[first + v];
        out->prior += s->share * weight * left;
        for (size_t j = 0; j < e; j++) {
            left -= factor[v + j * rows] * factor[v + j * rows];
        }
        s->before += weight * left;
        out->before[first + v] += s->share * left;
        for (size_t j = e; j < e + k; j++) {
            left -= factor[v + j * rows] * factor[v + j * rows];
        }
        if (!(left >= -eta * scale[v])) {
            return KG_REFUSE_SINGULAR(context, network, first + v);
        }
        out->after[first + v] += s->share * left;
        out->variance.roundoff +=
            s->share * weight * scale[v] * kg_backward_error(eta, network->count);
    }
    if (field->trend.terms > 0) {
        survey_trend(kg_threads(context), s, first, rows, weight, factor, factor + (e + k) * rows,
                     out);
    }
    const double *added = factor + e * rows;
    if (s->whole) {
        kg_syrk(kg_threads(context), KG_TRANSPOSED, k, rows, weight, added, rows, 1, s->overlap, k);
    }
    for (size_t j = 0; !s->whole && j < k; j++) {
        s->overlap[j + j * k] += pow(kg_norm(rows, added + j * rows) * sqrt(weight), 2);
    }
    return KRIGO_OK;
}

static krigo_status survey_new(krigo_context *context, kg_arena *arena, const kg_field *field,
                               const size_t *sensors, size_t k, survey *s) {
    const size_t e = s->network->existing;
    const size_t p = field->trend.terms;
    s->overlap = KG_NEW(arena, double, k *k);
    s->information[0] = kg_information_new(arena, p);
    s->information[1] = kg_information_new(arena, p);
    double *q = KG_NEW(arena, double, p *p);
    KG_TRY(kg_sensors_new(context, arena, s->network, field, sensors, e + k, &s->sensors));
    KG_TRY(kg_border_new(context, arena, &s->sensors, e, k, &s->border));
    for (size_t c = 0; c < p; c++) {
        memcpy(s->border.sides[0] + c * k, s->sensors.trend + e + c * (e + k), k * sizeof(double));
    }
    kg_syrk(kg_threads(context), KG_TRANSPOSED, p, e + k, 1, s->sensors.trend, e + k, 0, q, p);
    kg_mirror_lower(p, q, p);
    kg_information_factor(&s->information[0], p, s->border.corners[0]);
    kg_information_factor(&s->information[1], p, q);
    return KRIGO_OK;
}

static krigo_status survey_sites(krigo_context *context, survey *s, kg_assessment *out) {
    const kg_network *network = s->network;
    kg_arena scratch = {0};
    double *factor = KG_NEW(&scratch, double, ROWS_A_STEP *(s->sensors.count + network->terms));
    double *scale = KG_NEW(&scratch, double, ROWS_A_STEP);
    krigo_status status = kg_allocated(context, &scratch);
    for (size_t first = 0; status == KRIGO_OK && first < network->count;) {
        const size_t end = first < network->focus ? network->focus : network->count;
        const size_t rows = kg_min(ROWS_A_STEP, end - first);
        status = survey_rows(context, s, first, rows, factor, scale, out);
        first += rows;
    }
    kg_arena_free(&scratch);
    return status;
}

/* The part whose candidates are the new sites: with L their block of the sensors' factor, Σ = LLᵀ
 * and G = L·overlap·Lᵀ. If none can fail, their order is all that matters, and L may be I. */
static krigo_status part_of(krigo_context *context, kg_arena *arena, const survey *s, bool failing,
                            kg_part *part) {
    const size_t m = s->sensors.count;
    const size_t e = s->network->existing;
    const size_t k = m - e;
    const int threads = kg_threads(context);
    const double *root = s->sensors.root + e + e * m;
    double *sigma = KG_NEW(arena, double, k *k);
    KG_TRY(kg_allocated(context, arena));
    part->unit = s->before > 0 ? s->before : 1;
    kg_mirror_lower(k, s->overlap, k);
    for (size_t i = 0; i < k * k; i++) {
        sigma[i] = i % (k + 1) == 0;
        s->overlap[i] /= part->unit;
    }
    kg_border *border = &part->border;
    *border = s->border;
    for (size_t i = 0; i < k * border->terms; i++) {
        border->sides[1][i] /= part->unit;
    }
    for (size_t i = 0; i < border->terms * border->terms; i++) {
        border->corners[1][i] /= part->unit;
    }
    kg_border_finish(s->sensors.field, s->network->count - s->network->focus, part->unit, border);
    double *const both[] = {sigma, s->overlap};
    for (size_t i = 0; failing && i < KG_COUNT(both); i++) {
        kg_trmm(threads, KG_LEFT, KG_AS_IS, k, border->terms, root, m, border->sides[i], k);
        kg_trmm(threads, KG_LEFT, KG_AS_IS, k, k, root, m, both[i], k);
        kg_trmm(threads, KG_RIGHT, KG_TRANSPOSED, k, k, root, m, both[i], k);
    }
    KG_TRY(kg_gram_of_matrix(context, arena, k, sigma, &part->sigma));
    return kg_gram_of_matrix(context, arena, k, s->overlap, &part->other);
}

krigo_status kg_assess_variance(krigo_context *context, kg_arena *arena, const kg_network *network,
                                const kg_design_objective *objective, const size_t *sites,
                                size_t count, kg_assessment *assessment) {
    const size_t models = network->model_count;
    const size_t *sensors = kg_network_sensors(arena, network, sites, count);
    kg_design_objective among = *objective;
    among.criterion = KRIGO_MEAN_VARIANCE;
    among.n = among.size = count;
    among.terms = network->terms;
    const bool failing = objective->failure > 0;
    const bool whole = failing || among.terms > 0;
    among.parts = KG_NEW(arena, kg_part, models);
    *assessment = (kg_assessment){.before = KG_NEW(arena, double, network->count),
                                  .after = KG_NEW(arena, double, network->count)};
    kg_course *course = &assessment->variance;
    KG_TRY(kg_course_new(context, arena, models, count, course));
    for (size_t m = 0; m < models; m++) {
        survey s = {.network = network, .share = 1 / (double)models, .whole = whole};
        KG_TRY(survey_new(context, arena, &network->fields[m], sensors, count, &s));
        KG_TRY(survey_sites(context, &s, assessment));
        course->model_values[m] = s.before;
        course->base += s.share * s.before;
        if (failing) { /* the weights of any survivors are no larger than this allows */
            double sensitivity = 0;
            KG_TRY(kg_sensors_sensitivity(context, &s.sensors, &sensitivity));
            course->roundoff += s.share * s.before * sensitivity *
                                kg_backward_error(s.sensors.field->error, 2 * s.sensors.count);
            s.border.growth += sqrt(sensitivity);
        }
        if (whole) {
            KG_TRY(part_of(context, arena, &s, failing, &among.parts[m]));
        }
        for (size_t j = 0; !s.whole && j < count; j++) {
            course->gains[j] += s.share * s.overlap[j + j * count];
            course->model_values[m] -= s.overlap[j + j * count];
        }
    }
    if (whole) {
        return score(context, arena, &among, -1, course);
    }
    accumulate(course, count, -1);
    return KRIGO_OK;
}

/* Bounds the round-off in ½ log det P on the sensors: that of the block itself and, through
 * δP = −P·δΣ·P, that of inverting Σ. If the worst case of the latter exceeds `allowed`, its first
 * order is measured, which leaves the higher orders and what extended precision cannot see. */
static krigo_status inverse_roundoff(krigo_context *context, kg_arena *scratch,
                                     const kg_network *network, const kg_field *field,
                                     const kg_inverse *inverse, const size_t *sites, size_t count,
                                     double allowed, double *roundoff) {
    const size_t n = network->count;
    const int threads = kg_threads(context);
    double *columns = KG_NEW(scratch, double, n *count);
    double *block = KG_NEW(scratch, double, count *count);
    double *spread = KG_NEW(scratch, double, n);
    KG_TRY(kg_allocated(context, scratch));
    kg_inverse_columns(threads, inverse, sites, count, columns);
    for (size_t j = 0; j < count; j++) {
        for (size_t i = j; i < count; i++) {
            block[i + j * count] = columns[sites[i] + j * n];
        }
    }
    for (size_t v = 0; v < n; v++) {
        spread[v] = sqrt(field->total[v]);
    }
    kg_sensors sensors;
    double sensitivity = 0;
    KG_TRY(kg_sensors_of_block(context, scratch, network, sites, count, block, &sensors));
    KG_TRY(kg_sensors_sensitivity(context, &sensors, &sensitivity));
    kg_trsm(threads, KG_RIGHT, KG_TRANSPOSED, n, count, block, count, columns, n);
    const double response = kg_sensitivity(n, count, columns, spread) / 2;
    double inverting = inverse->backward * response;
    if (inverting > allowed && !inverse->sparse &&
        (double)n * (double)n * (double)count <= most_measuring) {
        const kg_points *points = &field->system.points;
        const double unseen =
            kg_covariance_error(field->system.covariance, points, points, KG_EXTENDED) +
            2 * kg_gamma(KG_EXTENDED, n);
        double misfit = 0;
        KG_TRY(kg_inverse_misfit(context, scratch, field, columns, count, &misfit));
        inverting =
            fmin(inverting, misfit / 2 + 2 * inverse->drift * inverting + unseen * response);
    }
    *roundoff = kg_backward_error(inverse->error, count) * sensitivity / 2 + inverting;
    return KRIGO_OK;
}

static krigo_status part_roundoff(krigo_context *context, kg_arena *scratch,
                                  const kg_network *network, const kg_field *field,
                                  const kg_part *part, const size_t *sites, size_t count,
                                  double allowed, double *roundoff) {
    const size_t total = network->existing + count;
    const size_t *all = kg_network_sensors(scratch, network, sites, count);
    KG_TRY(kg_allocated(context, scratch));
    kg_sensors sensors;
    double sensitivity = 0;
    KG_TRY(kg_sensors_new(context, scratch, network, field, all, total, &sensors));
    KG_TRY(kg_sensors_sensitivity(context, &sensors, &sensitivity));
    if (part->inverse) {
        KG_TRY(inverse_roundoff(context, scratch, network, field, part->inverse, all, total,
                                allowed, roundoff));
    }
    for (size_t i = 0; i < total; i++) { /* the sums of logarithms */
        sensitivity += 4 * fabs(log(sensors.root[i + i * total])) + 4;
    }
    *roundoff += kg_backward_error(field->error, total) * sensitivity / 2;
    return KRIGO_OK;
}

krigo_status kg_assess_information(krigo_context *context, kg_arena *arena,
                                   const kg_network *network, const kg_design_objective *objective,
                                   const size_t *sites, size_t count, kg_course *course) {
    const double share = 1 / (double)objective->part_count;
    /* A log det on some of m sensors responds to errors at most √m times as much as on all. */
    const double subsets = objective->failure > 0 ? sqrt((double)(network->existing + count)) : 1;
    KG_TRY(kg_course_new(context, arena, objective->part_count, count, course));
    for (size_t m = 0; m < objective->part_count; m++) {
        course->model_values[m] = objective->parts[m].base;
        course->base += share * objective->parts[m].base;
    }
    kg_design_objective among;
    KG_TRY(kg_objective_restrict(context, arena, objective, sites, count, &among));
    KG_TRY(score(context, arena, &among, 1, course));
    const double allowed =
        context->settings.tolerance * fmax(fabs(course->values[count]), 1) / (2 * subsets);
    for (size_t m = 0; m < objective->part_count; m++) {
        kg_arena scratch = {0};
        double roundoff = 0;
        const krigo_status status =
            part_roundoff(context, &scratch, network, &network->fields[m], &objective->parts[m],
                          sites, count, allowed, &roundoff);
        kg_arena_free(&scratch);
        KG_TRY(status);
        course->roundoff += share * subsets * roundoff;
    }
    return KRIGO_OK;
}
