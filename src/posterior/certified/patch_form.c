/* A box's columns V and its form, from its parent's. */
#include "posterior/certified/patch.h"

#include <string.h>

/* Columns at a time, and rows: enough for matrix products to run at their full rate. */
enum { PANEL = 256, BAND = 192, AHEAD = 2 };
_Static_assert(PANEL *BAND <= KG_PATCH_SCRATCH, "room for a tile");

/* Copies so many rows of a reading's unit, from `first` on. The reading lies before their end. */
static void copy_unit(const kg_patchwork *work, size_t reading, size_t first, size_t rows,
                      double *to) {
    const size_t zeros = reading > first ? reading - first : 0;
    memset(to, 0, zeros * sizeof *to);
    memcpy(to + zeros, work->units[reading] + (first + zeros - reading),
           (rows - zeros) * sizeof *to);
}

/* Short pieces of many columns defeat the processor's own prefetching. */
static void foresee_unit(const kg_patchwork *work, size_t reading, size_t first, size_t rows) {
    for (size_t i = kg_max(first, reading); i < first + rows; i += 8) {
        __builtin_prefetch(work->units[reading] + (i - reading));
    }
}

/* V = V_parent·T + units·Δ, by tiles that leave out the units' zeros. */
static void extend_columns(const kg_patchwork *work, const kg_patch *parent,
                           const kg_descent *descent, size_t length, double *tile, double *v) {
    const size_t n = work->solution->factor.n;
    kg_gemm(1, KG_AS_IS, KG_AS_IS, n, kg_min(length, parent->length), parent->length, 1,
            parent->columns, n, descent->p, descent->count, 0, v, n);
    for (size_t c = parent->length; c < descent->count; c += PANEL) {
        const size_t *from = descent->from + c;
        const size_t width = kg_min(PANEL, descent->count - c);
        for (size_t first = parent->readings[from[0] - parent->length]; first < n; first += BAND) {
            const size_t rows = kg_min(BAND, n - first);
            size_t live = 0;
            for (; live < width && parent->readings[from[live] - parent->length] < first + rows;
                 live++) {
                if (live + AHEAD < width) {
                    foresee_unit(work, parent->readings[from[live + AHEAD] - parent->length], first,
                                 rows);
                }
                copy_unit(work, parent->readings[from[live] - parent->length], first, rows,
                          tile + live * rows);
            }
            kg_gemm(1, KG_AS_IS, KG_AS_IS, rows, length, live, 1, tile, rows, descent->p + c,
                    descent->count, 1, v + first, n);
        }
    }
}

/* `band` holds BAND rows of X. */
static void multiply_out(const kg_patchwork *work, const double *v, double *band, kg_patch *patch) {
    const kg_solution *solution = work->solution;
    const size_t n = solution->factor.n;
    const size_t ld = patch->rank + solution->p;
    for (size_t first = 0; first < n; first += BAND) {
        const size_t rows = kg_min(BAND, n - first);
        size_t live = 0;
        for (; live < patch->length; live++) {
            memcpy(band + live * rows, v + first + live * n, rows * sizeof *band);
        }
        for (; live < patch->rank && patch->readings[live - patch->length] < first + rows; live++) {
            if (live + AHEAD < patch->rank) {
                foresee_unit(work, patch->readings[live + AHEAD - patch->length], first, rows);
            }
            copy_unit(work, patch->readings[live - patch->length], first, rows, band + live * rows);
        }
        kg_syrk(1, KG_TRANSPOSED, live, rows, 1, band, rows, 1, patch->form, ld);
        kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, solution->p, live, rows, 1, solution->g.hi + first, n,
                band, rows, 1, patch->form + patch->rank, ld);
    }
    patch->errors.form = solution->factor.gamma;
}

/* With Y = form[:, from]·P, the new form's columns for V are Pᵀ·Y[from] above Y[kept]. Its block
 * for the units is the parent's own. `panel` holds PANEL columns of the parent's form. */
static void project(const kg_patchwork *work, const kg_patch *parent, const kg_descent *descent,
                    double *panel, double *y, kg_patch *patch) {
    const size_t p = work->solution->p;
    const size_t old_ld = parent->rank + p;
    const size_t ld = patch->rank + p;
    for (size_t c = 0; c < descent->count; c += PANEL) {
        const size_t width = kg_min(PANEL, descent->count - c);
        for (size_t j = 0; j < width; j++) {
            memcpy(panel + j * old_ld, parent->form + descent->from[c + j] * old_ld,
                   old_ld * sizeof *panel);
        }
        kg_gemm(1, KG_AS_IS, KG_AS_IS, old_ld, patch->length, width, 1, panel, old_ld,
                descent->p + c, descent->count, 1, y, old_ld);
    }
    for (size_t j = 0; j < patch->rank; j++) {
        const bool of_v = j < patch->length;
        double *from =
            of_v ? y + j * old_ld : parent->form + descent->kept[j - patch->length] * old_ld;
        double *to = patch->form + j * ld;
        for (size_t i = kg_max(j, patch->length); i < patch->rank; i++) {
            to[i] = from[descent->kept[i - patch->length]];
        }
        memcpy(to + patch->rank, from + parent->rank, p * sizeof *to);
        for (size_t c = parent->length; of_v && c < descent->count; c++) {
            from[c] = from[descent->from[c]];
        }
    }
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, patch->length, patch->length, descent->count, 1, descent->p,
            descent->count, y, old_ld, 0, patch->form, ld);
    patch->errors.form += 2 * kg_gamma(KG_DOUBLE, descent->count);
}

/* Sets the sizes, and adds to the drift what rounding does to LV. `v` is NULL if V is not
 * computed, and so is exact. */
static void measure(const kg_patchwork *work, const kg_patch *parent, const kg_descent *descent,
                    const double *v, kg_patch *patch) {
    const kg_factor *factor = &work->solution->factor;
    const bool solved = patch->cell->way == KG_SOLVED;
    for (size_t j = 0; j < patch->length; j++) {
        const double *column = descent->p + j * descent->count;
        double of_series = 0;
        double of_units = 0;
        for (size_t c = 0; c < parent->length; c++) {
            of_series += fabs(column[c]) * parent->sizes[c];
        }
        for (size_t c = parent->length; !solved && c < descent->count; c++) {
            of_units += fabs(column[c]) * parent->sizes[descent->from[c]];
        }
        const double change =
            kg_scaled_norm(work, descent->count - parent->length, column + parent->length);
        of_units = fmin(of_units, work->unit_spread * change); /* ≥ ‖|U||Δⱼ|‖₂ */
        const double *own = v ? v + j * factor->n : NULL;
        patch->sizes[j] = own ? sqrt(kg_dot(factor->n, own, own)) : of_series + of_units;
        const double summing = v ? kg_gamma(KG_DOUBLE, descent->count) * (of_series + of_units) : 0;
        patch->drift[j] +=
            factor->spread * (factor->gamma * (solved ? patch->sizes[j] : of_units) + summing);
    }
    for (size_t i = 0; i < patch->near; i++) {
        patch->sizes[patch->length + i] = work->unit_norms[patch->readings[i]];
    }
}

static kg_outcome from_columns(const kg_patchwork *work, const kg_patch *parent,
                               const kg_descent *descent, double *scratch, kg_account *account,
                               kg_patch *patch) {
    const kg_factor *factor = &work->solution->factor;
    const size_t n = factor->n;
    const bool has_form = patch->cell->has_form;
    kg_account *owner = has_form ? account : &patch->account;
    const bool solved = patch->cell->way == KG_SOLVED;
    double *v = solved ? descent->p : KG_DRAW(work, owner, double, (n * patch->length));
    double *band = has_form ? KG_DRAW(work, owner, double, BAND * patch->rank) : NULL;
    if (kg_drawn(owner) != KG_MADE) {
        return kg_drawn(owner);
    }
    if (solved) {
        kg_wide_solve(1, KG_AS_IS, n, patch->length, factor->l, (kg_wide){v, NULL, n});
    } else {
        extend_columns(work, parent, descent, patch->length, scratch, v);
    }
    measure(work, parent, descent, v, patch);
    if (has_form) {
        multiply_out(work, v, band, patch);
    } else {
        patch->columns = v;
    }
    return KG_MADE;
}

static kg_outcome from_form(const kg_patchwork *work, const kg_patch *parent,
                            const kg_descent *descent, kg_account *account, kg_patch *patch) {
    const size_t rows = parent->rank + work->solution->p;
    double *panel = KG_DRAW(work, account, double, (rows * kg_min(PANEL, descent->count)));
    double *y = KG_DRAW(work, account, double, (rows * patch->length));
    if (kg_drawn(account) == KG_MADE) {
        measure(work, parent, descent, NULL, patch);
        project(work, parent, descent, panel, y, patch);
    }
    return kg_drawn(account);
}

kg_outcome kg_patch_descend(const kg_patchwork *work, const kg_patch *parent,
                            const kg_descent *descent, double *scratch, kg_patch *patch) {
    const kg_cell *cell = patch->cell;
    const size_t ld = patch->rank + work->solution->p;
    patch->sizes = KG_DRAW(work, &patch->account, double, patch->rank);
    patch->form = KG_DRAW(work, &patch->account, double, cell->has_form ? ld * patch->rank : 0);
    if (kg_drawn(&patch->account) != KG_MADE) {
        return kg_drawn(&patch->account);
    }
    kg_account account = {0};
    const kg_outcome outcome = cell->way == KG_PROJECTED
                                   ? from_form(work, parent, descent, &account, patch)
                                   : from_columns(work, parent, descent, scratch, &account, patch);
    kg_account_close(work, &account);
    if (outcome == KG_MADE && cell->has_form && cell->child_count > 0) {
        kg_mirror_lower(patch->rank, patch->form, ld);
    }
    return outcome;
}
