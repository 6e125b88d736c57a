#include "analysis/simulate/prior.h"

#include <string.h>

static const double BYTES_A_POINT = 700; /* in one sequence */
static const double MIN_SMOOTHNESS = 8;
static const double LOST_VARIANCE = 1e-15; /* the share in the frequencies that are left out */
static const double LENGTHS_APART = 7;     /* are the periodic images */
static const double MAX_WAVE_PAIRS = 1e11; /* of a point and a frequency, in one draw */

static kg_kernel without_terms(const kg_kernel *kernel) {
    kg_kernel part = *kernel;
    part.term_count = 0;
    for (size_t i = 0; i < part.parameter_count; i++) {
        part.parameters[i].free = false;
    }
    return part;
}

/* Whether a basis of a fair size holds this one product of terms; if so, outlines it. */
static bool outline(const kg_kernel *product, const kg_points *points, kg_basis_survey *survey,
                    kg_basis *basis) {
    if (kg_spectrum_objection(product)) {
        return false;
    }
    *survey = (kg_basis_survey){0};
    kg_spectrum_of(product, &survey->spectrum);
    const kg_band *band = &survey->spectrum.bands[0];
    if (band->nu < MIN_SMOOTHNESS) {
        return false;
    }
    kg_survey_extent(points, survey);
    const double decay = -log(LOST_VARIANCE);
    survey->needs.cutoff[0] =
        sqrt(2 * (isinf(band->nu) ? decay : band->nu * expm1(decay / band->nu)));
    for (size_t a = 0; a < KG_AXES; a++) {
        survey->needs.reach[a] = LENGTHS_APART * band->span[a];
    }
    *basis = kg_basis_outline(survey, (double[KG_AXES]){0});
    return basis->count < SIZE_MAX &&
           (double)kg_lattice_size(&basis->lattice) * (double)points->count <= MAX_WAVE_PAIRS;
}

static krigo_status add_basis(krigo_context *context, kg_arena *arena, const kg_kernel *product,
                              const kg_basis_survey *survey, kg_prior *prior) {
    kg_basis *basis = &prior->bases[prior->basis_count];
    double *weights = prior->weights[prior->basis_count++] = KG_NEW(arena, double, basis->count);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_basis_fill(context, arena, survey, basis));
    kg_basis_weights(basis, product, weights);
    return KRIGO_OK;
}

static krigo_status add_part(krigo_context *context, kg_arena *arena, const kg_kernel *product,
                             size_t neighbors, kg_prior *prior) {
    kg_basis_survey survey;
    if (kg_kernel_nugget(product) == kg_kernel_variance(product)) {
        prior->nugget += kg_kernel_nugget(product);
        return KRIGO_OK;
    }
    if (outline(product, &prior->points, &survey, &prior->bases[prior->basis_count])) {
        return add_basis(context, arena, product, &survey, prior);
    }
    KG_TRY(kg_require_memory(
        context, BYTES_A_POINT * (double)(prior->points.count * (prior->sequence_count + 1)),
        "Drawing at so many targets", "Use fewer targets."));
    const kg_sequence **sequence = &prior->sequences[prior->sequence_count++];
    KG_TRY(kg_sequence_new(context, arena, product, &prior->points, neighbors, sequence));
    prior->damping = fmax(prior->damping, kg_sequence_damping(*sequence));
    return KRIGO_OK;
}

krigo_status kg_prior_new(krigo_context *context, kg_arena *arena, const kg_kernel *kernel,
                          const kg_points *points, size_t neighbors, kg_prior *prior) {
    size_t *first = KG_NEW(arena, size_t, points->count);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_kernel_nugget(kernel) > 0 ? kg_points_first_alike(context, points, first) : KRIGO_OK);
    *prior = (kg_prior){.points = *points, .first = first};
    kg_kernel product = without_terms(kernel);
    for (size_t t = 0; t < kernel->term_count; t++) {
        product.terms[product.term_count++] = kernel->terms[t];
        if (t + 1 == kernel->term_count || kernel->terms[t + 1].starts_product) {
            KG_TRY(add_part(context, arena, &product, neighbors, prior));
            product.term_count = 0;
        }
    }
    return KRIGO_OK;
}

/* Into columns of zeros. */
static void draw_nugget(const kg_prior *prior, size_t count, kg_random *random, double *column) {
    const double sd = sqrt(prior->nugget);
    for (size_t i = 0; i < prior->points.count; i++) {
        const double value = sd * kg_random_normal(random); /* as many whatever the count */
        if (i < count) {
            column[i] = prior->first[i] == i ? value : column[prior->first[i]];
        }
    }
}

static krigo_status add_waves(krigo_context *context, kg_arena *scratch, const kg_basis *basis,
                              const double *weights, const kg_points *points, size_t width,
                              kg_random *randoms, double *columns) {
    const size_t size = kg_lattice_size(&basis->lattice);
    double *tables = KG_NEW(scratch, double, (size * width));
    double *drawn = KG_NEW(scratch, double, (points->count * width));
    KG_TRY(kg_allocated(context, scratch));
    for (size_t c = 0; c < width; c++) {
        for (size_t j = 0; j < basis->count; j++) {
            tables[basis->entries[j] + c * size] = sqrt(weights[j]) * kg_random_normal(&randoms[c]);
        }
    }
    KG_TRY(kg_waves_evaluate(context, &basis->lattice, points, width, tables, drawn));
    for (size_t i = 0; i < points->count * width; i++) {
        columns[i] += drawn[i];
    }
    return KRIGO_OK;
}

krigo_status kg_prior_draw(krigo_context *context, const kg_prior *prior, size_t count,
                           size_t width, kg_random *randoms, double *columns) {
    const kg_points points = kg_points_slice(&prior->points, 0, count);
    memset(columns, 0, count * width * sizeof *columns);
    for (size_t c = 0; prior->nugget > 0 && c < width; c++) {
        draw_nugget(prior, prior->spanned ? prior->readings : count, &randoms[c],
                    columns + c * count);
    }
    for (size_t b = 0; b < prior->basis_count; b++) {
        kg_arena scratch = {0};
        const krigo_status status = add_waves(context, &scratch, &prior->bases[b],
                                              prior->weights[b], &points, width, randoms, columns);
        kg_arena_free(&scratch);
        KG_TRY(status);
    }
    for (size_t s = 0; s < prior->sequence_count; s++) {
        const kg_kernel *product = kg_sequence_covariance(prior->sequences[s])->kernel;
        const bool vanishes = kg_product_nugget_axes(product, 0) & prior->spanned;
        KG_TRY(kg_sequence_add_draws(context, prior->sequences[s],
                                     vanishes ? prior->readings : count, width, randoms, columns,
                                     count));
    }
    return KRIGO_OK;
}
