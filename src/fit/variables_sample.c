#include "fit/variables_sample.h"

#include "base/random.h"
#include "base/sort.h"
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

static double time_of(const krigo_sites *sites, size_t i) {
    return sites->coordinates[(i + 1) * sites->dimensions - 1];
}

/* Lists the readings of a variable that are not yet kept, within a span of time. */
static size_t list_open(const krigo_sites *sites, size_t v, const bool *kept, const double span[2],
                        size_t *rows) {
    size_t count = 0;
    for (size_t i = 0; i < sites->count; i++) {
        rows[count] = i;
        count += sites->variables[i] == v && !kept[i] && time_of(sites, i) >= span[0] &&
                 time_of(sites, i) <= span[1];
    }
    return count;
}

/* Keeps the readings that share a row with a kept one. */
static krigo_status keep_rows(krigo_context *context, kg_arena *arena, const krigo_sites *sites,
                              bool *kept) {
    double *samples = KG_NEW(arena, double, sites->count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < sites->count; i++) {
        samples[i] = (double)sites->samples[i];
    }
    const size_t *order = kg_rising_order(arena, samples, sites->count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t first = 0, end = 0; first < sites->count; first = end) {
        bool any = false;
        for (; end < sites->count && samples[order[end]] == samples[order[first]]; end++) {
            any |= kept[order[end]];
        }
        for (size_t k = first; k < end; k++) {
            kept[order[k]] = any;
        }
    }
    return KRIGO_OK;
}

/* The rarest variable comes first. The others join it in its rows, and if that leaves them few, in
 * its span of time if they can, since only there do they show how they go together. */
static krigo_status keep_in_time(krigo_context *context, kg_arena *arena,
                                 const krigo_model_spec *spec, const krigo_sites *sites,
                                 const double *counts, bool jointly, size_t most, size_t *rows,
                                 bool *kept) {
    static const double always[2] = {-INFINITY, INFINITY};
    const size_t *order = kg_rising_order(arena, counts, spec->variable_count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t k = 0; k < spec->variable_count; k++) {
        const size_t v = order[k], open = list_open(sites, v, kept, always, rows);
        if (counts[v] <= (double)most || counts[v] - (double)open >= (double)most / 2) {
            continue;
        }
        double span[2] = {INFINITY, -INFINITY};
        for (size_t i = 0; jointly && i < sites->count; i++) {
            span[0] = kept[i] ? fmin(span[0], time_of(sites, i)) : span[0];
            span[1] = kept[i] ? fmax(span[1], time_of(sites, i)) : span[1];
        }
        const size_t wanted = most - ((size_t)counts[v] - open);
        size_t count = list_open(sites, v, kept, span, rows);
        count = count < wanted ? list_open(sites, v, kept, always, rows) : count;
        KG_TRY(keep_patches(context, arena, spec->geometry, sites, rows, count, wanted, kept));
        KG_TRY(jointly && sites->samples ? keep_rows(context, arena, sites, kept) : KRIGO_OK);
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
    size_t *rows = KG_NEW(arena, size_t, sites->count);
    double counts[KRIGO_MAX_VARIABLES] = {0};
    bool *kept = KG_NEW(arena, bool, sites->count);
    KG_TRY(kg_allocated(context, arena));
    size_t count = 0;
    for (size_t i = 0; i < sites->count; i++) {
        counts[sites->variables[i]] += only == SIZE_MAX || sites->variables[i] == only;
    }
    for (size_t i = 0; i < sites->count; i++) {
        const size_t own = (size_t)counts[sites->variables[i]];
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
    KG_TRY(count > 0 && spec->time ? keep_in_time(context, arena, spec, sites, counts,
                                                  only == SIZE_MAX, most, rows, kept)
                                   : KRIGO_OK);
    count = 0;
    for (size_t i = 0; i < sites->count; i++) {
        rows[count] = i;
        count += kept[i];
    }
    *some = kg_pick_readings(arena, all, rows, count);
    return kg_allocated(context, arena);
}
