#include "fit/variables_sample.h"

#include "base/random.h"
#include "fit/sample.h"
#include "model/pick.h"

/* A random sample would lose the short lags in time, so about `size` of the listed readings are
 * kept in patches. */
static krigo_status keep_patches(krigo_context *context, kg_arena *arena, krigo_geometry geometry,
                                 const krigo_sites *all, const size_t *rows, size_t count,
                                 size_t size, bool *kept) {
    const krigo_sites sites = kg_pick_sites(arena, all, rows, count);
    size -= size % 8;
    size_t *picked = KG_NEW(arena, size_t, size);
    KG_TRY(kg_allocated(context, arena));
    kg_points points;
    kg_tree tree;
    KG_TRY(kg_points_embed(context, arena, geometry, &sites, &points));
    KG_TRY(kg_tree_new(context, arena, &points, 16, &tree));
    const kg_survey survey = kg_survey_of(&tree, 1);
    KG_TRY(kg_patches_in_time(context, arena, &survey, &points, size, picked));
    for (size_t k = 0; k < size; k++) {
        kept[rows[picked[k]]] = true;
    }
    return KRIGO_OK;
}

static void keep_extremes(const double *values, const size_t *rows, size_t count, bool *kept) {
    size_t least = *rows, largest = *rows;
    for (const size_t *i = rows; i < rows + count; i++) {
        least = values[*i] < values[least] ? *i : least;
        largest = values[*i] > values[largest] ? *i : largest;
    }
    kept[least] = kept[largest] = true;
}

krigo_status kg_sample_variables(krigo_context *context, kg_arena *arena,
                                 const krigo_model_spec *spec, const krigo_readings *all,
                                 size_t only, size_t most, krigo_readings *some) {
    const krigo_sites *sites = &all->sites;
    size_t *rows = KG_NEW(arena, size_t, sites->count), counts[KRIGO_MAX_VARIABLES] = {0};
    bool *kept = KG_NEW(arena, bool, sites->count);
    KG_TRY(kg_allocated(context, arena));
    size_t count = 0, size = 0;
    for (size_t i = 0; i < sites->count; i++) {
        counts[sites->variables[i]] += only == SIZE_MAX || sites->variables[i] == only;
    }
    for (size_t v = 0; v < spec->variable_count; v++) {
        size += counts[v] > most ? most : 0;
    }
    for (size_t i = 0; i < sites->count; i++) {
        const size_t own = counts[sites->variables[i]];
        kg_random random = kg_random_new(0, sites->samples ? sites->samples[i] : i);
        kept[i] =
            own > 0 &&
            (spec->time ? own <= most : kg_random_uniform(&random) * (double)own <= (double)most);
        rows[count] = i;
        count += own > most;
    }
    if (count > 0 && only != SIZE_MAX) {
        keep_extremes(all->values, rows, count, kept);
    }
    KG_TRY(count > 0 && spec->time
               ? keep_patches(context, arena, spec->geometry, sites, rows, count, size, kept)
               : KRIGO_OK);
    count = 0;
    for (size_t i = 0; i < sites->count; i++) {
        rows[count] = i;
        count += kept[i];
    }
    *some = kg_pick_readings(arena, all, rows, count);
    return kg_allocated(context, arena);
}
