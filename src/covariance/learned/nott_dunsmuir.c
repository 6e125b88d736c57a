/* With G = FFᵀ and Cᵢ = LᵢLᵢᵀ, each point gets the features g = Fᵀb, sᵢ = √vᵢ and hᵢ = sᵢLᵢ⁻¹cᵢ,
 * so that a block is two matrix products and the local kernels:
 *
 *     K(x, y) = g(x)·g(y) − Σ hᵢ(x)·hᵢ(y) + Σ sᵢ(x) sᵢ(y) Rᵢ(x, y).
 *
 * At a pilot site g is a row of F and the rest is zero, exactly.
 *
 * Round-off. Let σ² = R(x, x) and β = 1 + ‖C⁻¹c‖₁.
 *  - If η covers the kernel's evaluation and n roundings, the factorisation and the substitution
 *    move each entry of C and c by at most ησ² (Higham 2002, theorems 10.3 and 8.5). So a bracket
 *    is off by at most ησ²·β(x)·β(y).
 *  - The computed C⁻¹c has a residual r, which moves g by FᵀC⁻¹r. This is the largest term, so r is
 *    measured, not bounded beforehand.
 * Second-order terms stay under SLACK because a kernel is accepted only if
 * nησ²‖C⁻¹‖ ≤ MAX_PERTURBATION. */
#include "covariance/learned/extension.h"

#include "base/tasks.h"

#include <string.h>

#define MAX_PERTURBATION 0.01
#define SLACK 1.1

/* A weight below exp(−NEGLIGIBLE) cannot show in a double, even under a root. */
#define NEGLIGIBLE 200.0

enum { CHUNK = 256, TILE_COLUMNS = 16, PANEL = 16 };

static double rounding(size_t operations) { return SLACK * (double)operations * KG_UNIT; }

static double kernel_error(const kg_extension *e, const kg_points *rows, const kg_points *columns) {
    double error = 0;
    for (size_t i = 0; i < e->part_count; i++) {
        error = fmax(error, kg_covariance_error(e->parts[i].kernel, rows, columns, KG_DOUBLE));
    }
    return error;
}

/* Of the entries of C, and of c at these points. */
static double entry_error(const kg_extension *e, const kg_points *points) {
    return fmax(kernel_error(e, e->sites, e->sites), kernel_error(e, e->sites, points));
}

static double solve_error(const kg_extension *e, const kg_points *points) {
    return rounding(e->sites->count + 3) + entry_error(e, points);
}

double kg_reference_weights(const kg_learned_spec *spec, const kg_points *sites,
                            const kg_points *points, size_t point, double *weights) {
    const size_t count = spec->reference_count;
    double squares[KG_MAX_REFERENCES] = {0};
    size_t nearest = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t axis = 0; axis < sites->dimensions; axis++) {
            const double step = kg_lag(points, point, sites, spec->references[i].site, axis);
            squares[i] += step * step;
        }
        nearest = squares[i] < squares[nearest] ? i : nearest;
    }
    double sum = 0;
    double exponent_error = 0;
    for (size_t i = 0; i < count; i++) {
        const double exponent = (squares[i] - squares[nearest]) / spec->bandwidth / spec->bandwidth;
        const double error =
            rounding(2 * sites->dimensions + 16) * squares[i] / spec->bandwidth / spec->bandwidth;
        if (i != nearest && !(exponent - error > NEGLIGIBLE)) {
            exponent_error = fmax(exponent_error, error);
        }
        weights[i] = exp(-exponent);
        sum += weights[i];
    }
    for (size_t i = 0; i < count; i++) {
        weights[i] /= sum;
    }
    return expm1(2 * exponent_error) + rounding(count + 8);
}

static double variance_of(const kg_extension *e, const double *features) {
    const double *h = features + e->h_at;
    double sum = -kg_dot(e->s_at - e->h_at, h, h);
    for (size_t i = 0; i < e->part_count; i++) {
        sum += features[e->s_at + i] * features[e->s_at + i] * e->parts[i].variance;
    }
    return sum + kg_dot(e->spec->rank, features, features);
}

/* Each holds n numbers a point. */
typedef struct {
    double *solved, *residual, *product, *b;
} workspace;

/* Turns c into c − C·solved. Going panel by panel rounds each term only PANEL + n/PANEL times. */
static void find_residual(const kg_local_part *part, size_t n, size_t count, const workspace *w) {
    for (size_t first = 0; first < n; first += PANEL) {
        kg_gemm(1, KG_AS_IS, KG_AS_IS, n, count, kg_min(PANEL, n - first), 1,
                part->matrix + first * n, n, w->solved + first, n, 0, w->product, n);
        for (size_t k = 0; k < n * count; k++) {
            w->residual[k] -= w->product[k];
        }
    }
}

/* Fills in one part's h and s, given v in place of s, and adds its share to b and the bounds. */
static void attach_part(const kg_extension *e, size_t index, const kg_points *points,
                        double *features, const workspace *w) {
    const kg_local_part *part = &e->parts[index];
    const size_t n = e->sites->count;
    const bool is_reference = index < e->spec->reference_count;
    double *h = features + e->h_at + index * n;
    kg_covariance_block(part->kernel, e->sites, points, w->residual, NULL, n);
    memcpy(w->solved, w->residual, n * points->count * sizeof *h);
    kg_trsm(1, KG_LEFT, KG_AS_IS, n, points->count, part->cholesky, n, w->solved, n);
    for (size_t p = 0; p < points->count; p++) {
        const double s = sqrt(features[p * e->width + e->s_at + index]);
        for (size_t j = 0; j < n; j++) {
            h[j + p * e->width] = s * w->solved[j + p * n];
        }
    }
    kg_trsm(1, KG_LEFT, KG_TRANSPOSED, n, points->count, part->cholesky, n, w->solved, n);
    if (is_reference) {
        find_residual(part, n, points->count, w);
    }
    const double unseen =
        (rounding(PANEL + n / PANEL + 2) + entry_error(e, points)) * part->variance;
    for (size_t p = 0; p < points->count; p++) {
        double *own = features + p * e->width;
        double *bounds = own + e->bounds_at;
        const double v = own[e->s_at + index];
        const double share = is_reference ? v : 0;
        double beta = 1;
        double residual = 0;
        for (size_t k = p * n; k < (p + 1) * n; k++) {
            beta += fabs(w->solved[k]);
            residual = fabs(w->residual[k]) > residual ? fabs(w->residual[k]) : residual;
            w->b[k] += share * w->solved[k];
        }
        own[e->s_at + index] = sqrt(v);
        bounds[G_ERROR] +=
            share * ((residual + unseen * beta) * part->gain + bounds[ETA] * beta * e->largest_sd);
        bounds[BRACKET_SIZE] += v * part->variance * beta * beta;
    }
}

static void attach_chunk(const kg_extension *e, const kg_points *points, double *features,
                         const workspace *w) {
    const kg_learned_spec *spec = e->spec;
    const size_t n = e->sites->count;
    const double *b = memset(w->b, 0, n * points->count * sizeof *b);
    const double eta = solve_error(e, points);
    for (size_t p = 0; p < points->count; p++) {
        double *own = features + p * e->width;
        own[e->s_at + e->part_count - 1] = 1; /* the mean's part, if there is one */
        own[e->bounds_at + ETA] =
            eta + kg_reference_weights(spec, e->sites, points, p, own + e->s_at);
    }
    for (size_t i = 0; i < e->part_count; i++) {
        attach_part(e, i, points, features, w);
    }
    kg_gemm(1, KG_AS_IS, KG_AS_IS, spec->rank, points->count, n, 1, spec->factor, spec->rank, b, n,
            0, features, e->width);

    for (size_t p = 0; p < points->count; p++) {
        double *own = features + p * e->width;
        const size_t site = kg_pilot_site_at(e->sites, points, p);
        if (site < n) {
            memset(own, 0, e->width * sizeof *own);
            memcpy(own, spec->factor + site * spec->rank, spec->rank * sizeof *own);
            continue;
        }
        double *bounds = own + e->bounds_at;
        const double variance = variance_of(e, own);
        bounds[G_ERROR] = variance > 0 ? SLACK * bounds[G_ERROR] / sqrt(variance) : HUGE_VAL;
        bounds[BRACKET_SIZE] = variance > 0 ? sqrt(bounds[BRACKET_SIZE] / variance) : 0;
    }
}

typedef struct {
    const kg_extension *e;
    const kg_points *points;
    double *features;
    size_t size; /* of each of a workspace's four matrices */
} attachment;

static bool attach_task(const void *data, size_t index, void *memory) {
    const attachment *job = data;
    const size_t first = index * CHUNK;
    const kg_points chunk =
        kg_points_slice(job->points, first, kg_min(CHUNK, job->points->count - first));
    double *own = memory;
    const workspace work = {own, own + job->size, own + 2 * job->size, own + 3 * job->size};
    attach_chunk(job->e, &chunk, job->features + first * job->e->width, &work);
    return true;
}

static krigo_status attach(krigo_context *context, kg_arena *arena, const kg_covariance *self,
                           kg_points *points) {
    const kg_extension *e = self->state;
    KG_TRY(kg_require_memory(context, (double)points->count * (double)(e->width * sizeof(double)),
                             "The learned model at so many places", "Use fewer places at a time."));
    double *features = kg_allocate(arena, points->count, e->width * sizeof *features);
    KG_TRY(kg_allocated(context, arena));
    const size_t size = e->sites->count * kg_min(CHUNK, points->count);
    KG_TRY(kg_tasks_run(context, &(kg_tasks){.count = (points->count + CHUNK - 1) / CHUNK,
                                             .workspace_size = 4 * size * sizeof(double),
                                             .run = attach_task,
                                             .data = &(attachment){e, points, features, size}}));
    points->feature_count = e->width;
    points->features = features;
    return KRIGO_OK;
}

/* Adds Σ sᵢ(x) sᵢ(y) Rᵢ(x, y) for at most CHUNK rows and TILE_COLUMNS columns. */
static void add_local_kernels(const kg_extension *e, const kg_points *rows,
                              const kg_points *columns, double *out, size_t ld) {
    double tile[CHUNK * TILE_COLUMNS];
    double row_s[CHUNK];
    for (size_t part = 0; part < e->part_count; part++) {
        kg_covariance_block(e->parts[part].kernel, rows, columns, tile, NULL, CHUNK);
        for (size_t i = 0; i < rows->count; i++) {
            row_s[i] = rows->features[i * e->width + e->s_at + part];
        }
        for (size_t j = 0; j < columns->count; j++) {
            const double s = columns->features[j * e->width + e->s_at + part];
            for (size_t i = 0; i < rows->count; i++) {
                out[i + j * ld] += row_s[i] * s * tile[i + j * CHUNK];
            }
        }
    }
}

static void block(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                  double *high, double *low, size_t ld) {
    const kg_extension *e = self->state;
    if (low) {
        kg_learned_extended_block(e, rows, columns, (kg_wide){high, low, ld});
        return;
    }
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, rows->count, columns->count, e->spec->rank, 1,
            rows->features, e->width, columns->features, e->width, 0, high, ld);
    if (kg_all_pilot_sites(e, rows) || kg_all_pilot_sites(e, columns)) {
        return;
    }
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, rows->count, columns->count, e->s_at - e->h_at, -1,
            rows->features + e->h_at, e->width, columns->features + e->h_at, e->width, 1, high, ld);
    for (size_t j = 0; j < columns->count; j += TILE_COLUMNS) {
        const kg_points across =
            kg_points_slice(columns, j, kg_min(TILE_COLUMNS, columns->count - j));
        for (size_t i = 0; i < rows->count; i += CHUNK) {
            const kg_points down = kg_points_slice(rows, i, kg_min(CHUNK, rows->count - i));
            add_local_kernels(e, &down, &across, high + i + j * ld, ld);
        }
    }
}

static void diagonal(const kg_covariance *self, const kg_points *points, double *high,
                     double *low) {
    const kg_extension *e = self->state;
    for (size_t p = 0; p < points->count; p++) {
        const kg_points point = kg_points_slice(points, p, 1);
        if (low) {
            kg_learned_extended_block(e, &point, &point, (kg_wide){high + p, low + p, 1});
        } else {
            high[p] = variance_of(e, point.features);
        }
    }
}

static void raise_bounds(const kg_extension *e, const kg_points *points, double *worst) {
    for (size_t p = 0; p < points->count; p++) {
        for (size_t k = 0; k < BOUND_FEATURES; k++) {
            worst[k] = fmax(worst[k], points->features[p * e->width + e->bounds_at + k]);
        }
    }
}

/* The worst of either side counts for both, so that the bound covers the diagonals. */
static double error(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                    kg_precision precision) {
    const kg_extension *e = self->state;
    double worst[BOUND_FEATURES] = {0};
    raise_bounds(e, rows, worst);
    raise_bounds(e, columns, worst);
    if (worst[ETA] == 0) {
        return precision == KG_EXTENDED ? kg_dot_error(KG_DOUBLE, e->spec->rank)
                                        : rounding(e->spec->rank + 1);
    }
    const double sums = rounding(e->width + 4);
    const double bracket = 2 * worst[ETA] + kernel_error(e, rows, columns) + 2 * sums;
    const double total = worst[G_ERROR] * (2 + worst[G_ERROR]) + sums +
                         SLACK * bracket * worst[BRACKET_SIZE] * worst[BRACKET_SIZE];
    const double gain = precision == KG_EXTENDED ? kg_learned_extended_gain(e, rows, columns) : 1;
    /* That is relative to the computed variances, which are themselves off by as much. */
    return total < MAX_PERTURBATION ? gain * total / (1 - total) : HUGE_VAL;
}

/* The largest and the total of a symmetric matrix's absolute row sums, from its lower triangle. */
static void absolute_sums(size_t n, double *a, double *largest, double *total) {
    kg_mirror_lower(n, a, n);
    *largest = *total = 0;
    for (size_t j = 0; j < n; j++) {
        double sum = 0;
        for (size_t i = 0; i < n; i++) {
            sum += fabs(a[i + j * n]);
        }
        *largest = fmax(*largest, sum);
        *total += sum;
    }
}

/* `work` holds n·(n + rank) numbers. False if C is too near singular for the bound. */
static bool factor_part(int threads, const kg_extension *e, kg_local_part *part, double *work) {
    const size_t n = e->sites->count;
    const size_t rank = e->spec->rank;
    kg_covariance_block(part->kernel, e->sites, e->sites, part->matrix, NULL, n);
    memcpy(part->cholesky, part->matrix, n * n * sizeof *work);
    if (kg_cholesky(threads, n, part->cholesky, n) < n) {
        return false;
    }
    double inverse_norm = 0;
    double total = 0;
    memcpy(work, part->cholesky, n * n * sizeof *work);
    kg_cholesky_invert(threads, n, work, n);
    absolute_sums(n, work, &inverse_norm, &total);
    const double perturbation =
        (double)n * solve_error(e, e->sites) * part->variance * inverse_norm;
    if (!isfinite(total) || perturbation > MAX_PERTURBATION) {
        return false;
    }
    /* With X = FᵀC⁻¹, ‖Xr‖² = rᵀXᵀXr ≤ ‖r‖∞²·Σ|XᵀX|. */
    double *x = work + n * n;
    double unused = 0;
    kg_gemm(threads, KG_AS_IS, KG_AS_IS, rank, n, n, 1, e->spec->factor, rank, work, n, 0, x, rank);
    kg_syrk(threads, KG_TRANSPOSED, n, rank, 1, x, rank, 0, work, n);
    absolute_sums(n, work, &unused, &total);
    part->gain = sqrt(total);
    return isfinite(total);
}

static krigo_status factor_parts(krigo_context *context, kg_arena *scratch, kg_extension *e) {
    const size_t n = e->sites->count;
    double *work = KG_NEW(scratch, double, (n * (n + e->spec->rank)));
    KG_TRY(kg_allocated(context, scratch));
    for (size_t i = 0; i < e->part_count; i++) {
        if (!factor_part(kg_threads_for(context, n), e, &e->parts[i], work)) {
            return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_VALIDITY,
                             "Some pilot sites lie so close together, for the learned kernels, "
                             "that the covariance between sites cannot be computed reliably. Give "
                             "such sites the same coordinates, or leave one out, and learn again.");
        }
    }
    return KRIGO_OK;
}

krigo_status kg_nott_dunsmuir(krigo_context *context, kg_arena *arena, const kg_learned_spec *spec,
                              const kg_points *sites, const kg_covariance *const *kernels,
                              const kg_covariance **covariance) {
    static const kg_covariance_ops ops = {attach, block, diagonal, error, NULL, NULL};
    const size_t n = sites->count;
    const size_t parts = spec->reference_count + (kernels[spec->reference_count] != NULL);
    kg_extension *e = KG_NEW(arena, kg_extension, 1);
    double *factors = KG_NEW(arena, double, (2 * parts * n * n));
    kg_once *once = KG_NEW(arena, kg_once, 1);
    const kg_wide extended = kg_wide_new(arena, KG_EXTENDED, n, parts * n);
    KG_TRY(kg_allocated(context, arena));

    *e = (kg_extension){.extended_factors = once,
                        .spec = spec,
                        .sites = sites,
                        .part_count = parts,
                        .h_at = spec->rank};
    e->s_at = e->h_at + parts * n;
    e->bounds_at = e->s_at + parts;
    e->width = e->bounds_at + BOUND_FEATURES;
    e->covariance = (kg_covariance){.ops = &ops,
                                    .geometry = spec->geometry,
                                    .dimensions = spec->sites.dimensions,
                                    .proven_valid = true,
                                    .state = e};
    for (size_t i = 0; i < parts; i++) {
        e->parts[i] = (kg_local_part){.kernel = kernels[i],
                                      .variance = kg_kernel_variance(kernels[i]->kernel),
                                      .matrix = factors + 2 * i * n * n,
                                      .cholesky = factors + (2 * i + 1) * n * n,
                                      .extended = kg_wide_at(extended, 0, i * n)};
        e->covariance.proven_valid &= kernels[i]->proven_valid;
    }
    for (size_t j = 0; j < n; j++) {
        e->largest_sd = fmax(e->largest_sd, kg_norm(spec->rank, spec->factor + j * spec->rank));
    }
    kg_arena scratch = {0};
    const krigo_status status = factor_parts(context, &scratch, e);
    kg_arena_free(&scratch);
    *covariance = &e->covariance;
    return status;
}
