/* The covariance between a reading and a rectangle of the plane, as a short Chebyshev series with a
 * proven error. docs/roundoff.md derives the bound. */
#ifndef KG_POSTERIOR_CERTIFIED_EXPANSION_H
#define KG_POSTERIOR_CERTIFIED_EXPANSION_H

#include "engine/engine.h"

/* A series keeps the products Tⱼ(ξ)Tₖ(η) with j + k up to its degree, in order of j + k. */
enum { KG_LOWEST_DEGREE = 7, KG_HIGHEST_DEGREE = 19 };

/* Only every other degree is on offer, which halves the search among them. */
enum { KG_DEGREES = (KG_HIGHEST_DEGREE - KG_LOWEST_DEGREE) / 2 + 1 };
static inline size_t kg_degree(size_t choice) { return KG_LOWEST_DEGREE + 2 * choice; }

static inline size_t kg_series_length(size_t degree) { return (degree + 1) * (degree + 2) / 2; }

typedef struct {
    double centre[2], half[2];
} kg_rectangle;

/* The kernel's terms, apart from nuggets, as functions of r = ‖metric·lag‖. */
typedef struct {
    const kg_kernel *kernel;
    double metrics[KG_MAX_TERMS][4];
    double variance;
    double slope; /* ≥ ‖∇k‖ */
} kg_smoothness;

/* False if no bound is known for this covariance. */
bool kg_smoothness_of(const kg_covariance *covariance, kg_smoothness *smoothness);

/* The distance from (x, y) to the rectangle, or a little less, in units of its longer half-side;
 * the least over the terms' metrics. */
double kg_clearance(const kg_smoothness *smoothness, const kg_rectangle *box, double x, double y);

/* The doubles that kg_expand() takes from its arena. */
enum { KG_EXPANSION_SCRATCH = 2 * 64 * 24 * 24 };

/* For each of the n readings: the coefficients of the longest series (n × its length), and in
 * errors[i + n·d], for d < KG_DEGREES, a bound on what the series of kg_degree(d) misses
 * anywhere in the rectangle, infinite for a reading too close. False if memory runs out. */
bool kg_expand(kg_arena *scratch, const kg_system *system, const kg_smoothness *smoothness,
               const kg_rectangle *box, double *coefficients, double *errors);

/* The series' terms at a point of the rectangle. */
void kg_series_terms(const kg_rectangle *box, size_t degree, double x, double y, double *terms);

#endif
