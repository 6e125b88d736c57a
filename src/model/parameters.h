/* The table of a model's parameters: the kernel's, the noise's, and any of the family. A fit moves
 * its free rows, which but for the family's are the θ of kg_score, in this order. kg_roles has each
 * row's link and range. */
#ifndef KG_MODEL_PARAMETERS_H
#define KG_MODEL_PARAMETERS_H

#include "covariance/stationary/kernel.h"
#include "model/observation/response.h"

enum { KG_MAX_ROWS = KG_MAX_PARAMETERS + 2 };

typedef struct {
    kg_kernel kernel;
    kg_parameter noise;
    kg_parameter shape; /* a row only if its value is not 0 */
} kg_parameters;

static inline kg_parameter kg_noise_parameter(double sd, bool free) {
    return (kg_parameter){.role = KG_NOISE_SD, .value = sd, .free = free};
}

static inline size_t kg_row_count(const kg_parameters *table) {
    return table->kernel.parameter_count + 1 + (table->shape.value != 0);
}

static inline size_t kg_free_row_count(const kg_parameters *table) {
    return kg_kernel_free_count(&table->kernel) + table->noise.free + table->shape.free;
}

/* As const as the table is. */
static inline kg_parameter *kg_row(const kg_parameters *table, size_t row) {
    return (kg_parameter *)(row < table->kernel.parameter_count    ? &table->kernel.parameters[row]
                            : row == table->kernel.parameter_count ? &table->noise
                                                                   : &table->shape);
}

/* The table's kernel as an expression with nothing left to fit. NULL if the arena is exhausted. */
const char *kg_format_as_stated(kg_arena *arena, const kg_parameters *table);

/* The same to four digits, for a sentence. */
const char *kg_format_rounded(kg_arena *arena, const kg_parameters *table);

enum { KG_MAX_MEMBERS = 16 };

/* A model that is averaged with the best one, and differs from it in these parts. */
typedef struct {
    double weight;
    const char *kernel; /* with any `on` by number */
    double noise_sd;    /* if that was fitted */
    double power;       /* under a Box–Cox transform */
    double shape;       /* the family's parameter, if that was fitted */
} kg_alternative;

/* How the size of the errors varies from place to place; see posterior/mixture/spread.h. */
typedef struct {
    double pool;     /* readings to a cell; 0 if the size is the same everywhere */
    double freedom;  /* of the prior for a place's variance */
    double reach;    /* the variance that it governs, over that of the innovations nearby */
    bool by_extents; /* distances are in units of the axes' extents, and not the kernel's lengths */
} kg_spread_rule;

/* What a fit learned. */
typedef struct {
    size_t count; /* of the rows that it moved */
    bool fitted[KG_MAX_ROWS];
    const double *information; /* Fisher's, in their θ: count × count */
    const double *limits;      /* the lower and the upper of each, at 95% */
    bool kernel_chosen;        /* by krigo, as none was stated */
    bool transform_chosen;
    bool family_chosen, min_chosen; /* and it is not the Gaussian, or not absent */

    kg_boxcox boxcox;
    const double *power_limits; /* two, or NULL */

    /* Behind the overall scale, if that was fitted and is not taken as known; or 0. */
    double freedom;
    /* The factor by which a shrunken variance was raised, unless taken as known; or 0. */
    double raised;
    size_t alternative_count; /* their weights leave the rest of 1 to the best model */
    const kg_alternative *alternatives;
    kg_spread_rule spread;

    const struct kg_joint_estimate *joint; /* of several variables, or NULL */
} kg_estimate;

/* The table's rows and any power, with their 95% limits, in the arena. The noise is among them only
 * if the spec has one sd. */
krigo_status kg_parameters_list(krigo_context *context, kg_arena *arena, const kg_parameters *table,
                                const kg_estimate *estimate, const krigo_model_spec *spec,
                                const krigo_parameter **list, size_t *count);

#endif
