/* Leaving out a set B of readings, in closed form.
 *
 * With A the block of P on B, the readings in B have the errors e = A⁻¹α_B, of covariance A⁻¹. So
 * with c = A⁻¹eᵢ the field at reading i has the mean yᵢ − cᵀα_B and the variance cᵢ − Rᵢᵢ. Under a
 * noise matrix, with r its column i and c = A⁻¹(eᵢ − Pr)_B, they are
 *
 *     yᵢ − rᵀα − cᵀα_B,    Rᵢᵢ − rᵀPr + cᵀAc.
 *
 * Both are stationary in c and e. So to first order they have the round-off of right-hand sides
 * that combine P's columns by c and by e, which docs/internals/roundoff.md bounds. */
#include "analysis/validate/validation.h"

#include "analysis/validate/inverse.h"
#include "base/tasks.h"
#include "model/problem_variables.h"
#include "posterior/certified/certified.h"

#include <string.h>

/* Covers the terms of higher order, while round-off moves A by less than this share of itself. */
#define HIGHER_ORDERS 2.0
#define MOST_DISTURBANCE 0.1

typedef struct {
    const kg_validation *v;
    const kg_bordered_inverse *inverse;
    const kg_moments *out;
    krigo_status *status; /* of factoring in extended precision, which takes the caller's thread */
} job;

/* What the bounds need to know of a combination x of columns. */
typedef struct {
    double size;   /* Σ|xₐ|(‖Vₐ‖ + ‖Uₐ‖) */
    double v_norm; /* ≥ ‖Vx‖, and what its rounding may be charged to */
    double u_norm;
    double sum; /* of the sizes of its weights Px */
    double norm;
} combination;

typedef struct {
    const kg_bordered_inverse *inverse;
    size_t hidden;
    size_t scored; /* the first so many of the hidden points */
    size_t *points;
    kg_wide root;  /* of A */
    kg_wide white; /* root⁻¹ times each scored point's right-hand side, and then α_B */
    kg_wide x;     /* each one's c, and then e */
    double error;  /* η: entry (a, b) of A, once factored, errs by at most η·sizeₐ·size_b */
    double spread; /* Σ sizeₐ·√(A⁻¹)ₐₐ */
    combination *combinations;
    double *means;
    double *variances;
} block;

static const kg_noise *noise_of(const block *b) { return &b->inverse->noise; }

/* Lists each hidden point once, those that are scored first. slot[point] gets 1 + its place. */
static void list_points(const kg_validation *v, const kg_trial *trial, size_t *slot, block *b) {
    for (size_t k = 0; k < trial->scored_count + trial->hidden_count; k++) {
        const bool scored = k < trial->scored_count;
        const size_t reading = scored ? trial->scored[k] : trial->hidden[k - trial->scored_count];
        const size_t point = v->point_of[reading];
        if (!slot[point] && kg_may_leave(v, reading)) {
            b->points[b->hidden++] = point;
            b->scored += scored;
            slot[point] = b->hidden;
        }
    }
}

/* False if A is singular to within its round-off, as it is where the trend rests on B. `room` has
 * space for it. */
static bool factor_block(const job *work, block *b, double *room) {
    const kg_factor *factor = &b->inverse->solution->factor;
    const size_t h = b->hidden;
    for (size_t j = 0; j < h; j++) {
        for (size_t i = j; i < h; i++) {
            kg_wide_set(b->root, i, j, kg_wide_get(b->inverse->p, b->points[i], b->points[j]));
        }
    }
    size_t reached = 0;
    if (!b->root.lo) {
        reached = kg_cholesky(1, h, b->root.hi, b->root.ld);
    } else if (*work->status == KRIGO_OK) {
        *work->status = kg_wide_cholesky(work->v->context, h, b->root, &reached);
    }
    if (reached < h) {
        return false;
    }
    kg_wide_copy(h, h, b->root, (kg_wide){room, NULL, h});
    kg_triangle_invert(1, h, room, h);
    for (size_t a = 0; a < h; a++) {
        b->spread += b->inverse->sizes[b->points[a]] * kg_norm(h - a, room + a + a * h);
    }
    b->error = kg_gamma(factor->precision, factor->n + b->inverse->solution->p + 3 * h);
    return b->error * b->spread * b->spread <= MOST_DISTURBANCE;
}

/* The reading at a point, on the model's scale. */
static kg_dd value_at(const kg_problem *problem, size_t point) {
    const size_t at = point + problem->trend.count * problem->system.points.count;
    return kg_dd_add((kg_dd){problem->z.values[at], problem->z_low[at]},
                     kg_dd_of(problem->known_mean[point]));
}

/* Without the weights: their norm follows from zᵀCz = xᵀPx and the floor under C's eigenvalues. */
static combination estimate(const block *b, size_t j) {
    const kg_bordered_inverse *inverse = b->inverse;
    const kg_factor *factor = &inverse->solution->factor;
    double size = 0;
    double length = kg_norm(b->hidden, kg_wide_at(b->white, 0, j).hi);
    for (size_t a = 0; a < b->hidden; a++) {
        size += fabs(kg_wide_get(b->x, a, j).hi) * inverse->sizes[b->points[a]];
    }
    if (noise_of(b)->matrix && j < b->scored) {
        size += inverse->sizes[factor->n + b->points[j]];
        length += inverse->sizes[factor->n + b->points[j]];
    }
    const double charged = size * sqrt(b->error / factor->gamma);
    return (combination){size, charged, size, INFINITY, length / sqrt(factor->floor)};
}

static void solve_block(block *b) {
    const kg_bordered_inverse *inverse = b->inverse;
    const kg_solution *solution = inverse->solution;
    const kg_noise *noise = noise_of(b);
    const size_t n = solution->factor.n;
    const size_t h = b->hidden;
    const kg_wide errors = kg_wide_at(b->white, 0, b->scored);
    for (size_t a = 0; a < h; a++) {
        kg_wide_set(errors, a, 0, kg_wide_get(inverse->means, b->points[a], 0));
        for (size_t j = 0; j < b->scored; j++) {
            const kg_dd unit = kg_dd_of(a == j ? solution->factor.d[b->points[a]] : 0);
            kg_wide_set(b->white, a, j,
                        noise->matrix ? kg_dd_sub(unit, kg_wide_get(inverse->p, b->points[a],
                                                                    n + b->points[j]))
                                      : unit);
        }
    }
    kg_wide_solve(1, KG_AS_IS, h, b->scored + 1, b->root, b->white);
    kg_wide_copy(h, b->scored + 1, b->white, b->x);
    kg_wide_solve(1, KG_TRANSPOSED, h, b->scored + 1, b->root, b->x);
    for (size_t j = 0; j < b->scored; j++) {
        const size_t point = b->points[j];
        const kg_wide own = kg_wide_at(b->white, 0, j);
        const kg_dd noise_variance = kg_noise_variance_exact(noise, point);
        kg_dd mean = kg_dd_sub(value_at(solution->problem, point), kg_wide_dot(h, own, errors));
        kg_dd variance = kg_wide_dot(h, own, own);
        if (noise->matrix) {
            mean = kg_dd_sub(mean, kg_wide_get(inverse->means, n + point, 0));
            variance = kg_dd_add(
                variance, kg_dd_sub(noise_variance, kg_wide_get(inverse->own, n + point, 0)));
        } else {
            variance = kg_dd_sub(variance, noise_variance);
        }
        b->means[j] = mean.hi;
        b->variances[j] = variance.hi;
    }
    for (size_t j = 0; j <= b->scored; j++) {
        b->combinations[j] = estimate(b, j);
    }
}

/* The rows × (scored + 1) product of a matrix's hidden columns with x; NULL if memory runs out. */
static double *combine(kg_arena *scratch, const block *b, kg_wide matrix, size_t rows,
                       double *work) {
    double *product = KG_NEW(scratch, double, rows *(b->scored + 1));
    for (size_t a = 0; product && a < b->hidden; a++) {
        memcpy(work + a * rows, kg_wide_at(matrix, 0, b->points[a]).hi, rows * sizeof *work);
    }
    if (product) {
        kg_gemm(1, KG_AS_IS, KG_AS_IS, rows, b->scored + 1, b->hidden, 1, work, rows, b->x.hi,
                b->x.ld, 0, product, rows);
    }
    return product;
}

/* In doubles, under independent noise. Forming Vx before squaring it spares the results the
 * cancellation in A, and the weights themselves are far smaller than their estimate. */
static void sharpen(kg_arena *scratch, block *b) {
    const kg_bordered_inverse *inverse = b->inverse;
    const kg_solution *solution = inverse->solution;
    const size_t n = solution->factor.n;
    const size_t p = solution->p;
    const size_t s = b->scored;
    double *work = KG_NEW(scratch, double, n * b->hidden);
    const kg_wide means = kg_wide_new(scratch, KG_EXTENDED, b->hidden, 1);
    if (scratch->exhausted) {
        return;
    }
    const double *v = combine(scratch, b, inverse->v, n, work);
    const double *u = combine(scratch, b, inverse->u, p, work);
    const double *weights = combine(scratch, b, inverse->p, n, work);
    for (size_t a = 0; a < b->hidden; a++) {
        kg_wide_set(means, a, 0, kg_wide_get(inverse->means, b->points[a], 0));
    }
    for (size_t j = 0; !scratch->exhausted && j <= s; j++) {
        combination *own = &b->combinations[j];
        *own = (combination){own->size, kg_norm(n, v + j * n), kg_norm(p, u + j * p), 0,
                             kg_norm(n, weights + j * n)};
        for (size_t i = 0; i < n; i++) {
            own->sum += fabs(weights[i + j * n]);
        }
        if (j < s) {
            const size_t point = b->points[j];
            const double d = solution->factor.d[point];
            const double cross = kg_dot(n, v + j * n, v + s * n) - kg_dot(p, u + j * p, u + s * p);
            const double square = kg_dot(n, v + j * n, v + j * n) - kg_dot(p, u + j * p, u + j * p);
            const double miss = kg_wide_dot(b->hidden, kg_wide_at(b->x, 0, j), means).hi +
                                (d * kg_wide_get(b->x, j, s).hi - cross);
            b->means[j] = kg_dd_sub(value_at(solution->problem, point), kg_dd_of(miss)).hi;
            b->variances[j] =
                2 * d * kg_wide_get(b->x, j, j).hi - square - kg_noise_variance(noise_of(b), point);
        }
    }
}

/* Each column's substitution, and then their sum, perturb the right-hand side. */
static kg_sizes sizes_of(const kg_solution *solution, combination x, double scale) {
    const kg_factor *factor = &solution->factor;
    const double rounding = 2 * factor->gamma * scale * x.size;
    kg_sizes sizes = {.cross_size = scale * x.size,
                      .v_norm = scale * x.v_norm,
                      .u_norm = scale * x.u_norm,
                      .f_error = 2 * sqrt((double)solution->p) * rounding,
                      .weight_sum = INFINITY,
                      .weight_norm = INFINITY,
                      .shortcut = {rounding, factor->spread * rounding}};
    kg_sharpen_weights(solution, scale * x.sum, scale * x.norm, &sizes);
    return sizes;
}

/* The variance's bound is bilinear, so with e scaled to the size of c it holds for cᵀPe too. */
static bool is_within(const block *b, double tolerance) {
    const kg_solution *solution = b->inverse->solution;
    const combination e = b->combinations[b->scored];
    const double remainder = pow(b->error * b->spread, 2); /* of c and e not being exact */
    for (size_t j = 0; j < b->scored; j++) {
        const combination c = b->combinations[j];
        const double d = solution->factor.d[b->points[j]];
        const kg_sizes own = sizes_of(solution, c, 1);
        double mean_bound =
            kg_mean_bound(solution, &own, b->means[j]) + remainder * c.size * e.size;
        if (e.norm > 0) {
            const kg_sizes scaled = sizes_of(solution, e, c.norm / e.norm);
            const kg_sizes both = kg_larger_sizes(&own, &scaled);
            mean_bound += e.norm / c.norm * kg_variance_bound(solution, &both, 0);
        }
        const double scale = fmax(d * d, b->variances[j]);
        const double variance_bound =
            kg_variance_bound(solution, &own, scale) + remainder * c.size * c.size;
        if (!(HIGHER_ORDERS * mean_bound <= tolerance * fmax(d, fabs(b->means[j])) &&
              HIGHER_ORDERS * variance_bound <= tolerance * scale)) {
            return false;
        }
    }
    return true;
}

static void leave_out(const job *work, kg_arena *scratch, size_t index, const kg_trial *trial) {
    const kg_validation *v = work->v;
    const kg_factor *factor = &work->inverse->solution->factor;
    const double tolerance = v->context->settings.tolerance;
    size_t *slot = KG_NEW(scratch, size_t, factor->n);
    block b = {.inverse = work->inverse, .points = KG_NEW(scratch, size_t, trial->hidden_count)};
    if (scratch->exhausted) {
        return;
    }
    list_points(v, trial, slot, &b);
    if (b.scored == 0) {
        v->pending[index] = false;
        return;
    }
    b.root = kg_wide_new(scratch, factor->precision, b.hidden, b.hidden);
    b.white = kg_wide_new(scratch, factor->precision, b.hidden, b.scored + 1);
    b.x = kg_wide_new(scratch, factor->precision, b.hidden, b.scored + 1);
    b.combinations = KG_NEW(scratch, combination, b.scored + 1);
    b.means = KG_NEW(scratch, double, b.scored);
    b.variances = KG_NEW(scratch, double, b.scored);
    double *room = KG_NEW(scratch, double, b.hidden *b.hidden);
    if (scratch->exhausted || b.hidden == factor->n || !factor_block(work, &b, room)) {
        return;
    }
    solve_block(&b);
    if (!is_within(&b, tolerance) && !b.x.lo && !noise_of(&b)->matrix) {
        sharpen(scratch, &b);
    }
    if (scratch->exhausted || !is_within(&b, tolerance)) {
        return;
    }
    for (size_t k = 0; k < trial->scored_count; k++) {
        const size_t reading = trial->scored[k];
        if (kg_may_leave(v, reading)) {
            const size_t j = slot[v->point_of[reading]] - 1;
            const double unit = kg_unit_at(v->model, v->readings->sites.variables, reading);
            work->out->mean[reading] = unit * b.means[j];
            /* The exact variance is not negative. */
            work->out->variance[reading] = unit * unit * fmax(b.variances[j], 0);
        }
    }
    v->pending[index] = false;
}

static void prepare_trial(const void *data, kg_arena *arena, void *trial) {
    const job *work = data;
    *(kg_trial *)trial = kg_trial_new(arena, &work->v->trials);
}

static bool run_trial(const void *data, size_t index, void *trial) {
    const job *work = data;
    kg_arena scratch = {0};
    if (work->v->pending[index]) {
        kg_trial_set(&work->v->trials, index, trial);
        leave_out(work, &scratch, index, trial);
    }
    const bool done = !scratch.exhausted;
    kg_arena_free(&scratch);
    return done;
}

static krigo_status run_pass(const kg_validation *v, kg_arena *scratch, const kg_solution *solution,
                             const kg_moments *out) {
    const bool extended = solution->factor.precision == KG_EXTENDED;
    kg_bordered_inverse inverse;
    kg_noise noise;
    /* Where whole samples leave, no reading that stays shares a hidden one's noise. */
    KG_TRY(kg_problem_whole_noise(v->context, scratch, solution->problem, v->holdout.only > 0,
                                  &noise));
    KG_TRY(kg_bordered_inverse_new(v->context, scratch, solution, noise, &inverse));
    krigo_status status = KRIGO_OK;
    KG_TRY(kg_tasks_run(
        v->context,
        &(kg_tasks){.stage = extended ? "validating in extended precision" : "validating",
                    .count = v->trials.count,
                    .threads = extended ? 1 : 0,
                    .workspace_size = sizeof(kg_trial),
                    .prepare = prepare_trial,
                    .run = run_trial,
                    .data = &(job){v, &inverse, out, &status}}));
    return status;
}

krigo_status kg_predict_by_blocks(const kg_validation *v, const kg_moments *out) {
    const char *how = "";
    for (int precision = KG_DOUBLE; precision <= KG_EXTENDED; precision++) {
        const kg_solution *solution = NULL;
        KG_TRY(kg_certified_solution(v->context, v->posterior->conditioned.state,
                                     (kg_precision)precision, &solution));
        if (!solution) {
            continue;
        }
        kg_arena scratch = {0};
        const krigo_status status = run_pass(v, &scratch, solution, out);
        kg_arena_free(&scratch);
        KG_TRY(status);
        how = precision == KG_EXTENDED ? ", in extended precision" : "";
        if (kg_pending_count(v) <= KG_FEW_REFITS) {
            break;
        }
    }
    kg_note(v->context, "roundoff_first_order",
            "Round-off in each mean and variance is bounded, to first order, by %g of its size%s.",
            v->context->settings.tolerance, how);
    return KRIGO_OK;
}
