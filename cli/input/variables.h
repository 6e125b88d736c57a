/* Several variables: --value A,B,…. */
#ifndef CLI_INPUT_VARIABLES_H
#define CLI_INPUT_VARIABLES_H

#include "frame/options.h"
#include "io/table.h"

/* Sets the spec's variables from --value, unless the table has a column of that very name, and
 * their noise from --noise-sd. Refuses by name the options that do not go with several. */
krigo_status cli_read_variables(cli_job *job, const cli_table *table, krigo_model_spec *spec);

/* Every variable's cells, as cli_read_values() gives them. */
typedef struct {
    size_t count;
    double *values[KRIGO_MAX_VARIABLES];
    double *other_ends[KRIGO_MAX_VARIABLES];
} cli_variable_cells;

/* `*any` gets one of each row's values, or NaN if it has none. */
krigo_status cli_read_variable_cells(cli_job *job, const krigo_model_spec *spec,
                                     const cli_table *table, cli_variable_cells *cells,
                                     double **any);

bool cli_lacks_a_variable(const cli_variable_cells *cells, size_t row);

/* The readings in those cells at `sites`, which stand in these `rows`. They come variable by
 * variable, and the sample of each is the index of its site. */
krigo_readings cli_variable_readings(cli_job *job, const cli_variable_cells *cells,
                                     const krigo_sites *sites, const size_t *rows);

/* Each site once for each of the model's variables, one variable after another. */
krigo_sites cli_for_each_variable(cli_job *job, const krigo_model_spec *spec,
                                  const krigo_sites *sites);

/* The readings of the first variable, which pictures show; for one variable, all. */
const krigo_readings *cli_first_variable(cli_job *job, const krigo_model_spec *spec,
                                         const krigo_readings *readings);

/* The `count` names of one variable's results, for each: A_mean, A_sd, …, B_mean, …. */
const char *const *cli_name_by_variable(cli_job *job, const krigo_model_spec *spec,
                                        const char *const *names, size_t count);

static inline size_t cli_variable_count(const krigo_model_spec *spec) {
    return spec->variable_count ? spec->variable_count : 1;
}

#endif
