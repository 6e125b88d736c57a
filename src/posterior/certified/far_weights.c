#include "posterior/certified/far_weights.h"

kg_points kg_near_points(const kg_solution *solution, const kg_near_system *near) {
    for (size_t a = 0; a < 2; a++) {
        const double *x = kg_axis(&solution->problem->system.points, a);
        for (size_t i = 0; i < near->count; i++) {
            near->x[i + a * near->count] = x[near->readings[i]];
        }
    }
    return (kg_points){.count = near->count, .dimensions = 2, .stride = near->count, .x = near->x};
}

/* ≥ the distance between the near factor's product and that block of LLᵀ. A factor of m rows with a
 * unit diagonal has ‖|L|‖₂² ≤ m. */
static double disagreement(const kg_factor *factor, size_t m) {
    const double entry = factor->kernel_error + 3 * KG_UNIT + kg_gamma(KG_DOUBLE, m);
    return factor->error_norm + 1.01 * (double)m * entry;
}

bool kg_near_factor(const kg_solution *solution, const kg_near_system *near) {
    const kg_system *system = &solution->problem->system;
    const size_t m = near->count;
    if (system->noise.matrix ||
        !(disagreement(&solution->factor, m) < solution->factor.floor / 2)) {
        return false;
    }
    const kg_points points = kg_near_points(solution, near);
    kg_covariance_block(system->covariance, &points, &points, near->l, NULL, m);
    for (size_t i = 0; i < m; i++) {
        near->l[i + i * m] += kg_noise_variance_exact(&system->noise, near->readings[i]).hi;
    }
    return kg_cholesky(1, m, near->l, m) == m;
}

void kg_near_explained(const kg_near_system *near, size_t count, double *k, size_t ld,
                       double *explained) {
    kg_trsm(1, KG_RIGHT, KG_TRANSPOSED, count, near->count, near->l, near->count, k, ld);
    for (size_t i = 0; i < count; i++) {
        explained[i] = 0;
    }
    kg_add_row_products(count, near->count, k, k, ld, explained);
}

double kg_far_weights(const kg_solution *solution, size_t near_count, double gap, double most,
                      double error, double u_norm) {
    const kg_factor *factor = &solution->factor;
    const double gamma = kg_gamma(KG_DOUBLE, near_count);
    const double apart = disagreement(factor, near_count);
    const double y_norm = sqrt(most / (factor->floor - apart));
    const double substitution = gamma * sqrt((double)near_count * most);
    const double slack =
        gamma * most + 2 * y_norm * (error + substitution) + apart * y_norm * y_norm;
    return (sqrt(gap + slack) + u_norm) / sqrt(factor->floor);
}
