/* The table of a model's parameters: the kernel's, and then the noise's. A fit moves its free rows,
 * and they are the θ of kg_score, in this order. kg_roles has each row's link and range. */
#ifndef KG_MODEL_PARAMETERS_H
#define KG_MODEL_PARAMETERS_H

#include "covariance/stationary/kernel.h"

enum { KG_MAX_ROWS = KG_MAX_PARAMETERS + 1 };

typedef struct {
    kg_kernel kernel;
    kg_parameter noise;
} kg_parameters;

static inline kg_parameter kg_noise_parameter(double sd, bool free) {
    return (kg_parameter){.role = KG_NOISE_SD, .value = sd, .free = free};
}

static inline size_t kg_row_count(const kg_parameters *table) {
    return table->kernel.parameter_count + 1;
}

static inline size_t kg_free_row_count(const kg_parameters *table) {
    return kg_kernel_free_count(&table->kernel) + table->noise.free;
}

/* As const as the table is. */
static inline kg_parameter *kg_row(const kg_parameters *table, size_t row) {
    return (kg_parameter *)(row < table->kernel.parameter_count ? &table->kernel.parameters[row]
                                                                : &table->noise);
}

/* What a fit learned of the rows that it moved. */
typedef struct {
    size_t count;
    bool fitted[KG_MAX_ROWS];
    const double *information; /* Fisher's, in their θ: count × count */
    const double *limits;      /* the lower and the upper of each, at 95% */
    bool kernel_chosen;        /* by krigo, as none was stated */
} kg_estimate;

/* Every row with its 95% limits, in the arena. */
krigo_status kg_parameters_list(krigo_context *context, kg_arena *arena, const kg_parameters *table,
                                const kg_estimate *estimate, const krigo_parameter **list);

#endif
