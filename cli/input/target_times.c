/* From --times to the times of a grid. */
#include "input/targets.h"

#include "base/rising.h"

#include <math.h>
#include <string.h>

enum { MOST_TIMES = 100000 };

/* Dates are in seconds, so that steps land on the very doubles that the readings have. */
static double parse(const krigo_time_axis *axis, const char *text) {
    double number = NAN;
    return axis->kind == KRIGO_TIME_DAYS      ? cli_seconds_on_axis(axis, text)
           : krigo_parse_plain(text, &number) ? number
                                              : NAN;
}

static krigo_status read_one(cli_job *job, const krigo_time_axis *axis, const char *text,
                             double *time) {
    *time = parse(axis, text);
    return !isnan(*time)
               ? KRIGO_OK
               : CLI_INVALID(job, "In --times, '%s' is not a %s.", cli_excerpt(job, text),
                             axis->kind == KRIGO_TIME_DAYS
                                 ? "date, as the model's times are. Write 2024-01-31,2024-02-29 or "
                                   "2024-01-01/2024-01-31/1d"
                                 : "number, as the model's times are. Write 1,5,10 or 0/100/10");
}

/* FROM and TO may hold slashes themselves, but as many as each other. */
static krigo_status read_range(cli_job *job, const krigo_time_axis *axis, size_t slashes,
                               double **times, size_t *count) {
    const bool dates = axis->kind == KRIGO_TIME_DAYS;
    char *text = cli_format(job, "%s", cli_text(job, "--times"));
    char *last = strrchr(text, '/');
    char *middle = strchr(text, '/');
    for (size_t k = 1; k < slashes / 2; k++) {
        middle = strchr(middle + 1, '/');
    }
    *middle = *last = '\0';
    double from = NAN, to = NAN;
    CLI_TRY(read_one(job, axis, text, &from));
    CLI_TRY(read_one(job, axis, middle + 1, &to));
    const double step = krigo_parse_duration(last + 1, dates);
    if (isnan(step)) {
        return CLI_INVALID(job, "In --times, the step is '%s'. Give %s.",
                           cli_excerpt(job, last + 1),
                           dates ? "a length such as 30s, 10min, 6h or 1d"
                                 : "a number above 0, as the times are numbers");
    }
    if (to < from) {
        return CLI_INVALID(job,
                           "--times ends before it starts. Give FROM/TO/STEP, earliest first.");
    }
    const double steps = floor((to - from) / step + 1e-9); /* TO counts in spite of rounding */
    *count = (size_t)fmin(steps, MOST_TIMES) + 1;
    *times = CLI_NEW(job, double, *count);
    for (size_t k = 0; k < *count; k++) {
        (*times)[k] = cli_stepped(from, (double)k, step);
    }
    return KRIGO_OK;
}

static krigo_status read_list(cli_job *job, const krigo_time_axis *axis, double **times,
                              size_t *count) {
    const char *text = cli_text(job, "--times");
    const char **items = &text;
    *count = isnan(parse(axis, text)) ? cli_list(job, "--times", &items) : 1;
    *times = CLI_NEW(job, double, *count);
    for (size_t k = 0; k < *count; k++) {
        CLI_TRY(read_one(job, axis, items[k], *times + k));
    }
    return KRIGO_OK;
}

krigo_status cli_times_from_options(cli_job *job, const cli_model *model, cli_stack *stack) {
    const krigo_time_axis *axis = &model->time;
    const char *text = cli_text(job, "--times");
    if (!model->spec.time) {
        return text ? CLI_INVALID(job, "--times needs a model with a time. Name its column with "
                                       "--time, or drop --times.")
                    : KRIGO_OK;
    }
    if (!text) {
        return CLI_INVALID(
            job,
            "The model has a time, so the targets need one too. Give --times A,B,... "
            "or --times FROM/TO/STEP, as in %s.",
            axis->kind == KRIGO_TIME_DAYS ? "2024-01-01/2024-01-31/1d" : "0/100/10");
    }
    size_t slashes = 0, count = 0;
    for (const char *c = text; *c; c++) {
        slashes += *c == '/';
    }
    double *at = NULL;
    const bool range =
        slashes > 0 && slashes % 2 == 0 && !strchr(text, ',') && isnan(parse(axis, text));
    CLI_TRY(range ? read_range(job, axis, slashes, &at, &count)
                  : read_list(job, axis, &at, &count));
    if (count > MOST_TIMES) {
        return CLI_INVALID(job, "--times gives more than the limit of %d. Take a longer step.",
                           MOST_TIMES);
    }
    cli_sort(at, count);
    *stack = (cli_stack){.name = model->spec.coordinate_names[model->spec.dimensions - 1],
                         .count = count,
                         .at = at,
                         .time = axis->kind};
    for (size_t k = 0; k < count; k++) {
        at[k] /= axis->kind == KRIGO_TIME_DAYS ? KRIGO_SECONDS_A_DAY : 1;
        stack->clock = stack->clock || at[k] != floor(at[k]);
        if (k > 0 && at[k] == at[k - 1]) {
            return CLI_INVALID(job, "--times has %s twice. Give it once.",
                               cli_time_text(axis->kind, at[k], false).text);
        }
    }
    return KRIGO_OK;
}
