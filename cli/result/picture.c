#include "result/picture.h"

#include "io/output.h"

static void free_map(void *map) { field_map_free(map); }

field_map *cli_map_new(cli_job *job, const cli_targets *targets, const krigo_readings *readings) {
    const cli_grid *g = &targets->grid;
    const map_grid grid = {g->columns,
                           g->rows,
                           {g->west, g->north - (double)g->rows * g->height,
                            g->west + (double)g->columns * g->width, g->north}};
    field_map *map = field_map_new(targets->model->model, readings, targets->table ? NULL : &grid);
    if (!map) {
        cli_out_of_memory(job);
    }
    cli_defer(job, free_map, map);
    return map;
}

krigo_status cli_picture_written(cli_job *job, const char *failure) {
    CLI_TRY(cli_require_ending(job, job->result, ".png", ".png"));
    CLI_TRY(cli_output_check(job, job->result));
    return failure ? CLI_REFUSE(job, KRIGO_FAILED, "Cannot draw the picture: %s.", failure)
                   : KRIGO_OK;
}
