/* The zones about some targets, and the covariates within zones and blocks, for the library. */
#include "input/targets.h"

#include "input/covariates.h"

typedef struct {
    cli_job *job;
    cli_model *model;
    krigo_sites sites;
    krigo_covariate *covariates;
} sampler;

/* A raster varies within a region, and any other covariate holds all over it. */
static krigo_status sample(void *data, size_t count, const double *places, const size_t *targets,
                           const krigo_covariate **covariates) {
    const sampler *s = data;
    for (size_t k = 0; k < s->model->spec.covariate_count; k++) {
        cli_covariate *source = &s->model->covariates[k];
        const krigo_covariate *own = &s->sites.covariates[k];
        krigo_covariate *out = &s->covariates[k];
        cli_release(s->job, out->numbers);
        cli_release(s->job, out->labels);
        *out = (krigo_covariate){.name = own->name};
        if (source->raster) {
            CLI_TRY(cli_covariate_read(s->job, s->model, NULL,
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
        any |= targets->model->covariates[k].raster != NULL;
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
    *s = (sampler){job, targets->model, *sites,
                   CLI_NEW(job, krigo_covariate, sites->covariate_count)};
    *regions = (krigo_regions){zones, cli_samples_rasters(targets) ? sample : NULL, s};
    return regions;
}
