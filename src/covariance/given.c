/* A covariance given as a matrix. A point's one coordinate is its row. */
#include "covariance/covariance.h"

#include <string.h>

typedef struct {
    kg_covariance covariance;
    size_t order;
    const double *matrix;
} given;

static void given_block(const kg_covariance *self, const kg_points *rows, const kg_points *columns,
                        double *high, double *low, size_t ld) {
    const given *state = self->state;
    for (size_t j = 0; j < columns->count; j++) {
        const double *column = state->matrix + (size_t)columns->x[j] * state->order;
        for (size_t i = 0; i < rows->count; i++) {
            high[i + j * ld] = column[(size_t)rows->x[i]];
        }
        if (low) {
            memset(low + j * ld, 0, rows->count * sizeof *low);
        }
    }
}

static void given_diagonal(const kg_covariance *self, const kg_points *points, double *high,
                           double *low) {
    const given *state = self->state;
    for (size_t i = 0; i < points->count; i++) {
        high[i] = state->matrix[(size_t)points->x[i] * (state->order + 1)];
    }
    if (low) {
        memset(low, 0, points->count * sizeof *low);
    }
}

/* The entries are the user's own doubles. */
static double given_error(const kg_covariance *self, const kg_points *rows,
                          const kg_points *columns, kg_precision precision) {
    (void)self, (void)rows, (void)columns, (void)precision;
    return 0;
}

krigo_status kg_covariance_of_matrix(krigo_context *context, kg_arena *arena, size_t n,
                                     const double *matrix, const kg_covariance **covariance,
                                     kg_points *points) {
    static const kg_covariance_ops ops = {NULL,        given_block, given_diagonal,
                                          given_error, NULL,        NULL};
    given *state = KG_NEW(arena, given, 1);
    double *rows = KG_NEW(arena, double, n);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < n; i++) {
        rows[i] = (double)i;
    }
    *state = (given){{.ops = &ops, .dimensions = 1, .state = state}, n, matrix};
    *covariance = &state->covariance;
    *points = (kg_points){.count = n, .dimensions = 1, .stride = n, .x = rows};
    return KRIGO_OK;
}
