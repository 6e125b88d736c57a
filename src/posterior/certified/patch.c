#include "posterior/certified/patch.h"

#include <string.h>

/* Targets, and rows of V, at a time: enough for matrix products to run at their full rate. */
enum { GROUP = 128, BAND = 256 };

/* The share of the tolerance that the series may use up. */
#define BUDGET 0.1

/* k = A·c, where A = [coefficients, unit vectors] and c = [terms; the near readings' corrections].
 */
typedef struct {
    size_t choice;                           /* of the degree */
    size_t degree, length, near_count, rank; /* rank = length + near_count */
    size_t *near_rows;
    kg_points near;
    double *near_series;    /* near_count × length */
    double *form;           /* lower triangle of VᵀV for V = L⁻¹A, with its diagonal halved */
    double *column_norms;   /* of V */
    double *alpha_products; /* Aᵀα */
    double *g_products;     /* GᵀV, p × rank */
    kg_perturbation error;  /* of A·c, over the rectangle */
    double mean_error;      /* Σ |error|ᵢ·|αᵢ| */
} basis;

/* A kernel entry and its part in the mean take as long as 150 operations of a matrix product. */
double kg_direct_cost(size_t n, size_t t) { return (double)n * ((double)n + 150) * (double)t; }

/* In the same operations. Expanding a reading takes 24² kernel entries and two transforms. */
double kg_patch_cost(size_t n, size_t length, size_t near, size_t t) {
    const double readings = (double)n;
    const double rank = (double)(length + near);
    const double expanding = 150000 * readings;
    const double solving = readings * readings * (double)length;
    const double each = rank * (rank + 100) + 2 * (double)near * ((double)length + 60);
    const double forming = readings * ((double)length * rank + (double)near * (double)near / 3);
    return expanding + solving + forming + each * (double)t;
}

/* What one patch allocates, for a basis of that size. */
static double workspace_bytes(const kg_solution *solution, size_t length, size_t near) {
    const size_t rank = length + near;
    const size_t expanding =
        solution->factor.n * (kg_series_length(KG_HIGHEST_DEGREE) + KG_DEGREES) +
        KG_EXPANSION_SCRATCH;
    const size_t forming = near * (length + 3) + rank * (rank + BAND + 2 + solution->p);
    const size_t answering = GROUP * (2 * rank + solution->p);
    return sizeof(double) * (double)(expanding + forming + answering);
}

static bool is_far(const kg_patchwork *work, size_t reading, double error, double limit) {
    return !work->units[reading] || error <= limit * work->solution->factor.d[reading];
}

/* The largest scaled error that a reading may have and still count as far, within the budget. */
static double far_limit(const kg_patchwork *work, const double *errors, size_t *near_count) {
    const kg_solution *solution = work->solution;
    const kg_factor *factor = &solution->factor;
    const double sd = sqrt(work->smoothness.variance);
    const double allowed = BUDGET * work->tolerance * sd;
    double limit = allowed;
    for (int step = 0; step < 12; step++) {
        double in_mean = 0;
        double squares = 0;
        *near_count = 0;
        for (size_t i = 0; i < factor->n; i++) {
            const bool far = is_far(work, i, errors[i], limit);
            in_mean += far ? errors[i] * fabs(solution->alpha.hi[i]) : 0;
            squares += far ? pow(errors[i] / factor->d[i], 2) : 0;
            *near_count += !far;
        }
        if (in_mean <= allowed && sqrt(squares / factor->floor) <= allowed) {
            return limit;
        }
        limit /= 3;
    }
    *near_count = factor->n;
    return -1;
}

/* Picks the cheapest degree, and returns its limit on far readings. */
static double choose_degree(const kg_patchwork *work, const double *errors, size_t t, basis *b) {
    const size_t n = work->solution->factor.n;
    double cheapest = INFINITY;
    double chosen_limit = -1;
    for (size_t choice = 0; choice < KG_DEGREES; choice++) {
        const size_t degree = kg_degree(choice);
        size_t near = 0;
        const double limit = far_limit(work, errors + n * choice, &near);
        const size_t length = kg_series_length(degree);
        const double cost = kg_patch_cost(n, length, near, t);
        if (cost < cheapest) {
            cheapest = cost;
            chosen_limit = limit;
            *b = (basis){.choice = choice,
                         .degree = degree,
                         .length = length,
                         .near_count = near,
                         .rank = length + near};
        }
    }
    return chosen_limit;
}

/* Sorts the readings into near and far, and sums up what A·c can miss. */
static void split_readings(const kg_patchwork *work, const double *coefficients,
                           const double *errors, double limit, double *near_x, basis *b) {
    const kg_factor *factor = &work->solution->factor;
    const kg_points *points = &work->solution->problem->system.points;
    const size_t n = factor->n;
    const size_t m = b->near_count;
    size_t found = 0;
    for (size_t i = 0; i < n; i++) {
        double error = errors[i];
        if (!is_far(work, i, error, limit)) { /* then only its correction's rounding remains */
            double size = work->smoothness.variance;
            for (size_t j = 0; j < b->length; j++) {
                b->near_series[found + j * m] = coefficients[i + j * n];
                size += fabs(coefficients[i + j * n]);
            }
            error = kg_gamma(KG_DOUBLE, b->length) * size;
            near_x[found] = kg_axis(points, 0)[i];
            near_x[found + m] = kg_axis(points, 1)[i];
            b->near_rows[found++] = i;
        }
        b->error.max = fmax(b->error.max, error / factor->d[i]);
        b->error.norm += pow(error / factor->d[i], 2);
        b->mean_error += error * fabs(work->solution->alpha.hi[i]);
    }
    b->error.norm = sqrt(b->error.norm);
    b->near = (kg_points){.count = m, .dimensions = 2, .stride = m, .x = near_x};
}

/* Copies rows `first` to before `end` of V into `band`, and returns how many of its columns are not
 * all zero there: a unit's is zero above its reading. */
static size_t gather_band(const kg_patchwork *work, const double *series, const basis *b,
                          size_t first, size_t end, double *band) {
    const size_t n = work->solution->factor.n;
    size_t j = 0;
    for (; j < b->length; j++) {
        memcpy(band + j * BAND, series + first + j * n, (end - first) * sizeof *band);
    }
    for (; j < b->rank && b->near_rows[j - b->length] < end; j++) {
        const size_t row = b->near_rows[j - b->length];
        const size_t top = kg_max(row, first);
        memset(band + j * BAND, 0, (top - first) * sizeof *band);
        memcpy(band + j * BAND + (top - first), work->units[row] + (top - row),
               (end - top) * sizeof *band);
    }
    return j;
}

/* `series` comes in with the coefficients, and leaves with their part of V. */
static void solve_columns(const kg_patchwork *work, double *series, double *band, basis *b) {
    const kg_solution *solution = work->solution;
    const size_t n = solution->factor.n;
    for (size_t j = 0; j < b->rank; j++) {
        b->alpha_products[j] =
            j < b->length ? kg_wide_dot(n, kg_wide_of(series + j * n, NULL, n), solution->alpha).hi
                          : solution->alpha.hi[b->near_rows[j - b->length]];
    }
    kg_wide_solve(1, KG_AS_IS, n, b->length, solution->factor.l, (kg_wide){series, NULL, n});
    for (size_t first = 0; first < n; first += BAND) {
        const size_t rows = kg_min(BAND, n - first);
        const size_t live = gather_band(work, series, b, first, first + rows, band);
        kg_syrk(1, KG_TRANSPOSED, live, rows, 1, band, BAND, 1, b->form, b->rank);
        kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, solution->p, live, rows, 1, solution->g.hi + first, n,
                band, BAND, 1, b->g_products, solution->p);
    }
    for (size_t j = 0; j < b->rank; j++) {
        b->column_norms[j] = sqrt(b->form[j + j * b->rank]);
        b->form[j + j * b->rank] /= 2;
    }
}

/* Leaves b->rank at 0 if the shortcut turns out not to pay, or not to fit. */
static bool build_basis(kg_arena *scratch, const kg_patchwork *work, kg_patch *patch, basis *b) {
    const kg_solution *solution = work->solution;
    const size_t n = solution->factor.n;
    if (workspace_bytes(solution, 0, 0) > work->room) {
        return true;
    }
    double *coefficients = KG_NEW(scratch, double, n *kg_series_length(KG_HIGHEST_DEGREE));
    double *errors = KG_NEW(scratch, double, n *KG_DEGREES);
    if (scratch->exhausted || !kg_expand(scratch, &solution->problem->system, &work->smoothness,
                                         &patch->box, coefficients, errors)) {
        return false;
    }
    const double limit = choose_degree(work, errors, patch->count, b);
    const bool pays = b->rank < n && kg_patch_cost(n, b->length, b->near_count, patch->count) <=
                                         kg_direct_cost(n, patch->count);
    const bool fits = workspace_bytes(solution, b->length, b->near_count) <= work->room;
    patch->done = fits || !pays;
    if (!pays || !fits) {
        b->rank = 0;
        return true;
    }
    double *band = KG_NEW(scratch, double, BAND * b->rank);
    double *near_x = KG_NEW(scratch, double, 2 * b->near_count);
    b->near_rows = KG_NEW(scratch, size_t, b->near_count);
    b->near_series = KG_NEW(scratch, double, b->near_count * b->length);
    b->form = KG_NEW(scratch, double, b->rank * b->rank);
    b->column_norms = KG_NEW(scratch, double, b->rank);
    b->alpha_products = KG_NEW(scratch, double, b->rank);
    b->g_products = KG_NEW(scratch, double, solution->p * b->rank);
    if (scratch->exhausted) {
        return false;
    }
    split_readings(work, coefficients, errors + n * b->choice, limit, near_x, b);
    solve_columns(work, coefficients, band, b);
    return true;
}

/* `half` is the target's column of tril(VᵀV)·c, and `along` of GᵀVc. */
static void answer_target(const kg_patchwork *work, const basis *b, size_t index, double prior,
                          const double *c, const double *half, const double *along) {
    const kg_solution *solution = work->solution;
    double shift = 0;
    double shift_size = 0;
    double v2 = 0;
    double v_size = 0;
#pragma omp simd reduction(+ : shift, shift_size, v2, v_size)
    for (size_t j = 0; j < b->rank; j++) {
        shift += b->alpha_products[j] * c[j];
        shift_size += fabs(b->alpha_products[j] * c[j]);
        v2 += 2 * half[j] * c[j];
        v_size += b->column_norms[j] * fabs(c[j]);
    }
    /* Every rounding that is relative to ‖v‖ in a tile is here relative to Σ|cⱼ|‖Vⱼ‖, and has
     * passed through up to three sums, none longer than n. No coefficient exceeds 4k**. */
    kg_sizes sizes = {.prior = prior,
                      .prior_error = work->cross_error * prior,
                      .cross_size = 4 * (double)b->rank * sqrt(prior),
                      .cross_error = work->cross_error * sqrt(prior),
                      .v_norm = 2 * v_size,
                      .shortcut = b->error};
    double u[KRIGO_MAX_TREND_TERMS];
    const kg_dd trend =
        kg_take_trend(solution, work->targets, index, (kg_wide){u, NULL, 0}, &sizes);
    sizes.mean_error += b->mean_error + kg_gamma(KG_DOUBLE, b->rank) * shift_size;
    double u2 = 0;
    for (size_t j = 0; j < solution->p; j++) {
        u2 += pow(u[j] - along[j], 2);
    }
    sizes.u_norm = sqrt(u2);
    kg_answer *answer = &work->answers[index];
    *answer = (kg_answer){.mean = kg_dd_add(trend, kg_dd_of(shift)).hi,
                          .variance = kg_dd_add(kg_two_sum(prior, -v2), kg_dd_of(u2)).hi,
                          .prior = prior};
    kg_bound_weights(solution, answer->variance, &sizes);
    kg_judge(solution, &sizes, work->tolerance, answer);
}

static void answer_group(const kg_patchwork *work, const kg_rectangle *box, const basis *b,
                         const size_t *indices, size_t count, double *c) {
    const kg_covariance *covariance = work->solution->problem->system.covariance;
    const size_t p = work->solution->p;
    double *half = c + GROUP * b->rank;
    double *along = half + GROUP * b->rank;
    double x[2 * GROUP];
    double priors[GROUP];
    for (size_t j = 0; j < count; j++) {
        x[j] = kg_axis(&work->targets->points, 0)[indices[j]];
        x[j + GROUP] = kg_axis(&work->targets->points, 1)[indices[j]];
        kg_series_terms(box, b->degree, x[j], x[j + GROUP], c + j * b->rank);
    }
    const kg_points group = {.count = count, .dimensions = 2, .stride = GROUP, .x = x};
    kg_covariance_diagonal(covariance, &group, priors, NULL);
    kg_covariance_block(covariance, &b->near, &group, c + b->length, NULL, b->rank);
    kg_gemm(1, KG_AS_IS, KG_AS_IS, b->near_count, count, b->length, -1, b->near_series,
            b->near_count, c, b->rank, 1, c + b->length, b->rank);
    memcpy(half, c, count * b->rank * sizeof *c);
    kg_trmm(1, KG_LEFT, KG_AS_IS, b->rank, count, b->form, b->rank, half, b->rank);
    kg_gemm(1, KG_AS_IS, KG_AS_IS, p, count, b->rank, 1, b->g_products, p, c, b->rank, 0, along, p);
    for (size_t j = 0; j < count; j++) {
        answer_target(work, b, indices[j], priors[j], c + j * b->rank, half + j * b->rank,
                      along + j * p);
    }
}

bool kg_patch_answer(const kg_patchwork *work, kg_patch *patch) {
    kg_arena scratch = {0};
    basis b = {0};
    double *c = build_basis(&scratch, work, patch, &b)
                    ? KG_NEW(&scratch, double, GROUP *(2 * b.rank + work->solution->p))
                    : NULL;
    for (size_t first = 0; c && b.rank > 0 && first < patch->count; first += GROUP) {
        answer_group(work, &patch->box, &b, patch->indices + first,
                     kg_min(GROUP, patch->count - first), c);
    }
    const bool enough_memory = c != NULL;
    kg_arena_free(&scratch);
    return enough_memory;
}
