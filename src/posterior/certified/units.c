#include "posterior/certified/units.h"

#include "base/tasks.h"

/* A panel of units is one task. It is so many steps wide that packing L for it is repaid, and no
 * wider than leaves about PANELS tasks in a large job. */
enum { STEP = 128, FEWEST_STEPS = 2, MOST_STEPS = 4, PANELS = 16 };

typedef struct {
    kg_patchwork *work;
    const size_t *readings;
    size_t count, width;
    double **panels;     /* each from the row of its first unit down, above which all is zero */
    double *row_sums;    /* of |U|D, n for each panel */
    double *column_sums; /* the largest in each panel */
} unit_solve;

/* Down the rows, taking in the columns a step at a time as they stop being zero. */
static void substitute(const kg_factor *factor, const size_t *readings, size_t count,
                       double *panel) {
    const size_t n = factor->n;
    const size_t ld = n - readings[0];
    for (size_t j = 0; j < count; j += STEP) {
        const size_t live = kg_min(j + STEP, count);
        const size_t first = readings[j];
        const size_t end = live < count ? readings[live] : n;
        const double *l = factor->l.hi + first + first * n;
        double *x = panel + (first - readings[0]);
        kg_trsm(1, KG_LEFT, KG_AS_IS, end - first, live, l, n, x, ld);
        kg_gemm(1, KG_AS_IS, KG_AS_IS, n - end, live, end - first, -1, l + (end - first), n, x, ld,
                1, x + (end - first), ld);
    }
}

static bool solve_panel(const void *data, size_t panel, void *workspace) {
    (void)workspace;
    const unit_solve *job = data;
    const kg_factor *factor = &job->work->solution->factor;
    const size_t *readings = job->readings + panel * job->width;
    const size_t count = kg_min(job->width, job->count - panel * job->width);
    const size_t top = readings[0];
    const size_t rows = factor->n - top;
    for (size_t j = 0; j < count; j++) {
        job->panels[panel][j * rows + (readings[j] - top)] = 1;
    }
    substitute(factor, readings, count, job->panels[panel]);
    for (size_t j = 0; j < count; j++) {
        const double *unit = job->panels[panel] + j * rows + (readings[j] - top);
        job->work->units[readings[j]] = unit;
        job->work->unit_norms[readings[j]] = sqrt(kg_dot(factor->n - readings[j], unit, unit));
        double *row_sums = job->row_sums + panel * factor->n + readings[j];
        const double d = factor->d[readings[j]];
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t i = 0; i < factor->n - readings[j]; i++) {
            sum += fabs(unit[i]) * d;
            row_sums[i] += fabs(unit[i]) * d;
        }
        job->column_sums[panel] = fmax(job->column_sums[panel], sum);
    }
    return true;
}

/* ‖A‖₂² ≤ ‖A‖₁‖A‖∞. */
static double spread_of(const unit_solve *job, size_t n, size_t panels) {
    double by_rows = 0;
    double by_columns = 0;
    for (size_t i = 0; i < n; i++) {
        double sum = 0;
        for (size_t k = 0; k < panels; k++) {
            sum += job->row_sums[i + k * n];
        }
        by_rows = fmax(by_rows, sum);
    }
    for (size_t k = 0; k < panels; k++) {
        by_columns = fmax(by_columns, job->column_sums[k]);
    }
    return sqrt(by_rows * by_columns);
}

krigo_status kg_solve_units(krigo_context *context, kg_arena *arena, const size_t *readings,
                            size_t count, kg_patchwork *work) {
    const size_t n = work->solution->factor.n;
    const size_t width = STEP * kg_min(kg_max(count / (PANELS * STEP), FEWEST_STEPS), MOST_STEPS);
    const size_t panels = (count + width - 1) / width;
    size_t entries = 0;
    for (size_t first = 0; first < count; first += width) {
        entries += (n - readings[first]) * kg_min(width, count - first);
    }
    const unit_solve job = {work,
                            readings,
                            count,
                            width,
                            KG_NEW(arena, double *, panels),
                            KG_NEW(arena, double, n *panels),
                            KG_NEW(arena, double, panels)};
    double *next = KG_NEW(arena, double, entries);
    work->units = KG_NEW(arena, const double *, n);
    work->unit_norms = KG_NEW(arena, double, n);
    KG_TRY(kg_allocated(context, arena));
    for (size_t k = 0; k < panels; k++) {
        job.panels[k] = next;
        next += (n - readings[k * width]) * kg_min(width, count - k * width);
    }
    KG_TRY(kg_tasks_run(context, &(kg_tasks){.stage = "inverting the factor",
                                             .count = panels,
                                             .run = solve_panel,
                                             .data = &job}));
    work->unit_spread = spread_of(&job, n, panels);
    return KRIGO_OK;
}
