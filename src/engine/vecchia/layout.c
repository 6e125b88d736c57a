#include "engine/vecchia/layout.h"

#include "base/sort.h"
#include "engine/vecchia/scaffold.h"
#include "geometry/ordering.h"

#include <string.h>

/* More would save fewer steps than they cost. */
enum { PRECONDITIONER_NEIGHBORS = 15 };

/* A knot's share of the pooled noise at the readings' resolution: enough to regularise its
 * regression, and little enough to leave the screening intact. */
#define KNOT_NOISE_SHARE 0.01

/* A knot whose spacing is under this share of that resolution is unresolved. Its innovation is lost
 * in the noise, so an error in its regression barely reaches the posterior. */
#define UNRESOLVED_BELOW 0.2

/* A target is interpolated from knots. One whose spacing is under this share of its distance counts
 * as further off. More helps beside a town and harms among even readings (bench/accuracy.py). */
#define CROWDED_BELOW 0.15

/* To one summand the others' detail is noise: this share of a site's variance given its neighbours.
 */
#define LEAST_SUMMAND_NOISE 0.01

/* The knots as they come, sites first, and their order. */
typedef struct {
    kg_points points;
    kg_tree site_tree;
    size_t *order;
    double *spacing;
} draft;

static krigo_status order_knots(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                                const kg_system *system, kg_layout *layout, draft *knots) {
    kg_points sites;
    KG_TRY(kg_sites_new(context, arena, scratch, system, &layout->sites, &sites));
    const kg_metric *metric = &layout->metric;
    KG_TRY(kg_metric_tree(context, arena, metric, &sites, KG_SEARCH_LEAF, &knots->site_tree));
    knots->points = sites;
    if (layout->neighbors < sites.count) {
        KG_TRY(kg_scaffold_add(context, scratch, metric, system->covariance->geometry,
                               &knots->site_tree, &sites, &knots->points));
    }
    knots->order = KG_NEW(scratch, size_t, knots->points.count);
    knots->spacing = KG_NEW(scratch, double, knots->points.count);
    KG_TRY(kg_allocated(context, scratch));
    layout->knots.metric = metric;
    KG_TRY(kg_metric_tree(context, arena, metric, &knots->points, KG_SEARCH_LEAF,
                          &layout->knots.tree));
    KG_TRY(kg_order_maxmin(context, &layout->knots.tree, knots->order, knots->spacing));
    const kg_system noiseless = {.points = knots->points};
    return kg_records_new(context, arena, &noiseless, knots->order, &layout->knots.records);
}

static krigo_status rank_sites(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                               const draft *knots, kg_layout *layout) {
    const size_t n = layout->sites.count;
    const size_t d = layout->metric.axes;
    kg_ranked sites = {&layout->metric, knots->site_tree, {.axes = d}, NULL};
    sites.records.values = KG_NEW(arena, double, (n * (d + 1)));
    kg_index *knot_of_site = KG_NEW(arena, kg_index, n);
    size_t *ranks = KG_NEW(scratch, size_t, n);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_allocated(context, scratch));
    for (size_t knot = 0, rank = 0; knot < knots->points.count; knot++) {
        const size_t site = knots->order[knot];
        if (site < n) {
            double *record = kg_record(&sites.records, rank);
            memcpy(record, kg_record(&layout->knots.records, knot), d * sizeof *record);
            record[d] = layout->sites.noise[site] + layout->nugget;
            knot_of_site[rank] = (kg_index)knot;
            ranks[site] = rank++;
        }
    }
    for (size_t i = 0; i < n; i++) {
        sites.tree.labels[i] = (kg_index)ranks[sites.tree.labels[i]];
    }
    kg_tree_relabelled(&sites.tree);
    KG_TRY(kg_selector_new(context, arena, layout->covariance, &layout->metric, &sites.records, n,
                           &sites.selector));
    layout->knot_of_site = knot_of_site;
    layout->ranked = sites;
    return kg_sites_renumber(context, &layout->sites, ranks);
}

static krigo_status precondition(krigo_context *context, kg_arena *arena, kg_layout *layout) {
    const kg_ranked *sites = &layout->ranked;
    const bool complete = layout->neighbors >= layout->sites.count;
    kg_pattern pattern;
    KG_TRY(kg_pattern_find(context, arena, sites,
                           complete ? layout->sites.count
                                    : (size_t)PRECONDITIONER_NEIGHBORS << (sites->selector != NULL),
                           NULL, &pattern));
    KG_TRY(kg_pattern_regress(context, arena, &pattern, layout->covariance, &sites->records,
                              &layout->preconditioner));
    return kg_sparse_require_regular(context, &layout->preconditioner);
}

static krigo_status weigh_knots(krigo_context *context, kg_arena *arena, const draft *knots,
                                const kg_resolution *resolutions, kg_layout *layout) {
    const size_t d = layout->metric.axes;
    bool *unresolved = KG_NEW(arena, bool, knots->points.count);
    double *pooled_noise = KG_NEW(arena, double, layout->sites.count);
    KG_TRY(kg_allocated(context, arena));
    const double variance = layout->covariance->traits.variance;
    double least = variance;
    for (size_t site = 0; site < layout->sites.count; site++) {
        const size_t knot = layout->knot_of_site[site];
        pooled_noise[site] = resolutions[site].noise;
        unresolved[knot] = knots->spacing[knot] < UNRESOLVED_BELOW * resolutions[site].width;
        kg_record(&layout->knots.records, knot)[d] =
            KNOT_NOISE_SHARE * fmin(pooled_noise[site], variance);
        least = fmin(least, pooled_noise[site]);
    }
    for (size_t knot = 0; knot < knots->points.count; knot++) {
        if (knots->order[knot] >= layout->sites.count) {
            kg_record(&layout->knots.records, knot)[d] = KNOT_NOISE_SHARE * least;
        }
    }
    layout->unresolved = unresolved;
    layout->pooled_noise = pooled_noise;
    return KRIGO_OK;
}

static krigo_status surround_with_knots(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                                        const draft *knots, kg_layout *layout) {
    kg_handicap *handicaps = KG_NEW(scratch, kg_handicap, knots->points.count);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t knot = 1; knot < knots->points.count; knot++) {
        handicaps[knot].crowding = pow(CROWDED_BELOW / fmax(knots->spacing[knot], KG_UNIT), 2);
    }
    return kg_surround_new(context, arena, &layout->knots.tree, handicaps, &layout->surround);
}

static krigo_status link_samples(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                                 kg_layout *layout) {
    const size_t n = layout->sites.count;
    size_t *next = KG_NEW(arena, size_t, n);
    double *samples = KG_NEW(scratch, double, n);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_allocated(context, scratch));
    for (size_t s = 0; s < n; s++) {
        samples[s] = fmod(kg_site_tag(layout, s), 1);
    }
    const size_t *order = kg_rising_order(scratch, samples, n);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t k = 0, first = 0; k < n; k++) {
        const double own = samples[order[k]];
        const bool last = own == 0 || k + 1 == n || samples[order[k + 1]] != own;
        next[order[k]] = order[last ? first : k + 1];
        first = last ? k + 1 : first;
    }
    layout->next_in_sample = next;
    return KRIGO_OK;
}

static krigo_status new_layout(krigo_context *context, kg_arena *arena, const kg_system *system,
                               size_t neighbors, bool summand, kg_layout **layout);

/* Its readings are the sites along the axes that it sees, and `own` has its covariance and noise.
 */
static krigo_status arrange_summand(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                                    const kg_points *sites, kg_system own, size_t p,
                                    kg_layout *layout) {
    KG_TRY(kg_points_project(context, scratch, sites, kg_product_axes(own.covariance->kernel, 0),
                             &own.points));
    return new_layout(context, arena, &own, layout->neighbors, true, &layout->summands[p]);
}

static krigo_status arrange_structures(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                                       kg_points sites, kg_layout *layout) {
    const kg_structures parts = layout->structures = kg_structures_of(layout->covariance);
    layout->summand_count = layout->table ? 0 : parts.count;
    sites.dimensions--;
    for (size_t p = 0; p < layout->summand_count; p++) {
        double *sds = KG_NEW(arena, double, sites.count);
        KG_TRY(kg_allocated(context, arena));
        for (size_t s = 0; s < sites.count; s++) {
            const double noise =
                layout->sites.noise[s] + LEAST_SUMMAND_NOISE * layout->preconditioner.variances[s];
            sds[s] = sqrt(noise / fmax(kg_site_weight(layout, p, (size_t)kg_site_tag(layout, s), s),
                                       KG_UNIT * noise));
        }
        const kg_system own = {.covariance = parts.structures[p], .noise.sds = sds};
        KG_TRY(arrange_summand(context, arena, scratch, &sites, own, p, layout));
    }
    return link_samples(context, arena, scratch, layout);
}

static krigo_status arrange_sums(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                                 kg_layout *layout) {
    const size_t n = layout->sites.count;
    kg_points sites;
    KG_TRY(kg_records_as_points(context, scratch, &layout->ranked.records, n, &sites));
    KG_TRY(kg_table_new(context, arena, layout->covariance, &sites, &layout->table));
    if (layout->covariance->traits.variables && (layout->table || layout->neighbors < n)) {
        return arrange_structures(context, arena, scratch, sites, layout);
    }
    if (layout->table || !layout->covariance->kernel || layout->neighbors >= n) {
        return KRIGO_OK;
    }
    const kg_covariance *each[KG_MAX_TERMS];
    KG_TRY(
        kg_covariance_summands(context, arena, layout->covariance, each, &layout->summand_count));
    double *sds = KG_NEW(arena, double, n);
    KG_TRY(kg_allocated(context, arena));
    for (size_t s = 0; s < n; s++) {
        sds[s] = sqrt(kg_record(&layout->ranked.records, s)[sites.dimensions] +
                      LEAST_SUMMAND_NOISE * layout->preconditioner.variances[s]);
    }
    for (size_t p = 0; p < layout->summand_count; p++) {
        const kg_system own = {.covariance = each[p], .noise.sds = sds};
        KG_TRY(arrange_summand(context, arena, scratch, &sites, own, p, layout));
    }
    return KRIGO_OK;
}

static krigo_status arrange(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                            const kg_system *system, bool summand, kg_layout *layout) {
    const kg_covariance *whole = system->covariance;
    draft knots;
    layout->nugget = whole->traits.nugget;
    KG_TRY(whole->ops->by_pairs->without_nugget(context, arena, whole, &layout->covariance));
    kg_covariance_metric(whole, &system->points, &layout->metric);
    KG_TRY(order_knots(context, arena, scratch, system, layout, &knots));
    KG_TRY(rank_sites(context, arena, scratch, &knots, layout));
    KG_TRY(precondition(context, arena, layout));
    KG_TRY(layout->ranked.selector ? arrange_sums(context, arena, scratch, layout) : KRIGO_OK);
    kg_resolution *resolutions = KG_NEW(scratch, kg_resolution, layout->sites.count);
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_stand_ins_new(context, arena, layout->covariance, &layout->ranked,
                            &layout->preconditioner.pattern, &layout->stand_ins, resolutions));
    KG_TRY(weigh_knots(context, arena, &knots, resolutions, layout));
    KG_TRY(!summand && layout->neighbors < layout->sites.count /* a summand solves nothing */
               ? kg_pooled_new(context, arena, layout->covariance, &layout->ranked, resolutions,
                               &layout->pooled)
               : KRIGO_OK);
    return surround_with_knots(context, arena, scratch, &knots, layout);
}

static krigo_status new_layout(krigo_context *context, kg_arena *arena, const kg_system *system,
                               size_t neighbors, bool summand, kg_layout **layout) {
    kg_layout *made = KG_NEW(arena, kg_layout, 1);
    KG_TRY(kg_allocated(context, arena));
    made->neighbors = neighbors;
    made->lead = 1;
    *layout = made;
    kg_arena scratch = {0};
    const krigo_status status = arrange(context, arena, &scratch, system, summand, made);
    kg_arena_free(&scratch);
    return status;
}

krigo_status kg_layout_new(krigo_context *context, kg_arena *arena, const kg_system *system,
                           size_t neighbors, kg_layout **layout) {
    return new_layout(context, arena, system, neighbors, false, layout);
}
