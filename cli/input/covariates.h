/* A covariate's values at some sites, from a column or a raster. */
#ifndef CLI_INPUT_COVARIATES_H
#define CLI_INPUT_COVARIATES_H

#include "input/model.h"

/* Sites whose covariates are still to be read. */
typedef struct {
    size_t count;
    size_t *rows; /* in the table, if there is one */
    double *coordinates;
} cli_draft;

/* Whether `table`, which may be NULL, has a column that comes before this source's raster. */
bool cli_has_own_column(const cli_model *model, const cli_table *table,
                        const cli_covariate *source);

/* Fills `out`, which has its name. Where there is no value, a number is NaN and a label NULL.
 * `table` is NULL for bare coordinates. */
krigo_status cli_covariate_read(cli_job *job, const cli_model *model, const cli_table *table,
                                const cli_draft *sites, cli_covariate *source,
                                krigo_covariate *out);

#endif
