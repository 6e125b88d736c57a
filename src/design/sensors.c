#include "design/sensors.h"

#include "engine/exact/assemble.h"
#include "numeric/dense.h"

#include <math.h>
#include <string.h>

enum { ROWS_A_STEP = 2048 };

krigo_status kg_sensors_of_block(krigo_context *context, kg_arena *arena, const kg_network *network,
                                 const size_t *sites, size_t count, double *block,
                                 kg_sensors *sensors) {
    sensors->count = count;
    sensors->root = block;
    sensors->spread = KG_NEW(arena, double, count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t s = 0; s < count; s++) {
        sensors->spread[s] = sqrt(block[s + s * count]);
    }
    const size_t reached = kg_cholesky(kg_threads(context), count, block, count);
    for (size_t s = 0; s < count; s++) {
        const double rest = s < reached ? block[s + s * count] / sensors->spread[s] : 0;
        if (!(rest * rest > kg_backward_error(0, count))) {
            return KG_REFUSE_SINGULAR(context, network, sites[s]);
        }
    }
    return KRIGO_OK;
}

krigo_status kg_sensors_new(krigo_context *context, kg_arena *arena, const kg_network *network,
                            const kg_field *field, const size_t *sites, size_t count,
                            kg_sensors *sensors) {
    kg_field own;
    KG_TRY(kg_field_gather(context, arena, field, sites, count, &own));
    double *block = KG_NEW(arena, double, count *count);
    sensors->trend = KG_COPY(arena, double, own.trend.columns, count *own.trend.terms);
    KG_TRY(kg_allocated(context, arena));
    kg_assemble(kg_threads(context), &own.system, block, NULL);
    sensors->field = field;
    sensors->points = own.system.points;
    KG_TRY(kg_sensors_of_block(context, arena, network, sites, count, block, sensors));
    kg_trsm(kg_threads(context), KG_LEFT, KG_AS_IS, count, own.trend.terms, block, count,
            sensors->trend, count);
    return KRIGO_OK;
}

static krigo_status whiten(krigo_context *context, kg_arena *scratch, const kg_sensors *sensors,
                           size_t rows, double *cross, double *scale) {
    const size_t m = sensors->count;
    const int threads = kg_threads(context);
    double *weights = KG_NEW(scratch, double, kg_min(rows, ROWS_A_STEP) * m);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t first = 0; first < rows; first += ROWS_A_STEP) {
        const size_t step = kg_min(ROWS_A_STEP, rows - first);
        double *s = scale + first;
        kg_trsm(threads, KG_RIGHT, KG_TRANSPOSED, step, m, sensors->root, m, cross + first, rows);
        for (size_t j = 0; j < m; j++) {
            memcpy(weights + j * step, cross + first + j * rows, step * sizeof *weights);
        }
        kg_trsm(threads, KG_RIGHT, KG_AS_IS, step, m, sensors->root, m, weights, step);
        for (size_t v = 0; v < step; v++) {
            s[v] = sqrt(fabs(s[v]));
        }
        for (size_t j = 0; j < m; j++) {
            for (size_t v = 0; v < step; v++) {
                s[v] += fabs(weights[v + j * step]) * sensors->spread[j];
            }
        }
        for (size_t v = 0; v < step; v++) {
            s[v] *= s[v];
        }
        KG_TRY(kg_progress(context, "conditioning on sensors", (double)first / (double)rows));
    }
    return KRIGO_OK;
}

krigo_status kg_sensors_whiten(krigo_context *context, const kg_sensors *sensors, size_t rows,
                               double *cross, double *scale) {
    kg_arena scratch = {0};
    const krigo_status status = whiten(context, &scratch, sensors, rows, cross, scale);
    kg_arena_free(&scratch);
    return status;
}

krigo_status kg_sensors_explain(krigo_context *context, const kg_sensors *sensors, size_t first,
                                size_t rows, double *factor, double *scale) {
    kg_field_block(kg_threads(context), sensors->field, first, rows, &sensors->points, factor,
                   rows);
    memcpy(scale, sensors->field->total + first, rows * sizeof *scale);
    return kg_sensors_whiten(context, sensors, rows, factor, scale);
}

void kg_sensors_detrend(int threads, const kg_sensors *sensors, size_t from, size_t to, size_t rows,
                        const double *factor, double *u) {
    kg_gemm(threads, KG_AS_IS, KG_AS_IS, rows, sensors->field->trend.terms, to - from, -1,
            factor + from * rows, rows, sensors->trend + from, sensors->count, 1, u, rows);
}

double kg_sensitivity(size_t rows, size_t columns, const double *a, const double *spread) {
    double sum = 0;
    for (size_t c = 0; c < columns; c++) {
        double size = 0;
        for (size_t i = 0; i < rows; i++) {
            size += fabs(a[i + c * rows]) * spread[i];
        }
        sum += size * size;
    }
    return sum;
}

krigo_status kg_sensors_sensitivity(krigo_context *context, const kg_sensors *sensors,
                                    double *sensitivity) {
    const size_t m = sensors->count;
    kg_arena scratch = {0};
    double *inverse = KG_NEW(&scratch, double, m *m);
    const krigo_status status = kg_allocated(context, &scratch);
    if (status == KRIGO_OK) {
        for (size_t s = 0; s < m; s++) {
            inverse[s + s * m] = 1;
        }
        kg_trsm(kg_threads(context), KG_LEFT, KG_TRANSPOSED, m, m, sensors->root, m, inverse, m);
        *sensitivity = kg_sensitivity(m, m, inverse, sensors->spread);
    }
    kg_arena_free(&scratch);
    return status;
}
