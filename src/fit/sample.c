#include "fit/sample.h"

#include "base/gather.h"
#include "base/random.h"
#include "covariance/metric.h"
#include "numeric/dense.h"

#include <string.h>

/* In space and time a patch must hold many stations over many times. */
enum { PATCHES = 128, TIMED_PATCHES = 8 };

/* Thinning the readings would lose the short distances, which weigh most in the likelihood. So
 * this takes compact patches, one from each of so many equal parts of the tree. */
static void pick_patches(uint64_t seed, const kg_tree *tree, size_t patches, size_t size,
                         size_t *picked) {
    kg_random random = kg_random_new(seed, 0);
    const size_t patch = size / patches;
    for (size_t p = 0; p < patches; p++) {
        const size_t first =
            p * tree->count / patches + kg_random_below(&random, tree->count / patches - patch + 1);
        for (size_t i = 0; i < patch; i++) {
            picked[p * patch + i] = tree->labels[first + i];
        }
    }
}

/* A tree in which a step in time counts as the spacing of an even network with that step's share of
 * the readings. */
static krigo_status tree_in_time(krigo_context *context, kg_arena *arena, const kg_survey *survey,
                                 const kg_points *points, kg_tree *tree) {
    const size_t d = survey->dimensions;
    const double steps = fmax(survey->extent[d - 1] / survey->steps[d - 1], 1);
    const double across = sqrt(fmax((double)survey->count / steps, 1));
    const double space = kg_partial_extent(survey, kg_all_axes(d - 1));
    kg_metric metric = {.axes = d, .dimensions = d};
    for (size_t axis = 0; axis < d; axis++) {
        const double unit = axis + 1 < d ? space / across : 2 * survey->steps[axis];
        metric.upper[axis * (d + 1)] = unit > 0 ? 1 / unit : 0;
    }
    return kg_metric_tree(context, arena, &metric, points, 16, tree);
}

krigo_status kg_patches_in_time(krigo_context *context, kg_arena *arena, const kg_survey *survey,
                                const kg_points *points, size_t size, size_t *picked) {
    kg_tree tree;
    KG_TRY(tree_in_time(context, arena, survey, points, &tree));
    pick_patches(context->settings.seed, &tree, TIMED_PATCHES, size, picked);
    return KRIGO_OK;
}

/* The starts of counts or of censored readings are no guide to a trend, so a sample of those keeps
 * each column of F that it determines. */
static krigo_status keep_trend(krigo_context *context, const kg_fit_task *whole,
                               const size_t *picked, size_t size, kg_fit_task *sample) {
    const kg_columns *all = &whole->data.z;
    double *z =
        kg_gather_rows(whole->arena, all->values, whole->data.count, all->width, picked, size);
    double *basis = KG_NEW(whole->arena, double, (size * all->width));
    sample->readings = kg_data_gather(whole->arena, whole->readings, picked, size);
    KG_TRY(kg_allocated(context, whole->arena));
    size_t width = 0;
    for (size_t column = 0; column < all->width; column++) {
        double *own = memcpy(basis + width * size, z + column * size, size * sizeof *z);
        memmove(z + width * size, z + column * size, size * sizeof *z);
        const double norm = kg_norm(size, own);
        for (const double *earlier = basis; earlier < own; earlier += size) {
            kg_gemv(1, KG_AS_IS, size, 1, -kg_dot(size, earlier, own), earlier, size, &(double){1},
                    1, own);
        }
        const double left = kg_norm(size, own);
        for (size_t i = 0; i < size; i++) {
            own[i] /= left;
        }
        width += left > 1e-4 * norm || column + 1 == all->width;
    }
    return kg_detrend(context, whole->arena, size, &(kg_columns){width, z, NULL}, &sample->data);
}

/* A sample may not determine the whole trend, so it gets the residuals, and at most a constant. */
static krigo_status thin(krigo_context *context, kg_arena *arena, const kg_fit_task *whole,
                         const kg_tree *tree, size_t size, kg_fit_task *sample) {
    const kg_noise *noise = &whole->system.noise;
    const size_t width = kg_min(whole->data.z.width, 2);
    const double *y = whole->data.z.values + (whole->data.z.width - 1) * whole->data.count;
    size_t *picked = KG_NEW(arena, size_t, size);
    double *z = KG_NEW(arena, double, (size * width));
    double *sds = noise->sds ? KG_NEW(arena, double, size) : NULL;
    double *matrix = noise->matrix ? KG_NEW(arena, double, (size * size)) : NULL;
    KG_TRY(kg_allocated(context, arena));
    if (whole->timed) {
        KG_TRY(
            kg_patches_in_time(context, arena, whole->survey, &whole->system.points, size, picked));
    } else {
        pick_patches(context->settings.seed, tree, PATCHES, size, picked);
    }
    bool varies = false;
    for (size_t j = 0; j < size; j++) {
        z[j] = 1;
        z[j + (width - 1) * size] = y[picked[j]];
        varies = varies || (whole->readings ? whole->readings[picked[j]].start !=
                                                  whole->readings[picked[0]].start
                                            : y[picked[j]] != y[picked[0]]);
        if (sds) {
            sds[j] = noise->sds[picked[j]];
        }
        for (size_t i = 0; matrix && i < size; i++) {
            matrix[i + j * size] = noise->matrix[picked[i] + picked[j] * noise->order];
        }
    }
    if (!varies) {
        *sample = *whole;
        return KRIGO_OK;
    }
    sample->system.noise = (kg_noise){noise->sd, sds, matrix, matrix ? size : 0};
    KG_TRY(kg_points_gather(context, arena, &whole->system.points, picked, size,
                            &sample->system.points));
    return whole->readings ? keep_trend(context, whole, picked, size, sample)
                           : kg_detrend(context, arena, size,
                                        &(kg_columns){.width = width, .values = z}, &sample->data);
}

krigo_status kg_task_sample(krigo_context *context, const kg_fit_task *whole, const kg_tree *tree,
                            const kg_engine *engine, size_t size, kg_fit_task *sample) {
    *sample = *whole;
    sample->engine = engine;
    sample->neighbors = 0;
    return whole->data.count <= size + size / 2
               ? KRIGO_OK
               : thin(context, whole->arena, whole, tree, size, sample);
}
