#include "posterior/certified/expansion.h"

#include <string.h>

enum { CHUNK = KG_EXPANSION_CHUNK };

/* As lags from the box's centre, which keeps a far origin out of their rounding. */
static kg_points place_nodes(const kg_chart *chart, const kg_node_grid *grid, const kg_box *box,
                             double *x) {
    const size_t count = grid->side * grid->side;
    for (size_t k = 0, i = 0; k < grid->side; k++) {
        for (size_t j = 0; j < grid->side; j++, i++) {
            double lag[2];
            kg_chart_lag(chart, box->half[0] * grid->nodes[j], box->half[1] * grid->nodes[k], lag);
            x[i] = lag[0];
            x[i + count] = lag[1];
        }
    }
    return (kg_points){.count = count, .dimensions = 2, .stride = count, .x = x};
}

/* Copies a chunk's coefficients out in the series' order, and sums their sizes from the last. */
KG_WITH_FMA_IF_PRESENT static void sort_coefficients(const kg_node_grid *grid, const double *values,
                                                     size_t first, size_t count,
                                                     kg_expansion *out) {
    double sizes[CHUNK] = {0};
    for (size_t l = grid->side * grid->side; l-- > 0;) {
        const double *from = values + count * (grid->terms[l].j + grid->side * grid->terms[l].k);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            sizes[i] += fabs(from[i]);
        }
        if (l < KG_LONGEST_SERIES) {
            memcpy(out->coefficients + first + out->count * l, from, count * sizeof *from);
        }
        if (l > 0 && l <= KG_LONGEST_SERIES && l % KG_LENGTH_STEP == 0) {
            memcpy(out->dropped + first + out->count * (l / KG_LENGTH_STEP - 1), sizes,
                   count * sizeof *sizes);
        }
    }
    for (size_t i = 0; i < count; i++) {
        out->rounding[first + i] += KG_TRANSFORM_ERROR * sizes[i];
    }
}

/* A chunk's share is summed in doubles, and the shares in double-double. */
static void add_to_sum(const double *values, size_t nodes, size_t count, const double *weights,
                       double *high, double *low) {
    double share[KG_GRID] = {0};
    kg_gemv(1, KG_AS_IS, nodes, count, 1, values, nodes, weights, 0, share);
    for (size_t j = 0; j < nodes; j++) {
        const kg_dd sum = kg_two_sum(high[j], share[j]);
        high[j] = sum.hi;
        low[j] += sum.lo;
    }
}

/* An error at the nodes grows by this in the interpolant. */
#define AMPLIFIED (KG_LEBESGUE * KG_LEBESGUE)

/* From the kernel's own error, and from the rounding of the nodes' places. */
static double error_at_nodes(const kg_chart *chart, double kernel_error, const kg_box *box) {
    const double misplaced =
        16 * KG_UNIT * (chart->half[0] * box->half[0] + chart->half[1] * box->half[1]);
    return AMPLIFIED * (chart->slope * misplaced + chart->variance * kernel_error);
}

static double error_of_sum(const kg_chart *chart) {
    return AMPLIFIED * (CHUNK + 4) * KG_UNIT * chart->variance;
}

double kg_expansion_rounding(const kg_chart *chart, double kernel_error) {
    const kg_box box = {.half = {0.25, 0.25}};
    double lag[2];
    return error_at_nodes(chart, kernel_error, &box) + error_of_sum(chart) +
           chart->slope * kg_lag_from_centre(chart, &box, 0, lag);
}

typedef struct {
    const kg_chart *chart;
    const kg_box *box;
    double at_nodes;
    double *scratch;
} job;

/* The readings from `first` to before `end`. */
static void expand_on(const job *work, const kg_node_grid *grid, size_t first, size_t end,
                      kg_expansion *out) {
    const kg_chart *chart = work->chart;
    double coordinates[2 * KG_GRID];
    const kg_points nodes = place_nodes(chart, grid, work->box, coordinates);
    double sum[KG_GRID] = {0};
    double low[KG_GRID] = {0};
    for (; first < end; first += CHUNK) {
        const size_t count = kg_min(CHUNK, end - first);
        double x[2 * CHUNK];
        for (size_t i = 0; i < count; i++) {
            double lag[2];
            const double moved =
                kg_lag_from_centre(chart, work->box, out->readings[first + i], lag);
            x[i] = lag[0];
            x[i + CHUNK] = lag[1];
            const double error = work->at_nodes + chart->slope * moved;
            out->rounding[first + i] = error;
            out->sum_rounding += fabs(out->weights[first + i]) * (error + error_of_sum(chart));
        }
        const kg_points readings = {.count = count, .dimensions = 2, .stride = CHUNK, .x = x};
        kg_covariance_block(chart->system->covariance, &nodes, &readings, work->scratch, NULL,
                            nodes.count);
        add_to_sum(work->scratch, nodes.count, count, out->weights + first, sum, low);
        kg_interpolate(grid, count, work->scratch, work->scratch + count * nodes.count);
        sort_coefficients(grid, work->scratch, first, count, out);
    }
    for (size_t j = 0; j < nodes.count; j++) {
        sum[j] += low[j];
    }
    kg_interpolate(grid, 1, sum, work->scratch);
    for (size_t k = 0; k < grid->side; k++) {
        for (size_t j = 0; j < grid->side; j++) {
            out->sum[j + k * KG_NODES] += sum[j + k * grid->side];
            out->sum_rounding += (KG_TRANSFORM_ERROR + KG_UNIT) * fabs(sum[j + k * grid->side]);
        }
    }
}

void kg_expand(const kg_chart *chart, const kg_chebyshev *tables, double kernel_error,
               const kg_box *box, double *scratch, kg_expansion *expansion) {
    job work = {chart, box, error_at_nodes(chart, kernel_error, box), NULL};
    work.scratch = scratch;
    memset(expansion->sum, 0, sizeof expansion->sum);
    expansion->sum_rounding = 0;
    expand_on(&work, &tables->grids[KG_FINE], 0, expansion->fine_count, expansion);
    expand_on(&work, &tables->grids[KG_COARSE], expansion->fine_count, expansion->count, expansion);
}
