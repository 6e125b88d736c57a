/* From the target options to a grid. */
#include "input/targets.h"

#include "gis/gis.h"
#include "input/coordinates.h"
#include "input/screen.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static krigo_status set_shape(cli_job *job, size_t dimensions, double columns, double rows,
                              cli_grid *grid) {
    const int limit = dimensions == 1 ? CLI_MAX_GRID_LINE : CLI_MAX_GRID_SIDE;
    if (!(columns <= limit && rows <= limit)) {
        return CLI_INVALID(job,
                           "The grid would be %.0f × %.0f cells, and the limit is %d a side. Use "
                           "larger cells; their size is in the units of the coordinates.",
                           columns, rows, limit);
    }
    grid->columns = (size_t)columns;
    grid->rows = (size_t)rows;
    return KRIGO_OK;
}

/* A length that is a whole number of cells but for rounding gets no extra cell. */
static double cells_across(double length, double cell) {
    return fmax(ceil(length / cell - 1e-6), 1);
}

krigo_status cli_grid_of_cells(cli_job *job, size_t dimensions, const double bounds[4], double cell,
                               cli_grid *grid) {
    CLI_TRY(cli_screen_cell(job, bounds, cell));
    /* Data with no extent along an axis lie in the middle of their one cell. */
    *grid = (cli_grid){.west = bounds[0] - (bounds[2] == bounds[0] ? cell / 2 : 0),
                       .north = bounds[3] + (bounds[3] == bounds[1] ? cell / 2 : 0),
                       .width = cell,
                       .height = cell};
    return set_shape(job, dimensions, cells_across(bounds[2] - bounds[0], cell),
                     cells_across(bounds[3] - bounds[1], cell), grid);
}

static krigo_status grid_of_shape(cli_job *job, size_t dimensions, const double bounds[4],
                                  cli_grid *grid) {
    const char *text = cli_text(job, "--grid");
    char *end = NULL;
    const double columns = (double)strtol(text, &end, 10);
    const bool two = *end == 'x' || *end == 'X' || *end == ',';
    const double rows = two ? (double)strtol(end + 1, &end, 10) : dimensions == 1 ? 1 : columns;
    if (*end || columns < 1 || rows < 1 || (dimensions == 1 && rows > 1)) {
        return CLI_INVALID(job, "--grid takes the number of cells, such as %s, not '%s'.",
                           dimensions == 1 ? "200" : "200x100", cli_excerpt(job, text));
    }
    *grid = (cli_grid){.west = bounds[0],
                       .north = bounds[3],
                       .width = (bounds[2] - bounds[0]) / columns,
                       .height = dimensions == 1 ? 1 : (bounds[3] - bounds[1]) / rows};
    if (!(grid->width > 0 && grid->height > 0)) {
        return CLI_INVALID(job, "The readings have no extent along one axis. Give --bounds.");
    }
    return set_shape(job, dimensions, columns, rows, grid);
}

static krigo_status read_bounds(cli_job *job, size_t dimensions, bool sphere, double bounds[4]) {
    const char **items = NULL;
    bool valid = cli_list(job, "--bounds", &items) == 2 * dimensions;
    for (size_t axis = 0; valid && axis < dimensions; axis++) {
        valid = cli_parse_plain(items[axis], &bounds[axis]) &&
                cli_parse_plain(items[dimensions + axis], &bounds[axis + 2]) &&
                bounds[axis] < bounds[axis + 2];
    }
    if (valid && sphere && fmax(-bounds[1], bounds[3]) > 180) {
        return CLI_INVALID(job,
                           "--bounds is in degrees, as the coordinates are, and '%s' is not on the "
                           "globe. Give it as WEST,SOUTH,EAST,NORTH.",
                           cli_excerpt(job, cli_text(job, "--bounds")));
    }
    return valid ? KRIGO_OK
                 : CLI_INVALID(job, "--bounds takes %s, each least below its greatest, not '%s'.%s",
                               dimensions == 1 ? "XMIN,XMAX" : "XMIN,YMIN,XMAX,YMAX",
                               cli_excerpt(job, cli_text(job, "--bounds")),
                               sphere ? " Across the 180th meridian, write 190 for -170." : "");
}

krigo_status cli_grid_from_options(cli_job *job, const krigo_sites *readings, bool sphere,
                                   const cli_polygons **mask, cli_grid *grid) {
    const size_t dimensions = readings->dimensions;
    if (dimensions > 2 ||
        (dimensions == 1 && (cli_given(job, "--mask") || cli_given(job, "--like")))) {
        return CLI_INVALID(job,
                           "Such a grid does not suit %zu coordinate%s. Give targets with --at.",
                           dimensions, cli_plural(dimensions));
    }
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--like", "--bounds", NULL}));
    if (cli_given(job, "--like")) {
        CLI_TRY(cli_raster_grid(job, cli_text(job, "--like"), grid));
        CLI_TRY(set_shape(job, dimensions, (double)grid->columns, (double)grid->rows, grid));
    }
    double bounds[4];
    cli_extent(readings, bounds);
    if (sphere) {
        cli_turn_extent(readings->coordinates, readings->count, bounds);
    }
    if (cli_given(job, "--mask")) {
        CLI_TRY(cli_polygons_read(job, cli_text(job, "--mask"), mask));
        memcpy(bounds, (*mask)->extent, sizeof bounds);
        if (sphere) {
            cli_turn_polygons_extent(*mask, bounds);
        }
    }
    if (cli_given(job, "--bounds")) {
        CLI_TRY(read_bounds(job, dimensions, sphere, bounds));
    }
    if (cli_given(job, "--cell")) {
        return cli_grid_of_cells(job, dimensions, bounds, cli_number(job, "--cell", 0), grid);
    }
    return cli_given(job, "--grid") ? grid_of_shape(job, dimensions, bounds, grid) : KRIGO_OK;
}
