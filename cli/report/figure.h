/* Pictures, alone or for the report. Every call that takes a `field_map` does nothing when it is
 * NULL, so a command needs no branch for the case that nothing is drawn. */
#ifndef CLI_REPORT_FIGURE_H
#define CLI_REPORT_FIGURE_H

#include "gis/shape.h"
#include "krigo/place.h"
#include "krigo/simulate.h"
#include "krigo/variogram.h"

#include <stdio.h>

/* Predictions gathered for drawing, in memory that does not grow with their number. */
typedef struct field_map field_map;

enum { MAX_SLICES_SHOWN = 24 };

typedef struct {
    size_t columns, rows; /* rows is 1 for one coordinate */
    double bounds[4];     /* outer edges: xmin, ymin, xmax, ymax */

    /* Of a stack of maps: how many are shown, which, and their names, which are borrowed. */
    size_t shown;
    size_t slices[MAX_SLICES_SHOWN];
    const char *names[MAX_SLICES_SHOWN];

    /* For each reading, the one of those maps in which it lies, or a larger number. NULL if that is
     * not known; else borrowed. */
    const uint8_t *tiles;
} map_grid;

/* `grid` is NULL for scattered targets. Borrows `model`, for its names and geometry, and
 * `readings`. Returns NULL if memory runs out; the caller frees the result. */
field_map *field_map_new(const krigo_model *model, const krigo_readings *readings,
                         const map_grid *grid);
void field_map_free(field_map *map);

/* For a stack: site i of the next batch is cell first + cells[i], counted through all slices. NULL
 * stands for 0, 1, 2, …. */
void field_map_locate(field_map *map, size_t first, const size_t *cells);

/* Whether the slice with that cell is among those drawn. */
bool field_map_shows(const field_map *map, size_t cell);

/* Takes a batch, in any order, and the tally so far. It needs `mean`, `sd`, `sd_obs`, `median`,
 * `lower` and `upper`, and shows `above` if that is set. Cells that are never added stay blank. */
void field_map_add(field_map *map, const krigo_sites *targets, const krigo_predictions *predicted,
                   const krigo_tally *tally);

/* Or takes all of `count` draws (targets × count), and keeps the first two. */
void field_map_add_draws(field_map *map, const krigo_sites *targets, krigo_quantity of,
                         bool averages, const double *draws, size_t count);

/* A polygon, and what is predicted of its average. A number that is not known is NaN. */
typedef struct {
    cli_shape shape;
    const char *name; /* in UTF-8; or NULL */
    double mean, sd, lower, upper;
    double share_above; /* of its area, from 0 to 1 */
    double area;
} map_zone;

/* Or, if it has no grid, takes all its zones, which it borrows. `threshold` is what their shares
 * lie above; if it is NaN, those are not shown. */
void field_map_add_zones(field_map *map, const map_zone *zones, size_t count, double threshold);

/* The least and the largest of the values that contours follow. */
void field_map_extremes(const field_map *map, double *low, double *high);

/* The writers follow look_of_figures(). They return NULL, or a static phrase that says why they
 * failed. */
const char *field_map_write(const field_map *map, FILE *file);
const char *cutoffs_write(const krigo_cutoff *rows, size_t count, const krigo_model *model,
                          FILE *file);
const char *variogram_write(const krigo_variogram *variogram, const krigo_model *model, FILE *file);
const char *placement_write(const krigo_network *network, const krigo_design *design, FILE *file);

#endif
