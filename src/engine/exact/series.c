#include "engine/exact/series.h"

#include "numeric/dense.h"

bool kg_has_series(const kg_covariance *covariance) {
    const kg_kernel *kernel = covariance->kernel;
    bool has = kernel && kernel->geometry == KRIGO_PLANE && kernel->dimensions == 2 &&
               kg_kernel_sees_all(kernel);
    for (size_t t = 0; has && t < kernel->term_count; t++) {
        const kg_family family = kernel->terms[t].family;
        has = family <= KG_MATERN52 || family == KG_GAUSSIAN || family == KG_NUGGET;
    }
    return has;
}

/* Returns the metric's ratio of lengths, and writes the angle along which it is steepest. */
static double ratio_of(const double *metric, double *angle) {
    const double size = kg_norm(4, metric);
    const double m[4] = {metric[0] / size, metric[1] / size, metric[2] / size, metric[3] / size};
    const double difference = m[0] * m[0] + m[2] * m[2] - m[1] * m[1] - m[3] * m[3];
    const double mixed = 2 * (m[0] * m[1] + m[2] * m[3]);
    *angle = atan2(mixed, difference) / 2;
    return (1 + hypot(difference, mixed)) / 2 / fabs(m[0] * m[3] - m[1] * m[2]);
}

double kg_anisotropy(const kg_kernel *kernel, double *angle) {
    double most = 1;
    *angle = 0;
    for (size_t t = 0; t < kernel->term_count; t++) {
        if (kernel->terms[t].family == KG_NUGGET) {
            continue;
        }
        double metric[4];
        double own = 0;
        kg_term_metric(kernel, t, metric);
        const double ratio = ratio_of(metric, &own);
        if (ratio > most) {
            most = ratio;
            *angle = own;
        }
    }
    return most;
}
