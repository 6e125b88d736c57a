#include "numeric/normal.h"

#include "base/system.h"

/* Newton's method on log Φ, which is concave: from a start below the root it rises straight to it.
 */
double kg_normal_quantile(double p) {
    const double tail = fmin(p, 1 - p);
    double z = tail > 0 ? -sqrt(-2 * log(2 * fmax(tail, 1e-300))) : -INFINITY;
    for (double step = 1; isfinite(z) && step > 1e-9; z += step) {
        const double below = kg_normal_below(z);
        step = log(tail / below) * below / kg_normal_density(z);
    }
    return isnan(p) ? p : p > 0.5 ? -z : z;
}

static double wallace_factor(double freedom) { return (8 * freedom + 1) / (8 * freedom + 3); }

double kg_student_to_normal(double t, double freedom) {
    return isinf(freedom)
               ? t
               : copysign(wallace_factor(freedom) * sqrt(freedom * log1p(t * t / freedom)), t);
}

double kg_student_from_normal(double z, double freedom) {
    if (isinf(freedom)) {
        return z;
    }
    const double root = z / wallace_factor(freedom);
    return copysign(sqrt(freedom * expm1(root * root / freedom)), z);
}

double kg_student_log_density(kg_student t, double x) {
    const double square = (x / t.scale) * (x / t.scale);
    const double half = t.freedom / 2;
    if (isinf(half)) {
        return -square / 2 - log(t.scale * sqrt(2 * M_PI));
    }
    return kg_log_gamma(half + 0.5) - kg_log_gamma(half) - log(t.scale * sqrt(M_PI * t.freedom)) -
           (half + 0.5) * log1p(square / t.freedom);
}

double kg_legendre_node(int k, double from, double to, double *weight) {
    static const double half_rule[KG_LEGENDRE_NODES / 2][2] = {
        {0.06405689286260563, 0.12793819534675202},  {0.19111886747361631, 0.12583745634682825},
        {0.3150426796961634, 0.12167047292780329},   {0.43379350762604513, 0.11550566805372552},
        {0.54542147138883956, 0.10744427011596556},  {0.64809365193697555, 0.097618652104113926},
        {0.74012419157855436, 0.086190161531953205}, {0.82000198597390295, 0.073346481411080161},
        {0.88641552700440107, 0.05929858491543636},  {0.9382745520027328, 0.044277438817419412},
        {0.97472855597130947, 0.028531388628933559}, {0.99518721999702131, 0.01234122979998869}};
    const double reach = (to - from) / 2;
    *weight = reach * half_rule[k / 2][1];
    return from + reach * (1 + (k % 2 ? 1 : -1) * half_rule[k / 2][0]);
}
