#include "analysis/averages/excess.h"

enum { CHUNK = 256 };

/* The lags along one axis, and their shares of all pairs. */
typedef struct {
    size_t count;
    double *lags, *shares;
} axis_rule;

static void add_lag(axis_rule *rule, double lag, double share) {
    rule->lags[rule->count] = lag;
    rule->shares[rule->count++] = share;
}

/* Lags have a triangular density. Three-point Gauss panels, which shrink threefold toward 0, follow
 * a peak down to a thousandth of the side. */
enum { PANELS = 8, GRADED_LAGS = 2 * 3 * PANELS };

static void grade(double side, axis_rule *rule) {
    for (int panel = 0; panel < PANELS; panel++) {
        const double to = pow(3, -panel), from = panel + 1 < PANELS ? to / 3 : 0;
        for (int k = -1; k <= 1; k++) {
            const double at = (from + to + k * sqrt(0.6) * (to - from)) / 2;
            const double share = (k ? 5 : 8) / 18.0 * (to - from) * (1 - at);
            add_lag(rule, at * side, share);
            add_lag(rule, -at * side, share);
        }
    }
}

/* Between the nodes of so many two-point Gauss panels. */
static void pair(double side, int panels, axis_rule *rule) {
    for (int shift = 1 - panels; shift < panels; shift++) {
        for (int k = -1; k <= 1; k++) {
            add_lag(rule, side * (shift + k / sqrt(3)) / panels,
                    (panels - fabs((double)shift)) / panels / panels / (k ? 4 : 2));
        }
    }
}

static bool sum_powers(kg_arena *scratch, const kg_covariance *lasting, const double *sides,
                       const size_t *counts, kg_series *powers) {
    const size_t d = lasting->kernel->dimensions;
    axis_rule axes[KRIGO_MAX_DIMENSIONS];
    double *lags = KG_NEW(scratch, double, (d * CHUNK));
    size_t total = 1;
    for (size_t a = 0; a < d; a++) {
        const size_t most = counts ? 3 * counts[a] : GRADED_LAGS;
        axes[a] = (axis_rule){0, KG_NEW(scratch, double, most), KG_NEW(scratch, double, most)};
        if (scratch->exhausted) {
            return false;
        }
        if (counts ? counts[a] == 1 : sides[a] == 0) {
            add_lag(&axes[a], 0, 1);
        } else if (counts) {
            pair(sides[a], (int)(counts[a] / 2), &axes[a]);
        } else {
            grade(sides[a], &axes[a]);
        }
        total *= axes[a].count;
    }
    *powers = (kg_series){{0}};
    for (size_t first = 0; lasting->traits.variance > 0 && first < total; first += CHUNK) {
        const size_t count = kg_min(CHUNK, total - first);
        double terms[CHUNK], values[CHUNK];
        for (size_t i = 0; i < count; i++) {
            terms[i] = 1;
            for (size_t a = 0, rest = first + i; a < d; rest /= axes[a++].count) {
                lags[a * CHUNK + i] = axes[a].lags[rest % axes[a].count];
                terms[i] *= axes[a].shares[rest % axes[a].count];
            }
        }
        kg_covariance_at_lags(lasting, count, lags, CHUNK, values, NULL, 0);
        for (size_t i = 0; i < count; i++) {
            const double correlation = values[i] / lasting->traits.variance;
            for (int k = 0; k < KG_HERMITE_TERMS && fabs(terms[i]) > 1e-30; k++) {
                powers->c[k] += terms[i] *= correlation;
            }
        }
    }
    return true;
}

bool kg_mean_powers(const kg_covariance *covariance, const double *sides, const size_t *counts,
                    kg_series *powers) {
    kg_arena scratch = {0};
    const bool done = sum_powers(&scratch, covariance, sides, counts, powers);
    kg_arena_free(&scratch);
    return done;
}

kg_series kg_excess(const kg_series *of_nodes, const kg_series *of_box, size_t nodes) {
    kg_series excess;
    for (int k = 0; k < KG_HERMITE_TERMS; k++) {
        excess.c[k] = fmin(fmax((double)nodes * (of_nodes->c[k] - of_box->c[k]), 0), 1);
    }
    return excess;
}
