#include "engine/vecchia/stand_ins.h"

#include <string.h>

/* Take a branch whose root lies s from its parent, and whose innovation variance is ρ times its
 * pooled noise. From a distance d it ranks as if it were max(d, ANGLE·d²/s, s/(2ρ^POWER)) away.
 * These constants gave the least worst error on the surveys of bench/accuracy.py. */
#define ANGLE 0.5
#define POWER 0.6

/* A branch is taken in if, but for its distance, it ranks beyond this share of the last one chosen.
 * The others were left out for being far. */
#define TOO_FINE 0.8

/* Below this signal-to-noise ratio ρ the readings do not resolve a branch. */
#define RESOLVED_FROM 0.3

/* A site heads a pool unless its spacing is under this share of the resolution. In wider pools the
 * field bends, and the iteration that they precondition takes more steps. */
#define POOLED_BELOW 0.3

/* Keeps handicaps finite where sites all but coincide, or a site adds nothing. */
#define LARGEST_HANDICAP 1e100

/* Two readings as one, at their centre of precision. Under a periodic term neighbours may be
 * periods apart, so there the more precise one keeps its place. Across a jump they cannot be
 * pooled, and one is dropped, which errs toward a larger variance. */
static void pool(const kg_metric *metric, const double *from, double *into) {
    const size_t d = metric->axes;
    for (size_t axis = 0; metric->discrete && !isinf(into[d]) && axis < d; axis++) {
        if (kg_has_axis(metric->discrete, axis) && from[axis] != into[axis]) {
            return;
        }
    }
    const double sum = into[d] + from[d];
    const double weight = isinf(into[d]) ? 1 : sum > 0 ? into[d] / sum : 0;
    const double pull = metric->period > 0 ? round(weight) : weight;
    for (size_t axis = 0; axis < d; axis++) {
        into[axis] = pull == 1 ? from[axis] : into[axis] + pull * (from[axis] - into[axis]);
    }
    into[d] = weight * from[d];
}

static size_t parent_of(const kg_pattern *pattern, size_t site) {
    return pattern->neighbors[pattern->starts[site]];
}

static double square_apart(const kg_ranked *sites, size_t a, size_t b) {
    double images[2][KG_MAX_SEARCH_DIMENSIONS];
    kg_metric_map(sites->metric, kg_record(&sites->records, a), images[0]);
    kg_metric_map(sites->metric, kg_record(&sites->records, b), images[1]);
    return kg_square_distance(sites->metric->dimensions, images[0], images[1]);
}

/* A site's innovation variance is the variance of the field there, given the field at its earlier
 * neighbours. */
static krigo_status find_innovations(krigo_context *context, kg_arena *scratch,
                                     const kg_covariance *covariance, const kg_ranked *sites,
                                     const kg_pattern *pattern, const double **innovations) {
    const size_t d = sites->records.axes;
    const kg_records exact = {
        d, KG_COPY(scratch, double, sites->records.values, (pattern->count * (d + 1)))};
    KG_TRY(kg_allocated(context, scratch));
    for (size_t site = 0; site < pattern->count; site++) {
        kg_record(&exact, site)[d] = 0;
    }
    kg_sparse regression;
    KG_TRY(kg_pattern_regress(context, scratch, pattern, covariance, &exact, &regression));
    *innovations = regression.variances;
    return KRIGO_OK;
}

/* By site. Parents come before their children, so one pass backward sums over branches. */
typedef struct {
    kg_records pooled;
    kg_index *size;
    kg_handicap *handicaps;
    double *spacing;
    bool *resolved; /* whether any innovation in the branch stands out from the noise */
} branches;

static void sum_branches(const kg_ranked *sites, const kg_pattern *pattern,
                         const double *innovations, const branches *b) {
    for (size_t site = 1; site < pattern->count; site++) {
        b->handicaps[site].floor = LARGEST_HANDICAP;
    }
    for (size_t site = pattern->count - 1; site > 0; site--) {
        const size_t parent = parent_of(pattern, site);
        const double *whole = kg_record(&b->pooled, site);
        const double noise = whole[b->pooled.axes];
        const double ratio = noise > 0 ? innovations[site] / noise : INFINITY;
        const double square = square_apart(sites, site, parent);
        kg_handicap *own = &b->handicaps[site];
        own->crowding = fmin(ANGLE * ANGLE / square, LARGEST_HANDICAP);
        own->floor = fmin(own->floor, square / (4 * pow(ratio, 2 * POWER)));
        b->spacing[site] = sqrt(square);
        b->resolved[site] |= ratio >= RESOLVED_FROM;
        b->resolved[parent] |= b->resolved[site];
        b->handicaps[parent].floor = fmin(b->handicaps[parent].floor, own->floor);
        b->size[parent] += ++b->size[site];
        pool(sites->metric, whole, kg_record(&b->pooled, parent));
    }
    b->size[0]++;
    b->resolved[0] = true;
}

static krigo_status lay_out(krigo_context *context, kg_arena *arena, const kg_pattern *pattern,
                            const branches *b, kg_stand_ins *made) {
    const size_t n = pattern->count;
    const size_t width = b->pooled.axes + 1;
    kg_index *node_of_site = KG_NEW(arena, kg_index, n);
    kg_branch *nodes = KG_NEW(arena, kg_branch, n);
    made->pooled = (kg_records){b->pooled.axes, KG_NEW(arena, double, (n * width))};
    KG_TRY(kg_allocated(context, arena));
    for (size_t site = 0; site < n; site++) { /* `end` grows as a node's children are placed */
        kg_index node = 0;
        if (site > 0) {
            kg_branch *parent = &nodes[node_of_site[parent_of(pattern, site)]];
            node = parent->end;
            parent->end += b->size[site];
        }
        node_of_site[site] = node;
        nodes[node] = (kg_branch){(kg_index)site, node + 1, b->handicaps[site]};
        memcpy(kg_record(&made->pooled, node), kg_record(&b->pooled, site), width * sizeof(double));
    }
    made->node_of_site = node_of_site;
    made->nodes = nodes;
    return kg_surround_new(context, arena, &made->sites->tree, b->handicaps, &made->surround);
}

/* A resolved site shares its resolution with its unresolved branches. */
static void resolve(const kg_ranked *sites, const kg_pattern *pattern, const branches *b,
                    kg_resolution *resolutions) {
    const size_t d = sites->records.axes;
    for (size_t site = 0; site < pattern->count; site++) {
        resolutions[site] = (kg_resolution){0, kg_record(&sites->records, site)[d], site};
    }
    for (size_t site = 1; site < pattern->count; site++) {
        kg_resolution *group = &resolutions[parent_of(pattern, site)];
        if (!b->resolved[site]) {
            group->width = fmax(group->width, 2 * b->spacing[site]);
            group->noise = 1 / (1 / group->noise + 1 / kg_record(&b->pooled, site)[d]);
        }
    }
    for (size_t site = 1; site < pattern->count; site++) {
        kg_resolution *own = &resolutions[site];
        *own = resolutions[b->resolved[site] ? site : parent_of(pattern, site)];
        const bool fine = !b->resolved[site] && b->spacing[site] < POOLED_BELOW * own->width;
        own->head = fine && kg_record(&sites->records, own->head)[d] > 0 ? own->head : site;
    }
}

static krigo_status build(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                          const kg_covariance *covariance, const kg_pattern *pattern,
                          kg_stand_ins *made, kg_resolution *resolutions) {
    const kg_ranked *sites = made->sites;
    const size_t n = pattern->count;
    const size_t d = sites->records.axes;
    const double *innovations = NULL;
    KG_TRY(find_innovations(context, scratch, covariance, sites, pattern, &innovations));
    const branches b = {{d, KG_COPY(scratch, double, sites->records.values, (n * (d + 1)))},
                        KG_NEW(scratch, kg_index, n),
                        KG_NEW(scratch, kg_handicap, n),
                        KG_NEW(scratch, double, n),
                        KG_NEW(scratch, bool, n)};
    KG_TRY(kg_allocated(context, scratch));
    sum_branches(sites, pattern, innovations, &b);
    resolve(sites, pattern, &b, resolutions);
    return lay_out(context, arena, pattern, &b, made);
}

krigo_status kg_stand_ins_new(krigo_context *context, kg_arena *arena,
                              const kg_covariance *covariance, const kg_ranked *sites,
                              const kg_pattern *pattern, kg_stand_ins *stand_ins,
                              kg_resolution *resolutions) {
    *stand_ins = (kg_stand_ins){.sites = sites};
    kg_arena scratch = {0};
    const krigo_status status =
        build(context, arena, &scratch, covariance, pattern, stand_ins, resolutions);
    kg_arena_free(&scratch);
    return status;
}

/* A walk through the nodes in rising order. */
typedef struct {
    const kg_stand_ins *all;
    const kg_index *next, *end; /* the chosen nodes that it has not passed */
    size_t without;
    double *record;
} walk;

/* Pools a branch into the record, but for the chosen nodes' branches and the node left out. */
static void take_in(walk *w, size_t node) {
    const kg_ranked *sites = w->all->sites;
    const kg_branch *branch = &w->all->nodes[node];
    while (w->next < w->end && *w->next < node) {
        w->next++;
    }
    const size_t chosen = w->next < w->end ? *w->next : SIZE_MAX;
    if (chosen >= branch->end && (w->without < node || w->without >= branch->end)) {
        pool(sites->metric, kg_record(&w->all->pooled, node), w->record);
    } else if (chosen != node) {
        if (node != w->without) {
            pool(sites->metric, kg_record(&sites->records, branch->site), w->record);
        }
        for (size_t child = node + 1; child < branch->end; child = w->all->nodes[child].end) {
            take_in(w, child);
        }
    }
}

static void stand_in(walk w, size_t node, const kg_place *place, double too_fine) {
    const kg_ranked *sites = w.all->sites;
    const kg_branch *nodes = w.all->nodes;
    const size_t d = sites->records.axes;
    memcpy(w.record, kg_record(&sites->records, nodes[node].site), (d + 1) * sizeof(double));
    if (node == w.without) {
        w.record[d] = INFINITY;
    }
    if (nodes[node].end == node + 1) {
        return;
    }
    double image[KG_MAX_SEARCH_DIMENSIONS];
    kg_metric_map(sites->metric, w.record, image);
    const double square = kg_square_distance(sites->metric->dimensions, image, place->centre);
    for (size_t child = node + 1; child < nodes[node].end; child = nodes[child].end) {
        const kg_handicap handicap = nodes[child].handicap;
        if (handicap.floor > too_fine || handicap.crowding * square * square > too_fine) {
            take_in(&w, child);
        }
    }
}

void kg_stand_ins_find(const kg_stand_ins *stand_ins, const kg_place *place, size_t without,
                       kg_nearest *nearest, const kg_records *records) {
    kg_surround_find(&stand_ins->surround, place, nearest);
    const size_t count = nearest->count;
    kg_index *chosen = nearest->labels;
    for (size_t i = 0; i < count; i++) { /* to nodes, in rising order */
        const kg_index node = stand_ins->node_of_site[chosen[i]];
        size_t at = i;
        for (; at > 0 && chosen[at - 1] > node; at--) {
            chosen[at] = chosen[at - 1];
        }
        chosen[at] = node;
    }
    const size_t left_out = without == SIZE_MAX ? without : stand_ins->node_of_site[without];
    for (size_t i = 0; i < count; i++) {
        stand_in((walk){stand_ins, chosen + i + 1, chosen + count, left_out, kg_record(records, i)},
                 chosen[i], place, TOO_FINE * TOO_FINE * nearest->squares[count - 1]);
        chosen[i] = (kg_index)i;
    }
}
