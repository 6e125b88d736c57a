/* From the model options to a krigo_model, and from a model to the summaries. */
#ifndef CLI_INPUT_MODEL_H
#define CLI_INPUT_MODEL_H

#include "frame/options.h"
#include "input/missing.h"
#include "input/times.h"
#include "input/values.h"

extern const cli_option_group cli_data_options;     /* --value … --crs */
extern const cli_option_group cli_model_options;    /* --kernel … --model */
extern const cli_option_group cli_forecast_options; /* --of, --plug-in */
extern const cli_option_group cli_engine_options;   /* --engine, --neighbors */

/* Where a covariate's values come from. */
typedef struct {
    const char *column;
    struct cli_raster *raster; /* sampled where a table has no value in the column, or NULL */
    const char *raster_path;
    cli_sound sound; /* at the first readings */
    bool settled;    /* whether `factor` is known; the first table decides */
    bool factor;
} cli_covariate;

typedef struct {
    krigo_model *model;
    krigo_model_spec spec; /* as stated, with the column names of this call */
    cli_covariate *covariates;
    krigo_time_axis time;
    cli_sound values, noise_sd; /* of the first readings */
    krigo_sites sites;          /* theirs too */
} cli_model;

/* Reads --model or the model options; those that a command lacks keep their defaults. `table` is
 * the job's first table of sites, whose column names settle the default coordinates and geometry.
 * For a job with polygons but no table pass NULL, after cli_polygons_read(). */
krigo_status cli_model_read(cli_job *job, const cli_table *table, cli_model *model);

/* What a table of readings adds to the options; either may be NULL. */
typedef struct {
    const char *time;  /* the column that is to be the last coordinate */
    const char *value; /* for when neither the options nor a saved model name one of its columns */
} cli_model_columns;

krigo_status cli_model_read_with(cli_job *job, const cli_table *table, cli_model_columns columns,
                                 cli_model *model);

/* The same with number `index` of a repeated --model or --kernel. */
krigo_status cli_model_read_at(cli_job *job, const cli_table *table, size_t index,
                               cli_model *model);

/* Refuses a model for another unit than that of the job's system, which a file that is read after
 * the model may be the first to name. cli_model_complete() does this too. */
krigo_status cli_model_require_unit(cli_job *job, const krigo_model *model);

/* Fits whatever the model leaves open, applies --plug-in, and adds it to the summaries. */
krigo_status cli_model_complete(cli_job *job, cli_model *model, const krigo_readings *readings,
                                const krigo_engine_options *engine);

/* Completes the model and conditions it on the readings; the job frees the posterior. Readings that
 * are all the same leave it incomplete, if they `may_be_flat`. */
krigo_status cli_posterior_new(cli_job *job, cli_model *model, const krigo_readings *readings,
                               const krigo_engine_options *engine, bool may_be_flat,
                               const krigo_posterior **posterior);

/* Adds the model to both summaries (`kernel`, `noise_sd`, `parameters`, …); likewise the engine,
 * and the trend that the library last estimated. */
void cli_say_model(cli_job *job, const krigo_model *model);
void cli_say_engine(cli_job *job, krigo_engine engine);
void cli_say_trend(cli_job *job);

/* The same for a command whose own work needs no trend. It is estimated outside the job's audit,
 * and left out if it cannot be. */
void cli_say_trend_of(cli_job *job, const krigo_model *model, const krigo_readings *readings,
                      const krigo_engine_options *engine);

/* --of. */
krigo_quantity cli_quantity(const cli_job *job);

/* The same with its default settled, as a complete model does. */
krigo_quantity cli_quantity_of(const cli_job *job, const krigo_model *model);

/* --engine and --neighbors. `probes` may be NULL. */
krigo_engine_options cli_engine(const cli_job *job, const krigo_sites *probes);

/* Roughly the share of cli_posterior_new() in a job that goes on to do the work of predicting at
 * so many points. */
double cli_posterior_share(const cli_model *model, const krigo_readings *readings, double targets);

/* Writes the model file as the job's result. Check the ending of -o before the work. */
krigo_status cli_require_model_ending(cli_job *job);
krigo_status cli_model_write(cli_job *job, const krigo_model *model);

#endif
