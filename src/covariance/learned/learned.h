/* A mean and a covariance learned at pilot sites, extended to any place. */
#ifndef KG_COVARIANCE_LEARNED_LEARNED_H
#define KG_COVARIANCE_LEARNED_LEARNED_H

#include "covariance/covariance.h"
#include "krigo/learn.h"

enum { KG_MAX_REFERENCES = 16 };

/* A stationary kernel that holds near one pilot site. */
typedef struct {
    size_t site;
    const char *kernel;
} kg_reference;

/* The numbers that define a learned model, as its file holds them. Any that pass kg_learned_new()
 * give a positive semidefinite covariance. Kernels are complete expressions. */
typedef struct {
    krigo_geometry geometry;
    krigo_sites sites; /* count, dimensions and coordinates */

    /* m(x) = level + Σⱼ weights[j]·mean_kernel(x, site j); just the level if the kernel is NULL. */
    double level;
    const char *mean_kernel;
    const double *weights;

    /* The covariance is this kernel or, if it is NULL, the Nott–Dunsmuir extension of G = FFᵀ. */
    const char *stationary;
    size_t rank;
    const double *factor; /* F: sites.count × rank, row-major */
    double bandwidth;     /* a reference's weight falls as exp(−(distance/bandwidth)²) */
    size_t reference_count;
    kg_reference references[KG_MAX_REFERENCES];
} kg_learned_spec;

typedef struct kg_learned kg_learned;

/* Checks and copies `spec`. */
krigo_status kg_learned_new(krigo_context *context, kg_arena *arena, const kg_learned_spec *spec,
                            const kg_learned **learned);
krigo_status kg_learned_copy(krigo_context *context, kg_arena *arena, const kg_learned *learned,
                             const kg_learned **copy);

const kg_learned_spec *kg_learned_describe(const kg_learned *learned);
const kg_covariance *kg_learned_covariance(const kg_learned *learned);

/* m(x), to within kg_learned_mean_error() plus KG_UNIT·|m(x)|. */
void kg_learned_mean(const kg_learned *learned, const kg_points *located, double *mean);
double kg_learned_mean_error(const kg_learned *learned, const kg_points *located);

#endif
