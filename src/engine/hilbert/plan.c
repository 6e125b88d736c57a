/* Choosing the basis, and the pass over the readings. */
#include "engine/hilbert/hilbert.h"

#include "numeric/dense.h"

/* A and its inverse must fit in half of the memory. */
static size_t function_limit(const krigo_context *context) {
    const double fitting = sqrt((double)context->settings.memory_limit / (4 * sizeof(double)));
    return kg_min(KG_MAX_FUNCTIONS, (size_t)fitting);
}

static krigo_status choose_basis(krigo_context *context, kg_arena *arena,
                                 const kg_basis_survey *survey, const double *margins,
                                 kg_basis *basis) {
    const size_t limit = function_limit(context);
    *basis = kg_basis_outline(survey, margins);
    if (basis->count > limit) {
        return KG_REFUSE(context, KRIGO_UNRELIABLE, NULL,
                         "The hilbert engine would need more than its limit of %zu basis "
                         "functions: the readings resolve too much fine detail of this kernel. Use "
                         "the vecchia engine.",
                         limit);
    }
    return kg_basis_fill(context, arena, survey, basis);
}

static krigo_status weigh_readings(krigo_context *context, kg_arena *arena, const kg_system *system,
                                   kg_hilbert_plan *plan) {
    const size_t n = system->points.count;
    const kg_lattice doubled = kg_lattice_doubled(&plan->basis.lattice);
    double *weights = KG_NEW(arena, double, plan->basis.count);
    plan->precision = KG_NEW(arena, double, n);
    plan->moments = KG_NEW(arena, double, kg_lattice_size(&doubled));
    KG_TRY(kg_allocated(context, arena));
    kg_basis_weights(&plan->basis, system->covariance->kernel, weights);
    const double remainder = kg_basis_remainder(&plan->basis, system->covariance, weights);
    const double typical = plan->survey.noise + remainder;
    plan->unit = sqrt(typical);
    plan->noise_sd = system->noise.sd;
    for (size_t i = 0; i < n; i++) {
        plan->precision[i] = typical / (kg_noise_variance(&system->noise, i) + remainder);
        plan->log_det_precision += log(plan->precision[i]);
    }
    return kg_waves_gather(context, &doubled, &system->points, 1, plan->precision, plan->moments);
}

krigo_status kg_hilbert_plan_new(krigo_context *context, kg_arena *arena, const kg_system *system,
                                 const kg_effort *effort, const double *margins,
                                 const kg_hilbert_plan **plan) {
    kg_hilbert_plan *made = KG_NEW(arena, kg_hilbert_plan, 1);
    KG_TRY(kg_allocated(context, arena));
    made->level = effort->level;
    kg_survey_system(system, effort->level, &made->survey);
    double probed[KG_AXES];
    kg_survey_margins(&made->survey, effort->probes, probed);
    KG_TRY(choose_basis(context, arena, &made->survey, margins ? margins : probed, &made->basis));
    KG_TRY(weigh_readings(context, arena, system, made));
    if (effort->columns) {
        KG_TRY(kg_hilbert_project(context, arena, made, &system->points, effort->columns,
                                  &made->projection));
    }
    *plan = made;
    return KRIGO_OK;
}

static krigo_status project(krigo_context *context, kg_arena *scratch, const kg_hilbert_plan *plan,
                            const kg_points *points, const kg_columns *z,
                            const kg_projection *projection) {
    const kg_basis *basis = &plan->basis;
    const size_t n = points->count, width = z->width, size = kg_lattice_size(&basis->lattice);
    double *weighted = KG_NEW(scratch, double, (n * width));
    double *tables = KG_NEW(scratch, double, (size * width));
    KG_TRY(kg_allocated(context, scratch));
    for (size_t c = 0; c < width; c++) {
        for (size_t i = 0; i < n; i++) {
            weighted[i + c * n] = plan->precision[i] * z->values[i + c * n];
        }
    }
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, width, width, n, 1, z->values, n, weighted, n, 0,
            projection->onto_self, width);
    KG_TRY(kg_waves_gather(context, &basis->lattice, points, width, weighted, tables));
    for (size_t c = 0; c < width; c++) {
        for (size_t j = 0; j < basis->count; j++) {
            projection->onto_basis[j + c * basis->count] = tables[basis->entries[j] + c * size];
        }
    }
    return KRIGO_OK;
}

krigo_status kg_hilbert_project(krigo_context *context, kg_arena *arena,
                                const kg_hilbert_plan *plan, const kg_points *points,
                                const kg_columns *z, kg_projection *projection) {
    projection->width = z->width;
    projection->onto_basis = KG_NEW(arena, double, plan->basis.count * z->width);
    projection->onto_self = KG_NEW(arena, double, z->width * z->width);
    KG_TRY(kg_allocated(context, arena));
    kg_arena scratch = {0};
    const krigo_status status = project(context, &scratch, plan, points, z, projection);
    kg_arena_free(&scratch);
    return status;
}
