#include "design/gram.h"

#include "numeric/dense.h"

#include <string.h>

enum { MOST_KEPT = 5000, KERNEL_WORK = 12, ENTRIES_WORTH_THREADS = 200000 };

static krigo_status gram_new(krigo_context *context, kg_arena *arena, size_t n, size_t longest,
                             kg_gram *gram) {
    *gram = (kg_gram){.n = n,
                      .diagonal = KG_NEW(arena, double, n),
                      .scale = KG_NEW(arena, double, n),
                      .threads = kg_threads(context),
                      .spare = KG_NEW(arena, double, longest)};
    if (n <= MOST_KEPT) {
        gram->kept = KG_NEW(arena, double, n *n);
        gram->known = KG_NEW(arena, bool, n);
    }
    return kg_allocated(context, arena);
}

/* Makes the matrix, whose diagonal is in place, that matrix less factor·factorᵀ. */
static krigo_status subtract(krigo_context *context, kg_arena *arena, const double *factor,
                             size_t rank, kg_gram *gram) {
    gram->factor = factor;
    gram->rank = rank;
    gram->error += (double)rank * KG_UNIT;
    gram->column_work += (double)gram->n * (double)(rank + 1);
    gram->row = KG_NEW(arena, double, rank);
    for (size_t s = 0; s < rank; s++) {
        for (size_t v = 0; v < gram->n; v++) {
            gram->diagonal[v] -= factor[v + s * gram->n] * factor[v + s * gram->n];
        }
    }
    return kg_allocated(context, arena);
}

static void fetch_covariance(const kg_gram *gram, size_t j, double *column) {
    const kg_field *field = gram->source;
    const kg_points site = kg_points_slice(&field->system.points, j, 1);
    kg_field_block(gram->threads, field, 0, gram->n, &site, column, gram->n);
}

krigo_status kg_gram_of_covariance(krigo_context *context, kg_arena *arena,
                                   const kg_network *network, const kg_sensors *existing,
                                   kg_gram *gram) {
    const size_t n = network->candidates;
    double *factor = KG_NEW(arena, double, n * existing->count);
    KG_TRY(gram_new(context, arena, n, n, gram));
    KG_TRY(kg_sensors_explain(context, existing, 0, n, factor, gram->scale));
    memcpy(gram->diagonal, existing->field->total, n * sizeof *gram->diagonal);
    gram->fetch = fetch_covariance;
    gram->source = existing->field;
    gram->error = existing->field->error;
    gram->column_work = KERNEL_WORK * (double)n;
    return subtract(context, arena, factor, existing->count, gram);
}

static void fetch_inverse(const kg_gram *gram, size_t j, double *column) {
    kg_inverse_columns(gram->threads, gram->source, &j, 1, column);
}

krigo_status kg_gram_of_inverse(krigo_context *context, kg_arena *arena, const kg_network *network,
                                const kg_inverse *inverse, kg_sensors *existing, kg_gram *gram) {
    const size_t n = network->candidates;
    const size_t e = network->existing;
    const size_t *sites = kg_network_sensors(arena, network, NULL, 0);
    double *factor = KG_NEW(arena, double, network->count *e);
    double *block = KG_NEW(arena, double, e *e);
    KG_TRY(gram_new(context, arena, n, network->count, gram));
    kg_inverse_columns(gram->threads, inverse, sites, e, factor);
    for (size_t s = 0; s < e; s++) {
        memcpy(block + s * e, factor + n + s * network->count, e * sizeof *block);
        memmove(factor + s * n, factor + s * network->count, n * sizeof *factor);
    }
    KG_TRY(kg_sensors_of_block(context, arena, network, sites, e, block, existing));
    memcpy(gram->diagonal, inverse->diagonal, n * sizeof *gram->diagonal);
    memcpy(gram->scale, inverse->diagonal, n * sizeof *gram->scale);
    KG_TRY(kg_sensors_whiten(context, existing, n, factor, gram->scale));
    gram->fetch = fetch_inverse;
    gram->source = inverse;
    gram->error = inverse->error;
    gram->column_work = inverse->column_work;
    return subtract(context, arena, factor, e, gram);
}

static int threads_for(const kg_gram *gram, size_t width) {
    return gram->n * width > ENTRIES_WORTH_THREADS ? gram->threads : 1;
}

/* Computes the columns of B from `first` on, and returns their number. */
static size_t hold(const kg_reach *reach, size_t first) {
    const kg_gram *sigma = reach->sigma;
    const size_t n = sigma->n;
    const size_t count = kg_min(reach->held, reach->targets.count - first);
    const kg_points targets = kg_points_slice(&reach->targets, first, count);
    kg_field_block(sigma->threads, reach->field, 0, n, &targets, reach->b, n);
    kg_gemm(sigma->threads, KG_AS_IS, KG_TRANSPOSED, n, count, sigma->rank, -reach->shrink,
            sigma->factor, n, reach->factor + first, reach->targets.count, reach->shrink, reach->b,
            n);
    return count;
}

static void fetch_reach(const kg_gram *gram, size_t j, double *column) {
    const kg_reach *reach = gram->source;
    const size_t width = reach->targets.count;
    for (size_t first = 0; first < width; first += reach->held) {
        const size_t count = reach->held < width ? hold(reach, first) : width;
        for (size_t t = 0; t < count; t++) {
            reach->row[t] = reach->b[j + t * gram->n];
        }
        kg_gemv(threads_for(gram, count), KG_AS_IS, gram->n, count, 1, reach->b, gram->n,
                reach->row, first > 0, column);
    }
}

krigo_status kg_gram_of_reach(krigo_context *context, kg_arena *arena, const kg_reach *reach,
                              bool whole, kg_gram *gram) {
    const size_t n = reach->sigma->n;
    const size_t width = reach->targets.count;
    KG_TRY(gram_new(context, arena, n, n, gram));
    whole &= gram->kept != NULL;
    for (size_t first = 0; first < width; first += reach->held) {
        const size_t count = hold(reach, first);
        if (whole) {
            kg_syrk(gram->threads, KG_AS_IS, n, count, 1, reach->b, n, first > 0, gram->kept, n);
        }
        for (size_t t = 0; t < count; t++) {
            for (size_t v = 0; v < n; v++) {
                gram->diagonal[v] += reach->b[v + t * n] * reach->b[v + t * n];
            }
        }
        const kg_border *border = reach->border;
        kg_gemm(gram->threads, KG_AS_IS, KG_AS_IS, n, border->terms, count, 1, reach->b, n,
                border->targets + first, width, 1, border->sides[1], n);
        KG_TRY(
            kg_progress(context, "relating candidates to targets", (double)first / (double)width));
    }
    gram->scale = gram->diagonal;
    gram->error = (double)(width + 2) * KG_UNIT;
    gram->fetch = fetch_reach;
    gram->source = reach;
    gram->column_work = (double)n * (double)width;
    if (whole) {
        kg_mirror_lower(n, gram->kept, n);
        gram->known = NULL;
    }
    return KRIGO_OK;
}

krigo_status kg_gram_of_matrix(krigo_context *context, kg_arena *arena, size_t n, double *matrix,
                               kg_gram *gram) {
    *gram = (kg_gram){.n = n,
                      .diagonal = KG_NEW(arena, double, n),
                      .scale = KG_NEW(arena, double, n),
                      .threads = kg_threads(context),
                      .kept = matrix};
    KG_TRY(kg_allocated(context, arena));
    for (size_t v = 0; v < n; v++) {
        gram->diagonal[v] = matrix[v + v * n];
    }
    return KRIGO_OK;
}

const double *kg_gram_column(const kg_gram *gram, size_t j, double *work) {
    const size_t n = gram->n;
    if (gram->kept && (!gram->known || gram->known[j])) {
        return gram->kept + j * n;
    }
    *work += gram->column_work;
    gram->fetch(gram, j, gram->spare);
    if (gram->rank > 0) {
        for (size_t s = 0; s < gram->rank; s++) {
            gram->row[s] = gram->factor[j + s * n];
        }
        kg_gemv(threads_for(gram, gram->rank), KG_AS_IS, n, gram->rank, -1, gram->factor, n,
                gram->row, 1, gram->spare);
    }
    gram->spare[j] = gram->diagonal[j];
    if (gram->kept) {
        memcpy(gram->kept + j * n, gram->spare, n * sizeof *gram->kept);
        gram->known[j] = true;
    }
    return gram->spare;
}

void kg_gram_block(const kg_gram *gram, const size_t *sites, size_t count, double shift,
                   double *block, double *work) {
    for (size_t j = 0; j < count; j++) {
        const size_t site = sites ? sites[j] : j;
        block[j + j * count] = gram->diagonal[site] + shift * gram->scale[site];
        if (j + 1 < count) {
            const double *column = kg_gram_column(gram, site, work);
            for (size_t i = j + 1; i < count; i++) {
                block[i + j * count] = column[sites ? sites[i] : i];
            }
        }
    }
    kg_mirror_lower(count, block, count);
}
