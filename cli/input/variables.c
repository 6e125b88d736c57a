#include "input/variables.h"

#include "frame/command.h"
#include "input/groups.h"
#include "input/values.h"

#include <math.h>

static krigo_status read_noise(cli_job *job, krigo_model_spec *spec) {
    const char **items = NULL;
    const size_t count = cli_list(job, "--noise-sd", &items);
    if (count < 2) {
        return KRIGO_OK;
    }
    if (count != spec->variable_count) {
        return CLI_INVALID(job,
                           "--noise-sd has %zu numbers, for %zu variable%s. Give one, or one for "
                           "each column of --value; a decimal mark is a point, as in 0.5.",
                           count, cli_variable_count(spec), cli_plural(cli_variable_count(spec)));
    }
    double *sds = CLI_NEW(job, double, count);
    for (size_t v = 0; v < count; v++) {
        krigo_parse_plain(items[v], &sds[v]);
    }
    spec->noise_sds = sds;
    return KRIGO_OK;
}

krigo_status cli_read_variables(cli_job *job, const cli_table *table, krigo_model_spec *spec) {
    static const char *const refused[] = {"--censored", "--interval"};
    const char *value = cli_text(job, "--value");
    if (value && job->command->takes_variables) {
        const char **names = NULL;
        const bool whole = table && cli_find_column(table, value) != CLI_NO_COLUMN;
        const size_t count = whole ? 1 : cli_list(job, "--value", &names);
        spec->variable_count = count > 1 ? count : 0;
        spec->variable_names = count > 1 ? names : NULL;
        spec->value_name = names ? names[0] : spec->value_name;
    }
    if (spec->variable_count && !job->command->takes_variables) {
        return CLI_INVALID(job, "%s does not go with several variables. Use a model of one.",
                           job->command->name);
    }
    for (size_t k = 0; spec->variable_count && k < CLI_LENGTH(refused); k++) {
        if (cli_given(job, refused[k])) {
            return CLI_INVALID(job,
                               "%s does not go with several variables. Drop it, or name one "
                               "variable with --value.",
                               refused[k]);
        }
    }
    return read_noise(job, spec);
}

krigo_status cli_read_variable_cells(cli_job *job, const krigo_model_spec *spec,
                                     const cli_table *table, cli_variable_cells *cells,
                                     double **any) {
    cells->count = spec->variable_count;
    *any = CLI_NEW(job, double, table->rows);
    for (size_t v = 0; v < spec->variable_count; v++) {
        krigo_model_spec own = *spec;
        own.value_name = spec->variable_names[v];
        CLI_TRY(cli_read_values(job, &own, table, &cells->values[v], &cells->other_ends[v]));
        for (size_t u = 0; u < v; u++) {
            if (cli_find_column(table, spec->variable_names[u]) ==
                cli_find_column(table, own.value_name)) {
                return CLI_INVALID(job, "--value names the column '%s' twice. Name it once.",
                                   own.value_name);
            }
        }
        for (size_t row = 0; row < table->rows; row++) {
            (*any)[row] = v == 0 || isnan((*any)[row]) ? cells->values[v][row] : (*any)[row];
        }
    }
    return KRIGO_OK;
}

bool cli_lacks_a_variable(const cli_variable_cells *cells, size_t row) {
    bool lacks = false;
    for (size_t v = 0; v < cells->count; v++) {
        lacks |= isnan(cells->values[v][row]) != 0;
    }
    return lacks;
}

krigo_readings cli_variable_readings(cli_job *job, const cli_variable_cells *cells,
                                     const krigo_sites *sites, const size_t *rows) {
    const size_t most = cells->count * sites->count;
    size_t *variables = CLI_NEW(job, size_t, most), *samples = CLI_NEW(job, size_t, most), n = 0;
    double *values = CLI_NEW(job, double, most), *others = CLI_NEW(job, double, most);
    bool censored = false;
    for (size_t k = 0; k < most; k++) {
        const size_t v = variables[n] = k / sites->count, i = samples[n] = k % sites->count;
        values[n] = cells->values[v][rows[i]];
        others[n] = cells->other_ends[v] ? cells->other_ends[v][rows[i]] : values[n];
        censored |= !isnan(values[n]) && others[n] != values[n];
        n += !isnan(values[n]);
    }
    krigo_readings readings = {.sites = cli_pick_sites(job, sites, samples, n),
                               .values = values,
                               .other_ends = censored ? others : NULL};
    readings.sites.variables = variables;
    readings.sites.samples = samples;
    return readings;
}

krigo_sites cli_for_each_variable(cli_job *job, const krigo_model_spec *spec,
                                  const krigo_sites *sites) {
    const size_t count = spec->variable_count * sites->count;
    if (count == 0) {
        return *sites;
    }
    size_t *variables = CLI_NEW(job, size_t, count), *samples = CLI_NEW(job, size_t, count);
    for (size_t k = 0; k < count; k++) {
        variables[k] = k / sites->count;
        samples[k] = k % sites->count;
    }
    krigo_sites all = cli_pick_sites(job, sites, samples, count);
    all.variables = variables;
    all.samples = samples;
    return all;
}

const krigo_readings *cli_first_variable(cli_job *job, const krigo_model_spec *spec,
                                         const krigo_readings *readings) {
    if (!spec->variable_count) {
        return readings;
    }
    krigo_readings *first = CLI_NEW(job, krigo_readings, 1);
    *first = *readings;
    while (first->sites.count > 0 && first->sites.variables[first->sites.count - 1] > 0) {
        first->sites.count--;
    }
    cli_say(job, "Picture", "of %s, the first variable", spec->variable_names[0]);
    return first;
}

const char *const *cli_name_by_variable(cli_job *job, const krigo_model_spec *spec,
                                        const char *const *names, size_t count) {
    const char **all = CLI_NEW(job, const char *, (spec->variable_count * count));
    for (size_t k = 0; k < spec->variable_count * count; k++) {
        all[k] = cli_format(job, "%s_%s", spec->variable_names[k / count], names[k % count]);
    }
    return spec->variable_count ? all : names;
}
