#include "covariance/covariance.h"

#include "base/text.h"

#include <string.h>

krigo_status kg_covariance_locate(krigo_context *context, kg_arena *arena,
                                  const kg_covariance *covariance, const krigo_sites *sites,
                                  kg_points *points) {
    if (sites->dimensions != covariance->dimensions) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The sites have %zu coordinate%s each, but the model has %zu. Give the "
                         "same coordinates for both.",
                         sites->dimensions, kg_plural(sites->dimensions), covariance->dimensions);
    }
    KG_TRY(kg_points_embed(context, arena, covariance->geometry, sites, points));
    return covariance->ops->attach ? covariance->ops->attach(context, arena, covariance, points)
                                   : KRIGO_OK;
}

void kg_covariance_block(const kg_covariance *covariance, const kg_points *rows,
                         const kg_points *columns, double *high, double *low, size_t ld) {
    covariance->ops->block(covariance, rows, columns, high, low, ld);
}

void kg_covariance_diagonal(const kg_covariance *covariance, const kg_points *points, double *high,
                            double *low) {
    covariance->ops->diagonal(covariance, points, high, low);
}

double kg_covariance_error(const kg_covariance *covariance, const kg_points *rows,
                           const kg_points *columns, kg_precision precision) {
    return covariance->ops->error(covariance, rows, columns, precision);
}

void kg_covariance_column(const kg_covariance *covariance, const kg_points *rows,
                          const kg_points *column, double *work, double *values,
                          double *derivatives, size_t derivative_stride) {
    const size_t n = rows->count;
    const kg_pairs pairs = {n, n, work, work + rows->dimensions * n};
    for (size_t axis = 0; axis < rows->dimensions; axis++) {
        const double origin = kg_axis(column, axis)[0];
        double *y = work + (rows->dimensions + axis) * n;
        memcpy(work + axis * n, kg_axis(rows, axis), n * sizeof *work);
        for (size_t i = 0; i < n; i++) {
            y[i] = origin;
        }
    }
    covariance->ops->by_pairs->pairs(covariance, &pairs, values, derivatives, derivative_stride);
}
