/* For test_place.c: small placement problems, and their criteria by brute force. */
#ifndef TESTS_PLACE_PROBLEM_H
#define TESTS_PLACE_PROBLEM_H

#include "support/check.h"

#include "base/random.h"
#include "krigo/place.h"

#include <stdio.h>
#include <string.h>

enum { MOST = 24, MODELS = 2, TERMS = 3, CANDIDATES = 8, SETS = 1 << CANDIDATES };

typedef struct {
    size_t count, candidates, existing;
    double xy[2 * MOST], noise[MOST], costs[MOST];
    krigo_role roles[MOST];
    krigo_model *models[MODELS];
    const char *soils[MOST];
    krigo_covariate soil;
    size_t terms[MODELS];
    double trend[MODELS][MOST][TERMS];
    double field[MODELS][MOST * MOST];
    krigo_network network;
    krigo_place_options options;

    /* Of every set of candidates in a trial: the expected criterion, and minus the mean variance.
     */
    double merits[SETS], variances[SETS];
} problem;

typedef enum { KNOWN, CONSTANT, LINEAR, FACTOR, TRENDS } trend;

/* The factor has a level that no target has. */
static void take_trend(problem *p, size_t model, trend kind, krigo_model_spec *spec) {
    static const char *const levels[] = {"clay", "sand", "clay", "peat"};
    static const char *const name[] = {"soil"};
    p->terms[model] = kind == KNOWN ? 0 : kind == CONSTANT ? 1 : TERMS;
    p->soil = (krigo_covariate){.name = "soil", .labels = p->soils};
    p->network.sites.covariate_count = 1;
    p->network.sites.covariates = &p->soil;
    for (size_t v = 0; v < p->count; v++) {
        p->soils[v] = levels[v % (v < p->candidates ? 4 : 2)];
        p->trend[model][v][0] = 1;
        p->trend[model][v][1] = kind == FACTOR ? p->soils[v] == levels[1] : p->xy[2 * v];
        p->trend[model][v][2] = kind == FACTOR ? p->soils[v] == levels[3] : p->xy[2 * v + 1];
    }
    spec->mean = kind == KNOWN    ? KRIGO_MEAN_KNOWN
                 : kind == LINEAR ? KRIGO_MEAN_LINEAR
                                  : KRIGO_MEAN_CONSTANT;
    spec->covariate_count = kind == FACTOR;
    spec->covariate_names = name;
}

/* A second model has the next simpler trend. */
static void problem_new(krigo_context *context, kg_random *random, size_t candidates,
                        size_t existing, size_t targets, size_t models, trend kind, problem *p) {
    static const char *const families[] = {"exponential", "matern32", "gaussian"};
    *p = (problem){
        .count = candidates + existing + targets, .candidates = candidates, .existing = existing};
    for (size_t v = 0; v < p->count; v++) {
        p->xy[2 * v] = kg_random_uniform(random);
        p->xy[2 * v + 1] = kg_random_uniform(random);
        p->noise[v] = 0.03 + pow(kg_random_uniform(random), 3);
        p->costs[v] = (double)kg_random_below(random, 16) / 4;
        p->roles[v] = v < candidates              ? KRIGO_CANDIDATE
                      : v < candidates + existing ? KRIGO_EXISTING
                                                  : KRIGO_TARGET;
    }
    p->network = (krigo_network){
        .sites = {.count = p->count, .dimensions = 2, .coordinates = p->xy, .noise_sd = p->noise},
        .roles = p->roles,
        .model_count = models,
        .models = (const krigo_model *const *)p->models};
    for (size_t m = 0; m < models; m++) {
        char kernel[96];
        const char *family = families[kg_random_below(random, 3)];
        snprintf(kernel, sizeof kernel, "%s(variance=%zu, length=%g)", family, 1 + 2 * m,
                 0.1 + kg_random_uniform(random));
        krigo_model_spec spec = {.dimensions = 2, .kernel = kernel, .noise = KRIGO_NOISE_PER_SITE};
        take_trend(p, m, kind > KNOWN ? (trend)(kind - m) : KNOWN, &spec);
        const krigo_sites *sites = &p->network.sites;
        assert_ok(context, krigo_model_new(context, &spec, &p->models[m]));
        assert_ok(context, krigo_covariance(context, p->models[m], sites, sites, p->field[m]));
    }
}

static void problem_free(problem *p) {
    for (size_t m = 0; m < MODELS; m++) {
        krigo_model_free(p->models[m]);
    }
}

/* uᵀQ⁻¹u by elimination; infinite unless u lies in the range of Q. */
static long double trend_variance(size_t terms, const long double *information,
                                  const long double *row) {
    long double q[TERMS * TERMS];
    long double u[TERMS];
    long double variance = 0;
    memcpy(q, information, sizeof q);
    memcpy(u, row, sizeof u);
    for (size_t j = 0; j < terms; j++) {
        const long double pivot = q[j * TERMS + j];
        if (pivot < 1e-13) {
            variance += fabsl(u[j]) > 1e-8 ? INFINITY : 0;
            continue;
        }
        variance += u[j] * u[j] / pivot;
        for (size_t i = j + 1; i < terms; i++) {
            const long double weight = q[i * TERMS + j] / pivot;
            u[i] -= weight * u[j];
            for (size_t c = j; c < terms; c++) {
                q[i * TERMS + c] -= weight * q[j * TERMS + c];
            }
        }
    }
    return variance;
}

/* Conditions the field on readings at the sites of `set`, one after another. Returns the log det of
 * their covariance; *variance gets the mean variance that universal kriging leaves. */
static double observe(const problem *p, size_t model, uint32_t set, double *variance) {
    const size_t n = p->count;
    long double k[MOST * MOST] = {0};
    long double u[MOST][TERMS] = {0};
    long double q[TERMS * TERMS] = {0};
    long double log_det = 0;
    for (size_t i = 0; i < n * n; i++) {
        k[i] = p->field[model][i];
    }
    for (size_t i = 0; i < n * TERMS; i++) {
        u[i / TERMS][i % TERMS] = p->trend[model][i / TERMS][i % TERMS];
    }
    for (size_t s = 0; s < n; s++) {
        if (!(set >> s & 1)) {
            continue;
        }
        long double column[MOST] = {0};
        long double row[TERMS];
        memcpy(column, k + s * n, n * sizeof *k);
        memcpy(row, u[s], sizeof row);
        const long double pivot = column[s] + p->noise[s] * p->noise[s];
        log_det += logl(pivot);
        for (size_t i = 0; i < TERMS * TERMS; i++) {
            q[i] += row[i / TERMS] * row[i % TERMS] / pivot;
        }
        for (size_t i = 0; i < n; i++) {
            const long double weight = column[i] / pivot;
            for (size_t j = 0; j < n; j++) {
                k[i * n + j] -= weight * column[j];
            }
            for (size_t c = 0; c < TERMS; c++) {
                u[i][c] -= weight * row[c];
            }
        }
    }
    const size_t first = p->candidates + p->existing < n ? p->candidates + p->existing : 0;
    *variance = 0;
    for (size_t t = first; t < n; t++) {
        *variance +=
            (double)(k[t * n + t] + trend_variance(p->terms[model], q, u[t])) / (double)(n - first);
    }
    return (double)log_det;
}

/* The criterion by its definition, signed so that more is better. */
static double defined(const problem *p, size_t model, krigo_criterion criterion, uint32_t chosen) {
    const uint32_t all = (1U << p->count) - 1;
    const uint32_t set = chosen | ((1U << p->existing) - 1) << p->candidates;
    double variance = 0;
    const double own = observe(p, model, set, &variance);
    if (criterion == KRIGO_MUTUAL_INFORMATION) {
        return (own + observe(p, model, all & ~set, &variance) -
                observe(p, model, all, &variance)) /
               2;
    }
    return criterion == KRIGO_ENTROPY ? (own + __builtin_popcount(set) * log(2 * M_PI * M_E)) / 2
                                      : -variance;
}

static void average_over_failures(double failure, double *table) {
    for (uint32_t bit = 1; bit < SETS; bit *= 2) {
        for (uint32_t set = 0; set < SETS; set++) {
            table[set] += set & bit ? failure * (table[set ^ bit] - table[set]) : 0;
        }
    }
}

/* The expected criterion of every set of candidates, given that it is finite. */
static void tabulate(const problem *p, krigo_criterion criterion, double *merits) {
    memset(merits, 0, SETS * sizeof *merits);
    for (size_t m = 0; m < p->network.model_count; m++) {
        double sums[SETS];
        double chances[SETS];
        for (uint32_t set = 0; set < SETS; set++) {
            const double merit = defined(p, m, criterion, set);
            chances[set] = isfinite(merit) ? 1 : 0;
            sums[set] = isfinite(merit) ? merit : 0;
        }
        average_over_failures(p->options.failure, sums);
        average_over_failures(p->options.failure, chances);
        for (uint32_t set = 0; set < SETS; set++) {
            merits[set] += chances[set] > 0
                               ? sums[set] / chances[set] / (double)p->network.model_count
                               : -INFINITY;
        }
    }
}

static bool allowed(const problem *p, uint32_t set) {
    double spent = 0;
    for (size_t v = 0; v < p->candidates; v++) {
        spent += set >> v & 1 ? p->costs[v] : 0;
    }
    return p->network.costs ? spent <= p->options.budget
                            : (size_t)__builtin_popcount(set) == p->options.count;
}

static double best_of(const problem *p) {
    double best = -INFINITY;
    for (uint32_t set = 0; set < SETS; set++) {
        best = allowed(p, set) ? fmax(best, p->merits[set]) : best;
    }
    return best;
}

#endif
