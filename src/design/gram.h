/* A symmetric matrix on the candidates, of which only the diagonal and the columns asked for are
 * ever computed. */
#ifndef KG_DESIGN_GRAM_H
#define KG_DESIGN_GRAM_H

#include "design/border.h"
#include "design/inverse.h"

typedef struct kg_gram kg_gram;

struct kg_gram {
    size_t n;
    double *diagonal;

    /* Entry (i, j) errs by at most kg_backward_error(error, order)·√(scale[i]·scale[j]) once it has
     * gone through a factorisation of that order. */
    double error;
    double *scale;

    /* Column j is what `fetch` gives, less factor·(row j of factor)ᵀ. */
    void (*fetch)(const kg_gram *gram, size_t j, double *column);
    const void *source;
    const double *factor; /* n × rank */
    size_t rank;
    int threads;
    double column_work; /* operations for one column that is not yet known */

    double *kept; /* n × n, or NULL if that would be too large */
    bool *known;  /* which columns of it are there; NULL if all are */
    double *spare;
    double *row;
};

/* Σ and P given the existing sensors, whose factor of the same matrix is `existing`. */
krigo_status kg_gram_of_covariance(krigo_context *context, kg_arena *arena,
                                   const kg_network *network, const kg_sensors *existing,
                                   kg_gram *gram);
krigo_status kg_gram_of_inverse(krigo_context *context, kg_arena *arena, const kg_network *network,
                                const kg_inverse *inverse, kg_sensors *existing, kg_gram *gram);

/* B = (K between candidates and targets, given the existing sensors)·shrink, n × width. It is held
 * `held` columns at a time; if those are not all, each column of BBᵀ computes B anew. */
typedef struct {
    const kg_gram *sigma;
    const kg_field *field;
    kg_points targets;
    const double *factor;    /* the targets' rows of the existing sensors' F */
    const kg_border *border; /* whose J is B times its `targets` */
    double shrink;
    size_t held;
    double *b;
    double *row;
} kg_reach;

/* BBᵀ, borrowing `reach`, and the border's J. With `whole` it is formed at once. */
krigo_status kg_gram_of_reach(krigo_context *context, kg_arena *arena, const kg_reach *reach,
                              bool whole, kg_gram *gram);

/* Borrows a full n × n matrix that is taken as exact. */
krigo_status kg_gram_of_matrix(krigo_context *context, kg_arena *arena, size_t n, double *matrix,
                               kg_gram *gram);

/* Valid until the next call on this matrix. Adds the operations it took to *work. */
const double *kg_gram_column(const kg_gram *gram, size_t j, double *work);

/* Writes the full count × count block of the listed sites, or of the first ones if `sites` is NULL.
 * `shift` times each site's scale is added to its diagonal entry. */
void kg_gram_block(const kg_gram *gram, const size_t *sites, size_t count, double shift,
                   double *block, double *work);

/* With this shift, a computed block of up to `size` sites is no less than the true one in the
 * Loewner order; with its negative, no greater. */
static inline double kg_gram_slack(const kg_gram *gram, size_t size) {
    return (double)(size + 1) * kg_backward_error(gram->error, size);
}

#endif
