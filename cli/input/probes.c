#include "input/probes.h"

#include <string.h>

static void make_room(cli_job *job, krigo_sites *sample, const krigo_sites *like) {
    krigo_covariate *covariates = CLI_NEW(job, krigo_covariate, like->covariate_count);
    for (size_t k = 0; k < like->covariate_count; k++) {
        covariates[k].name = like->covariates[k].name;
        if (like->covariates[k].numbers) {
            covariates[k].numbers = CLI_NEW(job, double, KRIGO_MAX_PROBES);
        } else {
            covariates[k].labels = CLI_NEW(job, const char *, KRIGO_MAX_PROBES);
        }
    }
    *sample = (krigo_sites){
        .dimensions = like->dimensions,
        .coordinates = cli_allocate(job, KRIGO_MAX_PROBES, like->dimensions * sizeof(double)),
        .covariate_count = like->covariate_count,
        .covariates = covariates,
        .lines = like->lines ? CLI_NEW(job, size_t, KRIGO_MAX_PROBES) : NULL};
}

static void keep(cli_job *job, krigo_sites *sample, size_t slot, const krigo_sites *sites,
                 size_t i) {
    memcpy((double *)sample->coordinates + slot * sites->dimensions,
           sites->coordinates + i * sites->dimensions, sites->dimensions * sizeof(double));
    if (sites->lines) {
        ((size_t *)sample->lines)[slot] = sites->lines[i];
    }
    for (size_t k = 0; k < sites->covariate_count; k++) {
        const krigo_covariate *from = &sites->covariates[k];
        if (from->numbers) {
            ((double *)sample->covariates[k].numbers)[slot] = from->numbers[i];
        } else {
            const char **label = (const char **)sample->covariates[k].labels + slot;
            cli_release(job, *label);
            *label = cli_format(job, "%s", from->labels[i]);
        }
    }
}

void cli_probes_add(cli_job *job, cli_probes *probes, const krigo_sites *sites) {
    if (!probes->sites.coordinates) {
        make_room(job, &probes->sites, sites);
    }
    size_t chosen[KRIGO_MAX_PROBES];
    probes->sites.count = krigo_choose_probes(job->context, probes->seen + sites->count, chosen);
    for (size_t slot = 0; slot < probes->sites.count; slot++) {
        if (chosen[slot] >= probes->seen) {
            keep(job, &probes->sites, slot, sites, chosen[slot] - probes->seen);
        }
    }
    probes->seen += sites->count;
}
