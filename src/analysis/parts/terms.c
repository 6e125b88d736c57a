/* The field is a sum of independent terms: the trend, and one for each product of the kernel. Some
 * of them covary with the readings by their own products alone. */
#include "krigo/parts.h"

#include "analysis/parts/functional.h"
#include "base/text.h"

_Static_assert(KRIGO_MAX_TERMS == KG_MAX_TERMS + 1, "the trend and every product");

size_t krigo_model_terms(const krigo_model *model, krigo_term terms[KRIGO_MAX_TERMS]) {
    const kg_kernel *kernel = kg_model_form(model);
    if (!kernel || kernel->term_count == 0) {
        return 0;
    }
    size_t count = 1;
    terms[0] = (krigo_term){"trend"};
    for (size_t t = 0; t < kernel->term_count; t++) {
        const bool starts = kg_product_start(kernel, t) == t;
        if (starts) {
            terms[count++].name[0] = '\0';
        }
        kg_append(terms[count - 1].name, sizeof terms->name, "%s%s", starts ? "" : "*",
                  kg_term_name(kernel, t).text);
    }
    return count;
}

static bool equal_but_for_spaces(const char *given, const char *name) {
    for (;; given++, name++) {
        given += strspn(given, " ");
        if (*given != *name || !*name) {
            return *given == *name;
        }
    }
}

/* Bit 0 is the trend, and the products follow. */
static uint64_t terms_called(const kg_kernel *kernel, const krigo_term *terms, size_t count,
                             const char *name) {
    for (size_t k = 0; k < count; k++) {
        if (equal_but_for_spaces(name, terms[k].name)) {
            return (uint64_t)1 << k;
        }
    }
    uint64_t found = 0;
    for (size_t t = 0, k = 0; t < kernel->term_count; t++) {
        k += kg_product_start(kernel, t) == t;
        found |= (uint64_t)(equal_but_for_spaces(name, kg_term_name(kernel, t).text) ||
                            equal_but_for_spaces(name, kg_family_name(kernel->terms[t].family)))
                 << k;
    }
    return found;
}

typedef struct {
    kg_forecasts all;
    kg_tally tally;
    bool trend, alone; /* whether the trend is wanted; whether the best model serves alone */
    kg_products products;
    kg_student *factors;
    kg_pooled *pooled;
} job;

static krigo_status select_terms(krigo_context *context, const krigo_model *model, size_t count,
                                 const char *const *names, job *j) {
    krigo_term terms[KRIGO_MAX_TERMS];
    const size_t known = krigo_model_terms(model, terms);
    uint64_t wanted = 0;
    for (size_t k = 0; k < kg_max(count, 1); k++) {
        const char *name = k < count && names[k] ? names[k] : "";
        const uint64_t found = terms_called(kg_model_form(model), terms, known, name);
        if (found == 0 || (found & (found - 1))) {
            char list[1024] = "";
            for (size_t t = 0; t < known; t++) {
                kg_append(list, sizeof list, "%s'%s'", t ? ", " : "", terms[t].name);
            }
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                             "The model has %s called '%.100s'. Choose among %s.",
                             found ? "several terms" : "no term", name, list);
        }
        wanted |= found;
    }
    char sum[1024] = "";
    for (size_t t = 0; t < known; t++) {
        if (wanted >> t & 1) {
            kg_append(sum, sizeof sum, "%s%s", *sum ? " + " : "", terms[t].name);
        }
    }
    const char *scale = model->observation->scale;
    kg_note(context, "predicts_terms", "The results describe %s, a part of %s.", sum,
            scale ? scale : "the field");

    /* Other members have no terms to match if their forms or their scales differ. */
    j->alone = model->estimate.kernel_chosen && known > 2;
    for (size_t k = 1; k < model->member_count; k++) {
        j->alone |=
            model->members[k].model->observation->boxcox.power != model->observation->boxcox.power;
    }
    j->trend = wanted & 1;
    j->products = known == 2 && wanted >> 1 ? ~(kg_products)0 : (kg_products)(wanted >> 1);
    return KRIGO_OK;
}

static krigo_status take_member(krigo_context *context, kg_arena *scratch, const kg_member *member,
                                size_t k, void *data) {
    job *j = data;
    const krigo_model *model = j->all.model;
    const kg_problem *problem = &member->posterior->problem;
    const kg_covariance *whole = problem->system.covariance;
    kg_targets part = member->field;
    KG_TRY(whole->ops->part(context, scratch, whole, j->products, &part.covariance));
    if (!j->trend) {
        part.f = part.f_low = part.known_mean =
            KG_NEW(scratch, double, j->all.count *kg_max(problem->trend.count, 1));
        KG_TRY(kg_allocated(context, scratch));
    }
    const kg_moments *own = &j->all.members[kg_first_member(model)];
    const kg_moments out = {own->mean, own->variance, j->all.members->mean_bound,
                            j->all.members->variance_bound};
    KG_TRY(kg_functional_moments(context, member, &part, &out, &j->tally));
    for (size_t i = 0; i < j->all.count; i++) {
        j->factors[i] = j->pooled[i].weight == 0 ? kg_error_factor(&j->all, i) : j->factors[i];
        kg_pool(&j->pooled[i], j->alone ? 1 : model->members[k].weight, out.mean[i],
                out.variance[i] * kg_student_variance(j->factors[i]));
    }
    return KRIGO_OK;
}

static krigo_status predict_terms(krigo_context *context, kg_arena *scratch,
                                  const krigo_posterior *posterior, const krigo_sites *sites,
                                  job *j, double *mean, double *sd) {
    const krigo_model *model = posterior->model;
    j->factors = KG_NEW(scratch, kg_student, sites->count);
    j->pooled = KG_NEW(scratch, kg_pooled, sites->count);
    KG_TRY(kg_mixture_locate(context, scratch, posterior, sites, NULL, &j->all, &j->tally));
    j->all.nearby = NULL;
    KG_TRY(kg_for_members(context, posterior, sites, j->alone ? 0 : kg_first_member(model),
                          j->alone ? 1 : model->member_count, take_member, j));
    for (size_t i = 0; i < sites->count; i++) {
        mean[i] = j->pooled[i].mean;
        if (sd) {
            sd[i] = kg_pooled_sd(j->pooled[i]);
        }
    }
    if (j->alone && model->member_count > 1) {
        kg_note(context, "scale_uncertain",
                "The models that are averaged have different terms, so the best one serves alone.");
    }
    kg_functional_finish(context, posterior, sites->count, j->tally);
    return KRIGO_OK;
}

krigo_status krigo_predict_terms(krigo_context *context, const krigo_posterior *posterior,
                                 const krigo_sites *targets, size_t count, const char *const *names,
                                 double *mean, double *sd) {
    job j = {0};
    KG_TRY(kg_require_parts(context, posterior, "A term by itself"));
    KG_TRY(select_terms(context, posterior->model, count, names, &j));
    kg_arena scratch = {0};
    const krigo_status status =
        KG_PART(context, "predicting", 1,
                predict_terms(context, &scratch, posterior, targets, &j, mean, sd));
    kg_arena_free(&scratch);
    return status;
}
