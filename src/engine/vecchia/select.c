#include "engine/vecchia/select.h"

#include "numeric/dense.h"

#include <string.h>

/* How much time counts in each view. */
enum { ONE_TIME, BOTH, ONE_PLACE };
static const double PACES[KG_VIEWS] = {10, 0.5, 1e-4};

/* Beside a time, the variables lie so much further apart in every view. */
#define EACH_BY_ITSELF 1e3

/* So many of one variable can surround a place in the plane. */
enum { FEWEST_ALIKE = 6 };

/* A candidate with less than this share of its variance left is determined by those taken. */
#define DETERMINED 1e-12

/* Candidates for so many neighbours. On station records a larger pool gained less than more
 * neighbours do for the same work. */
static size_t pool_for(size_t neighbors) { return 2 * neighbors + 48; }

/* If so, the time is the last axis but one. */
static bool has_both(const kg_covariance *covariance) {
    return covariance->traits.timed && covariance->traits.variables;
}

krigo_status kg_selector_new(krigo_context *context, kg_arena *arena,
                             const kg_covariance *covariance, const kg_metric *metric,
                             const kg_records *records, size_t count,
                             const kg_selector **selector) {
    *selector = NULL;
    if (!covariance->traits.timed && !covariance->traits.variables) {
        return KRIGO_OK;
    }
    const size_t d = records->axes;
    kg_selector *made = KG_NEW(arena, kg_selector, 1);
    kg_points points;
    KG_TRY(kg_records_as_points(context, arena, records, count, &points));
    made->covariance = covariance;
    made->records = *records;
    for (size_t view = 0; view < KG_VIEWS; view++) {
        kg_metric *own = &made->metrics[view];
        *own = *metric;
        const size_t paced = d - 1 - has_both(covariance);
        own->upper[paced * (d + 1)] *= PACES[view];
        own->radii[paced] *= PACES[view];
        own->upper[d * d - 1] *= has_both(covariance) ? EACH_BY_ITSELF : 1;
        KG_TRY(kg_metric_tree(context, arena, own, &points, KG_SEARCH_LEAF, &made->trees[view]));
    }
    *selector = made;
    return KRIGO_OK;
}

kg_selection *kg_selection_new(kg_arena *arena, const kg_selector *selector, size_t most) {
    const size_t pool =
        kg_min(pool_for(most) << has_both(selector->covariance), selector->trees->count);
    const kg_selection s = {selector,
                            KG_NEW(arena, bool, selector->trees->count),
                            KG_NEW(arena, kg_index, pool),
                            KG_NEW(arena, double, (pool * selector->records.axes)),
                            KG_NEW(arena, double, pool),
                            KG_NEW(arena, double, pool),
                            KG_NEW(arena, double, (pool * (most + 1) + most))};
    return KG_COPY(arena, kg_selection, &s, 1);
}

/* Adds to the `count` in the pool up to `wanted` that are nearest in one view, and hides them. */
static size_t gather(const kg_selection *s, size_t view, const double *place, size_t below,
                     size_t count, size_t wanted) {
    double image[KG_MAX_SEARCH_DIMENSIONS];
    kg_nearest near = {.wanted = kg_min(wanted, s->selector->trees->count - count),
                       .labels = s->pool + count,
                       .squares = s->cross,
                       .hidden = s->hidden};
    kg_metric_map(&s->selector->metrics[view], place, image);
    if (near.wanted > 0) {
        kg_tree_nearest(&s->selector->trees[view], image, below, &near);
    }
    for (size_t k = 0; k < near.count; k++) {
        s->hidden[near.labels[k]] = true;
    }
    return count + near.count;
}

/* The nearest station's own readings; for some of those, ever further off, the others of that time;
 * the others of the target's time; and then the nearest in both. */
static size_t gather_in_time(const kg_selection *s, const double *place, size_t below, size_t first,
                             size_t size) {
    const size_t beside = size / 24 + 1, end = first + size;
    const size_t own = gather(s, ONE_PLACE, place, below, first, size / 6);
    size_t count = gather(s, ONE_TIME, place, below, own, size / 6);
    for (size_t k = 0; first + k < own && count + beside <= end - size / 4; k += 1 + k / 3) {
        count = gather(s, ONE_TIME, kg_record(&s->selector->records, s->pool[first + k]), below,
                       count, beside);
    }
    return gather(s, BOTH, place, below, count, end - count);
}

/* Any other variables share a second pool, gathered in the same way. */
static size_t gather_pool(const kg_selection *s, const double *place, size_t below, size_t wanted) {
    const size_t size = pool_for(wanted), d = s->selector->records.axes;
    const size_t others = kg_max(s->selector->covariance->traits.variables, 1) - 1;
    size_t count = gather_in_time(s, place, below, 0, size);
    for (size_t v = 0; v < others; v++) {
        double beside[KRIGO_MAX_DIMENSIONS];
        memcpy(beside, place, d * sizeof *place);
        beside[d - 1] = (double)(v + (v >= (size_t)place[d - 1]));
        count = gather_in_time(s, beside, below, count, size / others);
    }
    for (size_t k = 0; k < count; k++) {
        s->hidden[s->pool[k]] = false;
    }
    return count;
}

/* Where the last axis is the variable, the nearest serve as they are if the place's own variable
 * has its share of them. Else: the nearest of its own; the nearest of each other, however sparse;
 * and what was read beside those of its own, since a helper tells by its differences. */
static size_t gather_variables(const kg_selection *s, const double *place, size_t below,
                               size_t wanted) {
    const size_t size = pool_for(wanted), d = s->selector->records.axes;
    const size_t others = s->selector->covariance->traits.variables - 1;
    size_t count = gather(s, ONE_PLACE, place, below, 0, wanted), alike = 0;
    for (size_t k = 0; k < count; k++) {
        s->hidden[s->pool[k]] = false;
        alike +=
            (size_t)kg_record(&s->selector->records, s->pool[k])[d - 1] == (size_t)place[d - 1];
    }
    if (alike * (others + 2) >= count && alike >= kg_min(count, FEWEST_ALIKE)) {
        return count;
    }
    const size_t own = count = gather(s, ONE_TIME, place, below, 0, size / 3);
    double beside[KRIGO_MAX_DIMENSIONS];
    memcpy(beside, place, d * sizeof *place);
    for (size_t v = 0; v < others; v++) {
        beside[d - 1] = (double)(v + (v >= (size_t)place[d - 1]));
        count = gather(s, ONE_TIME, beside, below, count, size / 3 / others);
    }
    for (size_t k = 0; k < own && count < size; k++) {
        count = gather(s, ONE_PLACE, kg_record(&s->selector->records, s->pool[k]), below, count,
                       kg_min(others, size - count));
    }
    count = gather(s, ONE_PLACE, place, below, count, size - count);
    for (size_t k = 0; k < count; k++) {
        s->hidden[s->pool[k]] = false;
    }
    return count;
}

/* One that is taken has a negative variance, and one that is determined none. */
static size_t most_telling(const kg_selection *s, size_t count) {
    size_t best = 0;
    double highest = -1;
    for (size_t k = 0; k < count; k++) {
        const double v = s->variances[k], square = s->cross[k] * s->cross[k];
        if (v > 0 ? square > highest * v : v == 0 && highest < 0) {
            highest = v > 0 ? square / v : 0;
            best = k;
        }
    }
    return best;
}

/* Conditions the pool on its member `pivot`, whose column of the factor is the `taken`-th. */
static void condition_on(const kg_selection *s, const kg_points *pool, size_t pivot, size_t taken) {
    const size_t count = pool->count;
    const kg_covariance *covariance = s->selector->covariance;
    double *restrict column = s->factor + taken * count, *row = column + count;
    const double variance = s->variances[pivot], least = DETERMINED * covariance->traits.variance;
    const kg_points own = kg_points_slice(pool, pivot, 1);
    kg_covariance_block(covariance, pool, &own, column, NULL, count);
    for (size_t j = 0; j < taken; j++) {
        row[j] = s->factor[pivot + j * count];
    }
    kg_gemv(1, KG_AS_IS, count, taken, -1, s->factor, count, row, 1, column);
    const double scale = variance > 0 ? 1 / sqrt(variance) : 0, gain = s->cross[pivot] * scale;
    for (size_t k = 0; k < count; k++) {
        column[k] *= scale;
        s->cross[k] -= gain * column[k];
        const double left = s->variances[k] - column[k] * column[k];
        s->variances[k] = s->variances[k] < 0 ? -1 : left > least ? left : 0;
    }
    s->variances[pivot] = -1;
}

void kg_select(const kg_selection *s, const double *place, size_t below, kg_nearest *nearest) {
    const kg_covariance *covariance = s->selector->covariance;
    const size_t d = s->selector->records.axes;
    const size_t count = (covariance->traits.timed ? gather_pool : gather_variables)(
        s, place, below, nearest->wanted);
    nearest->count = kg_min(nearest->wanted, count);
    if (count <= nearest->wanted) {
        memcpy(nearest->labels, s->pool, count * sizeof *s->pool);
        return;
    }
    const kg_points pool = {.count = count, .dimensions = d, .stride = count, .x = s->x};
    const kg_points target = {.count = 1, .dimensions = d, .stride = 1, .x = place};
    for (size_t k = 0; k < count; k++) {
        const double *record = kg_record(&s->selector->records, s->pool[k]);
        for (size_t axis = 0; axis < d; axis++) {
            s->x[axis * count + k] = record[axis];
        }
        const kg_points one = kg_points_slice(&pool, k, 1);
        kg_covariance_diagonal(covariance, &one, &s->variances[k], NULL);
        s->variances[k] += record[d];
    }
    kg_covariance_block(covariance, &pool, &target, s->cross, NULL, count);
    for (size_t taken = 0; taken < nearest->count; taken++) {
        const size_t pivot = most_telling(s, count);
        nearest->labels[taken] = s->pool[pivot];
        condition_on(s, &pool, pivot, taken);
    }
}

bool kg_is_at_station(const kg_selector *selector, const double *place) {
    enum { TRIED = 2 };
    double image[KG_MAX_SEARCH_DIMENSIONS], squares[TRIED];
    kg_index labels[TRIED];
    kg_nearest near = {.wanted = TRIED, .labels = labels, .squares = squares};
    kg_metric_map(&selector->metrics[ONE_PLACE], place, image);
    kg_tree_nearest(&selector->trees[ONE_PLACE], image, SIZE_MAX, &near);
    bool found = selector->covariance->traits.variables > 0; /* they cannot be pooled */
    for (size_t k = 0; k < near.count && !found; k++) {
        found = true;
        for (size_t axis = 0; axis + 1 < selector->records.axes; axis++) {
            found &= kg_record(&selector->records, labels[k])[axis] == place[axis];
        }
    }
    return found;
}
