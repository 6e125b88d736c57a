/* Conditioning on a set of sensors S, by the Cholesky factor of their block of a matrix M. */
#ifndef KG_DESIGN_SENSORS_H
#define KG_DESIGN_SENSORS_H

#include "design/network.h"

typedef struct {
    size_t count;
    const kg_field *field; /* these three only where M is Σ */
    kg_points points;
    double *trend;  /* L⁻¹ times their rows of the trend, count × terms */
    double *root;   /* L, with LLᵀ = M on S */
    double *spread; /* √Mₛₛ */
} kg_sensors;

/* Factors `block` (count × count, lower triangle) in place, or refuses it as singular. */
krigo_status kg_sensors_of_block(krigo_context *context, kg_arena *arena, const kg_network *network,
                                 const size_t *sites, size_t count, double *block,
                                 kg_sensors *sensors);

/* The same for Σ under one field. */
krigo_status kg_sensors_new(krigo_context *context, kg_arena *arena, const kg_network *network,
                            const kg_field *field, const size_t *sites, size_t count,
                            kg_sensors *sensors);

/* Turns `cross`, the rows × count block M_VS, into F = M_VS·L⁻ᵀ, so that M − FFᵀ is M given S.
 *
 * `scale` comes in as diag M and leaves as s², where sᵥ = √Mᵥᵥ + Σ|wₛ|·√Mₛₛ over site v's weights.
 * To first order, errors of η·√(Mᵢᵢ·Mⱼⱼ) in M move an entry of M − FFᵀ by at most η·sᵢ·sⱼ. */
krigo_status kg_sensors_whiten(krigo_context *context, const kg_sensors *sensors, size_t rows,
                               double *cross, double *scale);

/* F and s² of the field's covariance K at the `rows` sites from `first` on. */
krigo_status kg_sensors_explain(krigo_context *context, const kg_sensors *sensors, size_t first,
                                size_t rows, double *factor, double *scale);

/* Takes from `u`, some sites' rows of the trend, what sensors `from` up to `to` explain of them.
 * `factor` is those sites' F. */
void kg_sensors_detrend(int threads, const kg_sensors *sensors, size_t from, size_t to, size_t rows,
                        const double *factor, double *u);

/* The sum over columns c of (Σᵢ |Aᵢc|·spreadᵢ)². With AAᵀ the derivative of
 * a log det with respect to M, η times this bounds its response to such errors. */
double kg_sensitivity(size_t rows, size_t columns, const double *a, const double *spread);

/* That of log det M on S. */
krigo_status kg_sensors_sensitivity(krigo_context *context, const kg_sensors *sensors,
                                    double *sensitivity);

/* η for entries known to `error` that go through a factorisation of order n. It is doubled, which
 * covers the terms of higher order. */
static inline double kg_backward_error(double error, size_t n) {
    return 2 * (error + (double)(n + 2) * KG_UNIT);
}

#endif
