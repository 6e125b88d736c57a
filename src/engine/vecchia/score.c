/* After Guinness (2021). Let LLᵀ be the covariance of a point's neighbours and, last, itself, Z
 * their columns, and v the last column of L⁻ᵀ. The point adds log d = log L²ₗₐₛₜ to log det C and
 * eeᵀ to the Gram matrix, where e = Zᵀv. For a parameter let u = L⁻¹·∂C·v and g = (L⁻¹Z)ᵀu. Then
 *
 *     ∂ log d = uₗₐₛₜ,    ∂(eeᵀ) = uₗₐₛₜ·eeᵀ − geᵀ − egᵀ,    information = uᵀu′ − ½uₗₐₛₜu′ₗₐₛₜ. */
#include "engine/vecchia/score.h"

#include "engine/vecchia/pattern.h"
#include "numeric/dense.h"

#include <string.h>

typedef struct {
    const kg_pattern *pattern;
    kg_records records;
    size_t width;
    const double *z; /* by rank, one row after another */
    size_t parameters;
    size_t kernel_parameters;
    double noise_slope;       /* ∂Rᵢᵢ/∂ log sd */
    kg_score slots[KG_SLOTS]; /* partial sums, in lower triangles */
} scoring;

/* A workspace's spare vectors. */
typedef struct {
    size_t stride;
    double *v, *z, *u;
    double *e, *g; /* one entry a column */
} vectors;

static size_t spare_vectors(const scoring *s) { return 1 + 3 * s->width + s->parameters; }

static vectors vectors_in(const scoring *s, const kg_local *local) {
    vectors w = {.stride = local->capacity * KG_LANES, .v = local->spare};
    w.z = w.v + w.stride;
    w.u = w.z + s->width * w.stride;
    w.e = w.u + s->parameters * w.stride;
    w.g = w.e + s->width * w.stride;
    return w;
}

/* Idle lanes repeat the last row, as in kg_pattern_load(). Idle slots keep stale values, which meet
 * only zeros. */
static void load_columns(const scoring *s, const kg_local *local, const vectors *w, size_t first,
                         size_t lanes) {
    for (size_t lane = 0; lane < KG_LANES; lane++) {
        const size_t rank = first + kg_min(lane, lanes - 1), *row = s->pattern->starts + rank;
        const kg_index *neighbors = s->pattern->neighbors + row[0];
        for (size_t c = 0; c < s->width; c++) {
            double *column = w->z + c * w->stride + lane;
            for (size_t i = 0; i < row[1] - row[0]; i++) {
                column[i * KG_LANES] = s->z[neighbors[i] * s->width + c];
            }
            column[(local->size - 1) * KG_LANES] = s->z[rank * s->width + c];
        }
    }
}

static void project(const scoring *s, const kg_local *local, const vectors *w, const double *x,
                    double *out) {
    for (size_t c = 0; c < s->width; c++) {
        local->ops->dot(local->size, x, w->z + c * w->stride, out + c * KG_LANES);
    }
}

/* Lower triangle of `sum` += xyᵀ, over the lanes. */
static void add_outer(size_t width, const double *x, const double *y, double *sum) {
    for (size_t b = 0; b < width; b++) {
        for (size_t a = b; a < width; a++) {
            double total = 0;
            for (size_t lane = 0; lane < KG_LANES; lane++) {
                total += x[a * KG_LANES + lane] * y[b * KG_LANES + lane];
            }
            sum[a + b * width] += total;
        }
    }
}

static void add_information(const scoring *s, const kg_local *local, const vectors *w,
                            double *information) {
    const size_t last = (local->size - 1) * KG_LANES;
    for (size_t k = 0; k < s->parameters; k++) {
        for (size_t j = k; j < s->parameters; j++) {
            const double *a = w->u + j * w->stride;
            const double *b = w->u + k * w->stride;
            local->ops->dot(local->size, a, b, w->g);
            for (size_t lane = 0; lane < KG_LANES; lane++) {
                information[j + k * s->parameters] +=
                    w->g[lane] - a[last + lane] * b[last + lane] / 2;
            }
        }
    }
}

static void add_derivatives(const scoring *s, const kg_local *local, const vectors *w,
                            kg_score *sum) {
    const size_t size = local->size;
    for (size_t j = 0; j < s->parameters; j++) {
        double *u = w->u + j * w->stride;
        if (j < s->kernel_parameters) {
            local->ops->product(size, local->derivatives + j * kg_packed(size) * KG_LANES, w->v, u);
        } else {
            for (size_t i = 0; i < size * KG_LANES; i++) {
                u[i] = s->noise_slope * w->v[i];
            }
        }
    }
    local->ops->forward(size, local->matrix, s->parameters ? s->width + s->parameters : 0, w->z,
                        w->stride); /* u follows Z */
    add_information(s, local, w, sum->information);
    for (size_t j = 0; j < s->parameters; j++) {
        double *u = w->u + j * w->stride;
        double *last = u + (size - 1) * KG_LANES;
        for (size_t lane = 0; lane < KG_LANES; lane++) {
            sum->d_log_det[j] += last[lane];
            last[lane] /= 2; /* takes ½uₗₐₛₜ·e from g, which leaves ∂(eeᵀ) = −geᵀ − egᵀ */
        }
        project(s, local, w, u, w->g);
        for (size_t i = 0; i < s->width * KG_LANES; i++) {
            w->g[i] = -w->g[i];
        }
        add_outer(s->width, w->g, w->e, sum->d_gram + j * s->width * s->width);
        add_outer(s->width, w->e, w->g, sum->d_gram + j * s->width * s->width);
    }
}

static void score_rows(const void *data, kg_local *local, size_t first, size_t lanes, size_t slot) {
    const scoring *s = data;
    kg_score sum = s->slots[slot];
    const vectors w = vectors_in(s, local);
    kg_pattern_load(s->pattern, &s->records, first, lanes, local);
    load_columns(s, local, &w, first, lanes);
    kg_local_evaluate(local);
    kg_local_factor(local);
    memset(w.v, 0, local->size * KG_LANES * sizeof(double));
    for (size_t lane = 0; lane < lanes; lane++) {
        w.v[(local->size - 1) * KG_LANES + lane] = 1;
        sum.gram[s->width * s->width] += log(local->variances[lane]);
    }
    local->ops->backward(local->size, local->matrix, w.v);
    project(s, local, &w, w.v, w.e);
    add_outer(s->width, w.e, w.e, sum.gram);
    add_derivatives(s, local, &w, &sum);
}

static void add_to(size_t count, const double *part, double *total, bool first) {
    for (size_t i = 0; i < count; i++) {
        total[i] = first ? part[i] : total[i] + part[i];
    }
}

static void total_slots(const scoring *s, kg_score *score) {
    const size_t p = s->parameters;
    const size_t square = s->width * s->width;
    for (size_t slot = 0; slot < KG_SLOTS; slot++) {
        const kg_score *part = &s->slots[slot];
        add_to(1, part->gram + square, &score->log_det, slot == 0);
        add_to(square, part->gram, score->gram, slot == 0);
        add_to(p, part->d_log_det, score->d_log_det, slot == 0);
        add_to(p * square, part->d_gram, score->d_gram, slot == 0);
        add_to(p * p, part->information, score->information, slot == 0);
    }
    kg_mirror_lower(s->width, score->gram, s->width);
    kg_mirror_lower(p, score->information, p);
    for (size_t j = 0; j < p; j++) {
        kg_mirror_lower(s->width, score->d_gram + j * square, s->width);
    }
}

static krigo_status score_in(krigo_context *context, kg_arena *scratch, const kg_pattern *pattern,
                             const kg_system *system, const kg_columns *z, kg_score *score) {
    const size_t n = pattern->count;
    const size_t p = score->parameter_count;
    const size_t square = z->width * z->width;
    double *rows = KG_NEW(scratch, double, n * z->width);
    scoring s = {.pattern = pattern,
                 .width = z->width,
                 .z = rows,
                 .parameters = p,
                 .kernel_parameters = p - (p > 0 && score->noise_is_free),
                 .noise_slope = 2 * system->noise.sd * system->noise.sd};
    for (size_t slot = 0; slot < KG_SLOTS; slot++) {
        s.slots[slot] = (kg_score){.gram = KG_NEW(scratch, double, square + 1), /* then log det */
                                   .d_log_det = KG_NEW(scratch, double, p),
                                   .d_gram = KG_NEW(scratch, double, p *square),
                                   .information = KG_NEW(scratch, double, p *p)};
    }
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_records_new(context, scratch, system, pattern->order, &s.records));
    for (size_t r = 0; r < n; r++) {
        for (size_t c = 0; c < z->width; c++) {
            rows[r * z->width + c] = z->values[pattern->order[r] + c * n];
        }
    }
    KG_TRY(kg_local_run(context, &(kg_local_job){.stage = "scoring",
                                                 .count = n,
                                                 .covariance = system->covariance,
                                                 .axes = s.records.axes,
                                                 .neighbors = pattern->widest,
                                                 .derivatives = s.kernel_parameters > 0,
                                                 .spare_vectors = spare_vectors(&s),
                                                 .work = score_rows,
                                                 .data = &s}));
    total_slots(&s, score);
    return isfinite(score->log_det) ? KRIGO_OK : kg_refuse_singular(context);
}

krigo_status kg_vecchia_score(krigo_context *context, const kg_pattern *pattern,
                              const kg_system *system, const kg_columns *z, kg_score *score) {
    kg_arena scratch = {0};
    const krigo_status status = score_in(context, &scratch, pattern, system, z, score);
    kg_arena_free(&scratch);
    return status;
}
