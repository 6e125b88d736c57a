#include "posterior/certified/tile.h"

kg_tile kg_tile_new(kg_arena *arena, const kg_solution *solution, const kg_query *query,
                    double cross_error, double tolerance, size_t width) {
    const kg_factor *factor = &solution->factor;
    return (kg_tile){
        .solution = solution,
        .query = query,
        .cross_error = cross_error,
        .tolerance = tolerance,
        .v = kg_wide_new(arena, factor->precision, factor->n, width),
        .u = kg_wide_new(arena, factor->precision, solution->p, width),
        .sizes = KG_NEW(arena, kg_sizes, width),
        .work = KG_NEW(arena, double, 2 * width),
    };
}

static const kg_covariance *cross_covariance(const kg_solution *solution,
                                             const kg_targets *targets) {
    return targets->covariance ? targets->covariance : solution->problem->system.covariance;
}

double kg_query_error(const kg_solution *solution, const kg_query *query) {
    const kg_system *system = &solution->problem->system;
    return query->targets
               ? kg_covariance_error(cross_covariance(solution, query->targets), &system->points,
                                     &query->targets->points, solution->factor.precision)
               : 0;
}

/* Fills v with k and `priors` with k**, one block for each run of consecutive targets. */
static void evaluate_kernel(const kg_tile *tile, const size_t *indices, size_t count,
                            kg_wide priors) {
    const kg_system *system = &tile->solution->problem->system;
    if (!tile->query->targets) {
        kg_wide_clear(system->points.count, count, tile->v);
        kg_wide_clear(count, 1, priors);
        return;
    }
    const kg_covariance *covariance = cross_covariance(tile->solution, tile->query->targets);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && indices[end] == indices[end - 1] + 1) {
            end++;
        }
        const kg_points run =
            kg_points_slice(&tile->query->targets->points, indices[first], end - first);
        const kg_wide k = kg_wide_at(tile->v, 0, first);
        const kg_wide prior = kg_wide_at(priors, first, 0);
        kg_covariance_block(covariance, &system->points, &run, k.hi, k.lo, k.ld);
        kg_covariance_diagonal(covariance, &run, prior.hi, prior.lo);
    }
}

/* |kᵢ| ≤ dᵢ√k** holds for a valid covariance, but a given one is valid only to within round-off. */
static void measure_cross(const kg_factor *factor, kg_wide k, kg_sizes *sizes) {
    for (size_t i = 0; i < factor->n; i++) {
        sizes->cross_size = fmax(sizes->cross_size, fabs(k.hi[i]) / factor->d[i]);
    }
}

static void add_spike(const kg_tile *tile, size_t reading, kg_wide k, kg_sizes *sizes) {
    const kg_factor *factor = &tile->solution->factor;
    const double d = factor->d[reading];
    const double height = tile->query->spikes[reading];
    kg_wide_set(k, reading, 0, kg_dd_add(kg_wide_get(k, reading, 0), kg_dd_of(height)));
    sizes->cross_size += height / d;
    if (tile->query->targets) {
        sizes->cross_error += kg_unit(factor->precision) * sizes->cross_size;
    }
}

kg_dd kg_take_trend(const kg_solution *solution, const kg_targets *targets, size_t index, kg_wide u,
                    kg_sizes *sizes) {
    if (!targets) {
        kg_wide_clear(solution->p, 1, u);
        return kg_dd_of(0);
    }
    const kg_wide f = kg_wide_of(targets->f, targets->f_low, targets->points.count);
    kg_dd mean = kg_dd_of(targets->known_mean[index]);
    sizes->mean_error = targets->mean_error + kg_gamma(KG_EXTENDED, solution->p) * fabs(mean.hi);
    for (size_t j = 0; j < solution->p; j++) {
        const kg_dd entry = kg_wide_get(f, index, j);
        mean = kg_dd_add(mean, kg_dd_mul(entry, kg_wide_get(solution->beta, j, 0)));
        sizes->mean_error +=
            kg_trend_entry_error(solution, j, entry.hi) * fabs(solution->beta.hi[j]);
        kg_dd sum = {0, 0};
        for (size_t l = 0; l <= j; l++) {
            const kg_dd weight = kg_wide_get(solution->basis, l, j);
            const kg_dd value = kg_wide_get(f, index, l);
            sum = kg_dd_add(sum, kg_dd_mul(weight, value));
            sizes->f_error += fabs(weight.hi) * kg_trend_entry_error(solution, l, value.hi);
        }
        kg_wide_set(u, j, 0, sum);
        sizes->f_error += kg_unit(solution->factor.precision) * fabs(sum.hi);
    }
    return mean;
}

void kg_judge(const kg_solution *solution, const kg_sizes *sizes, double tolerance,
              kg_answer *answer) {
    answer->mean_bound = kg_mean_bound(solution, sizes, answer->mean);
    answer->variance_bound = kg_variance_bound(solution, sizes, answer->variance);
    answer->within = kg_meets_tolerance(answer, tolerance);
}

static kg_dd sum_of_squares(size_t n, kg_wide x) {
    return x.lo ? kg_wide_dot(n, x, x) : kg_dd_of(kg_dot(n, x.hi, x.hi));
}

void kg_tile_answer(const kg_tile *tile, const size_t *indices, size_t count, kg_answer *answers) {
    const kg_solution *solution = tile->solution;
    const kg_query *query = tile->query;
    const size_t n = solution->factor.n;
    const kg_wide priors = {tile->work, tile->v.lo ? tile->work + count : NULL, count};
    evaluate_kernel(tile, indices, count, priors);
    bool correlated = false; /* as the trend by itself is not */
    for (size_t j = 0; j < count; j++) {
        const kg_wide k = kg_wide_at(tile->v, 0, j);
        const double prior = fmax(priors.hi[j], 0);
        kg_sizes *sizes = &tile->sizes[j];
        *sizes = (kg_sizes){.prior = prior,
                            .prior_error = tile->cross_error * prior +
                                           (query->targets ? query->targets->prior_error : 0),
                            .cross_size = sqrt(prior),
                            .cross_error = tile->cross_error * sqrt(prior)};
        if (!solution->problem->system.covariance->proven_valid) {
            measure_cross(&solution->factor, k, sizes);
        }
        if (query->spikes) {
            add_spike(tile, indices[j], k, sizes);
        }
        correlated |= sizes->cross_size + sizes->prior_error > 0;
        const kg_dd trend =
            kg_take_trend(solution, query->targets, indices[j], kg_wide_at(tile->u, 0, j), sizes);
        const kg_dd mean = kg_dd_add(trend, kg_wide_dot(n, k, solution->alpha));
        answers[indices[j]] = (kg_answer){.mean = mean.hi, .prior = prior};
    }

    /* A bare spike is zero above its reading, and so is its solution. */
    const size_t top = query->targets ? 0 : indices[0];
    if (correlated) {
        kg_wide_solve(1, KG_AS_IS, n - top, count, kg_wide_at(solution->factor.l, top, top),
                      kg_wide_at(tile->v, top, 0));
    }
    kg_wide_multiply(KG_TRANSPOSED, solution->p, count, n, -1, solution->g, tile->v, tile->u);

    for (size_t j = 0; j < count; j++) {
        const kg_dd v2 = sum_of_squares(n, kg_wide_at(tile->v, 0, j));
        const kg_dd u2 = sum_of_squares(solution->p, kg_wide_at(tile->u, 0, j));
        kg_answer *answer = &answers[indices[j]];
        kg_sizes *sizes = &tile->sizes[j];
        answer->variance = kg_dd_add(kg_dd_sub(kg_wide_get(priors, j, 0), v2), u2).hi;
        sizes->v_norm = sqrt(v2.hi);
        sizes->u_norm = sqrt(u2.hi);
        kg_bound_weights(solution, query->spikes ? INFINITY : answer->variance, sizes);
        kg_judge(solution, sizes, tile->tolerance, answer);
    }
}

void kg_tile_sharpen(const kg_tile *tile, const size_t *indices, size_t count, kg_answer *answers) {
    const kg_solution *solution = tile->solution;
    const kg_factor *factor = &solution->factor;
    const size_t n = factor->n;
    kg_wide_multiply(KG_AS_IS, n, count, solution->p, 1, solution->g, tile->u, tile->v);
    kg_wide_solve(1, KG_TRANSPOSED, n, count, factor->l, tile->v);
    for (size_t j = 0; j < count; j++) {
        const double *w = kg_wide_at(tile->v, 0, j).hi;
        kg_answer *answer = &answers[indices[j]];
        double sum = 0;
        double squares = 0;
        for (size_t i = 0; i < n; i++) {
            const double scaled = factor->d[i] * w[i];
            sum += fabs(scaled);
            squares += scaled * scaled;
            answer->amplification += fabs(w[i]);
            if (fabs(w[i]) > fabs(answer->largest_weight)) {
                answer->largest_weight = w[i];
                answer->heaviest = i;
            }
        }
        answer->sharp = !answer->within;
        kg_sharpen_weights(solution, sum, sqrt(squares), &tile->sizes[j]);
        kg_judge(solution, &tile->sizes[j], tile->tolerance, answer);
    }
}
