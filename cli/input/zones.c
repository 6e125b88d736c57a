#include "input/zones.h"

#include "gis/gis.h"
#include "input/coordinates.h"
#include "input/covariates.h"
#include "input/probes.h"
#include "input/targets.h"
#include "io/made_table.h"

#include <math.h>
#include <string.h>

enum { MOST_ROWS = 10000000 };

static krigo_zone zone_of(cli_job *job, const cli_shape *shape) {
    krigo_ring *rings = CLI_NEW(job, krigo_ring, shape->count);
    for (size_t k = 0; k < shape->count; k++) {
        rings[k] =
            (krigo_ring){shape->paths[k].count, shape->paths[k].points, shape->paths[k].hole};
    }
    return (krigo_zone){shape->count, rings};
}

/* `centroids` gets two numbers a feature. */
static krigo_status measure(cli_job *job, const char *path, cli_zones *own, double *centroids) {
    krigo_zone *zones = CLI_NEW(job, krigo_zone, own->count);
    double *areas = CLI_NEW(job, double, own->count);
    own->zones = zones;
    own->areas = areas;
    for (size_t f = 0; f < own->count; f++) {
        zones[f] = zone_of(job, &own->shapes[f]);
        areas[f] = NAN;
        char *name = cli_format(job, "that is feature %zu of %s", f + 1, path);
        CLI_TRY(zones[f].ring_count
                    ? krigo_zone_measure(job->context, own->model->spec.geometry, &zones[f], name,
                                         &areas[f], centroids + 2 * f)
                    : KRIGO_OK);
        cli_release(job, name);
    }
    return KRIGO_OK;
}

static void make_table(cli_job *job, const char *path, const cli_polygon_layer *layer,
                       const cli_stack *times, cli_zones *own) {
    cli_table_maker maker = cli_table_maker_new(job, path);
    cli_field *fields = CLI_NEW(job, cli_field, layer->columns + 1);
    for (size_t j = 0; j < layer->columns; j++) {
        fields[j] = layer->fields[j];
        cli_make_column(job, &maker, fields[j].name, NULL);
    }
    if (times->count) {
        fields[layer->columns].type =
            times->time == KRIGO_TIME_DAYS ? CLI_FIELD_TEXT : CLI_FIELD_REAL;
        cli_make_column(job, &maker, times->name, NULL);
    }
    for (size_t row = 0; row < own->times * own->count; row++) {
        const size_t f = row % own->count;
        cli_make_row(job, &maker, f + 1);
        for (size_t j = 0; j < layer->columns; j++) {
            cli_make_cell(job, &maker, layer->cells[f * layer->columns + j]);
        }
        if (times->count) {
            cli_make_cell(
                job, &maker,
                cli_time_text(times->time, times->at[row / own->count], times->clock).text);
        }
    }
    own->table = maker.table;
    own->table->from_gis = true;
    own->fields = fields;
}

static krigo_status require_covariates(cli_job *job, const cli_zones *own) {
    const cli_model *model = own->model;
    for (size_t k = 0; k < model->spec.covariate_count; k++) {
        const cli_covariate *source = &model->covariates[k];
        if (!source->raster && cli_find_column(own->table, source->column) == CLI_NO_COLUMN) {
            return CLI_INVALID(job,
                               "The covariate '%s' is not known within the zones. Give it as a "
                               "raster, with --covariates %s=FILE.tif, or as an attribute of %s.",
                               source->column, model->spec.covariate_names[k], own->table->path);
        }
    }
    return KRIGO_OK;
}

/* A raster's are those at the centroids, and any may be missing. */
static krigo_status read_covariates(cli_job *job, const cli_zones *own, cli_batch *batch) {
    cli_model *model = own->model;
    krigo_covariate *covariates = CLI_NEW(job, krigo_covariate, model->spec.covariate_count);
    const cli_draft centroids = {batch->sites.count, (size_t *)batch->rows,
                                 (double *)batch->sites.coordinates};
    batch->sites.covariate_count = model->spec.covariate_count;
    batch->sites.covariates = covariates;
    for (size_t k = 0; k < model->spec.covariate_count; k++) {
        cli_covariate *source = &model->covariates[k];
        covariates[k].name = model->spec.covariate_names[k];
        CLI_TRY(cli_covariate_read(job, model, source->raster ? NULL : own->table, &centroids,
                                   source, &covariates[k]));
    }
    return KRIGO_OK;
}

/* The centroids that have every covariate. */
static krigo_sites probes_among(cli_job *job, krigo_sites sites) {
    size_t *complete = CLI_NEW(job, size_t, sites.count), count = 0;
    for (size_t i = 0; i < sites.count; i++) {
        complete[count] = i;
        count += krigo_site_has_covariates(&sites, i);
    }
    const krigo_sites known = cli_pick_sites(job, &sites, complete, count);
    cli_probes chosen = {0};
    cli_probes_add(job, &chosen, &known);
    return chosen.sites;
}

static cli_batch make_batch(cli_job *job, const cli_zones *own, const cli_stack *times,
                            const double *centroids) {
    const size_t d = own->model->spec.dimensions, span = own->table->rows;
    double *coordinates = CLI_NEW(job, double, span *d);
    size_t *rows = CLI_NEW(job, size_t, span), *lines = CLI_NEW(job, size_t, span), count = 0;
    for (size_t row = 0; row < span; row++) {
        const size_t f = row % own->count;
        memcpy(coordinates + count * d, centroids + 2 * f, 2 * sizeof *centroids);
        if (times->count) {
            coordinates[count * d + 2] = times->at[row / own->count];
        }
        rows[count] = row;
        lines[count] = f + 1;
        count += !isnan(own->areas[f]);
    }
    return (cli_batch){
        .sites = {.count = count, .dimensions = d, .coordinates = coordinates, .lines = lines},
        .rows = rows,
        .span = span};
}

krigo_status cli_zones_read(cli_job *job, cli_model *model, const cli_admission *limit,
                            const cli_zones **zones, cli_batch *batch, krigo_sites *probes) {
    const char *path = cli_text(job, "--zones");
    if (cli_place_axes(&model->spec) != 2) {
        return CLI_INVALID(job, "--zones are polygons, so they need two coordinates of place. In a "
                                "solid or along a line, use --block.");
    }
    cli_polygon_layer layer;
    cli_stack times = {0};
    CLI_TRY(cli_times_from_options(job, model, &times));
    CLI_TRY(cli_polygon_layer_read(job, path, &layer));
    cli_zones *own = CLI_NEW(job, cli_zones, 1);
    *own = (cli_zones){.model = model,
                       .count = layer.count,
                       .shapes = layer.shapes,
                       .times = cli_max(times.count, 1)};
    *zones = own;
    if (own->count * own->times > MOST_ROWS) {
        return CLI_INVALID(job,
                           "%zu zones at %zu times are more than the limit of %d rows. Take fewer.",
                           own->count, own->times, MOST_ROWS);
    }
    double *centroids = CLI_NEW(job, double, 2 * own->count);
    CLI_TRY(measure(job, path, own, centroids));
    size_t empty = 0;
    for (size_t f = 0; f < own->count; f++) {
        empty += isnan(own->areas[f]) != 0;
    }
    CLI_TRY(limit ? limit->admit(job, limit->data, (own->count - empty) * own->times) : KRIGO_OK);
    make_table(job, path, &layer, &times, own);
    CLI_TRY(require_covariates(job, own));
    *batch = make_batch(job, own, &times, centroids);
    if (empty > 0) {
        cli_note(job, "targets_left_out",
                 "%zu of the features in %s have no geometry, and get no result.", empty, path);
    }
    cli_say(job, "Targets", "%zu zone%s from %s", own->count, cli_plural(own->count), path);
    if (times.count) {
        cli_say(job, "", "at %zu time%s", times.count, cli_plural(times.count));
    }
    CLI_TRY(read_covariates(job, own, batch));
    *probes = probes_among(job, batch->sites);
    return KRIGO_OK;
}
