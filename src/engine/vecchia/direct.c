#include "engine/vecchia/direct.h"

#include "base/tasks.h"
#include "numeric/dense.h"

/* Rows are dealt to a fixed number of lanes, so that sums do not depend on the threads. */
enum { RUN = 1024, LANES = 16 };

typedef struct {
    const kg_covariance *covariance;
    const kg_points *sites;
    size_t count;
    const double *const *x;
    double *sums; /* for each lane, sites × count */
} product;

/* Each entry below the diagonal is evaluated once, and used for its mirror image too. */
static bool run_lane(const void *data, size_t lane, void *workspace) {
    (void)workspace;
    const product *p = data;
    const size_t n = p->sites->count;
    double k[RUN];
    for (size_t i = lane; i < n; i += LANES) {
        const kg_points own = kg_points_slice(p->sites, i, 1);
        for (size_t first = 0; first <= i; first += RUN) {
            const kg_points run = kg_points_slice(p->sites, first, kg_min(RUN, i + 1 - first));
            kg_covariance_block(p->covariance, &run, &own, k, NULL, RUN);
            k[run.count - 1] *= first + run.count > i ? 0.5 : 1;
            for (size_t c = 0; c < p->count; c++) {
                double *y = p->sums + (lane * p->count + c) * n;
                const double weight = p->x[c][i];
                y[i] += kg_dot(run.count, k, p->x[c] + first);
                for (size_t j = 0; j < run.count; j++) {
                    y[first + j] += k[j] * weight;
                }
            }
        }
    }
    return true;
}

krigo_status kg_direct_multiply(krigo_context *context, const kg_covariance *covariance,
                                const kg_points *sites, size_t count, const double *const *x,
                                double *const *y) {
    const size_t n = sites->count;
    kg_arena scratch = {0};
    const product p = {covariance, sites, count, x, KG_NEW(&scratch, double, (LANES * count * n))};
    KG_TRY(kg_allocated(context, &scratch));
    const krigo_status status =
        kg_tasks_run(context, &(kg_tasks){.count = LANES, .run = run_lane, .data = &p});
    for (size_t k = 0; k < count * n; k++) {
        double sum = 0;
        for (size_t lane = 0; lane < LANES; lane++) {
            sum += p.sums[lane * count * n + k];
        }
        y[k / n][k % n] = sum;
    }
    kg_arena_free(&scratch);
    return status;
}

void kg_direct_sum(const kg_covariance *covariance, const kg_points *sites, const kg_points *target,
                   const kg_columns *x, double *out, size_t stride) {
    double k[RUN];
    kg_points rounded = *target; /* as the sites are, so that the lag between twins is 0 */
    rounded.low = NULL;
    for (size_t first = 0; first < sites->count; first += RUN) {
        const kg_points run = kg_points_slice(sites, first, kg_min(RUN, sites->count - first));
        kg_covariance_block(covariance, &run, &rounded, k, NULL, RUN);
        for (size_t c = 0; c < x->width; c++) {
            out[c * stride] += kg_dot(run.count, k, x->values + c * sites->count + first);
        }
    }
}
