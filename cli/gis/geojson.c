/* GeoJSON as RFC 7946 has it, in longitude and latitude. GDAL's writer may drop a last digit. */
#include "gis/crs.h"
#include "gis/features.h"
#include "io/number.h"
#include "io/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    void *transform;
    bool degrees; /* of the job's system */
    bool started;
    double *points; /* room for a path */
} geojson;

static void write_text(cli_job *job, const char *text) {
    json_t *value = cli_json_text(text);
    if (!value) {
        cli_out_of_memory(job);
    }
    json_dumpf(value, job->result->stream, JSON_ENCODE_ANY);
    json_decref(value);
}

static bool is_json(const char *text) {
    json_t *value = json_loads(text, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL);
    json_decref(value);
    return value != NULL;
}

static void write_value(cli_job *job, const cli_field *field) {
    FILE *stream = job->result->stream;
    const char *text = field->text;
    if (!text) {
        fputs(isfinite(field->number) ? cli_shortest(field->number).text : "null", stream);
    } else if (field->type == CLI_FIELD_BOOLEAN) {
        fputs(*text == '0' ? "false" : "true", stream);
    } else if (field->type == CLI_FIELD_INTEGER) {
        fprintf(stream, "%lld", strtoll(text, NULL, 10));
    } else if ((field->type == CLI_FIELD_JSON ||
                (field->type == CLI_FIELD_MIXED && *text != '"')) &&
               is_json(text)) {
        fputs(text, stream);
    } else {
        write_text(job, text);
    }
}

static void write_point(FILE *stream, const double point[2]) {
    fprintf(stream, "[%s,%s]", cli_shortest(point[0]).text, cli_shortest(point[1]).text);
}

/* A ring is closed, and runs anticlockwise unless it is a hole. */
static void write_points(FILE *stream, const cli_path *path, bool ring) {
    const size_t count = path->count;
    const bool backwards = ring && (cli_ring_area(path->points, count) > 0) == path->hole;
    const double *last = path->points + 2 * (count - 1);
    const bool open = ring && (last[0] != path->points[0] || last[1] != path->points[1]);
    for (size_t i = 0; i < count + open; i++) {
        fputc(i > 0 ? ',' : '[', stream);
        write_point(stream, path->points + 2 * (backwards ? count - 1 - i % count : i % count));
    }
    fputc(']', stream);
}

/* A path that crosses the 180th meridian runs on past it. A hole stays in the same turn
 * of the globe as its outer ring, whose `middle` longitude that has left. */
static krigo_status write_path(cli_job *job, const cli_features *features, const cli_path *path,
                               double *middle) {
    geojson *state = features->state;
    const bool ring = features->kind == CLI_POLYGONS;
    double *at = CLI_RESERVE(job, state->points, 2 * (path->count + 3));
    memcpy(at, path->points, 2 * path->count * sizeof *at);
    if (!cli_reproject(state->transform, at, path->count)) {
        const double *bad = path->points;
        for (const double *moved = at; !isnan(*moved); moved += 2) {
            bad += 2;
        }
        return CLI_INVALID(job, "The point %g, %g has no longitude and latitude. Check --crs.",
                           bad[0], bad[1]);
    }
    size_t count = path->count;
    if (features->kind == CLI_POINTS) {
        write_point(job->result->stream, (double[]){remainder(at[0], 360), at[1]});
        return KRIGO_OK;
    }
    if (ring) {
        memcpy(at + 2 * count, at, 2 * sizeof *at);
        count += at[2 * count - 2] != at[0] || at[2 * count - 1] != at[1];
    }
    for (size_t i = 0; state->degrees && i < count; i++) {
        at[2 * i] -= 360 * round((at[2 * i] - path->points[2 * (i % path->count)]) / 360);
    }
    count = state->degrees ? count : cli_unwrap(at, count, ring);
    double west = at[0];
    double east = at[0];
    for (size_t i = 0; i < count; i++) {
        west = fmin(west, at[2 * i]);
        east = fmax(east, at[2 * i]);
    }
    const double turns = round(((west + east) / 2 - (path->hole ? *middle : 0)) / 360);
    *middle = path->hole ? *middle : (west + east) / 2 - 360 * turns;
    for (size_t i = 0; i < count; i++) {
        at[2 * i] -= 360 * turns;
    }
    write_points(job->result->stream, &(cli_path){count, at, path->hole}, ring);
    return KRIGO_OK;
}

static krigo_status write_geometry(cli_job *job, const cli_features *features,
                                   const cli_shape *shape) {
    static const char *const types[] = {"Point", "LineString", "Polygon"};
    FILE *stream = job->result->stream;
    const bool rings = features->kind == CLI_POLYGONS;
    size_t parts = 0;
    double middle = 0;
    for (size_t i = 0; i < shape->count; i++) {
        parts += !shape->paths[i].hole;
    }
    if (parts == 0) {
        fputs("null", stream);
        return KRIGO_OK;
    }
    fprintf(stream, "{\"type\":\"%s%s\",\"coordinates\":%s%s", parts > 1 ? "Multi" : "",
            types[features->kind], parts > 1 ? "[" : "", rings ? "[" : "");
    for (size_t i = 0; i < shape->count; i++) {
        fputs(i == 0 ? "" : rings && !shape->paths[i].hole ? "],[" : ",", stream);
        CLI_TRY(write_path(job, features, &shape->paths[i], &middle));
    }
    fprintf(stream, "%s%s}", rings ? "]" : "", parts > 1 ? "]" : "");
    return KRIGO_OK;
}

static krigo_status add(cli_job *job, cli_features *features, const cli_shape *shape) {
    geojson *state = features->state;
    FILE *stream = job->result->stream;
    fprintf(stream, "%s\n{\"type\":\"Feature\",\"geometry\":", state->started ? "," : "");
    CLI_TRY(write_geometry(job, features, shape));
    fputs(",\"properties\":{", stream);
    state->started = true;
    for (size_t j = 0; j < features->count; j++) {
        const cli_field *field = &features->fields[j];
        fputs(j > 0 ? "," : "", stream);
        write_text(job, field->name);
        fputc(':', stream);
        write_value(job, field);
    }
    fputc('}', stream);
    for (const cli_field *field = features->fields; field < features->fields + features->count;
         field++) {
        if (field->is_key && field->text) {
            fputs(",\"id\":", stream);
            write_value(job, field);
        }
    }
    fputc('}', stream);
    return ferror(stream) ? cli_output_check(job, job->result) : KRIGO_OK;
}

static krigo_status finish(cli_job *job, cli_features *features) {
    (void)features;
    fputs("\n]}\n", job->result->stream);
    return KRIGO_OK;
}

krigo_status cli_start_geojson(cli_job *job, cli_features *features) {
    if (!job->space.crs) {
        return CLI_INVALID(job, "GeoJSON holds longitude and latitude. Give the coordinates' "
                                "reference system with --crs, or let -o end in .gpkg or .csv.");
    }
    geojson *state = CLI_NEW(job, geojson, 1);
    features->add = add;
    features->finish = finish;
    features->state = state;
    CLI_TRY(cli_crs_is_geographic(job, &state->degrees));
    fputs("{\"type\":\"FeatureCollection\",\"features\":[", job->result->stream);
    return cli_crs_transform(job, job->space.crs, CLI_WGS84, &state->transform);
}
