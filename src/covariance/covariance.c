#include "covariance/covariance.h"

#include "base/text.h"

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
