/* Writing shapes with attributes to the job's result, as GeoJSON or GeoPackage. */
#ifndef CLI_GIS_FEATURES_H
#define CLI_GIS_FEATURES_H

#include "base/job.h"
#include "gis/shape.h"

/* Of the first three, each holds all that those before it do. */
typedef enum {
    CLI_FIELD_INTEGER,
    CLI_FIELD_REAL,
    CLI_FIELD_TEXT,
    CLI_FIELD_BOOLEAN, /* 1 or 0 */
    CLI_FIELD_DATE,    /* in ISO 8601, as is the next */
    CLI_FIELD_DATE_TIME,
    CLI_FIELD_JSON, /* lists and objects */
    CLI_FIELD_MIXED /* of GeoJSON: text, or the JSON of any other value */
} cli_field_type;

typedef struct {
    const char *name; /* in a result unique, whatever the letter case */
    cli_field_type type;
    bool has_nulls; /* in a vector file; its empty cells then stand for those */
    bool is_key;    /* it holds the features' own ids, which were no attribute */

    /* The current feature's value: text, or else a number, which is NaN for none. */
    const char *text;
    double number;
} cli_field;

typedef struct cli_features {
    size_t count;
    cli_field *fields;
    cli_shape_kind kind;
    const char *layer; /* its name in a GeoPackage */

    /* Adds a feature with the fields' current values. One of CLI_POINTS is a single point. */
    krigo_status (*add)(cli_job *job, struct cli_features *features, const cli_shape *shape);
    krigo_status (*finish)(cli_job *job, struct cli_features *features);
    void *state;
} cli_features;

/* Given the first four members, each starts the file and sets the rest. */
krigo_status cli_start_geojson(cli_job *job, cli_features *features);
krigo_status cli_start_geopackage(cli_job *job, cli_features *features);

#endif
