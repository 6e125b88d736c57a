#include "engine/hilbert/waves.h"

#include "base/tasks.h"
#include "numeric/dense.h"

#include <math.h>
#include <string.h>

/* Points go through in chunks, dealt to a number of lanes that does not depend on the threads, so
 * that sums are always taken in the same order. Progress is reported after each round. */
enum { CHUNK = 128, MAX_LANES = 16, ROUND = 512 };

kg_lattice kg_lattice_doubled(const kg_lattice *lattice) {
    kg_lattice doubled = *lattice;
    for (size_t a = 0; a < KG_AXES; a++) {
        doubled.half[a] *= 2;
    }
    return doubled;
}

static void wave_numbers(const kg_lattice *lattice, size_t entry, ptrdiff_t *k) {
    for (size_t a = 0; a < KG_AXES; a++) {
        k[a] = (ptrdiff_t)(entry % kg_lattice_side(lattice, a)) - (ptrdiff_t)lattice->half[a];
        entry /= kg_lattice_side(lattice, a);
    }
}

void kg_lattice_frequency(const kg_lattice *lattice, size_t entry, double *omega) {
    ptrdiff_t k[KG_AXES];
    wave_numbers(lattice, entry, k);
    for (size_t a = 0; a < KG_AXES; a++) {
        omega[a] = 2 * M_PI * (double)k[a] / lattice->period[a];
    }
}

ptrdiff_t kg_lattice_doubled_offset(const kg_lattice *lattice, size_t entry) {
    ptrdiff_t k[KG_AXES];
    wave_numbers(lattice, entry, k);
    const ptrdiff_t side0 = 4 * (ptrdiff_t)lattice->half[0] + 1;
    const ptrdiff_t side1 = 4 * (ptrdiff_t)lattice->half[1] + 1;
    return k[0] + side0 * (k[1] + side1 * k[2]);
}

/* cas(a + b) = ½[cas a·cas b + cas a·cas(−b) + cas(−a)·cas b − cas(−a)·cas(−b)], applied to `axis`
 * and all axes before it taken as one. The map is its own transpose. */
static void join_axis(const kg_lattice *lattice, size_t axis, size_t width, double *tables) {
    const size_t rows = kg_lattice_side(lattice, 0) * (axis == 2 ? kg_lattice_side(lattice, 1) : 1);
    const size_t columns = kg_lattice_side(lattice, axis);
    for (size_t first = 0; first < kg_lattice_size(lattice) * width; first += rows * columns) {
        for (size_t j = 0; j < columns / 2; j++) {
            double *left = tables + first + j * rows;
            double *right = tables + first + (columns - 1 - j) * rows;
            for (size_t i = 0, mirror = rows - 1; i < mirror; i++, mirror--) {
                const double a = left[i], b = left[mirror], c = right[i], d = right[mirror];
                const double half_sum = 0.5 * (a + b + c + d);
                left[i] = half_sum - d;
                left[mirror] = half_sum - c;
                right[i] = half_sum - b;
                right[mirror] = half_sum - a;
            }
        }
    }
}

/* One thread's scratch. Each matrix has a row for each point of the chunk, CHUNK apart. */
typedef struct {
    double *waves[KG_AXES]; /* cas(ωₐxₐ), a column for each ωₐ */
    double *slab;           /* a column for each pair of ω₁ and ω₂ */
    double *sums;           /* the tables of the lane it is gathering */
} workspace;

typedef struct {
    kg_lattice lattice;
    size_t padding; /* entries that its tables have at each end beyond the caller's */
    const double *x[KG_AXES];
    size_t count;
    size_t width;
    size_t lanes;
    const double *input;
    double *output;
} pass;

/* A line would leave no matrix product to do, so it is folded into a plane: k = k₀ + side₀·k₁. */
static pass pass_over(const kg_lattice *lattice, const kg_points *points, size_t width,
                      const double *input, double *output) {
    pass p = {.lattice = *lattice,
              .count = points->count,
              .width = width,
              .input = input,
              .output = output};
    p.lanes = kg_min(MAX_LANES, 1 + points->count / (8 * CHUNK));
    for (size_t a = 0; a < KG_AXES; a++) {
        p.x[a] = kg_axis(points, a < points->dimensions ? a : 0);
    }
    if (points->dimensions == 1) {
        p.lattice.half[0] = (size_t)sqrt((double)lattice->half[0]);
        const size_t side = kg_lattice_side(&p.lattice, 0);
        p.lattice.half[1] = (lattice->half[0] + side / 2) / side;
        p.lattice.centre[1] = lattice->centre[0];
        p.lattice.period[1] = lattice->period[0] / (double)side;
        p.padding = (kg_lattice_size(&p.lattice) - kg_lattice_size(lattice)) / 2;
    }
    return p;
}

static void fill_waves(const pass *p, size_t axis, size_t first, size_t count, double *waves) {
    const size_t half = p->lattice.half[axis];
    double turn_cos[CHUNK], turn_sin[CHUNK];
    double *middle = waves + half * CHUNK;
    for (size_t i = 0; i < count; i++) {
        middle[i] = 1;
    }
    for (size_t i = 0; half > 0 && i < count; i++) {
        const double x = p->x[axis][first + i] - p->lattice.centre[axis];
        const double angle = 2 * M_PI * (x / p->lattice.period[axis]);
        turn_cos[i] = cos(angle);
        turn_sin[i] = sin(angle);
    }
    for (size_t k = 1; k <= half; k++) { /* (cas kθ, cas −kθ) turns as a point on a circle does */
        double *up = middle + k * CHUNK, *down = middle - k * CHUNK;
        const double *last_up = up - CHUNK, *last_down = down + CHUNK;
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            up[i] = last_up[i] * turn_cos[i] + last_down[i] * turn_sin[i];
            down[i] = last_down[i] * turn_cos[i] - last_up[i] * turn_sin[i];
        }
    }
}

typedef void chunk_work(const pass *p, const workspace *w, size_t column, size_t first,
                        size_t count);

static void gather_chunk(const pass *p, const workspace *w, size_t column, size_t first,
                         size_t count) {
    const size_t side0 = kg_lattice_side(&p->lattice, 0), side1 = kg_lattice_side(&p->lattice, 1);
    const size_t pairs = side1 * kg_lattice_side(&p->lattice, 2);
    const double *values = p->input + column * p->count + first;
    for (size_t j = 0; j < pairs; j++) {
        const double *a = w->waves[1] + j % side1 * CHUNK, *b = w->waves[2] + j / side1 * CHUNK;
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            w->slab[i + j * CHUNK] = values[i] * a[i] * b[i];
        }
    }
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, side0, pairs, count, 1, w->waves[0], CHUNK, w->slab, CHUNK,
            1, w->sums + column * side0 * pairs, side0);
}

static void evaluate_chunk(const pass *p, const workspace *w, size_t column, size_t first,
                           size_t count) {
    const size_t side0 = kg_lattice_side(&p->lattice, 0), side1 = kg_lattice_side(&p->lattice, 1);
    const size_t pairs = side1 * kg_lattice_side(&p->lattice, 2);
    kg_gemm(1, KG_AS_IS, KG_AS_IS, count, pairs, side0, 1, w->waves[0], CHUNK,
            p->input + column * side0 * pairs, side0, 0, w->slab, CHUNK);
    double *values = p->output + column * p->count + first;
    memset(values, 0, count * sizeof *values);
    for (size_t j = 0; j < pairs; j++) {
        const double *a = w->waves[1] + j % side1 * CHUNK, *b = w->waves[2] + j / side1 * CHUNK;
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            values[i] += w->slab[i + j * CHUNK] * a[i] * b[i];
        }
    }
}

typedef struct {
    const pass *p;
    chunk_work *work;
    double *sums; /* the tables of each lane in turn, or NULL */
    size_t chunks;
} sweep;

static void prepare(const void *data, kg_arena *arena, void *own) {
    const kg_lattice *lattice = &((const sweep *)data)->p->lattice;
    workspace *w = own;
    for (size_t a = 0; a < KG_AXES; a++) {
        w->waves[a] = KG_NEW(arena, double, (CHUNK * kg_lattice_side(lattice, a)));
    }
    w->slab =
        KG_NEW(arena, double, (kg_lattice_size(lattice) / kg_lattice_side(lattice, 0) * CHUNK));
}

/* One lane's share of one round. */
static bool run_lane(const void *data, size_t index, void *own) {
    const sweep *s = data;
    const pass *p = s->p;
    const size_t lane = index % p->lanes, start = index / p->lanes * ROUND;
    workspace *w = own;
    w->sums = s->sums ? s->sums + lane * kg_lattice_size(&p->lattice) * p->width : NULL;
    for (size_t c = start + lane; c < kg_min(start + ROUND, s->chunks); c += p->lanes) {
        const size_t first = c * CHUNK, count = kg_min(CHUNK, p->count - first);
        for (size_t a = 0; a < KG_AXES; a++) {
            fill_waves(p, a, first, count, w->waves[a]);
        }
        for (size_t column = 0; column < p->width; column++) {
            s->work(p, w, column, first, count);
        }
    }
    return true;
}

static krigo_status run(krigo_context *context, const pass *p, chunk_work *work, double *sums) {
    const size_t chunks = (p->count + CHUNK - 1) / CHUNK;
    return kg_tasks_run(context, &(kg_tasks){.stage = "summing the basis",
                                             .count = (chunks + ROUND - 1) / ROUND * p->lanes,
                                             .round = p->lanes,
                                             .workspace_size = sizeof(workspace),
                                             .prepare = prepare,
                                             .run = run_lane,
                                             .data = &(sweep){p, work, sums, chunks}});
}

static krigo_status gather(krigo_context *context, kg_arena *scratch, const pass *p) {
    const size_t size = kg_lattice_size(&p->lattice), wanted = size - 2 * p->padding;
    double *sums = KG_NEW(scratch, double, (p->lanes * size * p->width));
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(run(context, p, gather_chunk, sums));
    for (size_t lane = 1; lane < p->lanes; lane++) {
        for (size_t j = 0; j < size * p->width; j++) {
            sums[j] += sums[j + lane * size * p->width];
        }
    }
    join_axis(&p->lattice, 1, p->width, sums);
    join_axis(&p->lattice, 2, p->width, sums);
    for (size_t c = 0; c < p->width; c++) {
        memcpy(p->output + c * wanted, sums + c * size + p->padding, wanted * sizeof *sums);
    }
    return KRIGO_OK;
}

static krigo_status evaluate(krigo_context *context, kg_arena *scratch, const pass *p) {
    const size_t size = kg_lattice_size(&p->lattice), given = size - 2 * p->padding;
    double *tables = KG_NEW(scratch, double, (size * p->width));
    KG_TRY(kg_allocated(context, scratch));
    for (size_t c = 0; c < p->width; c++) {
        memcpy(tables + c * size + p->padding, p->input + c * given, given * sizeof *tables);
    }
    join_axis(&p->lattice, 2, p->width, tables);
    join_axis(&p->lattice, 1, p->width, tables);
    pass separated = *p;
    separated.input = tables;
    return run(context, &separated, evaluate_chunk, NULL);
}

static krigo_status with_scratch(krigo_context *context, pass p,
                                 krigo_status (*step)(krigo_context *, kg_arena *, const pass *)) {
    kg_arena scratch = {0};
    const krigo_status status = step(context, &scratch, &p);
    kg_arena_free(&scratch);
    return status;
}

krigo_status kg_waves_gather(krigo_context *context, const kg_lattice *lattice,
                             const kg_points *points, size_t width, const double *values,
                             double *tables) {
    return with_scratch(context, pass_over(lattice, points, width, values, tables), gather);
}

krigo_status kg_waves_evaluate(krigo_context *context, const kg_lattice *lattice,
                               const kg_points *points, size_t width, const double *tables,
                               double *values) {
    return with_scratch(context, pass_over(lattice, points, width, tables, values), evaluate);
}
