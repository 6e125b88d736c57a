#include "design/tableau.h"

#include "design/failures.h"
#include "numeric/dense.h"
#include "numeric/rank_one.h"

#include <math.h>
#include <string.h>

enum { FEWEST_PATTERNS = 8, MOST_PATTERNS = 128, ENTRIES_WORTH_THREADS = 400000, GAIN_WORK = 20 };

static const double pattern_work = 1e10; /* for one greedy design */

/* While the trend is undetermined, so that every true gain is infinite or undefined, each unknown
 * direction of its coefficients gets a prior sd of so many times a reading's. That is enough to
 * rank the sites as the limit does, and keeps the round-off in such gains below KG_TIE. */
static const double vague_sd = 300;

static size_t sheets_a_part(const kg_design_objective *objective) {
    return kg_has_other(objective) ? 2 : 1;
}

static void allocate(kg_arena *arena, const kg_design_objective *objective, size_t room,
                     kg_tableau *tableau) {
    const size_t n = objective->n;
    *tableau = (kg_tableau){.objective = objective,
                            .sites = KG_NEW(arena, size_t, room),
                            .sheets = KG_NEW(arena, kg_sheet, 2 * objective->part_count),
                            .failed = KG_NEW(arena, bool, room)};
    for (size_t side = 0; side < sheets_a_part(objective); side++) {
        tableau->pivots[side] = KG_NEW(arena, double, n);
        tableau->rows[side] = KG_NEW(arena, double, objective->terms + room);
        for (size_t m = 0; tableau->sheets && m < objective->part_count; m++) {
            const size_t p = objective->parts[m].border.terms;
            double *all = KG_NEW(arena, double, n *(p + room));
            tableau->sheets[2 * m + side] = (kg_sheet){.columns = all ? all + n * p : NULL,
                                                       .diagonal = KG_NEW(arena, double, n),
                                                       .terms = p,
                                                       .side = all,
                                                       .corner = KG_NEW(arena, double, p *p)};
        }
    }
}

krigo_status kg_tableau_new(krigo_context *context, kg_arena *arena,
                            const kg_design_objective *objective, kg_tableau *tableau) {
    const double n = (double)objective->n;
    const double k = (double)objective->size;
    const double p = (double)objective->terms;
    const double sheets = (double)(objective->part_count * sheets_a_part(objective));
    KG_TRY(kg_require_memory(context,
                             sizeof(double) * sheets * n * (k * (1 + objective->failure) + 3 * p),
                             "The search", "Use fewer candidates or fewer sensors."));
    allocate(arena, objective, objective->size, tableau);
    tableau->view = KG_NEW(arena, kg_tableau, 1);
    tableau->information = kg_information_new(arena, objective->terms);
    for (size_t i = 0; i < KG_COUNT(tableau->products); i++) {
        tableau->products[i] = KG_NEW(arena, double, objective->n * objective->terms);
    }
    KG_TRY(kg_allocated(context, arena));
    allocate(arena, objective, objective->failure > 0 ? objective->size : 1, tableau->view);
    KG_TRY(kg_allocated(context, arena));
    const double each = sheets * n * (k + 1) * (GAIN_WORK + pow(objective->failure * k + p + 2, 2));
    tableau->patterns = (size_t)fmin(MOST_PATTERNS, fmax(FEWEST_PATTERNS, pattern_work / each));
    kg_tableau_clear(tableau);
    return KRIGO_OK;
}

static const kg_gram *gram_of(const kg_design_objective *objective, size_t m, size_t side) {
    return side == 0 ? &objective->parts[m].sigma : &objective->parts[m].other;
}

static void copy_border(const kg_sheet *sheet, size_t n, const double *side, const double *corner) {
    if (sheet->terms > 0) {
        memcpy(sheet->side, side, n * sheet->terms * sizeof *side);
        memcpy(sheet->corner, corner, sheet->terms * sheet->terms * sizeof *corner);
    }
}

void kg_tableau_clear(kg_tableau *tableau) {
    const kg_design_objective *objective = tableau->objective;
    tableau->count = 0;
    for (size_t m = 0; m < objective->part_count; m++) {
        for (size_t side = 0; side < sheets_a_part(objective); side++) {
            memcpy(tableau->sheets[2 * m + side].diagonal, gram_of(objective, m, side)->diagonal,
                   objective->n * sizeof(double));
            const kg_border *border = &objective->parts[m].border;
            copy_border(&tableau->sheets[2 * m + side], objective->n, border->sides[side],
                        border->corners[side]);
        }
    }
}

static int threads_for(const kg_tableau *tableau) {
    const kg_design_objective *objective = tableau->objective;
    return objective->n * tableau->count > ENTRIES_WORTH_THREADS ? objective->parts->sigma.threads
                                                                 : 1;
}

/* The sweep on `site`, whose column c of the swept matrix is in `pivot`, of the sheet's border and
 * first `count` columns; sign is 1 to add the site and −1 to remove it. Leaves c/c[site] in
 * `pivot`, and the site's old row in `row`. */
static void sweep(const kg_tableau *tableau, const kg_sheet *sheet, size_t site, double sign,
                  double *restrict pivot, double *row) {
    const size_t n = tableau->objective->n;
    const double reciprocal = 1 / pivot[site];
    double *restrict diagonal = sheet->diagonal;
    for (size_t v = 0; v < n; v++) {
        const double weight = pivot[v] * reciprocal;
        diagonal[v] -= weight * pivot[v];
        pivot[v] = weight;
    }
    diagonal[site] = -reciprocal;
    const size_t width = sheet->terms + tableau->count;
    for (size_t s = 0; s < width; s++) {
        row[s] = sheet->side[site + s * n];
    }
    kg_rank_one(threads_for(tableau), n, width, -1, pivot, row, sheet->side, n);
    for (size_t s = 0; s < width; s++) {
        sheet->side[site + s * n] = sign * row[s] * reciprocal;
    }
}

/* The derivative of that sweep, after it: `value` was c[site], and the tableau's first pivot and
 * row are as it left them. */
static void sweep_derivative(const kg_tableau *tableau, const kg_sheet *sheet, size_t site,
                             double sign, double value) {
    const size_t n = tableau->objective->n;
    const double *restrict weights = tableau->pivots[0];
    double *restrict pivot = tableau->pivots[1];
    double *restrict diagonal = sheet->diagonal;
    double *const *rows = tableau->rows;
    const double slope = pivot[site];
    const double reciprocal = 1 / value;
    for (size_t v = 0; v < n; v++) {
        const double rest = pivot[v] - weights[v] * slope;
        diagonal[v] -= weights[v] * (rest + pivot[v]);
        pivot[v] = rest * reciprocal;
    }
    diagonal[site] = slope * reciprocal * reciprocal;
    const size_t width = sheet->terms + tableau->count;
    for (size_t s = 0; s < width; s++) {
        rows[1][s] = sheet->side[site + s * n];
    }
    kg_rank_one(threads_for(tableau), n, width, -1, pivot, rows[0], sheet->side, n);
    kg_rank_one(threads_for(tableau), n, width, -1, weights, rows[1], sheet->side, n);
    for (size_t s = 0; s < width; s++) {
        sheet->side[site + s * n] =
            sign * (rows[1][s] - rows[0][s] * reciprocal * slope) * reciprocal;
    }
}

static void sweep_part(kg_tableau *tableau, size_t m, size_t site, double sign) {
    const kg_design_objective *objective = tableau->objective;
    const kg_sheet *sheets = tableau->sheets + 2 * m;
    const double value = tableau->pivots[0][site];
    sweep(tableau, &sheets[0], site, sign, tableau->pivots[0], tableau->rows[0]);
    if (objective->criterion == KRIGO_MUTUAL_INFORMATION) {
        sweep(tableau, &sheets[1], site, sign, tableau->pivots[1], tableau->rows[1]);
    } else if (objective->criterion == KRIGO_MEAN_VARIANCE) {
        const double slope = tableau->pivots[1][site];
        sweep_derivative(tableau, &sheets[1], site, sign, value);
        kg_border_sweep(sheets->terms, tableau->rows[0], tableau->rows[1], value, slope,
                        sheets[0].corner, sheets[1].corner);
    }
    tableau->work += (double)(sheets_a_part(objective) * (objective->n + 20) *
                              (sheets->terms + tableau->count + 4));
}

/* Puts the columns of the swept matrices at a site outside the design into the pivots. */
static void fetch_pivots(kg_tableau *tableau, size_t m, size_t site) {
    const kg_design_objective *objective = tableau->objective;
    const size_t n = objective->n;
    const size_t k = tableau->count;
    const kg_sheet *sheets = tableau->sheets + 2 * m;
    const int threads = threads_for(tableau);
    for (size_t side = 0; side < sheets_a_part(objective); side++) {
        double *pivot = tableau->pivots[side];
        double *row = tableau->rows[side];
        const double *column = kg_gram_column(gram_of(objective, m, side), site, &tableau->work);
        memcpy(pivot, column, n * sizeof *pivot);
        for (size_t s = 0; s < k; s++) {
            row[s] = pivot[tableau->sites[s]];
        }
        const bool derivative = side == 1 && objective->criterion == KRIGO_MEAN_VARIANCE;
        kg_gemv(threads, KG_AS_IS, n, k, -1, sheets[derivative ? 0 : side].columns, n, row, 1,
                pivot);
        if (derivative) {
            kg_gemv(threads, KG_AS_IS, n, k, -1, sheets[1].columns, n, tableau->rows[0], 1, pivot);
        }
        for (size_t s = 0; s < k; s++) {
            pivot[tableau->sites[s]] = sheets[side].columns[site + s * n];
        }
        pivot[site] = sheets[side].diagonal[site];
        tableau->work += (double)(n * (k + 2));
    }
}

void kg_tableau_add(kg_tableau *tableau, size_t site) {
    const kg_design_objective *objective = tableau->objective;
    const size_t n = objective->n;
    for (size_t m = 0; m < objective->part_count; m++) {
        fetch_pivots(tableau, m, site);
        sweep_part(tableau, m, site, 1);
        for (size_t side = 0; side < sheets_a_part(objective); side++) {
            const kg_sheet *sheet = &tableau->sheets[2 * m + side];
            double *column = sheet->columns + tableau->count * n;
            memcpy(column, tableau->pivots[side], n * sizeof *column);
            column[site] = sheet->diagonal[site];
        }
    }
    tableau->sites[tableau->count++] = site;
}

void kg_tableau_remove(kg_tableau *tableau, size_t slot) {
    const kg_design_objective *objective = tableau->objective;
    const size_t n = objective->n;
    const size_t site = tableau->sites[slot];
    const size_t last = --tableau->count;
    tableau->sites[slot] = tableau->sites[last];
    for (size_t m = 0; m < objective->part_count; m++) {
        for (size_t side = 0; side < sheets_a_part(objective); side++) {
            double *columns = tableau->sheets[2 * m + side].columns;
            memcpy(tableau->pivots[side], columns + slot * n, n * sizeof *columns);
            memmove(columns + slot * n, columns + last * n, n * sizeof *columns);
        }
        sweep_part(tableau, m, site, -1);
    }
}

/* The tableau's diagonals as they would be without the sites marked as failed. */
static const kg_tableau *survivors(kg_tableau *tableau) {
    const kg_design_objective *objective = tableau->objective;
    const size_t n = objective->n;
    kg_tableau *view = tableau->view;
    if (!memchr(tableau->failed, true, tableau->count)) {
        return tableau;
    }
    for (size_t m = 0; m < objective->part_count; m++) {
        for (size_t side = 0; side < sheets_a_part(objective); side++) {
            const kg_sheet *from = &tableau->sheets[2 * m + side];
            const kg_sheet *to = &view->sheets[2 * m + side];
            memcpy(to->diagonal, from->diagonal, n * sizeof(double));
            copy_border(to, n, from->side, from->corner);
            view->count = 0;
            for (size_t s = 0; s < tableau->count; s++) {
                if (tableau->failed[s]) {
                    memcpy(to->columns + view->count * n, from->columns + s * n,
                           n * sizeof(double));
                    view->sites[view->count++] = tableau->sites[s];
                }
            }
        }
    }
    view->work = 0;
    while (view->count > 0) {
        kg_tableau_remove(view, view->count - 1);
    }
    tableau->work += view->work;
    return view;
}

/* The diagonals of Σ and G with the trend estimated, into the tableau's pivots. With w = Q⁻¹u, a
 * candidate's entries gain uᵀw and (2j + Hw)ᵀw. One that is the first to tell of a direction which
 * no target needs, such as a stray level of a factor, tells of nothing else: Σ is as good as
 * infinite there. */
static void estimate_trend(kg_tableau *tableau, const kg_border *border, const kg_sheet *sheets) {
    const size_t n = tableau->objective->n;
    const size_t p = sheets->terms;
    const int threads = threads_for(tableau);
    const double vague = tableau->objective->failure > 0 ? KG_POOR_SD : vague_sd;
    kg_information *information = &tableau->information;
    double *inverse = information->work;
    double *w = tableau->products[0];
    double *pull = memcpy(tableau->products[1], sheets[1].side, n * p * sizeof *pull);
    kg_information_factor(information, p, sheets[0].corner);
    for (size_t side = 0; side < 2; side++) {
        memcpy(tableau->pivots[side], sheets[side].diagonal, n * sizeof(double));
    }
    for (size_t c = information->rank; c < p; c++) {
        double *x = information->basis + c * p;
        const bool needed =
            kg_information_form(information, c, sheets[1].corner) > border->negligible;
        if (!needed) {
            kg_gemv(threads, KG_AS_IS, n, p, 1 / KG_TIE, sheets[0].side, n, x, 0, w);
            for (size_t v = 0; v < n; v++) {
                tableau->pivots[0][v] += w[v] * w[v];
            }
        }
        for (size_t i = 0; i < p; i++) {
            x[i] *= needed ? vague : 0;
        }
    }
    kg_gemm(1, KG_AS_IS, KG_TRANSPOSED, p, p, p, 1, information->basis, p, information->basis, p, 0,
            inverse, p);
    kg_gemm(threads, KG_AS_IS, KG_AS_IS, n, p, p, 1, sheets[0].side, n, inverse, p, 0, w, n);
    kg_gemm(threads, KG_AS_IS, KG_AS_IS, n, p, p, 1, w, n, sheets[1].corner, p, 2, pull, n);
    for (size_t side = 0; side < 2; side++) {
        const double *factors = side == 0 ? sheets[0].side : pull;
        double *diagonal = tableau->pivots[side];
        for (size_t c = 0; c < p; c++) {
            for (size_t v = 0; v < n; v++) {
                diagonal[v] += factors[v + c * n] * w[v + c * n];
            }
        }
    }
    tableau->work += (double)((n + 2 * p + 100) * p * (p + 6));
}

static void add_gains(kg_tableau *tableau, const kg_tableau *working, size_t m, size_t size,
                      double weight, double *gains) {
    const kg_design_objective *objective = tableau->objective;
    const kg_part *part = &objective->parts[m];
    const kg_sheet *sheets = working->sheets + 2 * m;
    const double *left = sheets[0].diagonal;
    const double *other = sheets[1].diagonal;
    if (sheets->terms > 0) {
        estimate_trend(tableau, &part->border, sheets);
        left = tableau->pivots[0];
        other = tableau->pivots[1];
    }
    const double floor = 4 * kg_gram_slack(&part->sigma, size);
    for (size_t v = 0; v < objective->n; v++) {
        if (!(sheets->diagonal[v] > floor * part->sigma.scale[v])) {
            gains[v] = -INFINITY;
        } else if (objective->criterion == KRIGO_MEAN_VARIANCE) {
            gains[v] += weight * part->unit * (other[v] / left[v]);
        } else if (objective->criterion == KRIGO_ENTROPY) {
            gains[v] += weight * (log(left[v]) / 2 + KG_HALF_LOG_2_PI_E);
        } else {
            gains[v] += other[v] > 0 ? weight * log(left[v] * other[v]) / 2 : -INFINITY;
        }
    }
}

void kg_tableau_gains(kg_tableau *tableau, size_t slot, double *gains) {
    const kg_design_objective *objective = tableau->objective;
    const size_t others = tableau->count - (slot < tableau->count);
    const kg_failures failures =
        kg_failures_new(objective->failure, others, tableau->patterns, objective->seed);
    const double share = (1 - objective->failure) / (double)objective->part_count;
    memset(gains, 0, objective->n * sizeof *gains);
    for (size_t index = 0; index < failures.count; index++) {
        const double weight = kg_failures_pattern(&failures, index, tableau->failed);
        if (slot < tableau->count) {
            tableau->failed[others] = tableau->failed[slot];
            tableau->failed[slot] = true;
        }
        const kg_tableau *working = survivors(tableau);
        for (size_t m = 0; m < objective->part_count; m++) {
            add_gains(tableau, working, m, others + 1, weight * share, gains);
        }
        tableau->work += GAIN_WORK * (double)(objective->n * objective->part_count);
    }
    for (size_t s = 0; s < tableau->count; s++) {
        if (s != slot) {
            gains[tableau->sites[s]] = -INFINITY;
        }
    }
}
