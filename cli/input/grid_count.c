#include "input/grid_count.h"

krigo_status cli_count_grid_sites(cli_job *job, const cli_targets *targets, size_t *count) {
    const bool has_holes = targets->mask || targets->model->spec.covariate_count;
    *count = targets->table || has_holes ? 0 : targets->span;
    if (targets->table || !has_holes) {
        return KRIGO_OK;
    }
    cli_targets pass = *targets;
    while (pass.done < pass.span) {
        CLI_TRY(cli_targets_next(job, &pass));
        *count += pass.batch.sites.count;
    }
    cli_batch_release(job, &pass.batch);
    return KRIGO_OK;
}
