#include "design/trend.h"

#include "model/trend.h"
#include "numeric/dense.h"
#include "numeric/rank_one.h"

#include <math.h>
#include <string.h>

krigo_status kg_pick_covariates(krigo_context *context, kg_arena *arena,
                                const krigo_model_spec *spec, krigo_sites *sites) {
    krigo_covariate *picked = KG_NEW(arena, krigo_covariate, spec->covariate_count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t c = 0; c < spec->covariate_count; c++) {
        size_t found = sites->covariate_count == spec->covariate_count ? c : SIZE_MAX;
        for (size_t k = 0; k < sites->covariate_count; k++) {
            const char *name = sites->covariates[k].name;
            found = name && strcmp(name, spec->covariate_names[c]) == 0 ? k : found;
        }
        if (found == SIZE_MAX) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "The model's trend needs the covariate '%s' at every site, and the "
                             "sites come without it. Give it, or take the mean as known.",
                             spec->covariate_names[c]);
        }
        picked[c] = sites->covariates[found];
    }
    sites->covariate_count = spec->covariate_count;
    sites->covariates = picked;
    return KRIGO_OK;
}

/* No variance depends on the basis of F, so take the one that round-off harms least. A term that
 * follows from the others at every site adds nothing to the span. */
static krigo_status take_basis(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                               const kg_network *network, const krigo_model_spec *spec,
                               const kg_points *points, kg_field *field) {
    const size_t n = network->count;
    krigo_sites sites = network->given->sites;
    kg_trend trend;
    KG_TRY(kg_pick_covariates(context, scratch, spec, &sites));
    KG_TRY(kg_trend_new(context, scratch, spec, &sites, points, &trend));
    KG_TRY(kg_require_memory(context, 24.0 * (double)n * (double)trend.count, "The trend",
                             "Use fewer covariates or levels."));
    double *columns = KG_NEW(scratch, double, n *trend.count);
    double *low = KG_NEW(scratch, double, n *trend.count);
    double *basis = KG_NEW(arena, double, n *trend.count);
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_trend_columns(context, &trend, &sites, points, columns, low));
    kg_regressors *own = &field->trend;
    *own = (kg_regressors){.columns = basis, .size = sqrt(kg_max_norm(n, field->total))};
    own->size = own->size > 0 ? own->size : 1;
    for (size_t j = 0; j < trend.count; j++) {
        double *column = columns + own->terms * n;
        memmove(column, columns + j * n, n * sizeof *column);
        const double norm = kg_trend_orthonormalise(&trend, j, n, own->terms, columns);
        if (norm == 0) {
            continue;
        }
        const double largest = kg_max_norm(n, column);
        for (size_t v = 0; v < n; v++) {
            basis[v + own->terms * n] = column[network->origin[v]] / largest * own->size;
        }
        own->terms++;
        own->error = fmax(own->error, (double)(j + 2) * KG_UNIT / (norm * largest));
    }
    return KRIGO_OK;
}

krigo_status kg_field_take_trend(krigo_context *context, kg_arena *arena, const kg_network *network,
                                 const krigo_model_spec *spec, const kg_points *points,
                                 kg_field *field) {
    kg_arena scratch = {0};
    const krigo_status status = take_basis(context, arena, &scratch, network, spec, points, field);
    kg_arena_free(&scratch);
    return status;
}

void kg_field_trend(const kg_field *field, size_t first, size_t count, double *out) {
    for (size_t c = 0; c < field->trend.terms; c++) {
        memcpy(out + c * count, field->trend.columns + first + c * field->system.points.count,
               count * sizeof *out);
    }
}

/* Gaussian elimination with partial pivoting: the pivots' rows. */
krigo_status kg_mark_spanning_sites(krigo_context *context, const kg_field *field, size_t first,
                                    size_t count, bool *marked) {
    const size_t p = field->trend.terms;
    kg_arena scratch = {0};
    double *rows = KG_NEW(&scratch, double, count *p);
    KG_TRY(kg_allocated(context, &scratch));
    kg_field_trend(field, first, count, rows);
    for (size_t j = 0; j < p; j++) {
        const double *column = rows + j * count;
        size_t pivot = 0;
        for (size_t v = 1; v < count; v++) {
            pivot = fabs(column[v]) > fabs(column[pivot]) * (1 + KG_TIE) ? v : pivot;
        }
        if (fabs(column[pivot]) > KG_TIE * field->trend.size) {
            double ratios[KRIGO_MAX_TREND_TERMS];
            for (size_t c = j + 1; c < p; c++) {
                ratios[c] = rows[pivot + c * count] / column[pivot];
            }
            kg_rank_one(1, count, p - j - 1, -1, column, ratios + j + 1, rows + (j + 1) * count,
                        count);
            marked[pivot] = true;
        }
    }
    kg_arena_free(&scratch);
    return KRIGO_OK;
}
