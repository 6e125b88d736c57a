#include "analysis/simulate/priors.h"

#include <string.h>

static krigo_status root_of(krigo_context *context, kg_arena *arena, const kg_among *b, size_t m,
                            kg_root *root) {
    double *matrix = KG_NEW(arena, double, (m * m));
    KG_TRY(kg_allocated(context, arena));
    for (size_t k = 0; k < m * m; k++) {
        matrix[k] = b->at[k / m][k % m];
    }
    return kg_root_new(context, arena, m, matrix, root);
}

/* Column j of the root, by variable. */
static void loadings_of(const kg_root *root, size_t j, double *loadings) {
    for (size_t i = 0; i < root->order; i++) {
        loadings[root->rows[i]] = root->l[i + j * root->order];
    }
}

krigo_status kg_priors_new(krigo_context *context, kg_arena *arena, const kg_covariance *covariance,
                           const kg_points *points, size_t neighbors, kg_priors *priors) {
    const size_t m = covariance->traits.variables;
    const kg_structures parts =
        m ? kg_structures_of(covariance) : (kg_structures){.count = 1, .structures = &covariance};
    *priors = (kg_priors){.points = *points, .variables = m, .count = parts.count};
    kg_points places = *points;
    places.dimensions -= m > 0;
    for (size_t s = 0; s < parts.count; s++) {
        KG_TRY(kg_prior_new(context, arena, parts.structures[s]->kernel, &places, neighbors,
                            &priors->each[s]));
        KG_TRY(m ? root_of(context, arena, &parts.b[s], m, &priors->roots[s]) : KRIGO_OK);
        priors->damping = fmax(priors->damping, priors->each[s].damping);
    }
    return m ? root_of(context, arena, parts.shared, m, &priors->shared) : KRIGO_OK;
}

/* Each sample has a stream of its own, so its readings get the same normals. */
static void add_shared(const kg_priors *priors, size_t count, kg_random *random, double *column) {
    const double *tags = kg_axis(&priors->points, priors->points.dimensions - 1);
    for (size_t j = 0; j < priors->shared.rank; j++) {
        double loadings[KRIGO_MAX_VARIABLES];
        loadings_of(&priors->shared, j, loadings);
        const uint64_t seed = kg_random_bits(random);
        for (size_t i = 0; i < count; i++) {
            const uint64_t sample = (uint64_t)((tags[i] - floor(tags[i])) / KG_SAMPLE_STEP);
            if (sample > 0) {
                kg_random own = kg_random_new(seed, sample);
                column[i] += loadings[(size_t)tags[i]] * kg_random_normal(&own);
            }
        }
    }
}

static krigo_status mix(krigo_context *context, kg_arena *scratch, const kg_priors *priors,
                        size_t count, size_t width, kg_random *randoms, double *columns) {
    double *own = KG_NEW(scratch, double, (count * width));
    KG_TRY(kg_allocated(context, scratch));
    memset(columns, 0, count * width * sizeof *columns);
    for (size_t s = 0; s < priors->count; s++) {
        for (size_t j = 0; j < priors->roots[s].rank; j++) {
            double loadings[KRIGO_MAX_VARIABLES];
            loadings_of(&priors->roots[s], j, loadings);
            KG_TRY(kg_prior_draw(context, &priors->each[s], count, width, randoms, own));
            for (size_t k = 0; k < count * width; k++) {
                columns[k] += loadings[kg_variable_at(&priors->points, k % count)] * own[k];
            }
        }
    }
    for (size_t c = 0; c < width; c++) {
        add_shared(priors, count, &randoms[c], columns + c * count);
    }
    return KRIGO_OK;
}

krigo_status kg_priors_draw(krigo_context *context, const kg_priors *priors, size_t count,
                            size_t width, kg_random *randoms, double *columns) {
    if (!priors->variables) {
        return kg_prior_draw(context, priors->each, count, width, randoms, columns);
    }
    kg_arena scratch = {0};
    const krigo_status status = mix(context, &scratch, priors, count, width, randoms, columns);
    kg_arena_free(&scratch);
    return status;
}
