/* Within a box, L⁻¹k is X·c for a few fixed columns X = [V, the near readings' units], and a short
 * c = [terms of the series; corrections to the near readings' series]. A child's X is its parent's
 * times a matrix P, so its form XᵀX costs nothing that grows with the number of readings. */
#ifndef KG_POSTERIOR_CERTIFIED_PATCH_H
#define KG_POSTERIOR_CERTIFIED_PATCH_H

#include "posterior/certified/patchwork.h"

/* What has gathered from the root down. The first three are of the far readings' series, in
 * units of dᵢ. */
typedef struct {
    double squares; /* of the far readings' errors, each from the box where it became far */
    double dropped; /* by shortening the series since */
    double rounding;
    double mean, mean_rounding; /* of the interpolant `mean` */
    double form;                /* η: entry (j, l) of the form is within η·sizes[j]·sizes[l] */
} kg_patch_errors;

typedef struct {
    const kg_cell *cell;
    kg_account account;
    size_t length, near, rank; /* rank = length + near */

    size_t *readings; /* the near ones, rising */
    double *weights;  /* their αᵢ, or 0 if `mean` has them */
    double *series;   /* their coefficients, near × length */
    double *mean;     /* the interpolant of Σ αᵢkᵢ over the other readings */

    double *columns; /* V, n × length; NULL if it has a form */
    double *form;    /* (rank + p) × rank: XᵀX above GᵀX, if its cell has a form */
    double *sizes;   /* ≥ the norms of X's columns */

    /* LV = A + Z, where A holds the series' coefficients. For each term, these bound the norm of
     * D⁻¹ times its column: of A over the far readings, and of Z. */
    double far_sizes[KG_LONGEST_SERIES];
    double drift[KG_LONGEST_SERIES];
    kg_patch_errors errors;
} kg_patch;

/* A child's V is the parent's columns `from`, which are its V and some units, times P. Its units
 * are the parent's columns `kept`. */
typedef struct {
    size_t count;
    size_t *from;
    double *p; /* count × the child's length; a root keeps it, and solves for V in its place */
    size_t *kept;
} kg_descent;

/* The doubles of `scratch` below. */
enum { KG_PATCH_SCRATCH = 1 << 16 };

/* patch.c. The parent of a root is NULL. Whatever the outcome, close the patch's account. */
kg_outcome kg_patch_make(const kg_patchwork *work, const kg_patch *parent, const kg_cell *cell,
                         double *scratch, kg_patch *patch);

/* patch_form.c. Gives the patch its columns or its form, and their sizes, and counts their
 * rounding. */
kg_outcome kg_patch_descend(const kg_patchwork *work, const kg_patch *parent,
                            const kg_descent *descent, double *scratch, kg_patch *patch);

/* patch_answer.c. Answers the cell's targets, which uses up the form. */
kg_outcome kg_patch_answer(const kg_patchwork *work, kg_patch *patch);

#endif
