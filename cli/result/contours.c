/* A grid's result as contour lines of its first number, which is the mean. */
#include "result/format.h"

#include "gis/contours.h"
#include "io/dates.h"
#include "io/output.h"
#include "report/look.h"
#include "report/scale.h"
#include "result/figure_options.h"

#include <strings.h>

typedef struct {
    cli_job *job;
    cli_features features;
    cli_field fields[1 + CLI_STACKS]; /* the level, and the slice's place in each stack */
    cli_numeral dates[CLI_STACKS];
    cli_tracer *tracer; /* of the current slice */
    krigo_status status;
    scale range;
    size_t lines;
} contours;

static void take_line(void *data, double level, const cli_path *line) {
    contours *c = data;
    c->fields[0].number = level;
    c->lines++;
    if (c->status == KRIGO_OK) {
        c->status = c->features.add(c->job, &c->features, &(cli_shape){1, line});
    }
}

static void start_slice(contours *c, const cli_grid *grid, size_t slice) {
    cli_field *field = c->fields + 1;
    for (size_t s = 0; s < CLI_STACKS; s++) {
        const cli_stack *stack = &grid->stacks[s];
        if (stack->count == 0) {
            continue;
        }
        const size_t k = cli_slice_index(grid, slice, s);
        if (stack->labels) {
            field->text = stack->labels[k];
        } else if (field->type == CLI_FIELD_TEXT) {
            c->dates[s] = cli_time_text(stack->time, stack->at[k], stack->clock);
            field->text = c->dates[s].text;
        } else {
            field->number = stack->at[k];
        }
        field++;
    }
    cli_tracer_free(c->tracer);
    c->tracer = cli_tracer_new(&(cli_tracing){.levels = look_of_figures()->contours,
                                              .columns = grid->columns,
                                              .rows = grid->rows,
                                              .corner = {grid->west, grid->north},
                                              .cell = {grid->width, -grid->height},
                                              .take = take_line,
                                              .data = c});
}

static krigo_status put_band(cli_job *job, const cli_result *result, const cli_band *band) {
    contours *c = result->state;
    const cli_grid *grid = result->layout.grid;
    if (band->column > 0) {
        return KRIGO_OK;
    }
    for (size_t cell = 0; cell < band->rows * grid->columns; cell++) {
        scale_include(&c->range, band->cells[cell]);
    }
    CLI_TRY(cli_require_levels(job, c->range.low, c->range.high, CLI_MOST_LEVELS));
    if (band->first_row == 0) {
        start_slice(c, grid, band->slice);
    }
    for (size_t row = 0; row < band->rows && c->status == KRIGO_OK; row++) {
        if (!c->tracer || !cli_tracer_feed(c->tracer, band->cells + row * grid->columns)) {
            cli_out_of_memory(job);
        }
    }
    return c->status;
}

static krigo_status write_rows(cli_job *job, const cli_rows *rows) {
    return cli_write_bands(job, rows, put_band);
}

static krigo_status finish(cli_job *job, cli_result *result) {
    contours *c = result->state;
    cli_say(job, "Contours", "%zu line%s of %s, which runs from %.4g to %.4g", c->lines,
            cli_plural(c->lines), result->layout.names[0], c->range.low, c->range.high);
    if (c->lines == 0) {
        cli_note(job, "contours_empty",
                 "The file has no lines: %s runs from %.4g to %.4g, and crosses no level between "
                 "neighbouring cells. Give levels in that range, or smaller cells.",
                 result->layout.names[0], c->range.low, c->range.high);
    }
    return c->features.finish(job, &c->features);
}

static void release(void *state) { cli_tracer_free(((contours *)state)->tracer); }

static const char *free_name(cli_job *job, const cli_features *features, const char *name) {
    for (size_t j = 0; j < features->count; j++) {
        if (strcasecmp(features->fields[j].name, name) == 0) {
            return free_name(job, features, cli_format(job, "%s_input", name));
        }
    }
    return name;
}

krigo_status cli_open_contours(cli_job *job, cli_result *result) {
    contours *c = CLI_NEW(job, contours, 1);
    *c = (contours){
        .job = job,
        .features = {.count = 1, .fields = c->fields, .kind = CLI_LINES, .layer = "contours"},
        .fields = {{.name = "level", .type = CLI_FIELD_REAL}},
        .range = EMPTY_SCALE};
    cli_defer(job, release, c);
    for (size_t s = 0; s < CLI_STACKS; s++) {
        const cli_stack *stack = &result->layout.grid->stacks[s];
        const bool text = stack->labels || stack->time == KRIGO_TIME_DAYS;
        if (stack->count > 0) {
            c->fields[c->features.count] =
                (cli_field){.name = free_name(job, &c->features, stack->name),
                            .type = text ? CLI_FIELD_TEXT : CLI_FIELD_REAL};
            c->features.count++;
        }
    }
    result->state = c;
    result->write = write_rows;
    result->close = finish;
    return cli_has_ending(job->result->path, ".gpkg") ? cli_start_geopackage(job, &c->features)
                                                      : cli_start_geojson(job, &c->features);
}
