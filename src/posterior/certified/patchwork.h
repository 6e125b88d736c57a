/* What the patches of one batch of targets share: the tree of boxes, the budget for the series'
 * errors, the count of operations, and the memory. docs/internals/roundoff.md describes the method.
 */
#ifndef KG_POSTERIOR_CERTIFIED_PATCHWORK_H
#define KG_POSTERIOR_CERTIFIED_PATCHWORK_H

#include "posterior/certified/chart.h"
#include "posterior/certified/tile.h"

#include <stdatomic.h>

/* How a box gets its columns V: by substitution, from its parent's columns, or not at all, because
 * its form VᵀV follows from its parent's. */
typedef enum { KG_SOLVED, KG_EXTENDED_FROM_PARENT, KG_PROJECTED, KG_WAYS } kg_way;

/* A box's basis: so many terms of a series, and so many near readings. */
typedef struct {
    size_t length, near;
} kg_shape;

typedef struct {
    double place[2]; /* in the chart */
    size_t index;
} kg_placed;

typedef struct kg_cell {
    kg_box box;
    kg_placed *targets;
    size_t count;
    struct kg_cell *children[4]; /* which may leave some targets to be computed directly */
    size_t child_count;
    size_t height; /* the levels below it */
    kg_shape expected;
    kg_way way;
    bool has_form;
    bool done; /* answered with all below it, or found not to pay */
} kg_cell;

/* Limits on the series' errors: on their 2-norm in units of dᵢ, and on their sum times |αᵢ|. */
typedef struct {
    double norm, mean;
} kg_allowance;

typedef struct {
    const kg_solution *solution;
    const kg_targets *targets;
    double cross_error;
    double tolerance;
    kg_answer *answers;
    kg_chart chart;
    kg_chebyshev tables;
    kg_allowance budget;
    bool bounds_far_weights; /* whether the budget counts on that */

    /* For each reading i that may be near a box, L⁻¹eᵢ from row i down, and its norm. NULL for the
     * others. */
    const double **units;
    double *unit_norms;
    double unit_spread; /* ≥ ‖|U|D‖₂ for the matrix U of all those */

    atomic_llong *room; /* the bytes that patches may still allocate */
} kg_patchwork;

/* Operations to answer t targets one by one; to make a box's basis from its parent's, which at a
 * root is all the readings; and to answer t targets from a form. */
double kg_direct_cost(const kg_patchwork *work, size_t t);
double kg_step_cost(const kg_patchwork *work, kg_way way, bool has_form, kg_shape parent,
                    kg_shape own);
double kg_leaf_cost(const kg_patchwork *work, kg_shape shape, size_t t);

/* ≥ ‖D⁻¹x‖₂, whichever readings x is of. */
double kg_scaled_norm(const kg_patchwork *work, size_t count, const double *x);

/* The largest power of two for which the values below it sum to at most `allowed`. */
double kg_cutoff(const double *values, size_t count, double allowed);

/* What one box typically gets of the budget, if only one reading in `stride` is counted. */
kg_allowance kg_typical_share(const kg_patchwork *work, size_t stride);

/* Writes the readings' interpolation errors on each grid (count × KG_GRIDS), with infinity for as
 * few as leave the rest within about the allowance, whichever grids they take. `weights` are their
 * αᵢ; `scratch` holds `count` doubles. */
void kg_screen_readings(const kg_patchwork *work, const kg_box *box, const size_t *readings,
                        const double *weights, size_t count, kg_allowance allowed, double *errors,
                        double *scratch);

/* An arena that draws on work->room. Where that is short, it gives NULL and sets `refused`. */
typedef struct {
    kg_arena arena;
    long long bytes;
    bool refused;
} kg_account;

void *kg_draw(const kg_patchwork *work, kg_account *account, size_t count, size_t size);
#define KG_DRAW(work, account, type, count) ((type *)kg_draw(work, account, count, sizeof(type)))
void kg_account_close(const kg_patchwork *work, kg_account *account);

typedef enum { KG_MADE, KG_NOT_WORTHWHILE, KG_NO_ROOM, KG_NO_MEMORY } kg_outcome;

static inline kg_outcome kg_drawn(const kg_account *account) {
    return account->arena.exhausted ? KG_NO_MEMORY : account->refused ? KG_NO_ROOM : KG_MADE;
}

#endif
