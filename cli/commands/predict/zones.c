#include "commands/predict/zones.h"

#include "base/rising.h"

#include <math.h>

/* The attribute `name`, or else `id`, or else the first of text, or else the feature's number. */
static const char *name_of(cli_job *job, const cli_zones *zones, size_t row) {
    const cli_table *table = zones->table;
    const bool timed = zones->model->spec.time != KRIGO_TIME_NONE;
    size_t column = cli_find_column(table, "name");
    column = column == CLI_NO_COLUMN ? cli_find_column(table, "id") : column;
    for (size_t j = 0; column == CLI_NO_COLUMN && j + timed < table->columns; j++) {
        column = zones->fields[j].type == CLI_FIELD_TEXT ? j : column;
    }
    const char *name = column == CLI_NO_COLUMN ? "" : cli_cell(table, row, column);
    name = *name && cli_is_utf8(name) ? cli_excerpt(job, name)
                                      : cli_format(job, "%zu", table->lines[row]);
    return zones->times > 1
               ? cli_format(job, "%s, %s", name, cli_cell(table, row, table->columns - 1))
               : name;
}

static int by_falling_mean(const void *data, size_t i, size_t j) {
    const double *means = data;
    const double x = isnan(means[i]) ? -INFINITY : means[i],
                 y = isnan(means[j]) ? -INFINITY : means[j];
    return (x < y) - (x > y);
}

/* The highest come first, as the page shows only so many. */
static void add_table(cli_job *job, const cli_columns *columns, size_t count, const char **names) {
    const krigo_predictions *p = &columns->predictions;
    size_t *order = CLI_NEW(job, size_t, count);
    double *of_total = CLI_NEW(job, double, count), *of_area = CLI_NEW(job, double, count);
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
        of_total[i] = p->sd[i] * columns->area[i];
        of_area[i] = p->share_above
                         ? columns->area[i] * fmax(p->share_upper[i] - p->share_lower[i], 0.04) / 4
                         : 0;
    }
    cli_sort_indices(job, order, count, by_falling_mean, p->mean);
    const char *limit = cli_format(job, "%s", cli_shortest(p->threshold).text);
    report_column all[] = {
        {"Zone", names, NULL, NULL},
        {"Area", NULL, columns->area, NULL},
        {"Mean", NULL, p->mean, p->sd},
        {"from", NULL, p->lower, p->sd},
        {"to", NULL, p->upper, p->sd},
        {"Total", NULL, columns->totals[0], of_total},
        {cli_format(job, "Area above %s", limit), NULL, columns->areas_above[0], of_area},
        {"from", NULL, columns->areas_above[1], of_area},
        {"to", NULL, columns->areas_above[2], of_area}};
    for (report_column *c = all; c < all + CLI_LENGTH(all); c++) {
        c->texts = cli_pick(job, c->texts, sizeof(char *), order, count);
        c->numbers = cli_pick(job, c->numbers, sizeof(double), order, count);
        c->errors = cli_pick(job, c->errors, sizeof(double), order, count);
    }
    report_add_table(
        job->page, &(report_table){"Zones",
                                   "The highest means come first, each with its 95% interval. The "
                                   "total is the mean times the area, which is in the coordinates' "
                                   "units squared, or on the globe in km².",
                                   count, CLI_LENGTH(all) - (p->share_above ? 0 : 3), all});
}

void cli_show_zones(cli_job *job, const cli_targets *targets, const cli_columns *columns,
                    field_map *map) {
    const cli_batch *batch = &targets->batch;
    const krigo_predictions *p = &columns->predictions;
    const size_t count = map || job->page ? batch->sites.count : 0;
    const char **names = CLI_NEW(job, const char *, count);
    map_zone *shown = CLI_NEW(job, map_zone, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = name_of(job, targets->zones, batch->rows[i]);
        shown[i] = (map_zone){targets->zones->shapes[batch->sites.lines[i] - 1],
                              names[i],
                              p->mean[i],
                              p->sd[i],
                              p->lower[i],
                              p->upper[i],
                              p->share_above ? p->share_above[i] : NAN,
                              columns->area[i]};
    }
    field_map_add_zones(map, shown, count, p->share_above ? p->threshold : NAN);
    if (job->page) {
        add_table(job, columns, count, names);
    }
}
