/* The zones about some targets, and the covariates within zones and blocks, for the library. */
#include "input/targets.h"

#include "input/covariates.h"

typedef struct {
    cli_job *job;
    const cli_targets *targets;
    krigo_sites sites;
    krigo_covariate *covariates;
} sampler;

/* A raster varies within a region, and a column holds all over it. Only a block's own column comes
 * before a raster. */
static bool varies(const cli_targets *targets, size_t k) {
    const cli_covariate *source = &targets->model->covariates[k];
    return source->raster &&
           (targets->zones || !cli_has_own_column(targets->model, targets->table, source));
}

static krigo_status sample(void *data, size_t count, const double *places, const size_t *targets,
                           const krigo_covariate **covariates) {
    const sampler *s = data;
    cli_model *model = s->targets->model;
    for (size_t k = 0; k < model->spec.covariate_count; k++) {
        cli_covariate *source = &model->covariates[k];
        const krigo_covariate *own = &s->sites.covariates[k];
        krigo_covariate *out = &s->covariates[k];
        cli_release(s->job, out->numbers);
        cli_release(s->job, out->labels);
        *out = (krigo_covariate){.name = own->name};
        if (varies(s->targets, k)) {
            CLI_TRY(cli_covariate_read(s->job, model, NULL,
                                       &(cli_draft){count, NULL, (double *)places}, source, out));
        } else {
            out->numbers = cli_pick(s->job, own->numbers, sizeof(double), targets, count);
            out->labels = cli_pick(s->job, own->labels, sizeof(char *), targets, count);
        }
    }
    *covariates = s->covariates;
    return KRIGO_OK;
}

bool cli_samples_rasters(const cli_targets *targets) {
    bool any = false;
    for (size_t k = 0; k < targets->model->spec.covariate_count; k++) {
        any |= varies(targets, k);
    }
    return any && (targets->zones || targets->block);
}

const krigo_regions *cli_regions_at(cli_job *job, const cli_targets *targets,
                                    const krigo_sites *sites) {
    if (!targets->zones && !cli_samples_rasters(targets)) {
        return NULL;
    }
    krigo_regions *regions = CLI_NEW(job, krigo_regions, 1);
    krigo_zone *zones = targets->zones ? CLI_NEW(job, krigo_zone, sites->count) : NULL;
    for (size_t i = 0; zones && i < sites->count; i++) {
        zones[i] = targets->zones->zones[sites->lines[i] - 1];
    }
    sampler *s = CLI_NEW(job, sampler, 1);
    *s = (sampler){job, targets, *sites, CLI_NEW(job, krigo_covariate, sites->covariate_count)};
    *regions = (krigo_regions){zones, cli_samples_rasters(targets) ? sample : NULL, s};
    return regions;
}
