#include "input/values.h"

#include "frame/command.h"

#include <math.h>
#include <string.h>
#include <strings.h>

const cli_option_group cli_reading_options = {
    "What the readings are (cells such as <0.5 and >100 are censored)",
    (const cli_option[]){
        {"--family", "NAME", CLI_TEXT,
         "gaussian, student (for wild readings; student(df=4) fixes its degrees), poisson, negbin "
         "or binomial. Default: gaussian; but if no kernel, noise or known mean is stated, 0 and 1 "
         "are presence, a pile of zeros is a minimum, and wild readings get student."},
        {"--exposure", "COL", CLI_TEXT, "The time or area behind each count; results are rates."},
        {"--trials", "COL", CLI_TEXT, "For binomial: how many were tried. Default: 1."},
        {"--censored", "COL", CLI_TEXT,
         "Where it is 1, true or yes, the value is a detection limit."},
        {"--interval", "LOW,HIGH", CLI_TEXT,
         "In place of --value: each reading lies between two columns; an empty cell is no limit."},
        {"--min", "X", CLI_NUMBER,
         "The quantity cannot be less; a reading of X is at or beyond it."},
        {"--max", "X", CLI_NUMBER, "Likewise, it cannot be more."},
        {0}}};

krigo_status cli_read_family(cli_job *job, krigo_model_spec *spec) {
    spec->has_min = cli_given(job, "--min");
    spec->has_max = cli_given(job, "--max");
    spec->min = cli_number(job, "--min", 0);
    spec->max = cli_number(job, "--max", 0);
    spec->family = job->command->may_transform ? KRIGO_FAMILY_CHOOSE : KRIGO_FAMILY_GAUSSIAN;
    return cli_given(job, "--family")
               ? krigo_read_family(job->context, cli_text(job, "--family"), spec)
               : KRIGO_OK;
}

krigo_status cli_name_value_columns(cli_job *job, krigo_model_spec *spec) {
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--value", "--interval", NULL}));
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--censored", "--interval", NULL}));
    const bool binomial = spec->family == KRIGO_FAMILY_BINOMIAL;
    if (cli_given(job, "--trials") && !binomial) {
        return CLI_INVALID(job, "--trials goes with --family binomial.");
    }
    if (cli_given(job, "--exposure") && (binomial || !krigo_family_counts(spec->family))) {
        return CLI_INVALID(job, "--exposure goes with --family poisson or negbin.");
    }
    const char **ends = NULL;
    if (cli_given(job, "--interval") && cli_list(job, "--interval", &ends) != 2) {
        return CLI_INVALID(job, "--interval takes two columns, as in low,high, not '%s'.",
                           cli_excerpt(job, cli_text(job, "--interval")));
    }
    const char *value = ends ? ends[0] : cli_text(job, "--value");
    if (value && !(spec->value_name && strcasecmp(value, spec->value_name) == 0 && !ends)) {
        spec->upper_name = ends ? ends[1] : NULL;
        spec->censored_name = NULL; /* a saved model's flags are those of its own column */
    }
    if (spec->upper_name && cli_given(job, "--censored")) {
        return CLI_INVALID(job, "The model's readings are intervals, which take no --censored. "
                                "Drop it, or name a column with --value.");
    }
    spec->value_name = value ? value : spec->value_name;
    const char *exposure = cli_text(job, binomial ? "--trials" : "--exposure");
    spec->exposure_name = exposure ? exposure : spec->exposure_name;
    spec->censored_name =
        cli_given(job, "--censored") ? cli_text(job, "--censored") : spec->censored_name;
    return KRIGO_OK;
}

/* −1 for a detection limit, 1 for an upper one, and 0 for a plain reading. A sign in the value's
 * own cell stands. */
static krigo_status read_flag(cli_job *job, const cli_table *table, size_t row, size_t column,
                              int *side) {
    const char *cell = cli_cell(table, row, column);
    int flag = 0;
    if (!krigo_parse_flag(cell, &flag)) {
        return CLI_INVALID(job,
                           "%s: '%s' does not say whether the value is a detection limit. Write 1, "
                           "true, yes or < if it is, and else 0, false, no or nothing.",
                           cli_cell_place(job, table, row, column), cli_excerpt(job, cell));
    }
    *side = *side ? *side : flag;
    return KRIGO_OK;
}

/* An end may be empty, or infinite as R and NumPy write it. */
static krigo_status read_end(cli_job *job, const cli_table *table, size_t row, size_t column,
                             bool lower, double *end) {
    const char *cell = cli_cell(table, row, column);
    const char *word = cell + (*cell == '-' || *cell == '+');
    *end = NAN;
    return (strcasecmp(word, "inf") == 0 || strcasecmp(word, "infinity") == 0) &&
                   lower == (*cell == '-')
               ? KRIGO_OK
               : cli_cell_number(job, table, row, column, true, end);
}

static krigo_status read_interval(cli_job *job, const cli_table *table, size_t row,
                                  const size_t columns[2], double *value, double *other) {
    double low = NAN, high = NAN;
    CLI_TRY(read_end(job, table, row, columns[0], true, &low));
    CLI_TRY(read_end(job, table, row, columns[1], false, &high));
    return krigo_read_intervals(job->context, table->path, 1, table->lines + row, &low, &high,
                                value, other);
}

static bool holds_answers(cli_job *job, const cli_table *table, size_t column) {
    const char **cells = CLI_NEW(job, const char *, table->rows);
    for (size_t row = 0; row < table->rows; row++) {
        cells[row] = cli_cell(table, row, column);
    }
    const bool answers = krigo_holds_answers(table->rows, cells);
    cli_release(job, cells);
    return answers;
}

static krigo_status read_cell(cli_job *job, const cli_table *table, size_t row,
                              const size_t columns[2], bool answers, double *value, double *other) {
    int side = 0;
    *value = answers ? krigo_parse_answer(cli_cell(table, row, columns[0])) : NAN;
    CLI_TRY(isnan(*value) ? cli_cell_reading(job, table, row, columns[0], value, &side) : KRIGO_OK);
    CLI_TRY(columns[1] != CLI_NO_COLUMN ? read_flag(job, table, row, columns[1], &side) : KRIGO_OK);
    if (side != 0 && isnan(*value)) {
        return CLI_INVALID(job, "%s is marked as censored, but is empty. Put its limit there.",
                           cli_cell_place(job, table, row, columns[0]));
    }
    *other = side ? side * (double)INFINITY : *value;
    return KRIGO_OK;
}

static void warn_of_unused_flags(cli_job *job, const cli_table *table, const char *value,
                                 const double *values, const double *others) {
    for (size_t column = 0; column < table->columns; column++) {
        const bool likely = krigo_names_flags(table->names[column], value) ||
                            krigo_names_flags(cli_column_stem(table, column), value);
        bool set = false;
        for (size_t row = 0; likely && !set && row < table->rows; row++) {
            int side = 0;
            set = values[row] == others[row] &&
                  krigo_parse_flag(cli_cell(table, row, column), &side) && side < 0;
        }
        if (set) {
            cli_note(job, "flags_unused",
                     "The column '%s' seems to mark detection limits, yet they are taken as plain "
                     "values. Name it with --censored, or if it means something else, rename it.",
                     table->names[column]);
        }
    }
}

/* A saved model's column of flags may be absent, as the cells can say the same. */
krigo_status cli_read_values(cli_job *job, const krigo_model_spec *spec, const cli_table *table,
                             double **values, double **other_ends) {
    const char *second = spec->upper_name ? spec->upper_name : spec->censored_name;
    size_t columns[2] = {0, CLI_NO_COLUMN};
    CLI_TRY(cli_column(job, table, spec->value_name, &columns[0]));
    if (second && (spec->upper_name || cli_given(job, "--censored") ||
                   cli_find_column(table, second) != CLI_NO_COLUMN)) {
        CLI_TRY(cli_column(job, table, second, &columns[1]));
    }
    double *own = *values = CLI_NEW(job, double, table->rows);
    double *others = CLI_NEW(job, double, table->rows);
    const bool answers = holds_answers(job, table, columns[0]);
    bool censored = false;
    for (size_t row = 0; row < table->rows; row++) {
        CLI_TRY(spec->upper_name
                    ? read_interval(job, table, row, columns, &own[row], &others[row])
                    : read_cell(job, table, row, columns, answers, &own[row], &others[row]));
        censored |= !isnan(own[row]) && own[row] != others[row];
    }
    if (!second) {
        warn_of_unused_flags(job, table, cli_column_stem(table, columns[0]), own, others);
    }
    *other_ends = censored ? others : NULL;
    if (!censored) {
        cli_release(job, others);
    }
    return KRIGO_OK;
}
