#include "input/model.h"

#include "base/part.h"
#include "frame/command.h"
#include "gis/gis.h"
#include "input/coordinates.h"
#include "input/variables.h"
#include "io/input.h"
#include "io/output.h"

#include <string.h>
#include <strings.h>

enum { LARGEST_MODEL_FILE = 40000000 };

const cli_option_group cli_data_options = {
    "Columns",
    (const cli_option[]){
        {"--value", "COL[,...]", CLI_TEXT,
         "The measured quantity; or several, to be kriged together."},
        {"--missing", "CODE[,...]", CLI_TEXT,
         "Cells that mean no value, such as -9999 or MM; none keeps every other number."},
        {"--coords", "A[,B...]", CLI_TEXT, "The coordinates. Default: x,y, or else lon,lat."},
        {"--geometry", "plane|sphere", CLI_CHOICE,
         "Default: the sphere for longitude and latitude, with lengths in km."},
        {"--crs", "CRS", CLI_TEXT,
         "The tables' reference system, such as EPSG:28992. GIS files are reprojected into it."},
        {0}}};

const cli_option_group cli_model_options = {
    "The model (what is stated is fixed; what is left out is fitted)",
    (const cli_option[]){
        {"--kernel", "EXPR", CLI_TEXT,
         "Sums and products of exponential, matern32, matern52, matern, gaussian, spherical, "
         "periodic and nugget, as in 'matern32(length=300) + nugget'. Default: chosen from the "
         "data."},
        {"--noise-sd", "X[,...]", CLI_NONNEGATIVES,
         "The sd of a reading's error, or one for each variable; 0 for exact readings."},
        {"--noise-sd-column", "COL", CLI_TEXT, "The same, row by row."},
        {"--noise-cov", "FILE", CLI_INPUT, "The covariance matrix of the readings' errors."},
        {"--mean", "NUMBER|constant|linear", CLI_TEXT,
         "A known mean, or a trend to estimate. Default: constant."},
        {"--covariates", "A[,B...]", CLI_SOURCES,
         "More terms of the trend: a column, factor(COL) for classes that are numbered, or "
         "NAME=RASTER."},
        {"--transform", "none|log|sqrt|boxcox", CLI_CHOICE,
         "The scale to model; results stay in the data's units. Default: boxcox or none, as the "
         "data show, if no kernel, noise or known mean is stated; else none."},
        {"--method", "reml|ml", CLI_CHOICE, "The likelihood to maximise. Default: reml."},
        {"--model", "FILE", CLI_INPUT, "A model from fit or learn, in place of the options above."},
        {"--fit-summary", "FILE", CLI_INPUT,
         "With --model: the --json of its fit, whose warnings then go with this result and report "
         "too."},
        {0}}};

const cli_option_group cli_forecast_options = {
    "What the results describe",
    (const cli_option[]){{"--of", "field|reading", CLI_CHOICE,
                          "Default: a reading if the noise was fitted, since it may be real "
                          "variation; else the field."},
                         {"--plug-in", NULL, CLI_FLAG,
                          "Take the best parameters as known, without their uncertainty."},
                         {0}}};

krigo_quantity cli_quantity(const cli_job *job) {
    return (krigo_quantity)(KRIGO_OF_FIELD +
                            cli_choice(job, "--of", KRIGO_OF_DEFAULT - KRIGO_OF_FIELD));
}

krigo_quantity cli_quantity_of(const cli_job *job, const krigo_model *model) {
    return krigo_describes_reading(model, cli_quantity(job)) ? KRIGO_OF_READING : KRIGO_OF_FIELD;
}

const cli_option_group cli_engine_options = {
    "How it is computed",
    (const cli_option[]){
        {"--engine", "auto|exact|vecchia|hilbert", CLI_CHOICE, "Default: auto, by the job's size."},
        {"--neighbors", "M", CLI_COUNT, "For vecchia. Default: as many as accuracy needs."},
        {0}}};

krigo_engine_options cli_engine(const cli_job *job, const krigo_sites *probes) {
    return (krigo_engine_options){.engine = (krigo_engine)cli_choice(job, "--engine", 0),
                                  .neighbors = cli_count(job, "--neighbors", 0),
                                  .probes = probes};
}

static krigo_status read_file(cli_job *job, const char *path, cli_model *model) {
    FILE *stream = NULL;
    CLI_TRY(cli_open_text(job, path, NULL, &stream));
    const size_t length = cli_bytes_left(stream);
    if (length > LARGEST_MODEL_FILE) {
        return CLI_INVALID(job, "%s is larger than the limit of %d MB for a model file.", path,
                           LARGEST_MODEL_FILE / 1000000);
    }
    char *json = CLI_NEW(job, char, length + 1);
    if (fread(json, 1, length, stream) != length) {
        return cli_cannot_read(job, path);
    }
    const krigo_status status = krigo_model_from_json(job->context, json, length, &model->model);
    cli_release(job, json);
    if (status != KRIGO_OK) {
        return CLI_REFUSE(job, status, "%s: %s", path, krigo_message(job->context));
    }
    cli_own_model(job, model->model);
    model->spec = *krigo_model_describe(model->model);
    return KRIGO_OK;
}

static krigo_status refuse_restating(cli_job *job, const krigo_model *saved) {
    static const struct {
        const char *option;
        krigo_part part;
    } parts[] = {{"--kernel", KRIGO_PART_KERNEL},
                 {"--mean", KRIGO_PART_MEAN},
                 {"--transform", KRIGO_PART_TRANSFORM},
                 {"--family", KRIGO_PART_FAMILY},
                 {"--min", KRIGO_PART_FAMILY},
                 {"--max", KRIGO_PART_FAMILY},
                 {"--method", KRIGO_PART_METHOD},
                 {"--geometry", KRIGO_PART_GEOMETRY},
                 {"--noise-sd", KRIGO_PART_NOISE_SD},
                 {"--noise-sd-column", KRIGO_PART_NOISE_PER_SITE},
                 {"--noise-cov", KRIGO_PART_NOISE_MATRIX}};
    const int geometry = (int)krigo_model_describe(saved)->geometry;
    for (size_t i = 0; i < CLI_LENGTH(parts); i++) {
        const krigo_part part = parts[i].part;
        const bool confirms =
            part == KRIGO_PART_GEOMETRY && cli_choice(job, "--geometry", geometry) == geometry;
        const bool of_new_sensors = job->command->own_noise && (part == KRIGO_PART_NOISE_SD ||
                                                                part == KRIGO_PART_NOISE_PER_SITE);
        if (cli_given(job, parts[i].option) && !confirms && !of_new_sensors &&
            !krigo_may_restate(saved, part)) {
            return CLI_INVALID(job, "--model already settles what %s states. Keep one of the two.",
                               parts[i].option);
        }
    }
    return KRIGO_OK;
}

static krigo_status read_options(cli_job *job, krigo_model_spec *spec) {
    spec->noise_sd = cli_number(job, "--noise-sd", 0);
    spec->noise = cli_given(job, "--noise-sd")          ? KRIGO_NOISE_SD
                  : cli_given(job, "--noise-sd-column") ? KRIGO_NOISE_PER_SITE
                  : cli_given(job, "--noise-cov")       ? KRIGO_NOISE_MATRIX
                                                        : KRIGO_NOISE_FIT;
    const bool may_choose = job->command->may_transform && job->command->may_transform(job);
    spec->transform = (krigo_transform)cli_choice(
        job, "--transform", may_choose ? KRIGO_TRANSFORM_CHOOSE : KRIGO_TRANSFORM_NONE);
    spec->method = (krigo_method)cli_choice(job, "--method", KRIGO_REML);
    const char *mean = cli_text(job, "--mean");
    if (!mean || strcasecmp(mean, "constant") == 0) {
        spec->mean = KRIGO_MEAN_CONSTANT;
    } else if (strcasecmp(mean, "linear") == 0) {
        spec->mean = KRIGO_MEAN_LINEAR;
    } else if (krigo_parse_plain(mean, &spec->known_mean)) {
        spec->mean = KRIGO_MEAN_KNOWN;
    } else {
        return CLI_INVALID(job, "--mean takes a number, constant or linear, not '%s'.",
                           cli_excerpt(job, mean));
    }
    return KRIGO_OK;
}

/* Reads COL, factor(COL), NAME=RASTER or RASTER. *name keeps any factor(), so that a model file
 * remembers it. */
static krigo_status read_covariate(cli_job *job, const cli_table *table, const char **name,
                                   cli_covariate *covariate) {
    const char *item = *name;
    const char *equals = strchr(item, '=');
    const char *raster = NULL;
    if (table && cli_find_column(table, item) != CLI_NO_COLUMN) {
        covariate->column = item;
        return KRIGO_OK;
    }
    if (equals) {
        raster = equals + 1;
        *name = cli_format(job, "%.*s", (int)(equals - item), item);
    } else if (cli_has_ending(item, CLI_RASTER_ENDINGS)) {
        const char *stem = strrchr(item, '/') ? strrchr(item, '/') + 1 : item;
        raster = item;
        *name = cli_format(job, "%.*s", (int)(strrchr(stem, '.') - stem), stem);
    }
    size_t length = 0;
    const char *column = krigo_covariate_column(*name, &length);
    covariate->factor = column != *name;
    covariate->settled = covariate->factor || raster;
    covariate->column = cli_format(job, "%.*s", (int)length, column);
    covariate->raster_path = raster;
    return raster ? cli_raster_open(job, raster, &covariate->raster) : KRIGO_OK;
}

/* With a model file, --covariates only says where the file's covariates are to be found. */
static krigo_status read_covariates(cli_job *job, const cli_table *table, cli_model *model) {
    krigo_model_spec *spec = &model->spec;
    const char **names = NULL;
    const size_t count = cli_list(job, "--covariates", &names);
    const size_t saved = spec->covariate_count;
    cli_covariate *stated = CLI_NEW(job, cli_covariate, count);
    for (size_t i = 0; i < count; i++) {
        CLI_TRY(read_covariate(job, table, &names[i], &stated[i]));
    }
    if (!model->model) {
        spec->covariate_count = count;
        spec->covariate_names = names;
        model->covariates = stated;
        return KRIGO_OK;
    }
    model->covariates = CLI_NEW(job, cli_covariate, saved);
    for (size_t k = 0; k < saved; k++) {
        const char *name = spec->covariate_names[k];
        if (strchr(name, '=') || cli_has_ending(name, CLI_RASTER_ENDINGS)) {
            model->covariates[k].column = name; /* a model file never makes krigo open a file */
        } else {
            CLI_TRY(read_covariate(job, table, &name, &model->covariates[k]));
        }
    }
    for (size_t i = 0; i < count; i++) {
        size_t k = 0;
        CLI_TRY(krigo_find_covariate(job->context, model->model, names[i], &k));
        if (model->covariates[k].factor) { /* even if it is named here without factor() */
            stated[i].factor = stated[i].settled = true;
        }
        model->covariates[k] = stated[i];
    }
    return KRIGO_OK;
}

/* Appends the time to the coordinates of place. */
static krigo_status add_time(cli_job *job, const cli_table *table, const char *name,
                             cli_model *model) {
    krigo_model_spec *spec = &model->spec;
    const size_t places = spec->dimensions;
    if (places == KRIGO_MAX_DIMENSIONS) {
        return CLI_INVALID(job, "With --time, --coords may name up to %d columns. Use fewer.",
                           KRIGO_MAX_DIMENSIONS - 1);
    }
    const char **names = CLI_NEW(job, const char *, places + 1);
    for (size_t axis = 0; axis < places; axis++) {
        names[axis] = spec->coordinate_names[axis];
        if (strcasecmp(names[axis], name) == 0) {
            return CLI_INVALID(job,
                               "'%s' is both the time and a coordinate of place. Name only the "
                               "others with --coords.",
                               cli_excerpt(job, name));
        }
    }
    if (spec->value_name && strcasecmp(spec->value_name, name) == 0) {
        return CLI_INVALID(job, "'%s' is both the time and the value. Name another for one.",
                           cli_excerpt(job, name));
    }
    names[places] = name;
    spec->coordinate_names = names;
    spec->dimensions++;
    model->time.kind = spec->time;
    if (table && table->rows > 0) {
        size_t column = 0;
        CLI_TRY(cli_time_column(job, table, name, &column));
        CLI_TRY(cli_settle_time_axis(job, table, column, &model->time));
    }
    spec->time = model->time.kind;
    return KRIGO_OK;
}

static krigo_status settle_axes(cli_job *job, const cli_table *table, const char *time,
                                cli_model *model) {
    krigo_model_spec *spec = &model->spec;
    if (model->model && time && !spec->time) {
        return CLI_INVALID(job,
                           "The model has no time. To apply it to each time by itself, give --by "
                           "%s and no --time; or fit it anew with --time.",
                           cli_excerpt(job, time));
    }
    if (spec->time) {
        spec->dimensions--;
        time = time                     ? time
               : spec->coordinate_names ? spec->coordinate_names[spec->dimensions]
                                        : CLI_RECORD_TIME;
    }
    const char *coords = cli_text(job, "--coords");
    const bool series =
        time && (model->model ? spec->dimensions == 0 : coords && strcasecmp(coords, time) == 0);
    if (series) {
        spec->dimensions = 0;
        return add_time(job, table, time, model);
    }
    CLI_TRY(cli_settle_coordinates(job, table, model->model, spec));
    return time ? add_time(job, table, time, model) : KRIGO_OK;
}

static krigo_status read_model(cli_job *job, const cli_table *table, size_t index,
                               cli_model_columns columns, cli_model *model) {
    *model = (cli_model){0};
    krigo_model_spec *spec = &model->spec;
    CLI_TRY(cli_missing_read(job));
    if (!job->command->own_noise) {
        CLI_TRY(cli_at_most_one(
            job, (const char *[]){"--noise-sd", "--noise-sd-column", "--noise-cov", NULL}));
    }
    if (cli_given(job, "--model")) {
        CLI_TRY(read_file(job, cli_text_at(job, "--model", index), model));
        CLI_TRY(refuse_restating(job, model->model));
    } else {
        spec->kernel = cli_text_at(job, "--kernel", index);
        CLI_TRY(read_options(job, spec));
        CLI_TRY(cli_read_family(job, spec));
    }
    CLI_TRY(cli_name_value_columns(job, spec));
    CLI_TRY(cli_read_variables(job, table, spec));
    if (columns.value && !spec->upper_name &&
        (!spec->value_name || cli_find_column(table, spec->value_name) == CLI_NO_COLUMN)) {
        spec->value_name = columns.value;
    }
    if (cli_given(job, "--noise-sd-column")) {
        spec->noise_name = cli_text(job, "--noise-sd-column");
    } else if (cli_given(job, "--noise-sd") && !job->command->own_noise) {
        spec->noise_name = NULL;
    }
    CLI_TRY(settle_axes(job, table, columns.time, model));
    CLI_TRY(read_covariates(job, table, model));
    CLI_TRY(cli_take_unit(job, spec));
    const krigo_model *saved = model->model;
    CLI_TRY(saved ? krigo_model_for_columns(job->context, saved, spec, &model->model)
                  : krigo_model_new(job->context, spec, &model->model));
    cli_own_model(job, model->model);
    return KRIGO_OK;
}

krigo_status cli_model_read(cli_job *job, const cli_table *table, cli_model *model) {
    return read_model(job, table, 0, (cli_model_columns){0}, model);
}

krigo_status cli_model_read_with(cli_job *job, const cli_table *table, cli_model_columns columns,
                                 cli_model *model) {
    return read_model(job, table, 0, columns, model);
}

krigo_status cli_model_read_at(cli_job *job, const cli_table *table, size_t index,
                               cli_model *model) {
    return read_model(job, table, index, (cli_model_columns){0}, model);
}

krigo_status cli_model_require_unit(cli_job *job, const krigo_model *model) {
    krigo_model_spec spec = *krigo_model_describe(model);
    CLI_TRY(cli_take_unit(job, &spec));
    return krigo_model_require_unit(job->context, model, spec.unit_name, spec.unit_metres);
}

krigo_status cli_model_complete(cli_job *job, cli_model *model, const krigo_readings *readings,
                                const krigo_engine_options *engine) {
    CLI_TRY(cli_model_require_unit(job, model->model));
    if (!krigo_model_is_complete(model->model)) {
        krigo_model *fitted = NULL;
        CLI_TRY(krigo_fit(job->context, model->model, readings, engine, &fitted, NULL));
        cli_own_model(job, fitted);
        model->model = fitted;
    }
    if (cli_given(job, "--plug-in")) {
        CLI_TRY(krigo_model_plug_in(job->context, model->model, &model->model));
        cli_own_model(job, model->model);
    }
    cli_say_model(job, model->model);
    return KRIGO_OK;
}

/* For progress: about how many points could be predicted in the time that each takes. */
static double fit_work(const cli_model *model) {
    return krigo_model_is_complete(model->model) ? 0 : 1e5;
}
static double conditioning_work(const krigo_readings *readings) {
    return 1 + 5 * (double)readings->sites.count;
}

double cli_posterior_share(const cli_model *model, const krigo_readings *readings, double targets) {
    const double own = fit_work(model) + conditioning_work(readings);
    return own / (own + targets);
}

krigo_status cli_posterior_new(cli_job *job, cli_model *model, const krigo_readings *readings,
                               const krigo_engine_options *engine, bool may_be_flat,
                               const krigo_posterior **posterior) {
    if (may_be_flat && krigo_readings_are_flat(model->model, readings)) {
        cli_say_model(job, model->model);
    } else {
        const double share = fit_work(model) / (fit_work(model) + conditioning_work(readings));
        CLI_TRY(
            CLI_PART(job->context, NULL, share, cli_model_complete(job, model, readings, engine)));
    }
    krigo_posterior *own = NULL;
    CLI_TRY(krigo_posterior_new(job->context, model->model, readings, engine, &own));
    cli_own_posterior(job, own);
    cli_say_trend(job);
    cli_say_engine(job, krigo_posterior_engine(own));
    *posterior = own;
    return KRIGO_OK;
}
