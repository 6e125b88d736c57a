/* The eigenfunctions of the Laplacian on a box about the readings (Solin and Särkkä 2020):
 *
 *     k(x, y) ≈ Σⱼ wⱼ·cas(ωⱼ·x)·cas(ωⱼ·y),   wⱼ = S(ωⱼ)/volume.
 *
 * The box is periodic. That needs no more functions than a field pinned to zero at its walls, and
 * unlike that it holds kernels at any rotation, several at once, with derivatives in the angle. */
#ifndef KG_ENGINE_HILBERT_BASIS_H
#define KG_ENGINE_HILBERT_BASIS_H

#include "engine/engine.h"
#include "engine/hilbert/waves.h"

/* Conditioning takes M³ operations for M functions; a fit takes that at every step. */
enum { KG_MAX_FUNCTIONS = 12000 };

/* What a system asks of a basis. */
typedef struct {
    kg_spectrum spectrum;
    kg_needs needs;
    double centre[KG_AXES]; /* of the readings' bounding box */
    double extent[KG_AXES];
    double noise; /* the harmonic mean of their noise variances */
} kg_basis_survey;

void kg_survey_system(const kg_system *system, int level, kg_basis_survey *survey);

/* Sets only the centre and the extent. */
void kg_survey_extent(const kg_points *points, kg_basis_survey *survey);

/* Whether a basis made for one would serve the other about as well and as cheaply. */
bool kg_surveys_agree(const kg_basis_survey *a, const kg_basis_survey *b);

/* Whether point i lies within `margins` of the readings' bounding box. */
bool kg_survey_touches(const kg_basis_survey *survey, const double *margins,
                       const kg_points *points, size_t i);

/* How far point i juts out of that box along one axis; negative inside it. */
double kg_survey_overhang(const kg_basis_survey *survey, const kg_points *points, size_t i,
                          size_t axis);

/* Margins for the `probes` (or NULL) that are within reach, with room for others like them. */
void kg_survey_margins(const kg_basis_survey *survey, const kg_points *probes, double *margins);

typedef struct {
    kg_lattice lattice;
    double margins[KG_AXES]; /* how far outside the readings' bounding box it holds */
    size_t count;
    size_t *entries;    /* each function's place in the lattice, rising */
    ptrdiff_t *offsets; /* and from the middle of the doubled lattice */
} kg_basis;

/* Sets the lattice and margins, and counts the functions within the cutoffs. The count
 * is SIZE_MAX if the lattice is too large to go through. */
kg_basis kg_basis_outline(const kg_basis_survey *survey, const double *margins);

/* Lists the functions of an outline made with the same survey. */
krigo_status kg_basis_fill(krigo_context *context, kg_arena *arena, const kg_basis_survey *survey,
                           kg_basis *basis);

/* Writes each wⱼ. */
void kg_basis_weights(const kg_basis *basis, const kg_kernel *kernel, double *weights);

/* The variance of all the frequencies that were left out. */
double kg_basis_remainder(const kg_basis *basis, const kg_covariance *covariance,
                          const double *weights);

#endif
