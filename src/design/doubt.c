#include "design/doubt.h"

#include "design/trend.h"
#include "numeric/dense.h"
#include "numeric/normal.h"

/* Interpolates h by Newton's form, expands that, and integrates each power. */
kg_curve kg_curve_of(double chance) {
    const double a = kg_normal_quantile(chance);
    kg_curve curve;
    double nodes[KG_CURVE_TERMS];
    double *c = curve.terms;
    for (int i = 0; i < KG_CURVE_TERMS; i++) {
        nodes[i] = (1 - cos(M_PI * (i + 0.5) / KG_CURVE_TERMS)) / 2;
        c[i] = exp(-a * a / (2 - nodes[i])) / (M_PI * sqrt(2 - nodes[i]));
        c[i] = c[i] > 1e-100 ? c[i] : 0; /* subnormal numbers are slow */
    }
    for (int j = 1; j < KG_CURVE_TERMS; j++) {
        for (int i = KG_CURVE_TERMS - 1; i >= j; i--) {
            c[i] = (c[i] - c[i - 1]) / (nodes[i] - nodes[i - j]);
        }
    }
    for (int j = KG_CURVE_TERMS - 2; j >= 0; j--) {
        for (int i = j; i < KG_CURVE_TERMS - 1; i++) {
            c[i] -= nodes[j] * c[i + 1];
        }
    }
    for (int j = 0; j < KG_CURVE_TERMS; j++) {
        c[j] /= 2 * j + 1;
    }
    return curve;
}

/* Writes uR for the sites whose F is `factor`, with u and R as in border.h. */
static krigo_status trend_rows(krigo_context *context, kg_arena *arena, const kg_doubt *doubt,
                               const kg_field *field, size_t first, size_t count,
                               const double *factor, const double **rows) {
    const size_t p = field->trend.terms;
    const int threads = kg_threads(context);
    double *u = KG_NEW(arena, double, count *p);
    double *out = KG_NEW(arena, double, count * doubt->terms);
    KG_TRY(kg_allocated(context, arena));
    kg_field_trend(field, first, count, u);
    kg_sensors_detrend(threads, &doubt->existing, 0, doubt->existing.count, count, factor, u);
    kg_gemm(threads, KG_AS_IS, KG_AS_IS, count, doubt->terms, p, 1, u, count,
            doubt->information.basis, p, 0, out, count);
    *rows = out;
    return KRIGO_OK;
}

krigo_status kg_doubt_new(krigo_context *context, kg_arena *arena, const kg_network *network,
                          const kg_field *field, size_t room, kg_gram *sigma, kg_doubt *doubt) {
    const size_t n = network->candidates;
    const size_t p = field->trend.terms;
    const size_t *sensors = kg_network_sensors(arena, network, NULL, 0);
    *doubt = (kg_doubt){.sigma = sigma,
                        .information = kg_information_new(arena, p),
                        .cross = KG_NEW(arena, double, n *room),
                        .curves = KG_NEW(arena, kg_curve, room),
                        .scale = KG_NEW(arena, double, room)};
    KG_TRY(kg_allocated(context, arena));
    kg_sensors *existing = &doubt->existing;
    kg_border border;
    KG_TRY(kg_sensors_new(context, arena, network, field, sensors, network->existing, existing));
    KG_TRY(kg_gram_of_covariance(context, arena, network, existing, sigma));
    KG_TRY(kg_border_new(context, arena, existing, existing->count, 0, &border));
    kg_information_factor(&doubt->information, p, border.corners[0]);
    doubt->terms = doubt->information.rank;
    if (doubt->terms < p) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                         "The readings all but leave the trend undetermined, so they give no "
                         "chance of exceeding a limit. Use a simpler trend.");
    }
    for (size_t c = 0; c < p; c++) {
        border.spread[c] += sqrt(border.corners[0][c + c * p]);
    }
    doubt->trend_spread = sqrt(2 * kg_sensitivity(p, p, doubt->information.basis, border.spread));
    return trend_rows(context, arena, doubt, field, 0, n, sigma->factor, &doubt->trend);
}

static double row_squares(size_t rows, size_t columns, const double *a, size_t row) {
    double sum = 0;
    for (size_t c = 0; c < columns; c++) {
        sum += a[row + c * rows] * a[row + c * rows];
    }
    return sum;
}

static krigo_status reach(krigo_context *context, kg_arena *scratch, kg_doubt *doubt,
                          const kg_field *field, size_t first, size_t count) {
    const size_t n = doubt->sigma->n;
    const size_t e = doubt->existing.count;
    const int threads = kg_threads(context);
    double *factor = KG_NEW(scratch, double, count *e);
    const double *trend = NULL;
    KG_TRY(kg_allocated(context, scratch));
    kg_sensors seen = doubt->existing;
    seen.field = field;
    KG_TRY(kg_sensors_explain(context, &seen, first, count, factor, doubt->scale));
    KG_TRY(trend_rows(context, scratch, doubt, field, first, count, factor, &trend));
    const kg_points targets = kg_points_slice(&field->system.points, first, count);
    if (n > 0) {
        kg_field_block(threads, doubt->existing.field, 0, n, &targets, doubt->cross, n);
        kg_gemm(threads, KG_AS_IS, KG_TRANSPOSED, n, count, e, -1, doubt->sigma->factor, n, factor,
                count, 1, doubt->cross, n);
        kg_gemm(threads, KG_AS_IS, KG_TRANSPOSED, n, count, doubt->terms, 1, doubt->trend, n, trend,
                count, 1, doubt->cross, n);
    }
    const double eta = kg_backward_error(field->error + field->trend.error, e);
    for (size_t t = 0; t < count; t++) {
        const double of_trend = row_squares(count, doubt->terms, trend, t);
        const double variance = field->prior[first + t] - row_squares(count, e, factor, t) +
                                of_trend + field->lasting[first + t];
        const double scale = pow(sqrt(doubt->scale[t]) + doubt->trend_spread * sqrt(of_trend), 2);
        const double shrink =
            variance > eta * scale ? 1 / sqrt(variance) : 0; /* else it is known */
        for (size_t v = 0; v < n; v++) {
            doubt->cross[v + t * n] *= shrink;
        }
        doubt->scale[t] = scale * shrink * shrink;
        doubt->curves[t] = kg_curve_of(field->above[first + t]);
    }
    doubt->targets = count;
    return KRIGO_OK;
}

krigo_status kg_doubt_reach(krigo_context *context, kg_doubt *doubt, const kg_field *field,
                            size_t first, size_t count) {
    kg_arena scratch = {0};
    const krigo_status status = reach(context, &scratch, doubt, field, first, count);
    kg_arena_free(&scratch);
    return status;
}

void kg_doubt_block(const kg_doubt *doubt, const size_t *sites, size_t count, double shift,
                    double *block, double *work) {
    kg_gram_block(doubt->sigma, sites, count, shift, block, work);
    for (size_t c = 0; c < doubt->terms; c++) {
        const double *u = doubt->trend + c * doubt->sigma->n;
        for (size_t j = 0; j < count; j++) {
            for (size_t i = 0; i < count; i++) {
                block[i + j * count] += u[sites ? sites[i] : i] * u[sites ? sites[j] : j];
            }
        }
    }
}

bool kg_doubt_whiten(int threads, const kg_doubt *doubt, const size_t *sites, size_t count,
                     const bool *failed, const double *block, double *root, double *learnt) {
    const size_t n = doubt->sigma->n;
    const size_t targets = doubt->targets;
    for (size_t j = 0; j < count; j++) {
        for (size_t i = j; i < count; i++) {
            root[i + j * count] = failed[i] || failed[j] ? i == j : block[i + j * count];
        }
        const double *row = doubt->cross + (sites ? sites[j] : j);
        for (size_t t = 0; t < targets; t++) {
            learnt[t + j * targets] = failed[j] ? 0 : row[t * n];
        }
    }
    if (kg_cholesky(threads, count, root, count) < count) {
        return false;
    }
    kg_trsm(threads, KG_RIGHT, KG_TRANSPOSED, targets, count, root, count, learnt, targets);
    return true;
}
