/* Chebyshev series on the square [−1, 1]², and their restriction to its halves and quarters. */
#ifndef KG_POSTERIOR_CERTIFIED_CHEBYSHEV_H
#define KG_POSTERIOR_CERTIFIED_CHEBYSHEV_H

#include "numeric/dense.h"

/* An interpolant has all the products Tⱼ(ξ)Tₖ(η) with j and k below its number of nodes, which is
 * KG_NODES on the fine grid. The coarse one takes half the time. */
enum { KG_NODES = 28, KG_GRID = KG_NODES * KG_NODES, KG_COARSE_NODES = 20 };
enum { KG_FINE, KG_COARSE, KG_GRIDS };

#define KG_LEBESGUE 3.13 /* ≥ 1 + (2/π)·log KG_NODES */

/* A series keeps the first of them in order of j^1.5 + k^1.5, which is about the order of their
 * sizes. Its length is a multiple of the width that matrix products like best, and the coarse
 * grid has all its terms. */
enum { KG_LENGTH_STEP = 12, KG_LENGTHS = 18, KG_LONGEST_SERIES = KG_LENGTHS * KG_LENGTH_STEP };

typedef struct {
    unsigned char j, k;
} kg_degrees;

typedef struct {
    size_t side;               /* the nodes along each axis */
    kg_degrees terms[KG_GRID]; /* in a series' order */
    double nodes[KG_NODES];
    double transform[KG_GRID]; /* from values at the nodes to coefficients */
} kg_node_grid;

typedef struct {
    kg_node_grid grids[KG_GRIDS];

    /* For the lower half of [−1, 1], all of it, and the upper half: column j holds the coefficients
     * of Tⱼ in that part's own variable. They are multiples of 2⁻ʲ, and so exact. */
    double parts[3][KG_GRID];
} kg_chebyshev;

void kg_chebyshev_fill(kg_chebyshev *tables);

/* Turns `count` grids of values, one after another, into their interpolants (count × side × side),
 * in place. Rounding moves an interpolant by at most KG_TRANSFORM_ERROR times Σ|coefficients|. */
void kg_interpolate(const kg_node_grid *grid, size_t count, double *values, double *scratch);
#define KG_TRANSFORM_ERROR (2 * KG_NODES * (KG_NODES + 12) * (1 + KG_LEBESGUE) * KG_UNIT)

/* Below, part[a] picks one of the three parts along axis a. */

/* Writes a fine interpolant in the part's variables, and returns a bound on the rounding. */
double kg_restrict_interpolant(const kg_chebyshev *tables, const size_t part[2], const double *from,
                               double *to);

/* The exact lower triangular T for which the series with the row of coefficients a is a·T there. */
void kg_restriction(const kg_chebyshev *tables, const size_t part[2], size_t length, double *t);

/* Writes tᵀQt as a polynomial, side × side, for the terms t of a series and the lower triangle of a
 * symmetric Q. Returns `side`. No coefficient is a sum of more than 9·length products. */
enum { KG_WIDEST_SQUARE = 2 * KG_COARSE_NODES };
size_t kg_square_series(const kg_chebyshev *tables, size_t length, const double *q, size_t ld,
                        double *square);

/* The arrays have a row for each point, whose ξ and η come in column 1 of `across` and `down`.
 * Fills at least `least` columns of those with the Tⱼ, and `terms` with the products of a series of
 * that length. Any such product is within KG_TERM_ERROR. */
void kg_series_terms(const kg_chebyshev *tables, size_t length, size_t least, size_t count,
                     double *across, double *down, double *terms, size_t ld);
#define KG_TERM_ERROR (3 * KG_WIDEST_SQUARE * KG_WIDEST_SQUARE * KG_UNIT)

#endif
