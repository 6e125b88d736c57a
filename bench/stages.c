/* Times one stage of the Vecchia engine, with 30 neighbours and an exponential kernel:
 *     bench_stages neighbors|likelihood COUNT FILE
 * FILE holds x, y and the value of each point as doubles. Prints the seconds and the
 * log-likelihood. */
#include "engine/engine.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PARAMETERS = 3, REPEATS = 3 };

static krigo_status read_points(krigo_context *context, kg_arena *arena, const char *path, size_t n,
                                kg_system *system, kg_columns *z) {
    double *x = KG_NEW(arena, double, 3 * n);
    KG_TRY(kg_allocated(context, arena));
    FILE *file = fopen(path, "rb");
    size_t count = 0;
    for (double row[3]; file && count < n && fread(row, sizeof row, 1, file) == 1; count++) {
        for (size_t column = 0; column < 3; column++) {
            x[count + column * n] = row[column];
        }
    }
    if (file) {
        (void)fclose(file);
    }
    if (count < n) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL, "%s has under %zu points.", path, n);
    }
    system->points = (kg_points){.count = n, .dimensions = 2, .stride = n, .x = x};
    *z = (kg_columns){.width = 1, .values = x + 2 * n};
    return KRIGO_OK;
}

static krigo_status run(krigo_context *context, kg_arena *arena, char **words) {
    kg_kernel kernel;
    kg_system system = {.noise.sd = 0.1};
    kg_columns z;
    const size_t n = strtoul(words[2], NULL, 10);
    KG_TRY(read_points(context, arena, words[3], n, &system, &z));
    KG_TRY(kg_kernel_parse(context, "exponential", KRIGO_PLANE, 2, &kernel));
    kernel.parameters[kernel.terms[0].variance].value = 1;
    kernel.parameters[kernel.terms[0].length].value = 0.1;
    KG_TRY(kg_covariance_of_kernel(context, arena, &kernel, &system.covariance));

    const void *plan = NULL;
    double start = omp_get_wtime();
    KG_TRY(kg_vecchia_engine.plan(context, arena, &system,
                                  &(kg_effort){.neighbors = 30, .columns = &z}, &plan));
    double seconds = omp_get_wtime() - start;

    double gram = 0;
    double derivatives[2 + PARAMETERS][PARAMETERS];
    kg_score score = {PARAMETERS, true, 0, &gram, derivatives[0], derivatives[1], derivatives[2]};
    for (int repeat = 0; repeat < REPEATS && strcmp(words[1], "likelihood") == 0; repeat++) {
        start = omp_get_wtime();
        KG_TRY(kg_vecchia_engine.score(context, plan, &system, &z, &score));
        seconds = fmin(repeat ? seconds : INFINITY, omp_get_wtime() - start);
    }
    printf("%g %.12g\n", seconds, -((double)n * log(2 * M_PI) + score.log_det + gram) / 2);
    return KRIGO_OK;
}

int main(int count, char **words) {
    krigo_context *context = count == 4 ? krigo_context_new(NULL) : NULL;
    if (!context) {
        (void)fputs("Usage: bench_stages neighbors|likelihood COUNT FILE\n", stderr);
        return KRIGO_INVALID_INPUT;
    }
    kg_arena arena = {0};
    const krigo_status status = run(context, &arena, words);
    (void)fputs(krigo_message(context), stderr);
    kg_arena_free(&arena);
    krigo_context_free(context);
    return (int)status;
}
