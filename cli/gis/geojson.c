/* GeoJSON as RFC 7946 has it, in longitude and latitude. GDAL's writer may drop a last digit. */
#include "gis/crs.h"
#include "gis/features.h"
#include "io/number.h"
#include "io/output.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    void *transform;
    bool started;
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

static krigo_status add(cli_job *job, cli_features *features, const double point[2]) {
    geojson *state = features->state;
    FILE *stream = job->result->stream;
    double at[2] = {point[0], point[1]};
    if (!cli_reproject(state->transform, at, 1)) {
        return CLI_INVALID(job, "The point %g, %g has no longitude and latitude. Check --crs.",
                           point[0], point[1]);
    }
    fprintf(stream,
            "%s\n{\"type\":\"Feature\",\"geometry\":{\"type\":\"Point\",\"coordinates\":[%s,%s]},"
            "\"properties\":{",
            state->started ? "," : "", cli_shortest(remainder(at[0], 360)).text,
            cli_shortest(at[1]).text);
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
    *features = (cli_features){features->count, features->fields, add, finish, state};
    fputs("{\"type\":\"FeatureCollection\",\"features\":[", job->result->stream);
    return cli_crs_transform(job, job->space.crs, CLI_WGS84, &state->transform);
}
