/* A box's series from its parent's: which readings become far, and at what length. */
#include "posterior/certified/patch.h"

#include "posterior/certified/expansion.h"

#include <string.h>

_Static_assert((int)KG_EXPANSION_SCRATCH <= (int)KG_PATCH_SCRATCH, "room to expand");

/* The shares of the budget for the far readings' errors, for shortening the series, and for the
 * mean's interpolants. A leaf spends the rest on cutting the mean's series short. */
#define FAR_SHARE 0.75
#define DROPPED_SHARE 0.25
#define MEAN_SHARE 0.85

/* The share of the tolerance that the near readings' corrections may cost a new form. */
#define CORRECTIONS_SHARE 0.002
enum { SAMPLE_STRIDE = 4 };

typedef struct {
    const kg_patchwork *work;
    const kg_patch *parent;
    kg_patch *patch;
    kg_account account;
    size_t part[2];
    bool renews;             /* the series of the readings that stay near, too */
    double squares, dropped; /* what this box may add to those errors */

    kg_expansion expansion; /* of the readings that might become far, or of all */
    size_t *rows;           /* there, of each of the parent's near readings; or SIZE_MAX */
    double *errors;         /* by row: of the interpolant, or infinite if it fails the screen */
    double *squared;        /* by row: of the scaled error at the length last tried */
    double cutoff;          /* below which those are far */

    double *restriction;                 /* T, at the parent's length */
    double inherited[KG_LONGEST_SERIES]; /* |T|ᵀ·the parent's far_sizes */
} step;

/* Each level may spend an equal share of what the ones above it have left. */
static kg_allowance allow(step *s) {
    const kg_allowance budget = s->work->budget;
    const kg_patch_errors *spent = &s->parent->errors;
    const double levels = (double)(s->patch->cell->height + 1);
    s->squares = (pow(FAR_SHARE * budget.norm, 2) - spent->squares) / levels;
    s->dropped = (DROPPED_SHARE * budget.norm - spent->dropped) / levels;
    return (kg_allowance){sqrt(s->squares), (MEAN_SHARE * budget.mean - spent->mean) / levels};
}

/* Lists the readings to expand, by their grids. One that passes the screen joins the mean's
 * interpolant, even if it stays near. */
static void enlist(step *s, const double *screened, size_t *readings, double *weights) {
    const kg_patch *parent = s->parent;
    size_t count = 0;
    for (size_t grid = KG_FINE; grid < KG_GRIDS; grid++) {
        s->expansion.fine_count = count;
        for (size_t i = 0; i < parent->near; i++) {
            const bool passes = screened[i] < INFINITY;
            const bool coarse = !passes || screened[i + parent->near] < INFINITY;
            if (!passes && !s->renews) {
                s->rows[i] = SIZE_MAX;
            } else if (coarse == (grid == KG_COARSE)) {
                s->rows[i] = count;
                s->errors[count] = passes ? screened[i + grid * parent->near] : INFINITY;
                readings[count] = parent->readings[i];
                weights[count] = passes ? parent->weights[i] : 0;
                s->patch->errors.mean += passes ? s->errors[count] * fabs(weights[count]) : 0;
                count++;
            }
        }
    }
    s->expansion.count = count;
    s->expansion.readings = readings;
    s->expansion.weights = weights;
}

static kg_outcome expand(step *s, double *scratch) {
    const kg_patchwork *work = s->work;
    const kg_patch *parent = s->parent;
    const kg_cell *cell = s->patch->cell;
    size_t *readings = KG_DRAW(work, &s->account, size_t, parent->near);
    double *weights = KG_DRAW(work, &s->account, double, parent->near);
    double *screened = KG_DRAW(work, &s->account, double, (KG_GRIDS * parent->near));
    s->rows = KG_DRAW(work, &s->account, size_t, parent->near);
    s->errors = KG_DRAW(work, &s->account, double, parent->near);
    s->squared = KG_DRAW(work, &s->account, double, parent->near);
    if (kg_drawn(&s->account) != KG_MADE) {
        return kg_drawn(&s->account);
    }
    kg_screen_readings(work, &cell->box, parent->readings, parent->weights, parent->near, allow(s),
                       screened, s->squared);
    enlist(s, screened, readings, weights);
    kg_expansion *expansion = &s->expansion;
    const size_t count = expansion->count;
    expansion->coefficients = KG_DRAW(work, &s->account, double, (count * KG_LONGEST_SERIES));
    expansion->dropped = KG_DRAW(work, &s->account, double, (count * KG_LENGTHS));
    expansion->rounding = KG_DRAW(work, &s->account, double, count);
    s->restriction = KG_DRAW(work, &s->account, double, parent->length * parent->length);
    if (kg_drawn(&s->account) == KG_MADE) {
        kg_expand(&work->chart, &work->tables, work->cross_error, &cell->box, scratch, expansion);
    }
    return kg_drawn(&s->account);
}

/* to = |T|ᵀ·from. */
static void restrict_sizes(const step *s, const double *from, double *to) {
    const size_t length = s->parent->length;
    for (size_t j = 0; j < length; j++) {
        const double *column = s->restriction + j * length;
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t l = j; l < length; l++) {
            sum += fabs(column[l]) * from[l];
        }
        to[j] = sum;
    }
}

static double dropped_beyond(const step *s, size_t length) {
    double sum = 0;
    for (size_t j = length; j < s->parent->length; j++) {
        sum += s->inherited[j];
    }
    return sum;
}

/* Sets `squared` and `cutoff`. Returns how many readings stay near; SIZE_MAX if one has no unit. */
static size_t try_length(step *s, size_t length) {
    const kg_expansion *expansion = &s->expansion;
    const double *d = s->work->solution->factor.d;
    for (size_t i = 0; i < expansion->count; i++) {
        const double error =
            (s->errors[i] +
             expansion->dropped[i + expansion->count * (length / KG_LENGTH_STEP - 1)]) /
            d[expansion->readings[i]];
        s->squared[i] = error * error;
    }
    s->cutoff = kg_cutoff(s->squared, expansion->count, s->squares);
    size_t near = s->parent->near;
    for (size_t i = 0; i < expansion->count; i++) {
        if (s->squared[i] < s->cutoff) {
            near--;
        } else if (!s->work->units[expansion->readings[i]]) {
            return SIZE_MAX;
        }
    }
    return near;
}

/* Of this step and of the next ones. */
static double cost_with(const step *s, kg_shape shape) {
    const kg_cell *cell = s->patch->cell;
    const kg_shape from = {s->parent->length, s->parent->near};
    double cost = kg_step_cost(s->work, cell->way, cell->has_form, from, shape);
    for (size_t k = 0; k < cell->child_count; k++) {
        const kg_cell *child = cell->children[k];
        cost += kg_step_cost(s->work, child->way, child->has_form, shape, child->expected);
    }
    return cost + (cell->child_count ? 0 : kg_leaf_cost(s->work, shape, cell->count));
}

/* False if no length beats computing the targets directly. */
static bool choose_length(step *s) {
    kg_patch *patch = s->patch;
    /* The series must also be long enough to leave many near readings small corrections. */
    const size_t expected = patch->cell->expected.length;
    const size_t shortest = patch->cell->expected.near < expected ? 0
                            : s->renews                           ? expected * 3 / 4
                                                                  : expected / 2;
    double cheapest = kg_direct_cost(s->work, patch->cell->count);
    for (size_t length = KG_LONGEST_SERIES; length > 0; length -= KG_LENGTH_STEP) {
        const size_t near = try_length(s, length);
        if (near == SIZE_MAX || length < shortest || dropped_beyond(s, length) > s->dropped) {
            break;
        }
        const double cost = cost_with(s, (kg_shape){length, near});
        if (cost < cheapest) {
            cheapest = cost;
            patch->length = length;
            patch->near = near;
            patch->rank = length + near;
        }
    }
    return patch->rank > 0 && try_length(s, patch->length) == patch->near;
}

/* Sorts the parent's near readings into those that stay, and those whose series change. */
static void split_readings(const step *s, kg_descent *descent) {
    const kg_patch *parent = s->parent;
    kg_patch *patch = s->patch;
    for (; descent->count < parent->length; descent->count++) {
        descent->from[descent->count] = descent->count;
    }
    double rounding = 0;
    size_t near = 0;
    for (size_t i = 0; i < parent->near; i++) {
        const size_t row = s->rows[i];
        const bool expanded = row != SIZE_MAX;
        const bool far = expanded && s->squared[row] < s->cutoff;
        if (far) {
            patch->errors.squares += s->squared[row];
            const double scaled =
                s->expansion.rounding[row] / s->work->solution->factor.d[parent->readings[i]];
            rounding += scaled * scaled;
        } else {
            patch->readings[near] = parent->readings[i];
            patch->weights[near] = expanded && s->errors[row] < INFINITY ? 0 : parent->weights[i];
            descent->kept[near++] = parent->length + i;
        }
        if (far || s->renews) {
            descent->from[descent->count++] = parent->length + i;
        }
    }
    patch->errors.rounding += sqrt(rounding);
}

/* P = [T; Δ], where Δ is a changed reading's new series less its old one, restricted. `old` holds
 * the latter for all the parent's near readings, and then one column of zeros for further terms. */
static void fill_descent(const step *s, const double *old, const kg_descent *descent) {
    const kg_patch *parent = s->parent;
    kg_patch *patch = s->patch;
    const double scale = 1 / s->work->solution->factor.smallest_d;
    double old_drift[KG_LONGEST_SERIES] = {0};
    for (size_t j = 0; j < parent->length; j++) {
        old_drift[j] = parent->drift[j] +
                       kg_gamma(KG_DOUBLE, parent->length) *
                           kg_scaled_norm(s->work, parent->near, parent->series + j * parent->near);
    }
    restrict_sizes(s, old_drift, patch->drift);
    for (size_t j = 0; j < patch->length; j++) {
        const double *before = old + kg_min(j, parent->length) * parent->near;
        const double *fresh = s->expansion.coefficients + j * s->expansion.count;
        double *column = descent->p + j * descent->count;
        if (j < parent->length) {
            memcpy(column, s->restriction + j * parent->length, parent->length * sizeof *column);
        }
        double far_squares = 0;
        for (size_t c = parent->length; c < descent->count; c++) {
            const size_t row = s->rows[descent->from[c] - parent->length];
            column[c] = fresh[row] - before[descent->from[c] - parent->length];
            const double scaled = fresh[row] * scale;
            far_squares += s->squared[row] < s->cutoff ? scaled * scaled : 0;
        }
        double *series = patch->series + j * patch->near;
        for (size_t i = 0; i < patch->near; i++) {
            const size_t was = descent->kept[i] - parent->length;
            series[i] = s->renews ? fresh[s->rows[was]] : before[was];
        }
        patch->far_sizes[j] = s->inherited[j] + sqrt(far_squares);
        patch->drift[j] +=
            KG_UNIT * (sqrt(far_squares) + kg_scaled_norm(s->work, patch->near, series));
    }
}

static void inherit_mean(const step *s) {
    kg_patch *patch = s->patch;
    if (s->parent->mean) {
        patch->errors.mean_rounding +=
            kg_restrict_interpolant(&s->work->tables, s->part, s->parent->mean, patch->mean);
    }
    patch->errors.mean_rounding += s->expansion.sum_rounding;
    for (size_t j = 0; j < KG_GRID; j++) {
        patch->mean[j] += s->expansion.sum[j];
        patch->errors.mean_rounding += KG_UNIT * fabs(patch->mean[j]);
    }
}

static kg_outcome descend(step *s, double *scratch) {
    const kg_patchwork *work = s->work;
    const kg_patch *parent = s->parent;
    kg_patch *patch = s->patch;
    const size_t changed = parent->near - (s->renews ? 0 : patch->near);
    const size_t count = parent->length + changed;
    const size_t shared = kg_min(patch->length, parent->length);
    kg_account *of_p = patch->cell->way == KG_SOLVED ? &patch->account : &s->account;
    kg_descent descent = {.from = KG_DRAW(work, &s->account, size_t, count),
                          .p = KG_DRAW(work, of_p, double, (count * patch->length)),
                          .kept = KG_DRAW(work, &s->account, size_t, patch->near)};
    double *old = KG_DRAW(work, &s->account, double, parent->near *(shared + 1));
    patch->readings = KG_DRAW(work, &patch->account, size_t, patch->near);
    patch->weights = KG_DRAW(work, &patch->account, double, patch->near);
    patch->series = KG_DRAW(work, &patch->account, double, patch->near * patch->length);
    patch->mean = KG_DRAW(work, &patch->account, double, KG_GRID);
    if (kg_drawn(&s->account) != KG_MADE) {
        return kg_drawn(&s->account);
    }
    if (kg_drawn(&patch->account) != KG_MADE) {
        return kg_drawn(&patch->account);
    }
    patch->errors.dropped += dropped_beyond(s, patch->length);
    kg_gemm(1, KG_AS_IS, KG_AS_IS, parent->near, shared, parent->length, 1, parent->series,
            parent->near, s->restriction, parent->length, 0, old, parent->near);
    split_readings(s, &descent);
    fill_descent(s, old, &descent);
    inherit_mean(s);
    return kg_patch_descend(work, parent, &descent, scratch, patch);
}

/* A form's rounding grows with the square of Σ ‖unit‖·|correction|. This estimates that sum, at the
 * box's centre, for the series that it would inherit. */
static bool inherits_too_much(const step *s) {
    const kg_patchwork *work = s->work;
    const kg_patch *parent = s->parent;
    const kg_box *box = &s->patch->cell->box;
    double chebyshev[2][KG_NODES];
    double terms[KG_LONGEST_SERIES];
    for (size_t a = 0; a < 2; a++) {
        chebyshev[a][1] = ((double)s->part[a] - 1) / 2;
    }
    kg_series_terms(&work->tables, parent->length, 0, 1, chebyshev[0], chebyshev[1], terms, 1);
    const kg_points centre = {.count = 1, .dimensions = 2, .stride = 1, .x = (double[2]){0}};
    double sum = 0;
    for (size_t i = 0; i < parent->near; i += SAMPLE_STRIDE) {
        double lag[2];
        double correction = 0;
        kg_lag_from_centre(&work->chart, box, parent->readings[i], lag);
        const kg_points reading = {.count = 1, .dimensions = 2, .stride = 1, .x = lag};
        kg_covariance_block(work->chart.system->covariance, &reading, &centre, &correction, NULL,
                            1);
        for (size_t j = 0; j < parent->length; j++) {
            correction -= parent->series[i + j * parent->near] * terms[j];
        }
        sum += SAMPLE_STRIDE * fabs(correction) * work->unit_norms[parent->readings[i]];
    }
    return work->solution->factor.gamma * sum * sum >
           CORRECTIONS_SHARE * work->tolerance * work->chart.variance;
}

static kg_outcome take_step(step *s, double *scratch) {
    const kg_patch *parent = s->parent;
    const kg_cell *cell = s->patch->cell;
    s->patch->errors = parent->errors;
    for (size_t a = 0; parent->cell && a < 2; a++) {
        const double middle = parent->cell->box.centre[a];
        s->part[a] =
            (size_t)(cell->box.centre[a] >= middle) + (size_t)(cell->box.centre[a] > middle);
    }
    s->renews = cell->way == KG_SOLVED ||
                (cell->way == KG_EXTENDED_FROM_PARENT && cell->has_form && inherits_too_much(s));
    const kg_outcome outcome = expand(s, scratch);
    if (outcome != KG_MADE) {
        return outcome;
    }
    if (parent->cell) {
        kg_restriction(&s->work->tables, s->part, parent->length, s->restriction);
        restrict_sizes(s, parent->far_sizes, s->inherited);
    }
    return choose_length(s) ? descend(s, scratch) : KG_NOT_WORTHWHILE;
}

kg_outcome kg_patch_make(const kg_patchwork *work, const kg_patch *parent, const kg_cell *cell,
                         double *scratch, kg_patch *patch) {
    *patch = (kg_patch){.cell = cell};
    step s = {.work = work, .parent = parent, .patch = patch};
    kg_patch everything = {0}; /* above a root all readings are near, and there is no series */
    if (!parent) {
        everything.rank = everything.near = work->solution->factor.n;
        everything.readings = KG_DRAW(work, &s.account, size_t, everything.near);
        everything.weights = work->solution->alpha.hi;
        for (size_t i = 0; everything.readings && i < everything.near; i++) {
            everything.readings[i] = i;
        }
        s.parent = &everything;
    }
    const kg_outcome outcome = take_step(&s, scratch);
    kg_account_close(work, &s.account);
    return outcome;
}
