/* The options that shape pictures and contours. */
#ifndef CLI_RESULT_FIGURE_OPTIONS_H
#define CLI_RESULT_FIGURE_OPTIONS_H

#include "input/sites.h"
#include "io/grid.h"

/* For maps of a field; for other maps, just --title and --overlay; and for charts, --title. A
 * command with --overlay lists it as repeatable. */
extern const cli_option_group cli_figure_options, cli_plan_options, cli_chart_options;

/* What is drawn. All is zero for a chart, and all but `spec` for a map that is of no field. */
typedef struct {
    const krigo_model_spec *spec;
    const cli_readings *readings;
    const cli_grid *grid; /* NULL or all zero, unless the targets are one */
    bool draws;           /* and not predictions */
} cli_figure_subject;

/* Whether -o names a picture. */
bool cli_is_picture(const cli_job *job);

/* Sets the look of the job's pictures, and refuses an option that would have no effect. A command
 * that draws calls it before the work, once it has opened its other GIS files. */
krigo_status cli_figure_read(cli_job *job, const cli_figure_subject *subject);

/* Refuses if a field with that range has more than `most` levels of contours. */
krigo_status cli_require_levels(cli_job *job, double low, double high, size_t most);

/* Refuses a link to a file of another format than the picture's. */
krigo_status cli_require_picture_ending(cli_job *job);

#endif
