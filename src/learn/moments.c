/* With P = Σ⁻¹, the gaps m at one time have mean −P_mm⁻¹P_mo·z_o and covariance P_mm⁻¹ given the
 * readings o. So the cost lies in the gaps, and a run of times with the same gaps shares it. */
#include "learn/moments.h"

#include "covariance/learned/nott_dunsmuir.h"
#include "numeric/dense.h"

#include <string.h>

#define SETTLED 1e-4 /* a step's largest change, against the sites' sds */

enum { CHUNK = 256 };

typedef struct {
    int threads;
    size_t n;
    double *precision;
    double log_det; /* of Σ */

    size_t gap_count; /* at the last time filled in */
    size_t *gaps;
    double *gap_factor; /* Cholesky's, of P_mm */
    bool new_gaps;      /* they differ from those of the time before */
    size_t repeats;     /* times with these gaps that `sums` does not yet count */

    double *sums; /* of conditional covariances and outer products; or NULL */
    double *chunk, *matrix, *vector;
} filler;

static filler filler_new(krigo_context *context, kg_arena *arena, size_t n) {
    return (filler){.threads = kg_threads_for(context, n),
                    .n = n,
                    .precision = KG_NEW(arena, double, (n * n)),
                    .gaps = KG_NEW(arena, size_t, n),
                    .gap_factor = KG_NEW(arena, double, (n * n)),
                    .chunk = KG_NEW(arena, double, (n * CHUNK)),
                    .matrix = KG_NEW(arena, double, (n * n)),
                    .vector = KG_NEW(arena, double, n)};
}

/* Replaces the covariance in `precision` by its inverse. False if it is singular to round-off. */
static bool invert(filler *f) {
    const size_t n = f->n;
    for (size_t j = 0; j < n; j++) {
        f->vector[j] = f->precision[j + j * n];
    }
    if (kg_cholesky(f->threads, n, f->precision, n) < n) {
        return false;
    }
    f->log_det = kg_cholesky_log_det(n, f->precision, n);
    kg_cholesky_invert(f->threads, n, f->precision, n);
    kg_mirror_lower(n, f->precision, n);
    f->gap_count = f->repeats = 0;
    bool regular = true;
    for (size_t j = 0; j < n; j++) {
        regular &= 8 * (double)n * KG_UNIT * f->vector[j] * f->precision[j + j * n] < 1;
    }
    return regular;
}

static void add_gap_covariance(filler *f) {
    const size_t m = f->gap_count;
    if (f->sums && m > 0) {
        kg_cholesky_invert(1, m, f->gap_factor, m);
        for (size_t j = 0; j < m; j++) {
            for (size_t i = j; i < m; i++) {
                f->sums[f->gaps[i] + f->gaps[j] * f->n] +=
                    (double)f->repeats * f->gap_factor[i + j * m];
            }
        }
    }
    f->repeats = 0;
}

/* Makes the gaps those of z. False if round-off has made P_mm singular. */
static bool take_gaps(filler *f, const double *z) {
    size_t m = 0;
    f->new_gaps = false;
    for (size_t j = 0; j < f->n; j++) {
        if (isnan(z[j])) {
            f->new_gaps |= m >= f->gap_count || f->gaps[m] != j;
            m++;
        }
    }
    f->new_gaps |= m != f->gap_count;
    if (!f->new_gaps) {
        return true;
    }
    add_gap_covariance(f);
    f->gap_count = 0;
    for (size_t j = 0; j < f->n; j++) {
        if (isnan(z[j])) {
            f->gaps[f->gap_count++] = j;
        }
    }
    for (size_t j = 0; j < m; j++) {
        for (size_t i = j; i < m; i++) {
            f->gap_factor[i + j * m] = f->precision[f->gaps[i] + f->gaps[j] * f->n];
        }
    }
    return m == 0 || kg_cholesky(1, m, f->gap_factor, m) == m;
}

/* Replaces each NaN in z by its conditional mean. */
static bool fill_in(filler *f, double *z) {
    if (!take_gaps(f, z)) {
        return false;
    }
    const size_t m = f->gap_count;
    f->repeats++;
    for (size_t i = 0; i < m; i++) {
        z[f->gaps[i]] = 0;
    }
    for (size_t i = 0; i < m; i++) {
        f->vector[i] = -kg_dot(f->n, f->precision + f->gaps[i] * f->n, z);
    }
    if (m > 0) {
        kg_cholesky_solve(1, m, 1, f->gap_factor, m, f->vector, m);
    }
    for (size_t i = 0; i < m; i++) {
        z[f->gaps[i]] = f->vector[i];
    }
    return true;
}

static bool is_held_out(const kg_pilot_moments *moments, size_t time) {
    return time >= moments->held_out.first && time < moments->held_out.end;
}

krigo_status kg_moments_new(krigo_context *context, kg_arena *arena, const kg_record *record,
                            kg_period held_out, kg_pilot_moments *moments) {
    const size_t n = record->sites.count;
    *moments = (kg_pilot_moments){.record = record,
                                  .held_out = held_out,
                                  .mean = KG_NEW(arena, double, n),
                                  .shift = KG_NEW(arena, double, n),
                                  .scatter = KG_NEW(arena, double, (n * n))};
    KG_TRY(kg_allocated(context, arena));
    for (size_t j = 0; j < n; j++) {
        kg_dd sum = kg_dd_of(0);
        double count = 0;
        for (size_t t = 0; t < record->times; t++) {
            if (!is_held_out(moments, t) && !isnan(record->values[j + t * n])) {
                sum = kg_dd_add(sum, kg_dd_of(record->values[j + t * n]));
                count++;
            }
        }
        moments->mean[j] = count > 0 ? kg_dd_div(sum, kg_dd_of(count)).hi : NAN;
    }
    return KRIGO_OK;
}

static void blend(const kg_pilot_moments *moments, const double *target, double shrinkage,
                  double *out) {
    const size_t n = moments->record->sites.count;
    for (size_t k = 0; k < n * n; k++) {
        out[k] = (1 - shrinkage) * moments->scatter[k] + shrinkage * target[k];
    }
}

void kg_moments_blend(const kg_pilot_moments *moments, const double *target, double shrinkage,
                      double *covariance) {
    const size_t n = moments->record->sites.count;
    blend(moments, target, shrinkage, covariance);
    kg_gemm(1, KG_AS_IS, KG_AS_IS, n, n, 1, 1, moments->shift, n, moments->shift, 1, 1, covariance,
            n);
}

/* Sums the filled-in anomalies into `total`, and their second moments into f->sums. The weight
 * T/(T − 1) gives the outer products, but not the conditional covariances, the divisor T − 1. */
static bool expectation(filler *f, const kg_pilot_moments *moments, double times, double *total) {
    const kg_record *record = moments->record;
    const size_t n = f->n;
    memset(total, 0, n * sizeof *total);
    memset(f->sums, 0, n * n * sizeof *f->sums);
    size_t waiting = 0;
    for (size_t t = 0; t < record->times; t++) {
        if (!is_held_out(moments, t)) {
            double *z = f->chunk + waiting++ * n;
            for (size_t j = 0; j < n; j++) {
                z[j] = record->values[j + t * n] - moments->mean[j] - moments->shift[j];
            }
            if (!fill_in(f, z)) {
                return false;
            }
            for (size_t j = 0; j < n; j++) {
                total[j] += z[j];
            }
        }
        if (waiting == CHUNK || t + 1 == record->times) {
            kg_syrk(f->threads, KG_AS_IS, n, waiting, times / (times - 1), f->chunk, n, 1, f->sums,
                    n);
            waiting = 0;
        }
    }
    add_gap_covariance(f);
    return true;
}

static void maximisation(const filler *f, kg_pilot_moments *moments, double times,
                         const double *total) {
    const size_t n = f->n;
    kg_syrk(1, KG_AS_IS, n, 1, -1 / (times - 1), total, n, 1, f->sums, n);
    kg_mirror_lower(n, f->sums, n);
    for (size_t j = 0; j < n; j++) {
        f->vector[j] = sqrt(fabs(f->sums[j + j * n]) / times);
    }
    bool settled = true;
    for (size_t j = 0; j < n; j++) {
        for (size_t i = 0; i < n; i++) {
            const double entry = f->sums[i + j * n] / times;
            settled &=
                fabs(entry - moments->scatter[i + j * n]) <= SETTLED * f->vector[i] * f->vector[j];
            moments->scatter[i + j * n] = entry;
        }
        settled &= fabs(total[j] / times) <= SETTLED * f->vector[j];
        moments->shift[j] += total[j] / times;
    }
    moments->started = true;
    moments->settled = settled || moments->record->gaps == 0;
}

static krigo_status improve(krigo_context *context, kg_arena *scratch, kg_pilot_moments *moments,
                            const double *target, double shrinkage, size_t steps) {
    const kg_record *record = moments->record;
    const size_t n = record->sites.count;
    const double times =
        (double)(record->times - (moments->held_out.end - moments->held_out.first));
    filler f = filler_new(context, scratch, n);
    f.sums = f.matrix;
    double *total = KG_NEW(scratch, double, n);
    KG_TRY(kg_allocated(context, scratch));
    /* Keeps the blend regular: the target counts for one time, or less in a long record. */
    const double least = fmin(1, (double)n / times) / times;
    moments->settled = moments->started && record->gaps == 0;
    for (size_t step = 0; step < steps && !moments->settled; step++) {
        KG_TRY(kg_progress(context, "estimating the covariance", (double)step / (double)steps));
        blend(moments, target, moments->started ? fmax(shrinkage, least) : 1, f.precision);
        if ((record->gaps && !invert(&f)) || !expectation(&f, moments, times, total)) {
            return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_VALIDITY,
                             "The sites' readings are so nearly dependent that their gaps cannot "
                             "be filled in reliably. Leave out sites that copy others, or ask for "
                             "more shrinkage.");
        }
        maximisation(&f, moments, times, total);
    }
    return KRIGO_OK;
}

krigo_status kg_moments_improve(krigo_context *context, kg_pilot_moments *moments,
                                const double *target, double shrinkage, size_t steps) {
    kg_arena scratch = {0};
    const krigo_status status = improve(context, &scratch, moments, target, shrinkage, steps);
    kg_arena_free(&scratch);
    return status;
}

/* The diagonal of Σ_oo⁻¹ = P_oo − P_om·P_mm⁻¹·P_mo, with 0 at the gaps; returns log det Σ_oo. */
static double observed_precision(const filler *f, double *diagonal) {
    const size_t n = f->n;
    const size_t m = f->gap_count;
    for (size_t i = 0; i < m; i++) {
        memcpy(f->matrix + i * n, f->precision + f->gaps[i] * n, n * sizeof *f->matrix);
    }
    kg_trsm(1, KG_RIGHT, KG_TRANSPOSED, n, m, f->gap_factor, m, f->matrix, n);
    for (size_t j = 0; j < n; j++) {
        diagonal[j] = f->precision[j + j * n];
    }
    for (size_t i = 0; i < m; i++) {
        for (size_t j = 0; j < n; j++) {
            diagonal[j] -= f->matrix[j + i * n] * f->matrix[j + i * n];
        }
    }
    for (size_t i = 0; i < m; i++) {
        diagonal[f->gaps[i]] = 0;
    }
    return f->log_det + kg_cholesky_log_det(m, f->gap_factor, m);
}

/* With z filled in, Pz is Σ_oo⁻¹z_o at the readings and 0 at the gaps. */
static bool score_period(filler *f, const kg_pilot_moments *moments, kg_held_out_sums *sums) {
    const size_t n = f->n;
    double *z = f->chunk;
    double *solved = z + n;
    double *diagonal = solved + n;
    double log_det = observed_precision(f, diagonal);
    for (size_t t = moments->held_out.first; t < moments->held_out.end; t++) {
        for (size_t j = 0; j < n; j++) {
            z[j] = moments->record->values[j + t * n] - moments->mean[j];
        }
        if (!fill_in(f, z)) {
            return false;
        }
        log_det = f->new_gaps ? observed_precision(f, diagonal) : log_det;
        kg_gemv(1, KG_AS_IS, n, n, 1, f->precision, n, z, 0, solved);
        const double count = (double)(n - f->gap_count);
        sums->count += count;
        sums->log_density -= (count * log(2 * M_PI) + log_det + kg_dot(n, z, solved)) / 2;
        for (size_t j = 0; j < n; j++) {
            const double error = diagonal[j] > 0 ? solved[j] / diagonal[j] : 0;
            sums->squared_error += error * error;
        }
    }
    return true;
}

krigo_status kg_moments_score(krigo_context *context, const kg_pilot_moments *moments,
                              const double *target, double shrinkage, kg_held_out_sums *sums) {
    kg_arena scratch = {0};
    filler f = filler_new(context, &scratch, moments->record->sites.count);
    const krigo_status status = kg_allocated(context, &scratch);
    if (status == KRIGO_OK) {
        kg_moments_blend(moments, target, shrinkage, f.precision);
        if (!invert(&f) || !score_period(&f, moments, sums)) {
            sums->count = NAN;
        }
    }
    kg_arena_free(&scratch);
    return status;
}
