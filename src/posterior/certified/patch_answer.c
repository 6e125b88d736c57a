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

    double *square; /* the series' own share of cᵀXᵀXc, as a polynomial */
    size_t square_terms;

    double *chebyshev[2]; /* GROUP × KG_WIDEST_SQUARE */
    double *c;            /* GROUP × rank */
    double *product;      /* as wide as the corrections, or as `chebyshev` */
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

/* Adds a polynomial with so many terms along each axis. */
static void add_polynomial(const leaf *own, size_t count, const double *coefficients, size_t terms,
                           size_t ld, double *sums) {
    kg_gemm(1, KG_AS_IS, KG_AS_IS, count, terms, terms, 1, own->chebyshev[0], GROUP, coefficients,
            ld, 0, own->product, GROUP);
    kg_add_row_products(count, terms, own->product, own->chebyshev[1], GROUP, sums);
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
    kg_series_terms(&own->work->tables, patch->length, kg_max(own->mean_terms, own->square_terms),
                    count, own->chebyshev[0], own->chebyshev[1], own->c, GROUP);
    double *k = own->c + GROUP * patch->length;
    kg_covariance_block(own->work->chart.system->covariance, group, &own->near, k, NULL, GROUP);
    kg_gemv(1, KG_AS_IS, count, patch->near, 1, k, GROUP, patch->weights, 1, shifts);
    if (own->has_near_factor) {
        memcpy(own->product, k, GROUP * patch->near * sizeof *k);
        kg_near_explained(&own->near_system, count, own->product, GROUP, explained);
    }
    kg_gemm(1, KG_AS_IS, KG_TRANSPOSED, count, patch->near, patch->length, -1, own->c, GROUP,
            patch->series, patch->near, 1, k, GROUP);
    add_polynomial(own, count, patch->mean, own->mean_terms, KG_NODES, shifts);
}

/* Writes cᵀXᵀXc to the zeroed `squares`, and GᵀXc. The units' diagonal has been halved. */
static void apply_form(const leaf *own, size_t count, double *squares) {
    const kg_patch *patch = own->patch;
    const size_t p = own->work->solution->p;
    const size_t ld = patch->rank + p;
    const double *corrections = own->c + GROUP * patch->length;
    const double *mixed = patch->form + patch->length;
    memcpy(own->product, corrections, GROUP * patch->near * sizeof *corrections);
    kg_trmm(1, KG_RIGHT, KG_AS_IS, count, patch->near, mixed + patch->length * ld, ld, own->product,
            GROUP);
    kg_gemm(1, KG_AS_IS, KG_TRANSPOSED, count, patch->near, patch->length, 2, own->c, GROUP, mixed,
            ld, 2, own->product, GROUP);
    kg_add_row_products(count, patch->near, corrections, own->product, GROUP, squares);
    add_polynomial(own, count, own->square, own->square_terms, own->square_terms, squares);
    kg_gemm(1, KG_AS_IS, KG_TRANSPOSED, count, p, patch->rank, 1, own->c, GROUP,
            patch->form + patch->rank, ld, 0, own->along, GROUP);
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
    const double squaring =
        3 * KG_TERM_ERROR +
        kg_gamma(KG_DOUBLE, 9 * own->patch->length + 2 * KG_WIDEST_SQUARE + own->patch->near);
    const double form_error = eta * size * size + squaring * own->series_size * own->series_size;
    sizes.prior = largest->prior;
    sizes.prior_error = work->cross_error * sizes.prior + form_error;
    sizes.cross_size = sqrt(sizes.prior);
    sizes.cross_error = work->cross_error * sizes.cross_size;
    sizes.v_norm = sqrt(sizes.v_norm * sizes.v_norm + form_error);
    sizes.f_error += sqrt((double)work->solution->p) * eta * size;
    sizes.mean_error += own->mean_error;
    sizes.shortcut.norm = own->shortcut + factor->gamma * factor->spread * corrections;
    sizes.shortcut.max = sizes.shortcut.norm;
    const kg_patch_errors *errors = &own->patch->errors;
    sizes.far_error = sqrt(errors->squares) + errors->dropped + errors->rounding;
    sizes.far_weight = own->has_near_factor
                           ? kg_far_weights(work->solution, own->near.count, gap + form_error,
                                            explained, sizes.shortcut.norm, sizes.u_norm)
                           : INFINITY;
    kg_bound_weights(work->solution, largest->variance, &sizes);
    kg_judge(work->solution, &sizes, work->tolerance, largest);
}

static void answer_group(const leaf *own, const kg_placed *targets, size_t count) {
    const kg_patchwork *work = own->work;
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
    apply_form(own, count, variances);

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
        const double v2 = variances[i];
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
                .square = KG_DRAW(work, account, double, (KG_WIDEST_SQUARE * KG_WIDEST_SQUARE)),
                .chebyshev = {KG_DRAW(work, account, double, (GROUP * KG_WIDEST_SQUARE)),
                              KG_DRAW(work, account, double, (GROUP * KG_WIDEST_SQUARE))},
                .c = KG_DRAW(work, account, double, (GROUP * patch->rank)),
                .product =
                    KG_DRAW(work, account, double, (GROUP * kg_max(patch->near, KG_WIDEST_SQUARE))),
                .along = KG_DRAW(work, account, double, (GROUP * p))};
    if (kg_drawn(account) != KG_MADE) {
        return kg_drawn(account);
    }
    own.near = kg_near_points(work->solution, &own.near_system);
    own.has_near_factor = entries > 0 && kg_near_factor(work->solution, &own.near_system);
    own.square_terms =
        kg_square_series(&work->tables, patch->length, patch->form, patch->rank + p, own.square);
    for (size_t j = patch->length; j < patch->rank; j++) {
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
