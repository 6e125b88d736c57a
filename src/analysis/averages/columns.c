/* The caller's columns, from each member's distribution of an average. */
#include "analysis/averages/averages.h"

#include "base/tasks.h"

enum { REGIONS_AT_ONCE = 1 << 13, MOST_STEPS = 60 };

/* Of a quantile's level. */
#define LEVEL_TOLERANCE 1e-7

typedef struct {
    const krigo_model *model;
    const kg_member_average *members;
    bool share;
} mixture;

static const kg_average *member_of(const mixture *m, size_t k) {
    return m->share ? &m->members[k].share : &m->members[k].value;
}

static double chance_above(const mixture *m, double value) {
    double sum = 0;
    for (size_t k = kg_first_member(m->model); k < m->model->member_count; k++) {
        sum += m->model->members[k].weight * kg_average_above(member_of(m, k), value);
    }
    return sum > 1 ? 1 : sum;
}

/* It lies among the members' own, and is found by the Illinois form of false position. */
static double quantile(const mixture *m, double z) {
    double a = INFINITY, b = -INFINITY;
    for (size_t k = kg_first_member(m->model); k < m->model->member_count; k++) {
        const double own = kg_average_at(member_of(m, k), z);
        a = fmin(a, own), b = fmax(b, own);
    }
    if (!(a < b)) {
        return b;
    }
    const double wanted = kg_normal_below(-z);
    double at_a = chance_above(m, a) - wanted;
    double at_b = chance_above(m, nextafter(b, a)) - wanted; /* b itself may have a chance */
    if (at_a <= 0 || at_b >= 0) {
        return at_a <= 0 ? a : b;
    }
    for (int step = 0; step < MOST_STEPS && fabs(at_b) > LEVEL_TOLERANCE * fmin(wanted, 1 - wanted);
         step++) {
        const double x = b - at_b / (at_b - at_a) * (b - a), at_x = chance_above(m, x) - wanted;
        if ((at_x < 0) == (at_b < 0)) {
            at_a /= 2;
        } else {
            a = b, at_a = at_b;
        }
        b = x, at_b = at_x;
    }
    return b;
}

typedef struct {
    const krigo_model *model;
    const kg_refined *refined;
    size_t first;
    const krigo_predictions *out;
} job;

static void put(double *column, size_t i, double value) {
    if (column) {
        column[i] = isinf(value) ? NAN : value;
    }
}

static bool write_region(const void *data, size_t index, void *workspace) {
    (void)workspace;
    const job *j = data;
    const krigo_predictions *out = j->out;
    const kg_measured *own = &j->refined[index].measured;
    const mixture values = {j->model, own->members, false}, shares = {j->model, own->members, true};
    const size_t i = j->first + index;
    const bool known = isfinite(own->value.mean + own->value.sd);
    put(out->mean, i, own->value.mean);
    put(out->sd, i, own->value.sd);
    put(out->sd_obs, i, hypot(own->value.sd, own->noise_sd));
    put(out->mean_bound, i, own->mean_bound);
    put(out->variance_bound, i, own->variance_bound);
    put(out->above, i, known && out->above ? chance_above(&values, out->threshold) : NAN);
    put(out->share_above, i, own->share.mean);
    double *const columns[] = {out->lower,       out->median, out->upper,
                               out->share_lower, NULL,        out->share_upper};
    for (int c = 0; c < 6; c++) {
        put(columns[c], i,
            known && columns[c] ? quantile(c < 3 ? &values : &shares, (c % 3 - 1) * KG_Z95) : NAN);
    }
    for (size_t q = 0; q < out->quantile_count; q++) {
        put(out->quantiles[q], i,
            known ? quantile(&values, kg_normal_quantile(out->levels[q])) : NAN);
    }
    return true;
}

static krigo_status predict_some(krigo_context *context, kg_arena *scratch,
                                 const kg_averaging *averaging, size_t first, size_t count,
                                 const krigo_predictions *out, kg_tally *tally) {
    kg_refined *refined = KG_NEW(scratch, kg_refined, count);
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_refine(context, scratch, averaging, first, count, 0, refined, tally));
    const job j = {averaging->regions.posterior->model, refined, first, out};
    return kg_tasks_run(context, &(kg_tasks){.count = count, .run = write_region, .data = &j});
}

krigo_status kg_predict_averages(krigo_context *context, kg_arena *scratch,
                                 const krigo_posterior *posterior, const krigo_sites *sites,
                                 const krigo_predictions *out, kg_tally *tally) {
    kg_averaging averaging;
    KG_TRY(kg_averaging_new(context, scratch, posterior, sites, out, &averaging));
    for (size_t first = 0; first < sites->count; first += REGIONS_AT_ONCE) {
        kg_arena some = {0};
        const krigo_status status =
            KG_PART(context, NULL, kg_next(REGIONS_AT_ONCE, sites->count - first),
                    predict_some(context, &some, &averaging, first,
                                 kg_min(REGIONS_AT_ONCE, sites->count - first), out, tally));
        kg_arena_free(&some);
        KG_TRY(status);
    }
    return KRIGO_OK;
}
