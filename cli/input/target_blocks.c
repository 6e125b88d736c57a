/* From --block and --block-size to a box about each target, and the size that a target stands for.
 */
#include "input/targets.h"

#include "input/coordinates.h"

krigo_status cli_read_block(cli_job *job, cli_targets *targets) {
    const krigo_model_spec *spec = &targets->model->spec;
    const size_t dimensions = spec->dimensions;
    const char **items = NULL;
    const size_t count = cli_list(job, "--block-size", &items);
    if (count == 0 && !cli_given(job, "--block")) {
        return KRIGO_OK;
    }
    if (count == 0 && targets->table) {
        return CLI_INVALID(job, "Points have no cells to average over. Give --block-size SIZE.");
    }
    /* A block is of one instant, unless its size gives a length of time too. */
    double *sides = CLI_NEW(job, double, KRIGO_MAX_DIMENSIONS);
    const size_t places = cli_place_axes(spec);
    const double cell[3] = {targets->grid.width, targets->grid.height, targets->grid.thickness};
    for (size_t axis = 0; count == 0 && axis < cli_min(places, 3); axis++) {
        sides[axis] = cell[axis];
    }
    for (size_t axis = 0; count > 0 && axis < (count == dimensions ? dimensions : places); axis++) {
        if ((count != 1 && count != places && count != dimensions) ||
            !krigo_parse_plain(items[axis % count], &sides[axis]) || sides[axis] < 0) {
            return CLI_INVALID(job, "--block-size takes one length, or one a coordinate, not '%s'.",
                               cli_excerpt(job, cli_text(job, "--block-size")));
        }
    }
    targets->block = sides;
    return KRIGO_OK;
}

krigo_status cli_target_sizes(cli_job *job, const cli_targets *targets, double *sizes) {
    const krigo_sites *sites = &targets->batch.sites;
    const cli_grid *grid = &targets->grid;
    const double cell[KRIGO_MAX_DIMENSIONS] = {grid->width, grid->height, grid->thickness};
    const double *sides = targets->table ? targets->block : cell;
    if (sides && !targets->zones) {
        return krigo_block_sizes(job->context, targets->model->model, sites, sides, sizes);
    }
    for (size_t i = 0; i < sites->count; i++) {
        sizes[i] = targets->zones ? cli_zone_area(targets->zones, sites, i) : 1;
    }
    return KRIGO_OK;
}
