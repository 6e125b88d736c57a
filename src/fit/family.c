/* Settles what a model leaves open of its family, before and after a fit. */
#include "base/audit.h"
#include "fit/fit.h"

/* Zeros are a pile if there are so many, and this share of the readings. Fewer do no harm as they
 * are. */
enum { PILE = 3 };
#define PILE_SHARE 0.02

/* Student's noise is taken if it gains this much in log-likelihood: odds of 20,000 to 1. That costs
 * a second fit, so it is tried only for a reading that is so many times the usual error off; among
 * few readings, for any that is named, if the errors show half that gain by themselves; and among
 * very few, which hide a wild one best, for any suspect. */
#define OVERWHELMING 10.0
#define WILD 10.0

/* Among many skewed readings, as of ore, the tail is long by nature, and to set it aside would
 * lower the mean. A slip is so many times further off than the next. */
#define GAP 3.0
enum { FEW_READINGS = 500, VERY_FEW = 60 };

typedef struct {
    size_t zeros, ones, negative, repeated_trials;
} census;

static census census_of(const krigo_readings *readings) {
    census c = {0};
    for (size_t i = 0; readings->values && i < readings->sites.count; i++) {
        const double value = readings->values[i];
        const bool plain = !readings->other_ends || readings->other_ends[i] == value;
        c.zeros += plain && value == 0;
        c.ones += plain && value == 1;
        c.negative += value < 0;
        c.repeated_trials += readings->sites.exposure && readings->sites.exposure[i] != 1;
    }
    return c;
}

static bool is_pile_of_zeros(size_t n, census c) {
    return c.negative == 0 && (double)c.zeros >= fmax(PILE, PILE_SHARE * (double)n);
}

static void recognise(krigo_context *context, size_t n, census c, krigo_model_spec *spec,
                      kg_estimate *chosen) {
    const bool open = spec->family == KRIGO_FAMILY_CHOOSE && !spec->has_min && c.zeros < n &&
                      spec->transform != KRIGO_TRANSFORM_NONE &&
                      spec->transform != KRIGO_TRANSFORM_LOG;
    if (open && spec->transform == KRIGO_TRANSFORM_CHOOSE && !spec->has_max && c.zeros > 0 &&
        c.zeros + c.ones == n) {
        spec->family = KRIGO_FAMILY_BINOMIAL;
        chosen->family_chosen = chosen->transform_chosen = true;
        kg_note(context, "family_chosen",
                "Every reading is 0 or 1, so they are taken for absence and presence, and results "
                "are probabilities; --family gaussian would take them as plain numbers.");
    } else if (open && is_pile_of_zeros(n, c)) {
        spec->has_min = chosen->min_chosen = true;
        kg_note(context, "min_chosen",
                "%zu readings are 0 and none is less, so 0 is taken for a minimum, and results "
                "have a chance of being just that; --family gaussian would take them as plain "
                "numbers.",
                c.zeros);
    }
}

/* A noise would only restate the negative binomial's own parameter, or rescale the log-odds of
 * single trials. */
static void drop_idle_noise(krigo_context *context, census c, krigo_model_spec *spec) {
    const bool single = spec->family == KRIGO_FAMILY_BINOMIAL && c.repeated_trials == 0;
    if (spec->noise == KRIGO_NOISE_FIT && (single || spec->family == KRIGO_FAMILY_NEGBIN)) {
        spec->noise = KRIGO_NOISE_SD;
        kg_note(context, "noise_not_fitted", "No noise is fitted, since %s.",
                single ? "single trials cannot show one" : "the family's size plays that part");
    }
}

static krigo_status fit_spec(const kg_fit_call *call, const krigo_model_spec *spec,
                             const kg_estimate *chosen, krigo_model **fitted, kg_outcome *outcome) {
    krigo_model *model = NULL;
    KG_TRY(kg_model_of_fit(call->context, spec, chosen, &model));
    const krigo_status status = kg_fit_one_family(call, model, fitted, outcome);
    krigo_model_free(model);
    return status;
}

/* The audit starts again from `before`. If Student's noise does not win, all stays as it was. */
static krigo_status try_student(const kg_fit_call *call, kg_arena *scratch, const kg_audit *before,
                                krigo_model_spec spec, kg_estimate chosen, krigo_model **fitted,
                                kg_outcome *outcome) {
    krigo_context *context = call->context;
    const kg_audit *gaussian = kg_save_audit(context, scratch);
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_restore_audit(context, before));
    spec.family = KRIGO_FAMILY_STUDENT;
    chosen.family_chosen = true;
    krigo_model *rival = NULL;
    kg_outcome own = {0};
    const krigo_status status = fit_spec(call, &spec, &chosen, &rival, &own);
    const double gain = own.summary.log_likelihood - outcome->summary.log_likelihood;
    if (status == KRIGO_OK && gain > OVERWHELMING && own.wildness.worst > 0 &&
        own.summary.converged) {
        kg_note(context, "family_chosen",
                "Student's noise was taken, as it gains %.3g in log-likelihood.", gain);
        krigo_model_free(*fitted);
        *fitted = rival;
        *outcome = own;
        return KRIGO_OK;
    }
    krigo_model_free(rival);
    KG_TRY(status == KRIGO_FAILED || status == KRIGO_CANCELLED ? status : KRIGO_OK);
    return kg_restore_audit(context, gaussian);
}

static bool is_student_worth_a_fit(size_t n, census c, const krigo_model *gaussian,
                                   const kg_wildness *wild) {
    /* Beside zeros that are taken at face value, any rain looks wild. */
    if (!gaussian->spec.has_min && is_pile_of_zeros(n, c)) {
        return false;
    }
    if (n > FEW_READINGS) {
        return wild->worst > WILD && (!gaussian->observation->scale || wild->gap > GAP);
    }
    const bool shows = n <= VERY_FEW || (wild->worst > 0 && wild->gain > OVERWHELMING / 2);
    /* A t would also gain by standing in for a spread that varies, which no likelihood here counts.
     */
    return wild->worst > WILD || (wild->suspected && shows && !krigo_model_spread_varies(gaussian));
}

static krigo_status fit_open(const kg_fit_call *call, kg_arena *scratch, const krigo_model *model,
                             krigo_model **fitted, kg_outcome *outcome) {
    const size_t n = call->readings->sites.count;
    const census c = census_of(call->readings);
    krigo_model_spec spec = model->spec;
    kg_estimate chosen = model->estimate;
    recognise(call->context, n, c, &spec, &chosen);
    drop_idle_noise(call->context, c, &spec);
    const bool may_choose = spec.family == KRIGO_FAMILY_CHOOSE;
    spec.family = may_choose ? KRIGO_FAMILY_GAUSSIAN : spec.family;
    const kg_audit *before = may_choose ? kg_save_audit(call->context, scratch) : NULL;
    KG_TRY(kg_allocated(call->context, scratch));
    KG_TRY(KG_PART(call->context, NULL, may_choose ? 0.9 : 1,
                   fit_spec(call, &spec, &chosen, fitted, outcome)));
    return may_choose && is_student_worth_a_fit(n, c, *fitted, &outcome->wildness)
               ? try_student(call, scratch, before, spec, chosen, fitted, outcome)
               : KRIGO_OK;
}

krigo_status kg_fit_one_variable(const kg_fit_call *call, const krigo_model *model,
                                 krigo_model **fitted, kg_outcome *outcome) {
    kg_arena scratch = {0};
    const krigo_status status = krigo_model_is_complete(model)
                                    ? kg_fit_one_family(call, model, fitted, outcome)
                                    : fit_open(call, &scratch, model, fitted, outcome);
    kg_arena_free(&scratch);
    return status;
}
