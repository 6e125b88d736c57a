#include "design/border.h"

#include "numeric/dense.h"

#include <math.h>
#include <string.h>

/* A sum of squares this small beside its natural size is taken as 0. It stays above the round-off
 * of the largest network's sums, 20,000·2⁻⁵³, and stands for an sd 300,000 times the field's. */
static const double negligible = 1e-11;

krigo_status kg_border_new(krigo_context *context, kg_arena *arena, const kg_sensors *sensors,
                           size_t existing, size_t n, kg_border *border) {
    const kg_field *field = sensors->field;
    const size_t p = field->trend.terms;
    const size_t m = sensors->count;
    *border = (kg_border){.terms = p,
                          .sides = {KG_NEW(arena, double, n *p), KG_NEW(arena, double, n *p)},
                          .corners = {KG_NEW(arena, double, p *p), KG_NEW(arena, double, p *p)},
                          .error = kg_backward_error(field->error + field->trend.error, m + p),
                          .spread = KG_NEW(arena, double, p),
                          .growth = 1};
    double *weights = KG_COPY(arena, double, sensors->trend, m *p);
    KG_TRY(kg_allocated(context, arena));
    const int threads = kg_threads(context);
    kg_syrk(threads, KG_TRANSPOSED, p, existing, 1, sensors->trend, m, 0, border->corners[0], p);
    kg_mirror_lower(p, border->corners[0], p);
    kg_trsm(threads, KG_LEFT, KG_TRANSPOSED, m, p, sensors->root, m, weights, m);
    for (size_t c = 0; c < p; c++) {
        border->spread[c] = 1 + sqrt(kg_sensitivity(m, 1, weights + c * m, sensors->spread));
    }
    return KRIGO_OK;
}

void kg_border_finish(const kg_field *field, size_t targets, double unit, kg_border *border) {
    const size_t p = border->terms;
    double trace = 0;
    kg_mirror_lower(p, border->corners[1], p);
    for (size_t c = 0; c < p; c++) {
        trace += border->corners[1][c + c * p];
    }
    border->overlap_error = kg_backward_error(border->error, targets) * trace;
    border->negligible = negligible * fmax(trace, field->trend.size / unit * field->trend.size);
}

void kg_border_rows(const kg_border *border, size_t side, size_t n, const size_t *sites,
                    size_t count, double *rows) {
    for (size_t c = 0; c < border->terms; c++) {
        for (size_t i = 0; i < count; i++) {
            rows[i + c * count] = border->sides[side][(sites ? sites[i] : i) + c * n];
        }
    }
}

void kg_border_sweep(size_t terms, const double *u, const double *j, double value, double slope,
                     double *q, double *h) {
    for (size_t c = 0; c < terms; c++) {
        const double weight = u[c] / value;
        const double rest = (j[c] - weight * slope) / value;
        for (size_t i = 0; i < terms; i++) {
            q[i + c * terms] += weight * u[i];
            h[i + c * terms] -= weight * j[i] + rest * u[i];
        }
    }
}

kg_information kg_information_new(kg_arena *arena, size_t most_terms) {
    return (kg_information){.basis = KG_NEW(arena, double, most_terms *most_terms),
                            .work = KG_NEW(arena, double, most_terms *most_terms)};
}

static void swap(size_t count, double *a, double *b, size_t stride) {
    for (size_t i = 0; i < count * stride; i += stride) {
        const double kept = a[i];
        a[i] = b[i];
        b[i] = kept;
    }
}

/* Cholesky with diagonal pivoting, whose column operations are also applied to the identity. It is
 * called for every design and pattern of failures, mostly with one to three terms, where a call of
 * LAPACK would cost far more than the arithmetic. */
void kg_information_factor(kg_information *information, size_t terms, const double *q) {
    const size_t p = terms;
    double *a = memcpy(information->work, q, p * p * sizeof *q);
    double *x = memset(information->basis, 0, p * p * sizeof *x);
    double floor = negligible; /* one sensor's information is about 1 */
    for (size_t c = 0; c < p; c++) {
        x[c + c * p] = 1;
        floor = fmax(floor, negligible * a[c + c * p]);
    }
    size_t r = 0;
    for (; r < p; r++) {
        size_t best = r;
        for (size_t c = r + 1; c < p; c++) {
            best = a[c + c * p] > a[best + best * p] * (1 + KG_TIE) ? c : best;
        }
        const double pivot = a[best + best * p];
        if (!(pivot > floor)) {
            break;
        }
        swap(p, a + r * p, a + best * p, 1);
        swap(p, a + r, a + best, p);
        swap(p, x + r * p, x + best * p, 1);
        for (size_t c = r + 1; c < p; c++) {
            const double weight = a[c + r * p] / pivot;
            for (size_t i = 0; i < p; i++) {
                a[i + c * p] -= weight * a[i + r * p];
                x[i + c * p] -= weight * x[i + r * p];
            }
        }
        for (size_t i = 0; i < p; i++) {
            x[i + r * p] /= sqrt(pivot);
        }
    }
    information->terms = p;
    information->rank = r;
}

static double along(size_t p, const double *x, const double *u, size_t stride) {
    double sum = 0;
    for (size_t i = 0; i < p; i++) {
        sum += x[i] * u[i * stride];
    }
    return sum;
}

double kg_information_form(const kg_information *information, size_t column, const double *h) {
    const size_t p = information->terms;
    const double *x = information->basis + column * p;
    double form = 0;
    for (size_t i = 0; i < p; i++) {
        form += x[i] * along(p, x, h + i * p, 1);
    }
    return form;
}

double kg_information_variance(const kg_information *information, const kg_field *field,
                               const double *u, size_t stride) {
    const size_t p = information->terms;
    double variance = 0;
    for (size_t c = 0; c < p; c++) {
        const double part = along(p, information->basis + c * p, u, stride);
        if (c < information->rank) {
            variance += part * part;
        } else if (fabs(part) > sqrt(negligible) * field->trend.size) {
            return INFINITY;
        }
    }
    return variance;
}

/* To first order, δQ moves the trace by at most ‖RᵀδQ·R‖ times itself, and the errors in u, which
 * have the same sources, by as much again; δH moves it by at most ‖δH‖·tr RRᵀ. */
double kg_border_variance(const kg_border *border, const double *q, const double *h,
                          kg_information *information, double *roundoff) {
    const size_t p = border->terms;
    double spread[KRIGO_MAX_TREND_TERMS];
    double variance = 0;
    double trace = 0;
    kg_information_factor(information, p, q);
    for (size_t c = 0; c < p; c++) {
        const double *x = information->basis + c * p;
        const double form = kg_information_form(information, c, h);
        if (c < information->rank) {
            variance += form;
            trace += along(p, x, x, 1);
        } else if (form > border->negligible) {
            *roundoff = 0;
            return INFINITY;
        }
        spread[c] = border->spread[c] + border->growth * sqrt(fabs(q[c + c * p]));
    }
    const double sensitivity = kg_sensitivity(p, information->rank, information->basis, spread);
    *roundoff = 2 * border->error * sensitivity * fabs(variance) + border->overlap_error * trace;
    return variance;
}
