#include "analysis/validate/inverse.h"

#include "base/tasks.h"

typedef struct {
    const kg_bordered_inverse *inverse;
    size_t n;
    size_t width;  /* of a panel */
    size_t panels; /* among n columns */
} job;

/* A panel's columns. Those of spikes are zero above `top`, and so are their solutions. */
typedef struct {
    size_t first, count, top;
} panel;

static panel panel_at(const job *work, size_t index) {
    const size_t offset = index % work->panels * work->width;
    const bool spikes = index < work->panels;
    return (panel){spikes ? offset : work->n + offset, kg_min(work->width, work->n - offset),
                   spikes ? offset : 0};
}

static bool solve_panel(const void *data, size_t index, void *workspace) {
    (void)workspace;
    const job *work = data;
    const kg_bordered_inverse *inverse = work->inverse;
    const kg_solution *solution = inverse->solution;
    const size_t n = work->n;
    const panel own = panel_at(work, index);
    const size_t rows = n - own.top;
    for (size_t j = own.first; j < own.first + own.count; j++) {
        if (j < n) {
            kg_wide_set(inverse->v, j, j, kg_dd_of(solution->factor.d[j]));
        } else {
            const double *column = inverse->noise.matrix + (j - n) * n;
            kg_wide_copy(n, 1, kg_wide_of(column, NULL, n), kg_wide_at(inverse->v, 0, j));
        }
        kg_wide_set(inverse->means, j, 0,
                    kg_wide_dot(rows, kg_wide_at(inverse->v, own.top, j),
                                kg_wide_at(solution->alpha, own.top, 0)));
    }
    const kg_wide v = kg_wide_at(inverse->v, own.top, own.first);
    const kg_wide u = kg_wide_at(inverse->u, 0, own.first);
    kg_wide_solve(1, KG_AS_IS, rows, own.count, kg_wide_at(solution->factor.l, own.top, own.top),
                  v);
    kg_wide_multiply(KG_TRANSPOSED, solution->p, own.count, rows, 1,
                     kg_wide_at(solution->g, own.top, 0), v, u);
    for (size_t j = 0; j < own.count; j++) {
        const kg_dd v2 = kg_wide_dot(rows, kg_wide_at(v, 0, j), kg_wide_at(v, 0, j));
        const kg_dd u2 = kg_wide_dot(solution->p, kg_wide_at(u, 0, j), kg_wide_at(u, 0, j));
        kg_wide_set(inverse->own, own.first + j, 0, kg_dd_sub(v2, u2));
        inverse->sizes[own.first + j] = sqrt(v2.hi) + sqrt(u2.hi);
    }
    return true;
}

/* The spikes' block is symmetric, so a panel of it is formed from its diagonal down. */
static bool multiply_panel(const void *data, size_t index, void *workspace) {
    (void)workspace;
    const job *work = data;
    const kg_bordered_inverse *inverse = work->inverse;
    const panel columns = panel_at(work, index);
    for (size_t i = columns.top / work->width; i < work->panels; i++) {
        const panel rows = panel_at(work, i);
        const kg_wide part = kg_wide_at(inverse->p, rows.first, columns.first);
        kg_wide_multiply(KG_TRANSPOSED, rows.count, columns.count, work->n - rows.top, 1,
                         kg_wide_at(inverse->v, rows.top, rows.first),
                         kg_wide_at(inverse->v, rows.top, columns.first), part);
        kg_wide_multiply(KG_TRANSPOSED, rows.count, columns.count, inverse->solution->p, -1,
                         kg_wide_at(inverse->u, 0, rows.first),
                         kg_wide_at(inverse->u, 0, columns.first), part);
    }
    return true;
}

krigo_status kg_bordered_inverse_new(krigo_context *context, kg_arena *arena,
                                     const kg_solution *solution, kg_noise noise,
                                     kg_bordered_inverse *inverse) {
    const kg_precision precision = solution->factor.precision;
    const size_t n = solution->factor.n;
    const size_t sets = noise.matrix ? 2 : 1;
    const size_t columns = sets * n;
    KG_TRY(kg_require_memory(
        context, (precision == KG_EXTENDED ? 16.0 : 8.0) * (double)n * (double)(n + 2 * columns),
        "Leaving out several readings at a time",
        "Use a few folds instead, or the vecchia engine."));
    *inverse = (kg_bordered_inverse){.solution = solution,
                                     .noise = noise,
                                     .v = kg_wide_new(arena, precision, n, columns),
                                     .u = kg_wide_new(arena, precision, solution->p, columns),
                                     .p = kg_wide_new(arena, precision, n, columns),
                                     .own = kg_wide_new(arena, precision, columns, 1),
                                     .means = kg_wide_new(arena, KG_EXTENDED, columns, 1),
                                     .sizes = KG_NEW(arena, double, columns)};
    KG_TRY(kg_allocated(context, arena));
    const size_t width = precision == KG_EXTENDED ? 8 : 256; /* to suit the cache */
    const job work = {inverse, n, width, (n + width - 1) / width};
    kg_tasks tasks = {
        .stage = "inverting", .count = sets * work.panels, .run = solve_panel, .data = &work};
    KG_TRY(kg_tasks_run(context, &tasks));
    tasks.run = multiply_panel;
    KG_TRY(kg_tasks_run(context, &tasks));
    kg_mirror_lower(n, inverse->p.hi, inverse->p.ld);
    if (inverse->p.lo) {
        kg_mirror_lower(n, inverse->p.lo, inverse->p.ld);
    }
    return KRIGO_OK;
}
