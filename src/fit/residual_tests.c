/* Each warning has to be both significant and large enough to act on. The limits are set so that
 * each test warns of under 1 in 100 sound surveys, which bench/alarms.py measures. */
#include "fit/residual_tests.h"

#include "base/sort.h"
#include "base/text.h"
#include "fit/survey.h"
#include "fit/unevenness.h"
#include "numeric/dense.h"

/* The gains in log score at which the default model lets the spread vary, and another draws a
 * warning; and the least ratios of the rough places' sd to the calm ones'. */
#define GAIN_TO_VARY 1.5
#define GAIN_TO_WARN 5.5
#define RATIO_TO_VARY 1.2
#define RATIO_TO_WARN 1.6

/* In standard errors; then the least skewness, and correlation of size with level, that matter. */
#define SIGNIFICANT 3.0
#define SKEWED 0.5
#define GROWING 0.2

/* Residuals count as at most so many sds in those two, lest one reading decide. */
#define CLIP 3.0

enum { FEWEST_READINGS = 10, FEW_READINGS = 500 };

typedef struct {
    krigo_context *context;
    kg_arena *arena;
    const kg_examination *exam;
    size_t count;
    size_t *next; /* at the same site */
    kg_residuals left_out;
    kg_residuals innovations;
    const kg_spread *spread;
    kg_unevenness uneven;
} examiner;

static void note_lack_of_skill(const examiner *e, const char *baseline, const char *figure) {
    kg_note(
        e->context, "fit_lacks_skill",
        "The model predicts little or no better than %s: %s. Check the coordinates; if they are "
        "right, the readings are too few or too far apart to map this field.",
        baseline, figure);
}

/* Readings that are not plain have no errors to compare. So their log score when each is left out
 * is set against that of one forecast for all, with the same mean and variance over them. */
static void test_skill_by_score(const examiner *e) {
    const kg_propagated *at = e->exam->at;
    const double n = (double)e->count;
    double mean = 0, variance = 0, gain = 0;
    for (size_t i = 0; i < e->count; i++) {
        mean += at->cavities[i].mean / n;
    }
    for (size_t i = 0; i < e->count; i++) {
        const double own =
            at->system.covariance->traits.variance + kg_gaussian_noise(&at->latent, i);
        variance +=
            (pow(at->cavities[i].mean - mean, 2) + fmin(pow(at->cavities[i].sd, 2), 2 * own)) / n;
    }
    for (size_t i = 0; i < e->count; i++) {
        const kg_datum *datum = &at->latent.data[i];
        const kg_law law = kg_law_of(&at->latent, i);
        const kg_mean_sd pooled = {mean, sqrt(variance)};
        gain += at->evidence[i].log_mass -
                law.response->evidence(&law, datum->low, datum->high, pooled).log_mass;
    }
    char figure[96] = "";
    kg_append(figure, sizeof figure, "a reading left out is %.3g times as likely", exp(gain / n));
    if (gain > fmin(2 + 0.001 * n, n / 8)) {
        kg_note(e->context, "fit_has_skill", "Against one forecast for all places, %s.", figure);
    } else {
        note_lack_of_skill(e, "one forecast for all places", figure);
    }
}

static void test_skill(const examiner *e) {
    const double n = (double)e->count, terms = (double)e->exam->problem->trend.count;
    const double share = kg_residuals_rms(&e->left_out) / (e->exam->sd * sqrt(n / (n - terms)));
    const char *baseline = terms > 1 ? "the trend alone" : "the mean";
    const char *scale = e->exam->transformed ? ", on the model's scale" : "";
    if (!isfinite(share)) {
        return;
    }
    /* A fit to pure noise still seems to explain a few readings' worth of the variance. */
    if (share * share < 1 - fmin(0.01 + 4 / n, 0.25)) {
        kg_note(e->context, "fit_has_skill",
                "The error at a reading left out is %.2g%% of that from %s%s.", 100 * share,
                baseline, scale);
    } else {
        char figure[128] = "";
        kg_append(figure, sizeof figure,
                  "the error at a reading left out is %.0f%% of that one's%s", 100 * share, scale);
        note_lack_of_skill(e, baseline, figure);
    }
}

static bool is_uneven(const kg_unevenness *u, double gain, double ratio) {
    return u->gain > gain && u->rough > ratio * u->calm;
}

/* Those that are put `last` join the culprits, from which nothing is predicted. */
static krigo_status innovate_jointly(examiner *e, const bool *last) {
    const kg_joint_evidence *joint = e->exam->joint;
    bool *ignored = last ? KG_NEW(e->arena, bool, joint->readings) : NULL;
    KG_TRY(kg_allocated(e->context, e->arena));
    for (size_t i = 0; last && joint->culprits && i < joint->readings; i++) {
        ignored[i] = joint->culprits[i];
    }
    for (size_t i = 0; last && i < e->count; i++) {
        ignored[joint->view->points[i]] |= last[i];
    }
    return kg_view_residuals(e->context, e->arena, joint->view, KG_FROM_EARLIER_SITES, ignored,
                             &e->innovations);
}

static krigo_status find_spread(examiner *e, const bool *last) {
    const kg_system *system = &e->exam->problem->system;
    if (e->exam->joint) {
        KG_TRY(innovate_jointly(e, last));
    } else {
        KG_TRY(kg_innovations(e->context, e->arena, system, &e->exam->at->data, last,
                              &e->innovations));
        kg_as_normal_scores(e->context, e->exam->at, false, &e->innovations);
    }
    return kg_find_unevenness(e->context, e->arena, system, &e->innovations, e->next, &e->spread,
                              &e->uneven);
}

/* Sets the factor of the sd at each reading, from those at other sites. */
static krigo_status find_factors(const examiner *e, double *factors) {
    const kg_points *points = &e->exam->problem->system.points;
    bool *hidden = KG_NEW(e->arena, bool, e->count);
    KG_TRY(kg_allocated(e->context, e->arena));
    for (size_t position = 0; position < e->count; position++) {
        const size_t first = e->spread->readings.labels[position];
        if (e->next[first] < first) {
            continue;
        }
        kg_hide_site(e->next, first, true, hidden);
        const kg_nearby_errors near = kg_spread_near(e->spread, points, first, hidden);
        for (size_t i = first; hidden[i]; i = e->next[i]) {
            const kg_student local =
                kg_local_error(e->uneven.rule, near, pow(e->left_out.sds[i], 2));
            factors[i] = sqrt(kg_student_variance(local));
            hidden[i] = false;
        }
    }
    return KRIGO_OK;
}

typedef struct {
    double skewness; /* of the innovations */
    double growth;   /* the correlation of their size with the rank of the prediction */
    bool skewed, grows;
} shape;

static krigo_status measure_shape(const examiner *e, const double *factors, shape *s) {
    const double *y = e->exam->problem->z.values + e->exam->problem->trend.count * e->count;
    double *level = KG_NEW(e->arena, double, e->count);
    double *r = KG_NEW(e->arena, double, e->count);
    KG_TRY(kg_allocated(e->context, e->arena));
    size_t count = 0;
    for (size_t i = 0; i < e->count; i++) {
        level[count] = y[i] - e->innovations.errors[i];
        r[count] = e->spread->standard[i] / (factors ? factors[i] : 1);
        count += isfinite(r[count] + level[count]) != 0;
    }
    const size_t *order = kg_rising_order(e->arena, level, count);
    KG_TRY(kg_allocated(e->context, e->arena));
    const double clip = CLIP * sqrt(kg_student_variance(kg_bulk_of(count, r)));
    const double n = (double)count;
    double mean = 0, square = 0, cube = 0, size = 0, trend = 0;
    for (size_t k = 0; k < count; k++) {
        r[k] = fmin(fmax(r[k], -clip), clip);
        mean += r[k] / n;
    }
    for (size_t k = 0; k < count; k++) {
        const double x = r[order[k]] - mean;
        square += x * x / n;
        cube += x * x * x / n;
        size += fabs(x) / n;
        trend += fabs(x) * (((double)k + 0.5) / n - 0.5) * sqrt(12) / n;
    }
    *s = (shape){.skewness = cube / pow(square, 1.5), .growth = trend / sqrt(square - size * size)};
    const double error = sqrt(6 * (n - 2) / ((n + 1) * (n + 3)));
    s->skewed = fabs(s->skewness) > fmax(SIGNIFICANT * error, SKEWED);
    s->grows = fabs(s->growth) > fmax(SIGNIFICANT / sqrt(n), GROWING);
    return KRIGO_OK;
}

/* Either figure says that the scale is wrong: a lower power cures it if it is positive, and a
 * higher one if it is negative. Among values of both signs, errors that grow with the level are
 * rather an uneven spread. Returns whether it warned. */
static bool test_skew(const examiner *e, shape s) {
    const kg_examination *exam = e->exam;
    bool negative = false;
    for (size_t i = 0; i < e->count; i++) {
        negative |= exam->values[exam->problem->origin[i]] < 0;
    }
    if (!s.skewed && (!s.grows || negative)) {
        kg_note(e->context, "residuals_symmetric", "The residuals have no marked skew.");
        return false;
    }
    const bool upward = (s.skewed ? s.skewness : s.growth) > 0;
    const krigo_transform stated = exam->spec->transform;
    const bool curable = stated == KRIGO_TRANSFORM_SQRT ||
                         (!exam->powered && upward != (stated == KRIGO_TRANSFORM_LOG));
    char found[128] = "";
    if (s.skewed) {
        kg_append(found, sizeof found, "The residuals are skewed (%.2f)", s.skewness);
    } else {
        kg_append(found, sizeof found, "The residuals are larger where the field is %s",
                  upward ? "high" : "low");
    }
    if (curable) {
        kg_note(e->context, "residuals_skewed",
                "%s, so the intervals are too narrow on one side or in some places. %s --transform "
                "boxcox.",
                found, negative ? "Add a constant so that no value is negative, and use" : "Use");
    } else {
        kg_note(e->context, "skew_remains",
                "%s, and no power from 0 to 1 suits them clearly better.", found);
    }
    return curable;
}

/* A censored reading's residual has a size, but only the sign of its side. */
static bool shows_skew(const kg_problem *problem) {
    size_t censored = 0;
    for (size_t i = 0; problem->data && i < problem->system.points.count; i++) {
        censored += kg_is_censored(&problem->data[i]);
    }
    return 20 * censored <= problem->system.points.count;
}

/* A skew that has drawn a warning makes the spread uneven too, and has the same cure. */
static void test_spread(const examiner *e, bool skewed) {
    const kg_unevenness *u = &e->uneven;
    if (!is_uneven(u, GAIN_TO_WARN, RATIO_TO_WARN)) {
        kg_note(e->context, "spread_even", "The residuals are about as large everywhere.");
    } else if (!skewed) {
        kg_note(e->context, "spread_uneven",
                "The errors are %.2g times the model's sd in calm places and %.2g times in rough "
                "ones, so its intervals do not hold everywhere. State neither kernel, noise nor a "
                "known mean, and the spread will vary; or give each reading its own noise.",
                u->calm, u->rough);
    }
}

static double typical_error(kg_arena *arena, const kg_residuals *r) {
    double *sizes = KG_NEW(arena, double, r->count);
    for (size_t i = 0; sizes && i < r->count; i++) {
        sizes[i] = isnan(r->errors[i]) ? INFINITY : fabs(r->errors[i]);
    }
    return sizes ? kg_median(r->count, sizes) : NAN;
}

/* Among few readings a few wild ones can win the contest for a kernel that is bent round them. The
 * plainest one then predicts the others no worse, and shows them up. */
static krigo_status choose_witness(const examiner *e, kg_residuals *witness) {
    const kg_examination *exam = e->exam;
    *witness = exam->joint ? exam->joint->witness : e->left_out;
    if (!exam->plain || e->count > FEW_READINGS) {
        return KRIGO_OK;
    }
    kg_residuals plain;
    KG_TRY(kg_residuals_left_out(e->context, e->arena, exam->plain, &exam->at->data, &plain));
    *witness = kg_residuals_rms(&plain) < kg_residuals_rms(witness) ||
                       typical_error(e->arena, &plain) < typical_error(e->arena, witness)
                   ? plain
                   : *witness;
    return kg_allocated(e->context, e->arena);
}

/* Finds those errors, and tests the model's skill. The score of a censored variable among several
 * would need cavities without its whole site. */
static krigo_status leave_out(examiner *e) {
    const kg_examination *exam = e->exam;
    if (exam->joint) {
        e->left_out = exam->joint->left_out;
    } else {
        KG_TRY(kg_residuals_left_out(e->context, e->arena, &exam->problem->system, &exam->at->data,
                                     &e->left_out));
        kg_as_normal_scores(e->context, exam->at, true, &e->left_out);
    }
    if (!exam->problem->data) {
        test_skill(e);
    } else if (!exam->joint) {
        test_skill_by_score(e);
    }
    return KRIGO_OK;
}

/* The default model's spread is taken as a posterior will find it. For the tests, readings that may
 * be wild are then kept from their neighbours' innovations, where they would look like a rough
 * place. */
static krigo_status examine(examiner *e, kg_spread_rule *rule, kg_wildness *wildness) {
    const kg_examination *exam = e->exam;
    const kg_system *system = &exam->problem->system;
    KG_TRY(leave_out(e));
    const double size = kg_residuals_rms(&e->left_out);
    if (e->count < FEWEST_READINGS + exam->problem->trend.count || !(size > 0 && isfinite(size))) {
        return KRIGO_OK;
    }
    KG_TRY(kg_link_sites(e->context, e->arena, &system->points, &e->next));
    KG_TRY(find_spread(e, NULL));
    kg_unevenness first = e->uneven;
    const bool counts = exam->problem->response->link != NULL;
    kg_residuals witness;
    KG_TRY(choose_witness(e, &witness));
    const kg_suspicion suspicion = {exam->problem,
                                    exam->values,
                                    &witness,
                                    e->spread,
                                    exam->sd,
                                    exam->family_chosen,
                                    exam->joint ? exam->joint->variables : 1};
    const bool *suspects = NULL;
    KG_TRY(kg_find_suspects(e->context, e->arena, &suspicion, &suspects));
    KG_TRY(suspects ? find_spread(e, suspects) : KRIGO_OK);
    /* A wild reading can also hide an unevenness that would draw a warning. */
    if (!is_uneven(&first, GAIN_TO_VARY, RATIO_TO_VARY) &&
        is_uneven(&e->uneven, GAIN_TO_WARN, RATIO_TO_WARN)) {
        first = e->uneven;
    }
    const bool varies = !counts && kg_is_default_model(exam->spec) &&
                        is_uneven(&first, GAIN_TO_VARY, RATIO_TO_VARY);
    const bool uneven = is_uneven(&e->uneven, GAIN_TO_VARY, RATIO_TO_VARY);
    double *factors = uneven ? KG_NEW(e->arena, double, e->count) : NULL;
    shape s;
    KG_TRY(kg_allocated(e->context, e->arena));
    KG_TRY(uneven ? find_factors(e, factors) : KRIGO_OK);
    KG_TRY(measure_shape(e, varies ? factors : NULL, &s));
    const bool skewed = !counts && shows_skew(exam->problem) && test_skew(e, s);
    if (varies) {
        *rule = first.rule;
        kg_note(e->context, "spread_varies",
                "The errors are larger in some places than in others, so each sd is scaled by the "
                "residuals nearby: mostly by %.2g to %.2g.",
                first.calm, first.rough);
    } else if (!counts) {
        test_spread(e, skewed);
    }
    return kg_name_outliers(e->context, e->arena, &suspicion, suspects, factors, wildness);
}

krigo_status kg_test_residuals(krigo_context *context, const kg_examination *exam,
                               kg_spread_rule *rule, kg_wildness *wildness) {
    kg_arena scratch = {0};
    examiner e = {context, &scratch, exam, .count = exam->problem->system.points.count};
    const krigo_status status = examine(&e, rule, wildness);
    kg_arena_free(&scratch);
    return status;
}
