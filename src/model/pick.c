#include "model/pick.h"

#include <math.h>
#include <string.h>

bool krigo_site_has_covariates(const krigo_sites *sites, size_t i) {
    bool known = true;
    for (size_t j = 0; sites->covariates && j < sites->covariate_count; j++) {
        const krigo_covariate *c = &sites->covariates[j];
        known &= c->labels ? c->labels[i] != NULL : !c->numbers || !isnan(c->numbers[i]);
    }
    return known;
}

/* Copies some rows of an array; NULL stays NULL. */
static void *gather(kg_arena *arena, const void *source, size_t row_size, const size_t *rows,
                    size_t count) {
    char *copy = source ? kg_allocate(arena, count, row_size) : NULL;
    for (size_t i = 0; copy && i < count; i++) {
        memcpy(copy + i * row_size, (const char *)source + rows[i] * row_size, row_size);
    }
    return copy;
}

krigo_sites kg_pick_sites(kg_arena *arena, const krigo_sites *sites, const size_t *rows,
                          size_t count) {
    krigo_covariate *covariates = KG_NEW(arena, krigo_covariate, sites->covariate_count);
    for (size_t j = 0; covariates && j < sites->covariate_count; j++) {
        const krigo_covariate *source = &sites->covariates[j];
        covariates[j] = (krigo_covariate){
            source->name, gather(arena, source->numbers, sizeof(double), rows, count),
            gather(arena, source->labels, sizeof(char *), rows, count)};
    }
    size_t *lines = KG_NEW(arena, size_t, count);
    for (size_t i = 0; lines && i < count; i++) {
        lines[i] = sites->lines ? sites->lines[rows[i]] : rows[i] + 1;
    }
    return (krigo_sites){.count = count,
                         .dimensions = sites->dimensions,
                         .coordinates = gather(arena, sites->coordinates,
                                               sites->dimensions * sizeof(double), rows, count),
                         .covariate_count = sites->covariate_count,
                         .covariates = covariates,
                         .noise_sd = gather(arena, sites->noise_sd, sizeof(double), rows, count),
                         .lines = lines,
                         .exposure = gather(arena, sites->exposure, sizeof(double), rows, count),
                         .variables = gather(arena, sites->variables, sizeof(size_t), rows, count),
                         .samples = gather(arena, sites->samples, sizeof(size_t), rows, count)};
}

krigo_readings kg_pick_readings(kg_arena *arena, const krigo_readings *readings, const size_t *rows,
                                size_t count) {
    return (krigo_readings){kg_pick_sites(arena, &readings->sites, rows, count),
                            gather(arena, readings->values, sizeof(double), rows, count), NULL,
                            gather(arena, readings->other_ends, sizeof(double), rows, count)};
}
