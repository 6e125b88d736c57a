/* Two honest readings of one site tie about as often as they differ by +1 step of their rounding.
 * So the repeats that differ tell how many ties to expect, and far more than that were pasted. */
#include "model/problem_pasted.h"

#include "base/sort.h"
#include "base/text.h"
#include "model/problem_merge.h"

#include <stdlib.h>
#include <string.h>

/* Ten counts are all even by chance once in a thousand times. */
enum { FEWEST_RUNS = 10, FEWEST_UNLIKE = 3, LINES_NAMED = 10 };

/* With this share of the differences at one step, the noise is under about 1.5 steps. It may be far
 * under, and then any number of ties is honest. */
#define COARSE_SHARE 0.4

typedef struct {
    const kg_problem *problem;
    const double *values;
    size_t count;
    size_t *site;
    size_t *order;  /* by site, covariates, value and row */
    size_t *rank;   /* of each value among the distinct ones */
    size_t highest; /* rank */
    double step;    /* the least gap between two values */
    double filled;  /* the share of the steps, near a value, that some value occupies */
    double spread;  /* half the interquartile range, in steps */
} rows;

static int compare_numbers(double a, double b) { return (a > b) - (a < b); }

static int compare_places(const rows *r, size_t a, size_t b) {
    int order = (r->site[a] > r->site[b]) - (r->site[a] < r->site[b]);
    for (size_t j = 0; order == 0 && j < r->problem->trend.count; j++) {
        const double *column = r->problem->z.values + j * r->count;
        order = compare_numbers(column[a], column[b]);
    }
    return order;
}

typedef struct {
    const rows *of;
    size_t index;
} sorted_row;

static int compare_rows(const void *left, const void *right) {
    const rows *r = ((const sorted_row *)left)->of;
    const size_t a = ((const sorted_row *)left)->index;
    const size_t b = ((const sorted_row *)right)->index;
    int order = compare_places(r, a, b);
    order = order ? order : compare_numbers(r->values[a], r->values[b]);
    return order ? order : (a > b) - (a < b);
}

static void sort_rows(rows *r, sorted_row *work) {
    for (size_t i = 0; i < r->count; i++) {
        work[i] = (sorted_row){r, i};
    }
    qsort(work, r->count, sizeof *work, compare_rows);
    for (size_t i = 0; i < r->count; i++) {
        r->order[i] = work[i].index;
    }
}

/* One past the last position of `order` with the place, or also the value, of position `first`. */
static size_t end_of(const rows *r, size_t first, bool same_value) {
    const size_t a = r->order[first];
    size_t end = first + 1;
    while (end < r->count && compare_places(r, a, r->order[end]) == 0 &&
           (!same_value || r->values[a] == r->values[r->order[end]])) {
        end++;
    }
    return end;
}

/* Values that were rounded and then transformed have no common step. But where a share of them
 * recur at other sites, that share of their steps is occupied, which turns ranks into steps. */
static void find_rounding(rows *r, const size_t *rising) {
    size_t recurring = 0;
    r->step = INFINITY;
    for (size_t first = 0, end = 0; first < r->count; first = end) {
        const double value = r->values[rising[first]];
        bool recurs = false;
        r->highest += first > 0;
        for (; end < r->count && r->values[rising[end]] == value; end++) {
            r->rank[rising[end]] = r->highest;
            recurs = recurs || r->site[rising[end]] != r->site[rising[first]];
        }
        recurring += recurs;
        r->step = end < r->count ? fmin(r->step, r->values[rising[end]] - value) : r->step;
    }
    r->filled = fmin(2 * (double)recurring / (double)(r->highest + 1), 1);
}

static double steps_between(const rows *r, size_t a, size_t b) {
    return round(fmin((r->values[b] - r->values[a]) / r->step,
                      (double)(r->rank[b] - r->rank[a]) / r->filled));
}

/* Of the places whose readings are not all equal. Pairs are of readings at one place. */
typedef struct {
    size_t places;
    double tied, differing, at_one_step; /* pairs */
    double expected;                     /* ties */
} mixed;

static krigo_status survey_mixed(krigo_context *context, kg_arena *scratch, const rows *r,
                                 mixed *m) {
    double *steps = KG_NEW(scratch, double, r->count); /* from a value to the next at its place */
    double *pairs = KG_NEW(scratch, double, r->count);
    KG_TRY(kg_allocated(context, scratch));
    size_t gaps = 0;
    for (size_t first = 0, end = 0; first < r->count; first = end) {
        end = end_of(r, first, false);
        if (end_of(r, first, true) == end) {
            continue;
        }
        m->places++;
        double before = 0;
        for (size_t at = first, next = 0; at < end; at = next) {
            next = end_of(r, at, true);
            const double equal = (double)(next - at);
            m->tied += equal * (equal - 1) / 2;
            m->differing += equal * (double)(at - first);
            if (at > first) {
                /* Pasting seldom makes three of a kind, so here the rounding itself shows. */
                const bool crowded = fmax(equal, before) > 2 && fmin(equal, before) > 1;
                steps[gaps] = crowded ? 1 : steps_between(r, r->order[at - 1], r->order[at]);
                pairs[gaps++] = equal * before;
            }
            before = equal;
        }
    }
    const size_t *order = kg_rising_order(scratch, steps, gaps);
    KG_TRY(kg_allocated(context, scratch));
    /* One close repeat may be luck, so it counts as the next closest, or as unrelated readings. */
    if (gaps > 0 && pairs[order[0]] <= 2) {
        steps[order[0]] = fmax(steps[order[0]], gaps > 1 ? steps[order[1]] : r->spread);
    }
    for (size_t k = 0; k < gaps; k++) { /* the density of the nearest quarter, on either side */
        const double width = steps[order[gaps / 4]];
        m->expected += steps[k] <= width ? pairs[k] / (2 * width) : 0;
        m->at_one_step += steps[k] == 1 ? pairs[k] : 0;
    }
    return KRIGO_OK;
}

/* Twice the expected count, as that is an estimate, and then about four of a Poisson count's sds.
 * One tie is too many only if several repeats, or none, say that it is unlikely. */
static bool is_excess(const mixed *m, double count, double expected) {
    const bool one_may_tie = expected > 0.02 || (m->places > 0 && m->differing < 4);
    return count > 2 * expected + 4 * sqrt(expected) + one_may_tie;
}

/* A dry gauge and a sample under the detection limit tie however fine the rounding. */
static bool is_at_limit(const rows *r, const mixed *m, size_t row) {
    return m->places > 0 && (r->rank[row] == 0 || r->rank[row] == r->highest);
}

/* Sets twin[i] to 1 + the row that row i was pasted from. */
static void mark_pasted(const rows *r, const mixed *m, size_t *twin) {
    const double chance = m->places ? m->expected / (m->expected + m->differing) : 0;
    double level = 0; /* the places whose readings are all equal */
    double expected = 0;
    for (size_t first = 0, end = 0; first < r->count; first = end) {
        end = end_of(r, first, false);
        if (end - first > 1) {
            level += end_of(r, first, true) == end && !is_at_limit(r, m, r->order[first]);
            expected += pow(chance, (double)(end - first - 1));
        }
    }
    const bool coarse = m->at_one_step > COARSE_SHARE * m->differing;
    const bool pasted[2] = {!coarse && is_excess(m, m->tied, m->expected),
                            coarse ? level > 20 * (double)m->places
                                   : is_excess(m, level, expected)};
    for (size_t first = 0, end = 0; first < r->count; first = end) {
        end = end_of(r, first, false);
        const bool is_level = end_of(r, first, true) == end;
        for (size_t at = first + 1, from = first; pasted[is_level] && at < end; at++) {
            const size_t row = r->order[at];
            if (r->values[row] != r->values[r->order[from]]) {
                from = at;
            } else if (!is_at_limit(r, m, row)) {
                twin[row] = 1 + r->order[from];
            }
        }
    }
}

/* A table that was pasted whole has each reading a multiple of so many times, however coarse its
 * rounding. Level places alone do not show that, as they may be twins that all tie. */
static size_t times_pasted(const rows *r, const mixed *m) {
    size_t divisor = 0;
    size_t runs = 0;
    for (size_t at = 0, next = 0; at < r->count; at = next, runs++) {
        next = end_of(r, at, true);
        for (size_t count = next - at; count > 0;) { /* Euclid */
            const size_t rest = divisor % count;
            divisor = count;
            count = rest;
        }
    }
    return m->places > 0 && runs >= FEWEST_RUNS ? divisor : 1;
}

static void mark_copies(const rows *r, size_t times, size_t *twin) {
    for (size_t first = 0, end = 0; first < r->count; first = end) {
        end = end_of(r, first, true);
        for (size_t at = first + (end - first) / times; at < end; at++) {
            twin[r->order[at]] = 1 + r->order[first];
        }
    }
}

static bool is_same_datum(const kg_datum *a, const kg_datum *b) {
    return a->from == b->from && a->to == b->to && a->exposure == b->exposure;
}

/* Counts and censored readings tie by nature, but not at every one of many places, unless they are
 * nearly all alike. Returns whether it marked the copies. */
static bool mark_if_all_tie(const rows *r, size_t *twin) {
    const kg_datum *data = r->problem->data;
    size_t places = 0, least = 0, most = 0;
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < r->count; i++) {
        lowest = fmin(lowest, r->values[i]);
        highest = fmax(highest, r->values[i]);
    }
    for (size_t at = 1; at < r->count; at++) {
        const size_t row = r->order[at], before = r->order[at - 1];
        if (compare_places(r, row, before) != 0) {
            continue;
        }
        if (!is_same_datum(&data[row], &data[before])) {
            places = 0;
            break;
        }
        twin[row] = twin[before] ? twin[before] : 1 + before;
        places += !twin[before];
        least += !twin[before] && r->values[row] == lowest;
        most += !twin[before] && r->values[row] == highest;
    }
    const bool pasted = places >= FEWEST_RUNS && places >= kg_max(least, most) + FEWEST_UNLIKE;
    memset(twin, 0, pasted ? 0 : r->count * sizeof *twin);
    return pasted;
}

static void mark_plain_copies(const rows *r, const mixed *m, size_t *twin) {
    const size_t times = times_pasted(r, m);
    if (times > 1) {
        mark_copies(r, times, twin);
    } else {
        mark_pasted(r, m, twin);
    }
}

static krigo_status mark(krigo_context *context, kg_arena *scratch, rows *r, size_t *twin) {
    const size_t n = r->count;
    const kg_datum *data = r->problem->data;
    r->order = kg_rising_order(scratch, r->values, n);
    r->rank = KG_NEW(scratch, size_t, n);
    size_t *by_place = KG_NEW(scratch, size_t, n);
    sorted_row *work = KG_NEW(scratch, sorted_row, n);
    KG_TRY(kg_allocated(context, scratch));
    if (data) {
        rows all = *r;
        all.order = by_place;
        sort_rows(&all, work);
        if (mark_if_all_tie(&all, twin) || r->problem->response->link) {
            return KRIGO_OK;
        }
    }
    for (size_t i = 0; data && i < n; i++) {
        r->site[i] = kg_is_censored(&data[i]) ? n + i : r->site[i];
    }
    find_rounding(r, r->order);
    r->spread = round(steps_between(r, r->order[n / 4], r->order[3 * n / 4]) / 2);
    sort_rows(r, work);
    mixed m = {0};
    KG_TRY(survey_mixed(context, scratch, r, &m));
    mark_plain_copies(r, &m, twin);
    return KRIGO_OK;
}

/* A sample of several variables is a copy only if all its readings are. */
static krigo_status keep_part_copies(krigo_context *context, kg_arena *scratch, size_t n,
                                     const size_t *samples, size_t *twin) {
    double *keys = KG_NEW(scratch, double, n);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t i = 0; i < n; i++) {
        keys[i] = (double)samples[i];
    }
    const size_t *order = kg_rising_order(scratch, keys, n);
    KG_TRY(kg_allocated(context, scratch));
    for (size_t first = 0, end = 0; first < n; first = end) {
        bool whole = true;
        for (; end < n && keys[order[end]] == keys[order[first]]; end++) {
            whole = whole && twin[order[end]];
        }
        for (size_t k = first; !whole && k < end; k++) {
            twin[order[k]] = 0;
        }
    }
    return KRIGO_OK;
}

static void warn(krigo_context *context, const kg_problem *problem, const size_t *twin,
                 size_t dropped) {
    char list[256] = "";
    size_t first = 0;
    for (size_t i = 0, named = 0; named < kg_min(dropped, LINES_NAMED); i++) {
        if (twin[i]) {
            first = named++ ? first : i;
            kg_append(list, sizeof list, "%s%zu",
                      named == 1         ? ""
                      : named == dropped ? " and "
                                         : ", ",
                      problem->lines ? problem->lines[i] : i + 1);
        }
    }
    if (dropped > LINES_NAMED) {
        kg_append(list, sizeof list, " and %zu more", dropped - LINES_NAMED);
    }
    kg_note(context, "rows_pasted",
            "Left out as exact copies of earlier readings: %s%s %s (the first repeats %s). Remove "
            "the copies, or if they are true repeats, state the %s.",
            problem->lines ? "line" : "row", kg_plural(dropped), list,
            kg_row_name(problem->lines, twin[first] - 1).text,
            problem->response->link ? "model in full" : "noise");
}

static krigo_status drop(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                         const krigo_readings *readings, kg_problem *problem) {
    const size_t n = problem->system.points.count;
    rows r = {.problem = problem,
              .values = readings->values,
              .count = n,
              .site = KG_NEW(scratch, size_t, n)};
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_points_first_alike(context, &problem->system.points, r.site));
    size_t repeats = 0;
    for (size_t i = 0; i < n; i++) {
        repeats += r.site[i] != i;
    }
    if (repeats == 0) {
        return KRIGO_OK;
    }
    size_t *twin = KG_NEW(scratch, size_t, n);
    size_t *kept = KG_NEW(scratch, size_t, n);
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(mark(context, scratch, &r, twin));
    KG_TRY(readings->sites.samples
               ? keep_part_copies(context, scratch, n, readings->sites.samples, twin)
               : KRIGO_OK);
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        kept[count] = i;
        count += !twin[i];
    }
    if (count == n) {
        return KRIGO_OK;
    }
    warn(context, problem, twin, n - count);
    return kg_problem_keep(context, arena, kept, count, problem);
}

krigo_status kg_problem_drop_pasted(krigo_context *context, kg_arena *arena,
                                    const krigo_readings *readings, kg_problem *problem) {
    kg_arena scratch = {0};
    const krigo_status status = drop(context, arena, &scratch, readings, problem);
    kg_arena_free(&scratch);
    return status;
}
