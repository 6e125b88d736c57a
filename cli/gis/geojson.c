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

static void write_point(FILE *stream, const double point[2], double turns) {
    fprintf(stream, "[%s,%s]", cli_shortest(point[0] - 360 * turns).text,
            cli_shortest(point[1]).text);
}

/* It is closed, and runs anticlockwise unless it is a hole. */
static void write_ring(FILE *stream, const cli_path *ring) {
    const size_t count = ring->count;
    const bool backwards = (cli_ring_area(ring->points, count) > 0) == ring->hole;
    const double *last = ring->points + 2 * (count - 1);
    const bool open = last[0] != ring->points[0] || last[1] != ring->points[1];
    for (size_t i = 0; i < count + open; i++) {
        fputc(i > 0 ? ',' : '[', stream);
        write_point(stream, ring->points + 2 * (backwards ? count - 1 - i % count : i % count), 0);
    }
    fputc(']', stream);
}

/* The whole turns of the globe by which a piece of a line starts too far east. */
static double turns_of(const double *piece) {
    return round((piece[0] + 1e-6 * (piece[2] - piece[0])) / 360);
}

static bool crosses_meridian(const cli_path *line) {
    bool crosses = false;
    for (size_t i = 0; i < line->count; i++) {
        crosses = crosses || fabs(line->points[2 * i]) > 180;
    }
    return crosses;
}

/* As several lines, if it crosses the 180th meridian. */
static void write_line(FILE *stream, const cli_path *line) {
    double turns = line->count > 1 ? turns_of(line->points) : 0;
    fputc('[', stream);
    write_point(stream, line->points, turns);
    for (const double *at = line->points + 2; at < line->points + 2 * line->count; at += 2) {
        if (fabs(at[0] - 360 * turns) > 180) {
            const double way = copysign(1, at[0] - at[-2]), meridian = 360 * turns + 180 * way;
            const double cut[2] = {meridian, at[-1] + (meridian - at[-2]) / (at[0] - at[-2]) *
                                                          (at[1] - at[-1])};
            if (at[-2] != meridian) {
                fputc(',', stream);
                write_point(stream, cut, turns);
            }
            turns += way;
            fputs("],[", stream);
            write_point(stream, cut, turns);
        }
        fputc(',', stream);
        write_point(stream, at, turns);
    }
    fputc(']', stream);
}

/* The path in degrees, until the next call. Its longitudes do not jump, and their middle is within
 * 180 of 0, or for a hole of `middle`, which its outer ring has set. */
static krigo_status bring_out(cli_job *job, const cli_features *features, const cli_path *path,
                              double *middle, cli_path *out) {
    geojson *state = features->state;
    const bool ring = features->kind == CLI_POLYGONS;
    double *at = CLI_RESERVE(job, state->points, 2 * (path->count + 3));
    memcpy(at, path->points, 2 * path->count * sizeof *at);
    cli_reproject(state->transform, at, path->count);
    for (size_t i = 0; i < 2 * path->count; i += 2) {
        if (isnan(at[i])) {
            return CLI_INVALID(job, "The point %g, %g has no longitude and latitude. Check --crs.",
                               path->points[i], path->points[i + 1]);
        }
        at[i] -= state->degrees ? 360 * round((at[i] - path->points[i]) / 360) : 0;
    }
    size_t count = path->count;
    if (ring) {
        memcpy(at + 2 * count, at, 2 * sizeof *at);
        count += at[2 * count - 2] != at[0] || at[2 * count - 1] != at[1];
    }
    count = state->degrees ? count : cli_unwrap(at, count, ring);
    double west = at[0];
    double east = at[0];
    for (size_t i = 0; i < count; i++) {
        west = fmin(west, at[2 * i]);
        east = fmax(east, at[2 * i]);
    }
    const double turns = rint(((west + east) / 2 - (path->hole ? *middle : 0)) / 360);
    *middle = path->hole ? *middle : (west + east) / 2 - 360 * turns;
    for (size_t i = 0; i < count; i++) {
        at[2 * i] -= 360 * turns;
    }
    *out = (cli_path){count, at, path->hole};
    return KRIGO_OK;
}

static krigo_status write_geometry(cli_job *job, const cli_features *features,
                                   const cli_shape *shape) {
    static const char *const types[] = {"Point", "LineString", "Polygon"};
    FILE *stream = job->result->stream;
    const bool rings = features->kind == CLI_POLYGONS, lines = features->kind == CLI_LINES;
    if (shape->count == 0) {
        fputs("null", stream);
        return KRIGO_OK;
    }
    double middle = 0;
    cli_path path;
    CLI_TRY(bring_out(job, features, shape->paths, &middle, &path));
    bool several = lines && crosses_meridian(&path);
    for (size_t i = 1; i < shape->count; i++) {
        several = several || !shape->paths[i].hole;
    }
    fprintf(stream, "{\"type\":\"%s%s\",\"coordinates\":%s%s", several ? "Multi" : "",
            types[features->kind], several ? "[" : "", rings ? "[" : "");
    for (size_t i = 0; i < shape->count; i++) {
        if (i > 0) {
            fputs(rings && !shape->paths[i].hole ? "],[" : ",", stream);
            CLI_TRY(bring_out(job, features, &shape->paths[i], &middle, &path));
        }
        if (rings || lines) {
            (rings ? write_ring : write_line)(stream, &path);
        } else {
            write_point(stream, path.points, 0);
        }
    }
    fprintf(stream, "%s%s}", rings ? "]" : "", several ? "]" : "");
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
