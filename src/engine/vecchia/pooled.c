#include "engine/vecchia/pooled.h"

#include <string.h>

/* More neighbours saved fewer steps than they cost, on 100,000 readings of a matern52 field in
 * pools of 8 to 40. */
enum { POOL_NEIGHBORS = 40, SITE_NEIGHBORS = 12 };

/* With more pools for each site, the steps saved did not repay the set-up. */
#define MOST_POOLS 0.75

/* The pools' records, and then the sites'. A pool lies at its centre of precision. */
static void fill_records(const kg_pooled *p, const kg_records *sites, double *shares,
                         const kg_records *all) {
    const size_t d = all->axes;
    memcpy(kg_record(all, p->pools), sites->values, p->sites * (d + 1) * sizeof(double));
    for (size_t s = 0; s < p->sites; s++) {
        const double own = kg_record(sites, s)[d];
        double *noise = kg_record(all, p->pool_of_site[s]) + d;
        *noise = *noise > 0 ? 1 / (1 / *noise + 1 / own) : own;
    }
    for (size_t s = 0; s < p->sites; s++) {
        const double *own = kg_record(sites, s);
        double *pool = kg_record(all, p->pool_of_site[s]);
        shares[s] = own[d] > 0 ? pool[d] / own[d] : 1;
        for (size_t axis = 0; axis < d; axis++) {
            pool[axis] += shares[s] * own[axis];
        }
    }
}

/* The sites of a pool share their neighbours. One that is a pool by itself has none. */
static krigo_status find_pattern(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                                 const kg_pooled *p, const kg_ranked *pools, kg_pattern *pattern) {
    kg_pattern coarse;
    KG_TRY(kg_pattern_find(context, scratch, pools, POOL_NEIGHBORS, NULL, &coarse));
    const size_t m = p->pools, wanted = kg_min(SITE_NEIGHBORS, m), first = coarse.starts[m];
    size_t *starts = KG_NEW(arena, size_t, m + p->sites + 1);
    kg_index *neighbors = KG_NEW(arena, kg_index, first + p->sites * wanted);
    kg_index *about = KG_NEW(scratch, kg_index, (m * wanted));
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_allocated(context, scratch));
    memcpy(starts, coarse.starts, (m + 1) * sizeof *starts);
    memcpy(neighbors, coarse.neighbors, first * sizeof *neighbors);
    for (size_t position = 0; position < m; position++) {
        double squares[SITE_NEIGHBORS];
        kg_nearest nearest = {.wanted = wanted,
                              .labels = about + pools->tree.labels[position] * wanted,
                              .squares = squares};
        kg_tree_nearest(&pools->tree, kg_tree_point(&pools->tree, position), m, &nearest);
    }
    for (size_t s = 0; s < p->sites; s++) {
        const size_t length = p->shares[s] < 1 ? wanted : 0;
        memcpy(neighbors + starts[m + s], about + p->pool_of_site[s] * wanted,
               length * sizeof *neighbors);
        starts[m + s + 1] = starts[m + s] + length;
    }
    *pattern = (kg_pattern){m + p->sites, kg_max(coarse.widest, wanted), NULL, starts, neighbors};
    return KRIGO_OK;
}

static krigo_status build(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                          const kg_covariance *covariance, const kg_ranked *sites,
                          const kg_resolution *resolutions, kg_pooled *p) {
    const size_t d = sites->records.axes;
    kg_index *pool_of_site = KG_NEW(arena, kg_index, p->sites);
    double *shares = KG_NEW(arena, double, p->sites);
    kg_ranked pools = {.metric = sites->metric,
                       .records = {d, KG_NEW(scratch, double, (p->pools + p->sites) * (d + 1))}};
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_allocated(context, scratch));
    for (size_t s = 0, count = 0; s < p->sites; s++) {
        const size_t head = resolutions[s].head;
        pool_of_site[s] = head == s ? (kg_index)count++ : pool_of_site[head];
    }
    p->pool_of_site = pool_of_site;
    p->shares = shares;
    fill_records(p, &sites->records, shares, &pools.records);
    kg_points centres;
    kg_pattern pattern;
    KG_TRY(kg_records_as_points(context, scratch, &pools.records, p->pools, &centres));
    KG_TRY(kg_metric_tree(context, scratch, sites->metric, &centres, KG_SEARCH_LEAF, &pools.tree));
    KG_TRY(find_pattern(context, arena, scratch, p, &pools, &pattern));
    return kg_pattern_regress(context, arena, &pattern, covariance, &pools.records, &p->factor);
}

/* Across a jump or a period, or where no one distance tells what is near, a centre means nothing.
 */
static bool can_pool(const kg_ranked *sites) {
    return !sites->selector && !sites->metric->discrete && sites->metric->period == 0;
}

krigo_status kg_pooled_new(krigo_context *context, kg_arena *arena, const kg_covariance *covariance,
                           const kg_ranked *sites, const kg_resolution *resolutions,
                           const kg_pooled **pooled) {
    kg_pooled made = {.sites = sites->tree.count};
    for (size_t s = 0; s < made.sites; s++) {
        made.pools += resolutions[s].head == s;
    }
    *pooled = NULL;
    if ((double)made.pools > MOST_POOLS * (double)made.sites || !can_pool(sites)) {
        return KRIGO_OK;
    }
    kg_arena scratch = {0};
    const krigo_status status =
        build(context, arena, &scratch, covariance, sites, resolutions, &made);
    kg_arena_free(&scratch);
    KG_TRY(status);
    for (size_t row = 0; row < made.factor.pattern.count; row++) {
        if (made.factor.variances[row] == 0) { /* pooling left too little noise to invert */
            return KRIGO_OK;
        }
    }
    *pooled = KG_COPY(arena, kg_pooled, &made, 1);
    return kg_allocated(context, arena);
}

void kg_pooled_divide(const kg_pooled *pooled, const double *x, double *y, double *work) {
    const size_t m = pooled->pools;
    double *pools = memset(work, 0, m * sizeof *work), *divided = work + m;
    for (size_t s = 0; s < pooled->sites; s++) {
        pools[pooled->pool_of_site[s]] += pooled->shares[s] * x[s];
    }
    kg_sparse coarse = pooled->factor;
    coarse.pattern.count = m;
    kg_sparse_divide(&coarse, pools, divided);
    const size_t *starts = coarse.pattern.starts + m;
    for (size_t s = 0; s < pooled->sites; s++) {
        const size_t first = starts[s], end = starts[s + 1];
        double left = x[s];
        for (size_t e = first; e < end; e++) {
            left -= coarse.weights[e] * pools[coarse.pattern.neighbors[e]];
        }
        const double own = y[s] = end > first ? left / coarse.variances[m + s] : 0;
        for (size_t e = first; e < end; e++) {
            divided[coarse.pattern.neighbors[e]] -= own * coarse.weights[e];
        }
    }
    for (size_t s = 0; s < pooled->sites; s++) {
        y[s] += pooled->shares[s] * divided[pooled->pool_of_site[s]];
    }
}
