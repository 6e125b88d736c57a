#include "posterior/certified/bound.h"

/* Covers the rounding in these formulas and the factors (1 + h), (1 + γ) that they leave out. */
#define SLACK 1.125

/* Where k is zero, the products are exact. */
static double underflow(const kg_sizes *sizes) { return sizes->cross_size > 0 ? KG_UNDERFLOW : 0; }

/* |wᵀx| for a perturbation x, by whichever of Hölder's two inequalities gives less. */
static double against_weights(kg_perturbation x, const kg_sizes *sizes) {
    return kg_smaller(x.max * sizes->weight_sum, x.norm * sizes->weight_norm);
}

/* δk = Lv − k: the kernel's error, and the substitution's moved onto the right-hand side. */
static kg_perturbation cross_perturbation(const kg_factor *factor, const kg_sizes *sizes) {
    const double solve = factor->gamma * sizes->v_norm;
    return (kg_perturbation){sizes->cross_error + sizes->shortcut.max + solve,
                             sqrt((double)factor->n) * sizes->cross_error + sizes->shortcut.norm +
                                 factor->spread * solve};
}

/* Ew. */
static kg_perturbation matrix_perturbation(const kg_factor *factor, const kg_sizes *sizes) {
    const double entry = factor->error_max * sizes->weight_sum;
    return (kg_perturbation){entry, kg_smaller(sqrt((double)factor->n) * entry,
                                               factor->error_norm * sizes->weight_norm)};
}

/* φ ≥ ‖u + Gᵀv − Bᵀf‖. */
static double f_perturbation(const kg_solution *solution, const kg_sizes *sizes) {
    const double terms = sqrt((double)solution->p);
    return sizes->f_error + terms * solution->factor.gamma * (2 * sizes->v_norm + sizes->u_norm);
}

/* σ: the whitened residual that the weights leave in the exact bordered system. */
static double weight_residual(const kg_solution *solution, const kg_sizes *sizes) {
    const kg_factor *factor = &solution->factor;
    const double top = cross_perturbation(factor, sizes).norm + sizes->far_error +
                       matrix_perturbation(factor, sizes).norm +
                       sizes->u_norm * solution->trend_error.norm;
    return top / sqrt(factor->floor) + f_perturbation(solution, sizes) +
           against_weights(solution->trend_error, sizes);
}

double kg_variance_bound(const kg_solution *solution, const kg_sizes *sizes, double variance) {
    const kg_factor *factor = &solution->factor;
    const double v2 = sizes->v_norm * sizes->v_norm;
    const double u2 = sizes->u_norm * sizes->u_norm;
    const double arithmetic = sizes->prior_error + factor->gamma * (v2 + u2) + solution->skew * u2 +
                              2 * KG_DD_UNIT * sizes->prior + 4 * KG_UNIT * fabs(variance) +
                              underflow(sizes);
    const double first_order =
        2 * against_weights(cross_perturbation(factor, sizes), sizes) +
        2 * sizes->far_error * kg_smaller(sizes->far_weight, sizes->weight_norm) +
        against_weights(matrix_perturbation(factor, sizes), sizes) +
        2 * sizes->u_norm *
            (f_perturbation(solution, sizes) + against_weights(solution->trend_error, sizes));
    const double sigma = weight_residual(solution, sizes);
    return SLACK * (arithmetic + first_order + solution->inverse_norm * sigma * sigma);
}

double kg_mean_bound(const kg_solution *solution, const kg_sizes *sizes, double mean) {
    const kg_factor *factor = &solution->factor;
    const double dot_error = kg_dot_error(factor->precision, factor->n) + 2 * KG_DD_UNIT;
    const double arithmetic =
        (sizes->cross_error + dot_error * sizes->cross_size) * solution->alpha_sum +
        sizes->mean_error + KG_UNIT * fabs(mean) + underflow(sizes);
    const double first_order =
        against_weights(solution->residual, sizes) + sizes->u_norm * solution->trend_residual;
    const double whitened =
        solution->residual.norm / sqrt(factor->floor) + solution->trend_residual;
    return SLACK * (arithmetic + first_order +
                    solution->inverse_norm * weight_residual(solution, sizes) * whitened);
}

static void lower_weights(const kg_factor *factor, double sum, double norm, kg_sizes *sizes) {
    sizes->weight_norm = kg_smaller(sizes->weight_norm, norm);
    sizes->weight_sum = kg_smaller(kg_smaller(sizes->weight_sum, sum),
                                   sqrt((double)factor->n) * sizes->weight_norm);
}

void kg_bound_weights(const kg_solution *solution, double variance, kg_sizes *sizes) {
    const kg_factor *factor = &solution->factor;
    sizes->weight_sum = sizes->weight_norm = INFINITY;
    lower_weights(factor, INFINITY, (sizes->v_norm + sizes->u_norm) / sqrt(factor->floor), sizes);
    if (factor->noise_floor > 0 && isfinite(variance)) {
        /* The prediction's error includes the noise wᵀRw that the weights let through. */
        const double error = fabs(variance) + kg_variance_bound(solution, sizes, variance);
        lower_weights(factor, INFINITY, sqrt(error / factor->noise_floor), sizes);
    }
}

void kg_sharpen_weights(const kg_solution *solution, double sum, double norm, kg_sizes *sizes) {
    const kg_factor *factor = &solution->factor;
    const double combining =
        kg_gamma(factor->precision, solution->p) * (1 + sqrt((double)solution->p));
    const double before_solve = (solution->skew + combining) * (sizes->v_norm + sizes->u_norm);
    const double error =
        (before_solve + factor->gamma * factor->spread * norm) / sqrt(factor->floor);
    lower_weights(factor, sum + sqrt((double)factor->n) * error, norm + error, sizes);
}

kg_sizes kg_larger_sizes(const kg_sizes *a, const kg_sizes *b) {
    return (kg_sizes){
        fmax(a->prior, b->prior),
        fmax(a->prior_error, b->prior_error),
        fmax(a->cross_size, b->cross_size),
        fmax(a->cross_error, b->cross_error),
        fmax(a->v_norm, b->v_norm),
        fmax(a->u_norm, b->u_norm),
        fmax(a->f_error, b->f_error),
        fmax(a->mean_error, b->mean_error),
        fmax(a->weight_sum, b->weight_sum),
        fmax(a->weight_norm, b->weight_norm),
        {fmax(a->shortcut.max, b->shortcut.max), fmax(a->shortcut.norm, b->shortcut.norm)},
        fmax(a->far_error, b->far_error),
        fmax(a->far_weight, b->far_weight)};
}
