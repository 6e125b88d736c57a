/* The HTML report: commands hand over plain data, and this folder does the rest.
 *
 * Every call that takes a `report_page` does nothing when it is NULL, so a command needs no branch
 * for the case that none was asked for. Calls that return no status remember a
 * failure, which the call that writes then reports. */
#ifndef CLI_REPORT_REPORT_H
#define CLI_REPORT_REPORT_H

#include "krigo/learn.h"
#include "krigo/rules.h"
#include "report/figure.h"

/* A page in the making. The report_add_* calls draw at once, and keep none of their arguments. */
typedef struct report_page report_page;

/* What the page computes for itself uses a context of its own with these settings, and so leaves
 * the command's audit alone. Its progress is part of that of `whole`, unless that is NULL. Returns
 * NULL if memory runs out; the caller frees the result. */
report_page *report_new(const krigo_settings *settings, krigo_context *whole);
void report_free(report_page *report);

/* The page has a fixed order, whatever that of the calls: the summary, any warnings, the maps, the
 * tables of results, the data, the model, the validation, and last the audit as the evidence. */

/* Replaces the page's own heading, unless `title` is NULL. */
void report_set_title(report_page *report, const char *title);

/* Adds a paragraph of plain text to the summary. `subject` heads the page, unless an earlier call
 * has done that. */
void report_add_summary(report_page *report, const char *subject, const char *text);

/* One entry a row, in `texts` or else in `numbers`, where NaN is shown as a dash. */
typedef struct {
    const char *name;
    const char *const *texts;
    const double *numbers;
    const double *errors; /* the numbers' standard errors, by which they are rounded; or NULL */
} report_column;

typedef struct {
    const char *title;
    const char *remark; /* a paragraph above the table, or NULL */
    size_t rows;
    size_t column_count;
    const report_column *columns;
} report_table;

/* A table of results, just below the maps. It shows the first 50 rows, and says if there are more.
 */
void report_add_table(report_page *report, const report_table *table);

/* A complete model with its readings, which come variable by variable. What is left NULL, the
 * report computes. */
typedef struct {
    const krigo_model *model;
    const krigo_readings *readings;
    const krigo_engine_options *options;
    krigo_quantity of;
    const krigo_context *estimated; /* the context that holds the trend; none is shown without */
    const field_map *map;
    const field_map *draws; /* shown if there are any */

    /* Predictions with all their scores (one a reading of `tested`), made without those readings,
     * and how: "5 folds", "test.csv". NULL: each reading is left out in turn. */
    const krigo_readings *tested;
    const krigo_predictions *held_out;
    const bool *counted; /* as for krigo_score_predictions() */
    const char *scheme;
    size_t only; /* as in krigo_holdout */
} report_kriging;

/* A whole page. With several variables the pictures are of the first. */
void report_add_kriging(report_page *report, const report_kriging *kriging);

/* A grade-tonnage table, by rising cutoff, and its curves. */
void report_add_cutoffs(report_page *report, const krigo_cutoff *rows, size_t count,
                        const krigo_model *model);

/* One job of several, each for a value of some column. */
typedef struct {
    const char *label;
    size_t readings;
    krigo_verdict verdict;
    const char *kernel;  /* or NULL */
    const char *finding; /* the cause of its refusal, or its first warning; or NULL */
} report_group;

/* Any maps, and a table of the groups by the column `name`. */
void report_add_groups(report_page *report, const krigo_model *model, const field_map *map,
                       const char *name, const report_group *groups, size_t count);

/* For commands that use only the best model of a fit. */
void report_add_model(report_page *report, const krigo_model *model);

/* The page of a variogram, with its readings and its model. */
void report_add_variogram(report_page *report, const krigo_variogram *variogram,
                          const krigo_model *model, const krigo_readings *readings);

/* The models, the sites on the sd map before and after, and the gain by number of sensors.
 * `ids` names the network's sites; NULL numbers them from 1. `readings` may be empty. */
void report_add_placement(report_page *report, const krigo_network *network,
                          const krigo_place_options *options, const krigo_design *design,
                          const char *const *ids, const krigo_readings *readings);

/* The model, covariance against distance, correlation maps around a few of the pilot's sites, and
 * the held-out errors. */
void report_add_learned(report_page *report, const krigo_model *model, const krigo_pilot *pilot,
                        const krigo_learn_summary *summary);

/* How the command ended; `argv` is main's. */
typedef struct {
    const krigo_context *context;
    krigo_status status;
    const char *message; /* on a refusal: what failed and where */
    const char *system;  /* the name of the coordinates' reference system, or NULL */
    int argc;
    char *const *argv;
} report_outcome;

/* Writes the page, for any command: the sections added, or the refusal, and then the audit and
 * the command line. Returns NULL, or a static phrase that says why it failed. */
const char *report_write(report_page *report, const report_outcome *outcome, FILE *file);

#endif
