#include "posterior/certified/patchwork.h"

/* Other work, in operations of a matrix product that take as long: one term of a kernel entry,
 * copying a double, screening a reading, transforming its grid, setting up a box, and bounding a
 * target. */
#define ENTRY 100.0
#define COPY 30.0
#define SCREENING 2500.0
#define TRANSFORM 100000.0
#define BOX 1e6
#define TARGET 2500.0

#define TYPICAL_NODES 600.0
#define TYPICAL_LEVELS 4.0

/* Of an allowance, for the readings that take the coarse grid. */
#define COARSE_SHARE 0.25

static double term_count(const kg_patchwork *work) {
    return (double)work->chart.system->covariance->kernel->term_count;
}

double kg_direct_cost(const kg_patchwork *work, size_t t) {
    const double n = (double)work->solution->factor.n;
    return n * (n + 50 + ENTRY * term_count(work)) * (double)t;
}

/* A unit's column is zero above its reading, which on average halves a product with it. */
double kg_step_cost(const kg_patchwork *work, kg_way way, bool has_form, kg_shape parent,
                    kg_shape own) {
    const double n = (double)work->solution->factor.n;
    const double length = (double)own.length;
    const double near = (double)own.near;
    const double old_length = (double)parent.length;
    const double old_near = (double)parent.near;
    const double changed = way == KG_SOLVED ? old_near : old_near > near ? old_near - near : 0;
    const double series = BOX +
                          old_near * (SCREENING * term_count(work) + 2 * old_length * length) +
                          changed * (TRANSFORM + TYPICAL_NODES * ENTRY * term_count(work));
    if (way == KG_PROJECTED) {
        const double inner = old_length + changed;
        return series + inner * (old_length + old_near + length) * (2 * length + 2 * COPY) +
               COPY * (length + near) * (length + near);
    }
    const double columns = way == KG_SOLVED ? n * n * (length + COPY / 2)
                                            : n * (length + COPY) * (changed + 2 * old_length);
    return series + columns + (has_form ? n * (near * near / 3 + (near + length) * length) : 0);
}

/* A near reading takes an entry, two products with the terms, and its part in two triangles. */
double kg_leaf_cost(const kg_patchwork *work, kg_shape shape, size_t t) {
    const double length = (double)shape.length;
    const double near = (double)shape.near;
    const double each = ENTRY * term_count(work) + 4 * length + 2.4 * near + 6 * COPY;
    return near * near * (near / 3 + ENTRY) +
           (near * each + 2 * COPY * length + TARGET) * (double)t;
}

double kg_scaled_norm(const kg_patchwork *work, size_t count, const double *x) {
    const double scale = 1 / work->solution->factor.smallest_d;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        sum += (x[i] * scale) * (x[i] * scale);
    }
    return sqrt(sum);
}

/* The values are summed by their binary exponents, of which the lowest share one bin. */
double kg_cutoff(const double *values, size_t count, double allowed) {
    enum { BINS = 64 };
    if (!(allowed > 0)) {
        return 0;
    }
    const int lowest = ilogb(allowed) - (BINS - 1);
    double sums[BINS] = {0};
    for (size_t i = 0; i < count; i++) {
        if (values[i] > 0 && values[i] <= allowed) {
            const int bin = ilogb(values[i]) - lowest;
            sums[bin > 0 ? bin : 0] += values[i];
        }
    }
    double total = 0;
    int bin = 0;
    while (bin < BINS - 1 && total + sums[bin] <= allowed) {
        total += sums[bin++];
    }
    return ldexp(1, lowest + bin);
}

kg_allowance kg_typical_share(const kg_patchwork *work, size_t stride) {
    const double shares = TYPICAL_LEVELS * (double)stride;
    return (kg_allowance){work->budget.norm / sqrt(shares), work->budget.mean / shares};
}

static void screen(const kg_patchwork *work, const size_t *readings, const double *weights,
                   size_t count, kg_allowance allowed, double *errors, double *scratch) {
    const double *d = work->solution->factor.d;
    for (size_t i = 0; i < count; i++) {
        const double share = errors[i] / (d[readings[i]] * allowed.norm);
        scratch[i] = share * share;
    }
    const double in_norm = kg_cutoff(scratch, count, 1);
    for (size_t i = 0; i < count; i++) {
        scratch[i] = scratch[i] < in_norm ? errors[i] * fabs(weights[i]) : INFINITY;
    }
    const double in_mean = kg_cutoff(scratch, count, allowed.mean);
    for (size_t i = 0; i < count; i++) {
        errors[i] = scratch[i] < in_mean ? errors[i] : INFINITY;
    }
}

void kg_screen_readings(const kg_patchwork *work, const kg_box *box, const size_t *readings,
                        const double *weights, size_t count, kg_allowance allowed, double *errors,
                        double *scratch) {
    kg_interpolation_errors(&work->chart, box, readings, count, errors);
    const kg_allowance fine = {allowed.norm, (1 - COARSE_SHARE) * allowed.mean};
    const kg_allowance coarse = {COARSE_SHARE * allowed.norm, COARSE_SHARE * allowed.mean};
    screen(work, readings, weights, count, fine, errors, scratch);
    screen(work, readings, weights, count, coarse, errors + count, scratch);
}

void *kg_draw(const kg_patchwork *work, kg_account *account, size_t count, size_t size) {
    const long long bytes = (long long)count * (long long)size;
    account->bytes += bytes;
    account->refused |= atomic_fetch_sub(work->room, bytes) < bytes;
    return account->refused ? NULL : kg_allocate(&account->arena, count, size);
}

void kg_account_close(const kg_patchwork *work, kg_account *account) {
    kg_arena_free(&account->arena);
    atomic_fetch_add(work->room, account->bytes);
    *account = (kg_account){0};
}
