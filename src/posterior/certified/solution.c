#include "posterior/certified/solution.h"

#include "base/tasks.h"

/* A row of the residual takes n kernel entries: so many rows repay waking a thread. */
enum { ROWS_A_TASK = 32, THREADED_ABOVE = 256 };

double kg_trend_entry_error(const kg_solution *solution, size_t term, double value) {
    return kg_gamma(KG_EXTENDED, solution->p + 8) * fabs(value) +
           solution->problem->trend.terms[term].error;
}

static kg_wide columns_of(const kg_problem *problem) {
    return kg_wide_of(problem->z.values, problem->z_low, problem->system.points.count);
}

static void scale_column(size_t n, double factor, kg_wide x) {
    for (size_t i = 0; i < n; i++) {
        kg_wide_set(x, i, 0, kg_dd_scale(kg_wide_get(x, i, 0), factor));
    }
}

/* Gram–Schmidt with a second pass on q = L⁻¹F, recording the combinations in B. */
static void find_basis(kg_solution *solution, kg_wide q, kg_wide along) {
    const size_t n = solution->factor.n;
    const size_t p = solution->p;
    for (size_t j = 0; j < p; j++) {
        const kg_wide column = kg_wide_at(q, 0, j);
        const kg_wide recipe = kg_wide_at(solution->basis, 0, j);
        kg_wide_set(recipe, j, 0, kg_dd_of(1));
        for (int pass = 0; j > 0 && pass < 2; pass++) {
            kg_wide_clear(j, 1, along);
            kg_wide_multiply(KG_TRANSPOSED, j, 1, n, 1, q, column, along);
            kg_wide_multiply(KG_AS_IS, n, 1, j, -1, q, along, column);
            kg_wide_multiply(KG_AS_IS, j, 1, j, -1, solution->basis, along, recipe);
        }
        const double inverse_norm = 1 / kg_norm(n, column.hi);
        scale_column(n, inverse_norm, column);
        scale_column(p, inverse_norm, recipe);
    }
}

/* How far LG is from FB: F's rounding, the substitution, and the product with B. */
static kg_perturbation trend_error(const kg_solution *solution, kg_wide whitened) {
    const kg_factor *factor = &solution->factor;
    const size_t n = factor->n;
    const double gamma = factor->gamma + kg_gamma(factor->precision, solution->p);
    kg_perturbation raw[KRIGO_MAX_TREND_TERMS];
    kg_perturbation total = {0, 0};
    for (size_t j = 0; j < solution->p; j++) {
        const double size = kg_max_norm(n, solution->problem->z.values + j * n);
        const double entry =
            (kg_unit(factor->precision) * size + kg_trend_entry_error(solution, j, size)) /
            factor->smallest_d;
        const double solve = gamma * kg_norm(n, whitened.hi + j * n);
        raw[j] = (kg_perturbation){entry + solve, sqrt((double)n) * entry + factor->spread * solve};
        kg_perturbation column = {0, 0};
        for (size_t l = 0; l <= j; l++) {
            const double weight = fabs(kg_wide_get(solution->basis, l, j).hi);
            column.max += weight * raw[l].max;
            column.norm += weight * raw[l].norm;
        }
        total = (kg_perturbation){hypot(total.max, column.max), hypot(total.norm, column.norm)};
    }
    return total;
}

static double skew_of(const kg_solution *solution) {
    const size_t n = solution->factor.n;
    double sum = 0;
    for (size_t j = 0; j < solution->p; j++) {
        for (size_t i = 0; i <= j; i++) {
            const kg_dd product =
                kg_wide_dot(n, kg_wide_at(solution->g, 0, i), kg_wide_at(solution->g, 0, j));
            sum += (i == j ? 1 : 2) * pow(kg_dd_sub(product, kg_dd_of(i == j)).hi, 2);
        }
    }
    return sqrt(sum) + (double)solution->p * kg_dot_error(solution->factor.precision, n);
}

/* Takes the trend out of z = L⁻¹y, twice for safety, and solves for α and β. */
static void solve_coefficients(kg_solution *solution, kg_wide z, kg_wide along) {
    const size_t n = solution->factor.n;
    const size_t p = solution->p;
    for (int pass = 0; p > 0 && pass < 2; pass++) {
        kg_wide_clear(p, 1, along);
        kg_wide_multiply(KG_TRANSPOSED, p, 1, n, 1, solution->g, z, along);
        kg_wide_multiply(KG_AS_IS, n, 1, p, -1, solution->g, along, z);
        for (size_t j = 0; j < p; j++) {
            for (size_t l = 0; l <= j; l++) {
                const kg_dd term =
                    kg_dd_mul(kg_wide_get(solution->basis, l, j), kg_wide_get(along, j, 0));
                kg_wide_set(solution->beta, l, 0,
                            kg_dd_add(kg_wide_get(solution->beta, l, 0), term));
            }
        }
    }
    solution->misfit = pow(kg_norm(n, z.hi), 2);
    kg_wide_copy(n, 1, z, solution->alpha);
    kg_wide_solve(1, KG_TRANSPOSED, n, 1, solution->factor.l, solution->alpha);
    for (size_t i = 0; i < n; i++) {
        solution->alpha_sum += solution->factor.d[i] * fabs(solution->alpha.hi[i]);
    }
}

/* (Cα)ᵢ, with column i of K evaluated afresh into `column`. */
static kg_dd covariance_times_alpha(const kg_solution *solution, size_t i, kg_wide column) {
    const kg_system *system = &solution->problem->system;
    const size_t n = system->points.count;
    const kg_points point = kg_points_slice(&system->points, i, 1);
    kg_covariance_block(system->covariance, &system->points, &point, column.hi, column.lo, n);
    const kg_noise *noise = &system->noise;
    const kg_dd from_noise =
        noise->matrix
            ? kg_wide_dot(n, kg_wide_of(noise->matrix + i * n, NULL, n), solution->alpha)
            : kg_dd_mul(kg_noise_variance_exact(noise, i), kg_wide_get(solution->alpha, i, 0));
    return kg_dd_add(kg_wide_dot(n, column, solution->alpha), from_noise);
}

typedef struct {
    const kg_solution *solution;
    double *computed, *bounds;
} residual_job;

static void prepare_column(const void *data, kg_arena *arena, void *column) {
    const kg_factor *factor = &((const residual_job *)data)->solution->factor;
    *(kg_wide *)column = kg_wide_new(arena, factor->precision, factor->n, 1);
}

/* Bounds each |ρᵢ|/dᵢ by its computed value and what computing it can have missed. */
static bool bound_rows(const void *data, size_t index, void *column) {
    const residual_job *job = data;
    const kg_solution *solution = job->solution;
    const kg_factor *factor = &solution->factor;
    const size_t n = factor->n;
    const kg_wide z = columns_of(solution->problem);
    const double product_error =
        (factor->kernel_error + kg_dot_error(factor->precision, n) + 4 * KG_DD_UNIT) *
        solution->alpha_sum;
    for (size_t i = index * ROWS_A_TASK; i < kg_min(n, (index + 1) * ROWS_A_TASK); i++) {
        kg_dd residual = kg_wide_get(z, i, solution->p);
        double error = solution->problem->value_error + KG_UNDERFLOW +
                       kg_gamma(KG_EXTENDED, solution->p) * fabs(residual.hi);
        for (size_t j = 0; j < solution->p; j++) {
            const kg_dd f = kg_wide_get(z, i, j);
            residual = kg_dd_sub(residual, kg_dd_mul(f, kg_wide_get(solution->beta, j, 0)));
            error += kg_trend_entry_error(solution, j, f.hi) * fabs(solution->beta.hi[j]);
        }
        residual = kg_dd_sub(residual, covariance_times_alpha(solution, i, *(kg_wide *)column));
        job->computed[i] = fabs(residual.hi) / factor->d[i];
        job->bounds[i] = job->computed[i] + error / factor->d[i] + product_error + KG_UNDERFLOW;
    }
    return true;
}

static krigo_status bound_residual(krigo_context *context, kg_solution *solution, double *computed,
                                   double *bounds) {
    const kg_factor *factor = &solution->factor;
    const size_t n = factor->n;
    const kg_wide z = columns_of(solution->problem);
    KG_TRY(kg_tasks_run(context, &(kg_tasks){.count = (n + ROWS_A_TASK - 1) / ROWS_A_TASK,
                                             .threads = n > THREADED_ABOVE ? 0 : 1,
                                             .workspace_size = sizeof(kg_wide),
                                             .prepare = prepare_column,
                                             .run = bound_rows,
                                             .data = &(residual_job){solution, computed, bounds}}));
    const double norm = kg_norm(n, bounds);
    solution->residual = (kg_perturbation){kg_max_norm(n, bounds), norm};
    const double size =
        solution->alpha_sum + kg_max_norm(n, z.hi + solution->p * n) / factor->smallest_d;
    solution->backward_error = size > 0 ? kg_max_norm(n, computed) / size : 0;
    return KRIGO_OK;
}

static double bound_trend_residual(const kg_solution *solution) {
    const size_t n = solution->factor.n;
    const kg_wide f = columns_of(solution->problem);
    const double alpha_size = solution->alpha_sum / solution->factor.smallest_d;
    kg_dd products[KRIGO_MAX_TREND_TERMS];
    double errors[KRIGO_MAX_TREND_TERMS];
    double total = 0;
    for (size_t j = 0; j < solution->p; j++) {
        const double size = kg_max_norm(n, f.hi + j * n);
        products[j] = kg_wide_dot(n, kg_wide_at(f, 0, j), solution->alpha);
        errors[j] = alpha_size *
                    (kg_dot_error(KG_EXTENDED, n) * size + kg_trend_entry_error(solution, j, size));
        kg_dd sum = {0, 0};
        double error = 0;
        for (size_t l = 0; l <= j; l++) {
            const kg_dd weight = kg_wide_get(solution->basis, l, j);
            sum = kg_dd_add(sum, kg_dd_mul(weight, products[l]));
            error += fabs(weight.hi) * errors[l];
        }
        total = hypot(total, fabs(sum.hi) + error);
    }
    return total;
}

static krigo_status solve(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                          kg_solution *solution) {
    const kg_factor *factor = &solution->factor;
    const kg_precision precision = factor->precision;
    const size_t n = factor->n;
    const size_t p = solution->p;
    const int threads = kg_threads(context);
    solution->basis = kg_wide_new(arena, precision, p, p);
    solution->g = kg_wide_new(arena, precision, n, p);
    solution->alpha = kg_wide_new(arena, precision, n, 1);
    solution->beta = kg_wide_new(arena, KG_EXTENDED, p, 1);
    const kg_wide whitened = kg_wide_new(scratch, precision, n, p + 1);
    const kg_wide work = kg_wide_new(scratch, precision, n, p);
    const kg_wide along = kg_wide_new(scratch, precision, p, 1);
    double *residuals = KG_NEW(scratch, double, 2 * n);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_allocated(context, scratch));

    kg_wide_copy(n, p + 1, columns_of(solution->problem), whitened);
    kg_wide_solve(threads, KG_AS_IS, n, p + 1, factor->l, whitened);
    kg_wide_copy(n, p, whitened, work);
    find_basis(solution, work, along);
    kg_wide_multiply(KG_AS_IS, n, p, p, 1, whitened, solution->basis, solution->g);
    solution->skew = skew_of(solution);
    solution->trend_error = trend_error(solution, whitened);

    /* No eigenvalue of [I G; Gᵀ 0] is within 0.6 of zero, and the errors move none by over θ. */
    const double theta =
        factor->error_norm / factor->floor + solution->trend_error.norm / sqrt(factor->floor);
    if (!(theta <= KG_LARGEST_THETA && solution->skew <= 1e-3)) {
        return KRIGO_OK;
    }
    solution->inverse_norm = 1 / (0.6 - theta);
    solve_coefficients(solution, kg_wide_at(whitened, 0, p), along);
    KG_TRY(bound_residual(context, solution, residuals, residuals + n));
    solution->trend_residual = bound_trend_residual(solution);
    solution->usable = isfinite(solution->residual.norm + solution->trend_residual);
    return KRIGO_OK;
}

krigo_status kg_solution_new(krigo_context *context, kg_arena *arena, const kg_problem *problem,
                             kg_precision precision, const kg_factor *leading,
                             kg_solution *solution) {
    *solution = (kg_solution){.problem = problem, .p = problem->trend.count};
    KG_TRY(kg_factor_new(context, arena, &problem->system, precision, leading, &solution->factor));
    if (!(solution->factor.floor > 0)) {
        return KRIGO_OK;
    }
    kg_arena scratch = {0};
    const krigo_status status = solve(context, arena, &scratch, solution);
    kg_arena_free(&scratch);
    return status;
}
