#include "design/bound.h"

#include "base/sort.h"

#include <math.h>

enum { MOST_STEPS = 200, FEWEST_STEPS = 8 };

static const double relaxation_work = 7e10;
static const double widest_logit = 14;

/* Bounds the expected value of a majorant over the allowed designs. For any price μ ≥ 0 of a unit
 * of cost, Σ weights ≤ μ·budget + Σ max(weight − μ·cost, 0); with an exact count μ may be negative.
 * The best price is where the fractional knapsack fills up. */
static krigo_status knapsack(krigo_context *context, kg_arena *scratch,
                             const kg_design_objective *objective, const kg_majorant *majorant,
                             double *bound, double *price) {
    const size_t n = objective->n;
    const double money = kg_allowance(objective);
    const double *weights = majorant->weights;
    double *keys = KG_NEW(scratch, double, n);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t v = 0; v < n; v++) {
        const double cost = kg_cost(objective, v);
        const bool useless = objective->costs && (cost > money || weights[v] <= 0);
        keys[v] = useless ? INFINITY : -weights[v] / cost;
        if (isnan(keys[v])) {
            *bound = INFINITY;
            return KRIGO_OK;
        }
    }
    const size_t *order = kg_rising_order(scratch, keys, n);
    KG_TRY(kg_allocated(context, scratch));
    double left = money;
    double sum = 0;
    double size = fabs(majorant->constant);
    *price = 0;
    for (size_t i = 0; i < n && (keys[order[i]] < INFINITY || !objective->costs); i++) {
        const double cost = kg_cost(objective, order[i]);
        const double taken = cost > left ? left / cost * weights[order[i]] : weights[order[i]];
        sum += taken;
        size += fabs(taken);
        left -= cost;
        if (left <= 0 && cost > 0) {
            *price = -keys[order[i]];
            break;
        }
    }
    *bound = majorant->constant + (1 - objective->failure) * sum +
             kg_backward_error(0, objective->size) * size;
    return KRIGO_OK;
}

static krigo_status best_for(krigo_context *context, const kg_design_objective *objective,
                             const kg_majorant *majorant, double *bound, double *price) {
    kg_arena scratch = {0};
    const krigo_status status = knapsack(context, &scratch, objective, majorant, bound, price);
    kg_arena_free(&scratch);
    return status;
}

static void majorant_reset(const kg_design_objective *objective, kg_majorant *majorant) {
    majorant->constant = 0;
    for (size_t v = 0; v < objective->n; v++) {
        majorant->weights[v] = objective->criterion == KRIGO_ENTROPY ? KG_HALF_LOG_2_PI_E : 0;
    }
}

static size_t matrices_of(const kg_design_objective *objective) {
    return objective->part_count * (objective->criterion == KRIGO_MUTUAL_INFORMATION ? 2 : 1);
}

static const kg_gram *matrix_at(const kg_design_objective *objective, size_t index) {
    const kg_part *part = &objective->parts[index % objective->part_count];
    return index < objective->part_count ? &part->sigma : &part->other;
}

/* Hadamard's inequality: sensors together are worth no more than the sum of each alone. */
static void singles(const kg_design_objective *objective, kg_majorant *majorant) {
    majorant_reset(objective, majorant);
    for (size_t i = 0; i < matrices_of(objective); i++) {
        const kg_gram *gram = matrix_at(objective, i);
        const double slack = kg_gram_slack(gram, 1);
        for (size_t v = 0; v < objective->n; v++) {
            const double most = fmax(gram->diagonal[v] + slack * gram->scale[v], 0x1p-1022);
            majorant->weights[v] += log(most) / (double)(2 * objective->part_count);
        }
    }
}

typedef struct {
    kg_linx *linx;
    kg_tangent *tangent;
} relaxed;

/* Shifts the logits along the costs until the fractional design spends the allowance, or under a
 * budget at most that. x gets the chance that each site has a working sensor. */
static void spend(const kg_design_objective *objective, double *logits, double *x) {
    const double money = kg_allowance(objective);
    const double typical = money / (double)objective->size;
    double low = objective->costs ? 0 : -2 * widest_logit;
    double high = 20 * widest_logit;
    for (int halving = 0; halving < 32; halving++) {
        const double shift = (low + high) / 2;
        double spent = 0;
        for (size_t v = 0; v < objective->n; v++) {
            const double cost = kg_cost(objective, v);
            spent += cost > money ? 0 : cost / (1 + exp(shift * cost / typical - logits[v]));
        }
        *(spent > money ? &low : &high) = shift;
    }
    for (size_t v = 0; v < objective->n; v++) {
        const double cost = kg_cost(objective, v);
        const double shifted = cost > money ? -widest_logit : logits[v] - high * cost / typical;
        logits[v] = fmin(fmax(shifted, -widest_logit), widest_logit);
        x[v] = (1 - objective->failure) / (1 + exp(-logits[v]));
    }
}

/* Mirror ascent: sites worth more than their price gain weight. The variance's slopes span orders
 * of magnitude, so its step is multiplicative, as in the classical algorithms for optimal design.
 */
static void ascend(const kg_design_objective *objective, const double *weights, const double *x,
                   double price, double *logits) {
    if (objective->criterion == KRIGO_MEAN_VARIANCE) {
        double worth = 0;
        for (size_t v = 0; v < objective->n; v++) {
            worth += x[v] * weights[v];
        }
        price = worth / (kg_allowance(objective) * (1 - objective->failure));
    }
    const double rate = objective->criterion == KRIGO_ENTROPY ? 2.5 : 1.25;
    for (size_t v = 0; v < objective->n; v++) {
        const double asked = price * kg_cost(objective, v);
        const double step = objective->criterion == KRIGO_MEAN_VARIANCE
                                ? log(weights[v] / asked) + 0.05
                                : rate * (weights[v] - asked);
        logits[v] += fmin(fmax(step, -1), 1);
    }
}

static size_t affordable_steps(const kg_design_objective *objective) {
    const double n = (double)objective->n;
    const double each = objective->criterion == KRIGO_MEAN_VARIANCE
                            ? n * (n + 20) * (n / 3 + 4 * (double)objective->parts->width)
                            : 3 * n * n * (n + 100);
    const double steps = relaxation_work / (each * (double)matrices_of(objective));
    const bool held = objective->criterion != KRIGO_MEAN_VARIANCE || objective->parts->targets;
    const bool fair = held && objective->n <= KG_MOST_RELAXED && steps >= FEWEST_STEPS;
    return fair && objective->size > 0 ? (size_t)fmin(steps, MOST_STEPS) : 0;
}

/* Whether the later half of the steps so far made headway, at a pace that could overtake `rival`.
 */
static bool is_promising(const kg_design_objective *objective, const double *lowest, size_t steps,
                         double rival) {
    const double headway = lowest[steps / 2] - lowest[steps];
    const double scale = objective->criterion == KRIGO_MEAN_VARIANCE ? fabs(lowest[steps]) : 1;
    return steps < FEWEST_STEPS || (lowest[steps] - 3 * headway < rival &&
                                    (steps < 4 * FEWEST_STEPS || headway > 2e-3 * scale));
}

/* Every step gives a true bound, so *bound only falls. */
static krigo_status relax(krigo_context *context, kg_arena *scratch, const kg_network *network,
                          const kg_design_objective *objective, kg_majorant *majorant,
                          double *bound) {
    const size_t n = objective->n;
    const size_t steps = affordable_steps(objective);
    const size_t matrices = matrices_of(objective);
    const bool variance = objective->criterion == KRIGO_MEAN_VARIANCE;
    const int threads = n < 200 ? 1 : kg_threads(context);
    const double share = 1 / (double)objective->part_count;
    relaxed *forms = KG_NEW(scratch, relaxed, matrices);
    double *work = KG_NEW(scratch, double, 2 * n * kg_max(n, objective->parts->width));
    double *logits = KG_NEW(scratch, double, n);
    double *x = KG_NEW(scratch, double, n);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t i = 0; i < matrices; i++) {
        KG_TRY(variance ? kg_tangent_new(context, scratch, &network->fields[i],
                                         &objective->parts[i], &forms[i].tangent)
                        : kg_linx_new(context, scratch, matrix_at(objective, i), objective->size,
                                      &forms[i].linx));
    }
    double lowest[MOST_STEPS + 1] = {INFINITY};                  /* after so many steps */
    const double rival = steps < MOST_STEPS ? *bound : INFINITY; /* cheap steps need no promise */
    size_t step = 0;
    for (; step < steps && is_promising(objective, lowest, step, rival); step++) {
        spend(objective, logits, x);
        majorant_reset(objective, majorant);
        for (size_t i = 0; i < matrices; i++) {
            if (variance) {
                kg_tangent_step(threads, forms[i].tangent, x, share, work, majorant);
            } else {
                kg_linx_step(threads, forms[i].linx, x, share, work, majorant);
            }
        }
        double found = INFINITY;
        double price = 0;
        KG_TRY(best_for(context, objective, majorant, &found, &price));
        if (!isfinite(found)) {
            break;
        }
        lowest[step + 1] = fmin(lowest[step], found);
        ascend(objective, majorant->weights, x, price, logits);
        KG_TRY(kg_progress(context, "bounding", (double)step / (double)steps));
    }
    *bound = fmin(*bound, lowest[step]);
    return KRIGO_OK;
}

/* The round-off that the slack on the diagonals does not cover. */
static double remaining_roundoff(const kg_network *network, const kg_design_objective *objective) {
    double sum = 0;
    for (size_t m = 0; m < objective->part_count; m++) {
        const kg_part *part = &objective->parts[m];
        if (part->inverse) {
            sum -= log1p(-part->inverse->drift) * (double)(network->existing + objective->size) / 2;
        }
        sum += kg_gram_slack(&part->sigma, objective->size) * part->target_scale;
    }
    return sum / (double)objective->part_count;
}

krigo_status kg_bound_merit(krigo_context *context, const kg_network *network,
                            const kg_design_objective *objective, double ceiling, double *merit) {
    kg_arena scratch = {0};
    kg_majorant majorant = {.weights = KG_NEW(&scratch, double, objective->n)};
    krigo_status status = kg_allocated(context, &scratch);
    double bound = INFINITY;
    if (status == KRIGO_OK && objective->criterion != KRIGO_MEAN_VARIANCE) {
        singles(objective, &majorant);
        status = best_for(context, objective, &majorant, &bound, &(double){0});
    }
    if (status == KRIGO_OK && !isfinite(ceiling) && affordable_steps(objective) > 0) {
        status = relax(context, &scratch, network, objective, &majorant, &bound);
    }
    kg_arena_free(&scratch);
    *merit = fmin(bound, ceiling) + remaining_roundoff(network, objective);
    return status;
}
