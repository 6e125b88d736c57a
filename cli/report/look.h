/* What the user has asked of a job's pictures. It holds for all of them, the report's included. */
#ifndef CLI_REPORT_LOOK_H
#define CLI_REPORT_LOOK_H

#include "gis/contours.h"

enum { MAX_BREAKS = 15, MAX_OVERLAYS = 4, MAX_LEVELS_DRAWN = 100 };

typedef enum { FIGURE_PNG, FIGURE_PDF, FIGURE_SVG } figure_format;

typedef struct {
    const char *name;
    cli_shape outlines; /* a path of one point is a point; any other, a line */
} figure_overlay;

/* Text is UTF-8. What was not asked for is zero. */
typedef struct {
    figure_format format; /* of the result */
    const char *title;
    const char *units;       /* of the values */
    const char *length_unit; /* of the coordinates, by the job's reference system */
    size_t break_count;
    const double *breaks; /* rising */
    cli_levels contours;  /* GDAL is loaded if there are any */
    size_t overlay_count;
    figure_overlay overlays[MAX_OVERLAYS];
    const char *const *labels; /* one a reading */
} figure_look;

/* Borrows all that `look` points to, until the last picture is drawn. */
void set_look_of_figures(const figure_look *look);
const figure_look *look_of_figures(void);

#endif
