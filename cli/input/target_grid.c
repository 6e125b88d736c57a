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

/* Data with no extent along an axis lie in the middle of their one cell. */
static krigo_status grid_of_cells(cli_job *job, size_t dimensions, const double bounds[4],
                                  const double cell[2], cli_grid *grid) {
    CLI_TRY(cli_screen_cell(job, bounds, fmax(cell[0], cell[1])));
    *grid = (cli_grid){.west = bounds[0] - (bounds[2] == bounds[0] ? cell[0] / 2 : 0),
                       .north = bounds[3] + (bounds[3] == bounds[1] ? cell[1] / 2 : 0),
                       .width = cell[0],
                       .height = cell[1]};
    return set_shape(job, dimensions, cells_across(bounds[2] - bounds[0], cell[0]),
                     cells_across(bounds[3] - bounds[1], cell[1]), grid);
}

krigo_status cli_grid_of_cells(cli_job *job, size_t dimensions, const double bounds[4], double cell,
                               cli_grid *grid) {
    return grid_of_cells(job, dimensions, bounds, (double[]){cell, cell}, grid);
}

/* What the grid is to cover. */
typedef struct {
    size_t dimensions;
    bool sphere;
    double bounds[4]; /* xmin, ymin, xmax, ymax */
    double heights[2];
} region;

static krigo_status stack_levels(cli_job *job, double count, double bottom, double thickness,
                                 cli_grid *grid) {
    if (!(count <= CLI_MAX_GRID_SIDE)) {
        return CLI_INVALID(
            job, "The grid would have %.0f levels, and the limit is %d. Use thicker cells.", count,
            CLI_MAX_GRID_SIDE);
    }
    grid->bottom = bottom;
    grid->thickness = thickness;
    double *at = CLI_NEW(job, double, (size_t)count);
    grid->stacks[CLI_LEVELS] = (cli_stack){.count = (size_t)count, .at = at};
    for (size_t level = 0; level < (size_t)count; level++) {
        at[level] = cli_stepped(bottom, (double)level + 0.5, thickness);
    }
    return KRIGO_OK;
}

static krigo_status grid_of_size(cli_job *job, const region *r, cli_grid *grid) {
    const char **items = NULL;
    const size_t count = cli_list(job, "--cell", &items);
    const bool unlike = r->sphere && r->dimensions == 3; /* degrees, and then a depth */
    double cell[3] = {0};
    bool valid = count == r->dimensions || (count == 1 && !unlike);
    for (size_t axis = 0; valid && axis < 3; axis++) {
        valid = krigo_parse_plain(items[axis % count], &cell[axis]) && cell[axis] > 0;
    }
    if (!valid) {
        return CLI_INVALID(job, "--cell takes %s, not '%s'.",
                           unlike               ? "two sizes in degrees and a thickness, as 1,1,50"
                           : r->dimensions == 3 ? "a number above 0, or three, such as 20,20,5"
                                                : "a number above 0, such as 0.5",
                           cli_excerpt(job, cli_text(job, "--cell")));
    }
    CLI_TRY(grid_of_cells(job, r->dimensions, r->bounds, cell, grid));
    const double height = r->heights[1] - r->heights[0];
    return r->dimensions < 3
               ? KRIGO_OK
               : stack_levels(job, cells_across(height, cell[2]),
                              r->heights[0] - (height == 0 ? cell[2] / 2 : 0), cell[2], grid);
}

static krigo_status grid_of_shape(cli_job *job, const region *r, cli_grid *grid) {
    static const char *const examples[] = {"200", "200x100", "50x40x20"};
    const char *text = cli_text(job, "--grid");
    char *end = NULL;
    double shape[3] = {(double)strtol(text, &end, 10)};
    shape[1] = r->dimensions == 1 ? 1 : shape[0];
    shape[2] = shape[0];
    size_t count = 1;
    while (*end && strchr("xX,", *end) && count < cli_max(r->dimensions, 2)) {
        shape[count++] = (double)strtol(end + 1, &end, 10);
    }
    if (*end || shape[0] < 1 || shape[1] < 1 || shape[2] < 1 ||
        (r->dimensions == 1 && shape[1] > 1) || (r->dimensions == 3 && count == 2)) {
        return CLI_INVALID(job, "--grid takes the number of cells, such as %s, not '%s'.",
                           examples[r->dimensions - 1], cli_excerpt(job, text));
    }
    const double *bounds = r->bounds;
    const double thickness = r->dimensions < 3 ? 1 : (r->heights[1] - r->heights[0]) / shape[2];
    *grid = (cli_grid){.west = bounds[0],
                       .north = bounds[3],
                       .width = (bounds[2] - bounds[0]) / shape[0],
                       .height = r->dimensions == 1 ? 1 : (bounds[3] - bounds[1]) / shape[1]};
    if (!(grid->width > 0 && grid->height > 0 && thickness > 0)) {
        return CLI_INVALID(job, "The readings have no extent along one axis. Give --bounds.");
    }
    CLI_TRY(set_shape(job, r->dimensions, shape[0], shape[1], grid));
    return r->dimensions < 3 ? KRIGO_OK
                             : stack_levels(job, shape[2], r->heights[0], thickness, grid);
}

static krigo_status read_bounds(cli_job *job, region *r) {
    static const char *const forms[] = {"XMIN,XMAX", "XMIN,YMIN,XMAX,YMAX",
                                        "XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX"};
    const char **items = NULL;
    bool valid = cli_list(job, "--bounds", &items) == 2 * r->dimensions;
    for (size_t axis = 0; valid && axis < r->dimensions; axis++) {
        double *low = axis < 2 ? &r->bounds[axis] : &r->heights[0];
        double *high = axis < 2 ? &r->bounds[axis + 2] : &r->heights[1];
        valid = krigo_parse_plain(items[axis], low) &&
                krigo_parse_plain(items[r->dimensions + axis], high) && *low < *high;
    }
    if (valid && r->sphere && fmax(-r->bounds[1], r->bounds[3]) > 180) {
        return CLI_INVALID(job,
                           "--bounds is in degrees, as the coordinates are, and '%s' is not on the "
                           "globe. Give it as %s.",
                           cli_excerpt(job, cli_text(job, "--bounds")),
                           r->dimensions == 3 ? "WEST,SOUTH,ZMIN,EAST,NORTH,ZMAX"
                                              : "WEST,SOUTH,EAST,NORTH");
    }
    return valid
               ? KRIGO_OK
               : CLI_INVALID(job, "--bounds takes %s, each least below its greatest, not '%s'.%s",
                             forms[r->dimensions - 1], cli_excerpt(job, cli_text(job, "--bounds")),
                             r->sphere ? " Across the 180th meridian, write 190 for -170." : "");
}

static region region_of(cli_job *job, const krigo_sites *readings, bool sphere) {
    region r = {readings->dimensions, sphere, {0}, {INFINITY, -INFINITY}};
    cli_extent(readings, r.bounds);
    if (sphere) {
        const krigo_sites flat = cli_first_axes(job, readings, 2);
        cli_turn_extent(flat.coordinates, flat.count, r.bounds);
        cli_release(job, flat.coordinates);
    }
    for (size_t i = 0; r.dimensions == 3 && i < readings->count; i++) {
        r.heights[0] = fmin(r.heights[0], readings->coordinates[3 * i + 2]);
        r.heights[1] = fmax(r.heights[1], readings->coordinates[3 * i + 2]);
    }
    return r;
}

krigo_status cli_grid_from_options(cli_job *job, const krigo_sites *readings, bool sphere,
                                   const cli_polygons **mask, cli_grid *grid) {
    const size_t dimensions = readings->dimensions;
    if (dimensions < 1 || dimensions > 3 || (dimensions == 1 && cli_given(job, "--mask")) ||
        (dimensions != 2 && cli_given(job, "--like"))) {
        return CLI_INVALID(job, "Such a grid does not suit %zu coordinate%s. Give targets with %s.",
                           dimensions, cli_plural(dimensions),
                           dimensions == 3 ? "--at, --cell or --grid" : "--at");
    }
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--like", "--bounds", NULL}));
    if (cli_given(job, "--like")) {
        CLI_TRY(cli_raster_grid(job, cli_text(job, "--like"), grid));
        CLI_TRY(set_shape(job, dimensions, (double)grid->columns, (double)grid->rows, grid));
    }
    region r = region_of(job, readings, sphere);
    if (cli_given(job, "--mask")) {
        CLI_TRY(cli_polygons_read(job, cli_text(job, "--mask"), mask));
        memcpy(r.bounds, (*mask)->extent, sizeof r.bounds);
        if (sphere) {
            cli_turn_polygons_extent(*mask, r.bounds);
        }
    }
    CLI_TRY(cli_given(job, "--bounds") ? read_bounds(job, &r) : KRIGO_OK);
    if (cli_given(job, "--cell")) {
        return grid_of_size(job, &r, grid);
    }
    return cli_given(job, "--grid") ? grid_of_shape(job, &r, grid) : KRIGO_OK;
}
