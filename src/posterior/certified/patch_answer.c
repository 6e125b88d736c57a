/* Means, variances and bounds from a box's form. Arrays have a row for each target. */
#include "posterior/certified/patch.h"

#include "posterior/certified/far_weights.h"

#include <string.h>

/* Targets at a time: enough for matrix products to run at their full rate. */
enum { GROUP = 128 };

typedef struct {
    const kg_patchwork *work;
    const kg_patch *patch;
    kg_points near;
    kg_near_system near_system;
    bool has_near_factor;
    size_t mean_terms; /* along each axis */
    double mean_error; /* ≥ what the sums for Σ αᵢkᵢ miss */
    double shortcut; /* ≥ ‖D⁻¹(LXc − k)‖₂, apart from the far series' and the units' errors */
    double series_size; /* Σ sizes[j] over the terms, none of which exceeds 1 */

    double *chebyshev[2]; /* GROUP × KG_NODES */
    double *c, *product;  /* GROUP × rank, and at least as much */
    double *along;        /* GᵀXc, GROUP × p */
} leaf;

/* Cuts the mean's interpolant short, with what is left of its budget. */
static void shorten_mean(leaf *own) {
    const kg_patch *patch = own->patch;
    double sizes[KG_NODES] = {0};
    double total = 0;
    for (size_t k = 0; k < KG_NODES; k++) {
        for (size_t j = 0; j < KG_NODES; j++) {
            sizes[kg_max(j, k)] += fabs(patch->mean[j + k * KG_NODES]);
            total += fabs(patch->mean[j + k * KG_NODES]);
        }
    }
    const double allowed =
        fmin(own->work->budget.mean - patch->errors.mean, 0.01 * own->work->budget.mean);
    double dropped = 0;
    own->mean_terms = KG_NODES;
    while (own->mean_terms > 2 && dropped + sizes[own->mean_terms - 1] <= allowed) {
        dropped += sizes[--own->mean_terms];
    }
    own->mean_error = patch->errors.mean + patch->errors.mean_rounding + dropped +
                      (KG_TERM_ERROR + kg_gamma(KG_DOUBLE, 2 * KG_NODES)) * total;
}

static void sum_up_errors(leaf *own) {
    const kg_patch *patch = own->patch;
    const double variance = own->work->chart.variance;
    for (size_t j = 0; j < patch->length; j++) {
        own->series_size += patch->sizes[j];
        own->shortcut += patch->drift[j] + KG_TERM_ERROR * patch->far_sizes[j];
    }
    double squares = 0;
    for (size_t i = 0; i < patch->near; i++) {
        double size = variance;
        for (size_t j = 0; j < patch->length; j++) {
            size += fabs(patch->series[i + j * patch->near]);
        }
        size /= own->work->solution->factor.d[patch->readings[i]];
        squares += size * size;
        own->mean_error +=
            kg_gamma(KG_DOUBLE, patch->near + KG_NODES) * fabs(patch->weights[i]) * variance;
    }
    own->shortcut += kg_gamma(KG_DOUBLE, patch->length) * sqrt(squares);
}

/* Fills c with the terms and the corrections, `shifts` with Σ αᵢkᵢ, and `explained` if there is
 * a near factor. */
static void evaluate(const leaf *own, const kg_placed *targets, const kg_points *group,
                     double *shifts, double *explained) {
    const kg_patch *patch = own->patch;
    const kg_box *box = &patch->cell->box;
    const size_t count = group->count;
    for (size_t a = 0; a < 2; a++) {
        for (size_t i = 0; i < count; i++) {
            own->chebyshev[a][GROUP + i] = (targets[i].place[a] - box->centre[a]) / box->half[a];
        }
    }
    kg_series_terms(&own->work->tables, patch->length, own->mean_terms, count, own->chebyshev[0],
                    own->chebyshev[1], own->c, GROUP);
    double *k = own->c + GROUP * patch->length;
    kg_covariance_block(own->work->chart.system->covariance, group, &own->near, k, NULL, GROUP);
    kg_gemv(1, KG_AS_IS, count, patch->near, 1, k, GROUP, patch->weights, 1, shifts);
    if (own->has_near_factor) {
        memcpy(own->product, k, GROUP * patch->near * sizeof *k);
        kg_near_explained(&own->near_system, count, own->product, GROUP, explained);
    }
    kg_gemm(1, KG_AS_IS, KG_TRANSPOSED, count, patch->near, patch->length, -1, own->c, GROUP,
            patch->series, patch->near, 1, k, GROUP);
    kg_gemm(1, KG_AS_IS, KG_AS_IS, count, own->mean_terms, own->mean_terms, 1, own->chebyshev[0],
            GROUP, patch->mean, KG_NODES, 0, own->product, GROUP);
    kg_add_row_products(count, own->mean_terms, own->product, own->chebyshev[1], GROUP, shifts);
}

/* A NaN stays, and so spoils the bounds. */
static void raise_to(double *largest, double value) {
    *largest = value > *largest || isnan(value) ? value : *largest;
}

/* The largest Σ sizes[j]·|cⱼ| over the near readings. */
KG_WITH_FMA_IF_PRESENT static double correction_size(const leaf *own, size_t count) {
    double sums[GROUP] = {0};
    for (size_t j = own->patch->length; j < own->patch->rank; j++) {
        const double size = own->patch->sizes[j];
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            sums[i] += size * fabs(own->c[i + j * GROUP]);
        }
    }
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        raise_to(&largest, sums[i]);
    }
    return largest;
}

/* The bounds rise with every size, so those of the group's largest hold for all its targets.
 * `sizes` comes with the trend's errors and the computed norms, and `gap` is the largest ‖v‖² less
 * what the near readings explain. */
static void bound_group(const leaf *own, size_t count, double gap, double explained, kg_sizes sizes,
                        kg_answer *largest) {
    const kg_patchwork *work = own->work;
    const kg_factor *factor = &work->solution->factor;
    const double corrections = correction_size(own, count);
    const double size = own->series_size + corrections;
    const double eta = own->patch->errors.form + 2 * kg_gamma(KG_DOUBLE, own->patch->rank);
    sizes.prior = largest->prior;
    sizes.prior_error = work->cross_error * sizes.prior + eta * size * size;
    sizes.cross_size = sqrt(sizes.prior);
    sizes.cross_error = work->cross_error * sizes.cross_size;
    sizes.v_norm = sqrt(sizes.v_norm * sizes.v_norm + eta * size * size);
    sizes.f_error += sqrt((double)work->solution->p) * eta * size;
    sizes.mean_error += own->mean_error;
    sizes.shortcut.norm = own->shortcut + factor->gamma * factor->spread * corrections;
    sizes.shortcut.max = sizes.shortcut.norm;
    const kg_patch_errors *errors = &own->patch->errors;
    sizes.far_error = sqrt(errors->squares) + errors->dropped + errors->rounding;
    sizes.far_weight = own->has_near_factor ? kg_far_weights(work->solution, own->near.count,
                                                             gap + eta * size * size, explained,
                                                             sizes.shortcut.norm, sizes.u_norm)
                                            : INFINITY;
    kg_bound_weights(work->solution, largest->variance, &sizes);
    kg_judge(work->solution, &sizes, work->tolerance, largest);
}

static void answer_group(const leaf *own, const kg_placed *targets, size_t count) {
    const kg_patchwork *work = own->work;
    const kg_patch *patch = own->patch;
    const size_t p = work->solution->p;
    double x[2 * GROUP];
    for (size_t i = 0; i < count; i++) {
        x[i] = kg_axis(&work->targets->points, 0)[targets[i].index];
        x[i + GROUP] = kg_axis(&work->targets->points, 1)[targets[i].index];
        __builtin_prefetch(&work->targets->known_mean[targets[i].index]);
        __builtin_prefetch(&work->answers[targets[i].index], 1);
    }
    const kg_points group = {.count = count, .dimensions = 2, .stride = GROUP, .x = x};
    const kg_points first = kg_points_slice(&group, 0, 1);
    double prior = 0;
    kg_covariance_diagonal(work->chart.system->covariance, &first, &prior, NULL);
    double means[GROUP] = {0};
    double variances[GROUP] = {0};
    double explained[GROUP] = {0};
    evaluate(own, targets, &group, means, explained);
    memcpy(own->product, own->c, GROUP * patch->rank * sizeof *own->c);
    kg_trmm(1, KG_RIGHT, KG_AS_IS, count, patch->rank, patch->form, patch->rank + p, own->product,
            GROUP);
    kg_add_row_products(count, patch->rank, own->c, own->product, GROUP, variances);
    kg_gemm(1, KG_AS_IS, KG_TRANSPOSED, count, p, patch->rank, 1, own->c, GROUP,
            patch->form + patch->rank, patch->rank + p, 0, own->along, GROUP);

    kg_sizes sizes = {0};
    double gap = 0;
    double most_explained = 0;
    kg_answer largest = {.prior = prior};
    for (size_t i = 0; i < count; i++) {
        kg_sizes trend_sizes;
        trend_sizes.f_error = 0;
        double u[KRIGO_MAX_TREND_TERMS];
        const kg_dd trend = kg_take_trend(work->solution, work->targets, targets[i].index,
                                          (kg_wide){u, NULL, 0}, &trend_sizes);
        double u2 = 0;
        for (size_t j = 0; j < p; j++) {
            u2 += pow(u[j] - own->along[i + j * GROUP], 2);
        }
        const double v2 = 2 * variances[i];
        means[i] = kg_dd_add(trend, kg_dd_of(means[i])).hi;
        variances[i] = kg_dd_add(kg_two_sum(prior, -v2), kg_dd_of(u2)).hi;
        raise_to(&gap, v2 - explained[i]);
        raise_to(&most_explained, explained[i]);
        raise_to(&sizes.v_norm, v2);
        raise_to(&sizes.u_norm, u2);
        raise_to(&sizes.f_error, trend_sizes.f_error);
        raise_to(&sizes.mean_error, trend_sizes.mean_error);
        raise_to(&largest.mean, fabs(means[i]));
        raise_to(&largest.variance, fabs(variances[i]));
    }
    sizes.v_norm = sqrt(sizes.v_norm);
    sizes.u_norm = sqrt(sizes.u_norm);
    bound_group(own, count, gap, most_explained, sizes, &largest);
    for (size_t i = 0; i < count; i++) {
        kg_answer *answer = &work->answers[targets[i].index];
        *answer = (kg_answer){.mean = means[i],
                              .variance = variances[i],
                              .mean_bound = largest.mean_bound,
                              .variance_bound = largest.variance_bound,
                              .prior = prior};
        answer->within = kg_meets_tolerance(answer, work->tolerance);
    }
}

kg_outcome kg_patch_answer(const kg_patchwork *work, kg_patch *patch) {
    const size_t p = work->solution->p;
    kg_account *account = &patch->account;
    const size_t entries = work->bounds_far_weights ? patch->near * patch->near : 0;
    leaf own = {.work = work,
                .patch = patch,
                .near_system = {patch->near, patch->readings,
                                KG_DRAW(work, account, double, 2 * patch->near),
                                KG_DRAW(work, account, double, entries)},
                .chebyshev = {KG_DRAW(work, account, double, (GROUP * KG_NODES)),
                              KG_DRAW(work, account, double, (GROUP * KG_NODES))},
                .c = KG_DRAW(work, account, double, (GROUP * patch->rank)),
                .product = KG_DRAW(work, account, double, (GROUP * kg_max(patch->rank, KG_NODES))),
                .along = KG_DRAW(work, account, double, (GROUP * p))};
    if (kg_drawn(account) != KG_MADE) {
        return kg_drawn(account);
    }
    own.near = kg_near_points(work->solution, &own.near_system);
    own.has_near_factor = entries > 0 && kg_near_factor(work->solution, &own.near_system);
    for (size_t j = 0; j < patch->rank; j++) { /* so that cᵀXᵀXc is twice the triangle's share */
        patch->form[j + j * (patch->rank + p)] /= 2;
    }
    shorten_mean(&own);
    sum_up_errors(&own);
    const kg_cell *cell = patch->cell;
    for (size_t first = 0; first < cell->count; first += GROUP) {
        answer_group(&own, cell->targets + first, kg_min(GROUP, cell->count - first));
    }
    return KG_MADE;
}
