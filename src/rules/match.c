/* Existing sensors, targets and a design to evaluate, each set against the candidates. */
#include "base/memory.h"
#include "base/text.h"
#include "krigo/rules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A file that has been through another reference system comes back with its first two coordinates
 * slightly moved, so a site that keeps its id may be off by this share of the sites' extent. */
static const double reprojection_error = 1e-5;

typedef struct {
    const krigo_named_sites *list;
    size_t site;
} key;

typedef int (*comparison)(const key *, const key *);

/* Adding 360 changes a longitude's last bits, so it is taken to 1e-10 of a degree. */
static double coordinate_of(const krigo_named_sites *list, size_t site, size_t axis) {
    const double x = list->sites.coordinates[site * list->sites.dimensions + axis];
    if (list->geometry != KRIGO_SPHERE || axis > 0) {
        return x;
    }
    const double wrapped = round(remainder(x, 360) * 1e10) / 1e10;
    return wrapped == -180 ? 180 : wrapped;
}

static int by_id(const key *a, const key *b) {
    return strcmp(a->list->ids[a->site], b->list->ids[b->site]);
}

static int by_place(const key *a, const key *b) {
    for (size_t axis = 0; axis < a->list->sites.dimensions; axis++) {
        const double x = coordinate_of(a->list, a->site, axis);
        const double y = coordinate_of(b->list, b->site, axis);
        if (x != y) {
            return x < y ? -1 : 1;
        }
    }
    return 0;
}

static int or_by_row(int order, const key *a, const key *b) {
    return order ? order : (a->site > b->site) - (a->site < b->site);
}
static int by_id_and_row(const void *a, const void *b) { return or_by_row(by_id(a, b), a, b); }
static int by_place_and_row(const void *a, const void *b) {
    return or_by_row(by_place(a, b), a, b);
}

/* NULL if the arena is exhausted. */
static key *sorted(kg_arena *arena, const krigo_named_sites *list,
                   int (*compare)(const void *, const void *)) {
    key *keys = KG_NEW(arena, key, list->sites.count);
    for (size_t i = 0; keys && i < list->sites.count; i++) {
        keys[i] = (key){list, i};
    }
    if (keys) {
        qsort(keys, list->sites.count, sizeof *keys, compare);
    }
    return keys;
}

/* The position of the first of the sorted keys that equals `wanted`, or `count`. */
static size_t find(const key *keys, size_t count, key wanted, comparison compare) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (compare(&keys[middle], &wanted) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < count && compare(&keys[low], &wanted) == 0 ? low : count;
}

typedef struct {
    krigo_context *context;
    const krigo_named_sites *offered, *others;
    const krigo_role *roles;
    size_t count; /* of the offered sites */
    key *ids, *places;
    size_t *tried; /* at the first key of each place: how many of its sites are not free */
    bool *taken;
    size_t *found;
} matching;

static bool is_free(const matching *m, size_t site) {
    return !m->taken[site] && (!m->roles || m->roles[site] == KRIGO_CANDIDATE);
}

static void take(const matching *m, size_t other, size_t site) {
    m->found[other] = site;
    m->taken[site] = true;
}

static krigo_status match_ids(const matching *m) {
    for (size_t i = 0; i < m->others->sites.count; i++) {
        const size_t at = find(m->ids, m->count, (key){m->others, i}, by_id);
        const char *fault = NULL;
        if (at == m->count) {
            fault = "no candidate has the id";
        } else if (at + 1 < m->count && by_id(&m->ids[at], &m->ids[at + 1]) == 0) {
            fault = "several candidates have the id";
        } else if (m->taken[m->ids[at].site]) {
            fault = "an earlier line has the id";
        } else if (!is_free(m, m->ids[at].site)) {
            fault = "an existing sensor or a target already has the id";
        }
        if (fault) {
            return KG_REFUSE(m->context, KRIGO_INVALID_INPUT, NULL,
                             "On %s, %s '%s'. Name each site once, by an id of its own.",
                             kg_row_name(m->others->sites.lines, i).text, fault, m->others->ids[i]);
        }
        take(m, i, m->ids[at].site);
    }
    return KRIGO_OK;
}

static double extent_of(const krigo_named_sites *list) {
    double extent = 0;
    for (size_t axis = 0; list->sites.dimensions >= 2 && axis < 2; axis++) {
        double least = INFINITY;
        double most = -INFINITY;
        for (size_t i = 0; i < list->sites.count; i++) {
            least = fmin(least, coordinate_of(list, i, axis));
            most = fmax(most, coordinate_of(list, i, axis));
        }
        extent = fmax(extent, most - least);
    }
    return extent;
}

/* The offered site that has the id of `other` and lies within `slack` of it, or m->count. */
static size_t namesake(const matching *m, size_t other, double slack) {
    const size_t at = find(m->ids, m->count, (key){m->others, other}, by_id);
    for (size_t axis = 0; at < m->count && axis < m->offered->sites.dimensions; axis++) {
        const double gap = coordinate_of(m->offered, m->ids[at].site, axis) -
                           coordinate_of(m->others, other, axis);
        if (fabs(gap) > (axis < 2 ? slack : 0)) {
            return m->count;
        }
    }
    return at < m->count ? m->ids[at].site : m->count;
}

/* Takes the first free candidate at the place whose keys start at `first`, if there is one. */
static void take_at_place(const matching *m, size_t other, size_t first) {
    for (size_t at = first + m->tried[first];
         at < m->count && by_place(&m->places[first], &m->places[at]) == 0; at++) {
        m->tried[first]++;
        if (is_free(m, m->places[at].site)) {
            take(m, other, m->places[at].site);
            return;
        }
    }
}

/* Namesakes choose first. Returns whether every site stands on an offered one. */
static bool match_places(const matching *m) {
    const double slack = reprojection_error * extent_of(m->offered);
    for (size_t i = 0; i < m->others->sites.count; i++) {
        const size_t site = namesake(m, i, slack);
        m->found[i] = KRIGO_NEW_SITE;
        if (site < m->count && is_free(m, site)) {
            take(m, i, site);
        }
    }
    bool all = true;
    for (size_t i = 0; i < m->others->sites.count; i++) {
        if (m->found[i] == KRIGO_NEW_SITE) {
            const size_t first = find(m->places, m->count, (key){m->others, i}, by_place);
            if (first < m->count) {
                take_at_place(m, i, first);
            }
            all = all && (first < m->count || namesake(m, i, slack) < m->count);
        }
    }
    return all;
}

static bool leaves_a_candidate(const matching *m) {
    size_t site = 0;
    while (site < m->count && !is_free(m, site)) {
        site++;
    }
    return site < m->count;
}

/* Targets that are no pick of the candidates, such as the cells of a map, are sites of their own
 * even where they happen to meet one. */
static void match_located(const matching *m, krigo_role role) {
    const bool picks = match_places(m) && leaves_a_candidate(m);
    const bool merging = role != KRIGO_TARGET || picks;
    size_t met = 0;
    for (size_t i = 0; i < m->others->sites.count; i++) {
        met += m->found[i] != KRIGO_NEW_SITE;
        m->found[i] = merging ? m->found[i] : KRIGO_NEW_SITE;
    }
    if (met > 0 && role != KRIGO_CANDIDATE) {
        kg_note(m->context, "sites_matched", "%s stand on %zu of the candidates, which %s.",
                role == KRIGO_EXISTING ? "Existing sensors" : "Targets", met,
                merging ? "are candidates no longer" : "may still take a sensor");
    }
}

static krigo_status match(matching *m, kg_arena *scratch, krigo_role role) {
    const size_t dimensions = m->others->sites.dimensions;
    if (dimensions > 0 && dimensions != m->offered->sites.dimensions) {
        return KG_REFUSE(m->context, KRIGO_INVALID_INPUT, NULL,
                         "These sites have %zu coordinate%s, and the candidates have %zu. Give the "
                         "same ones.",
                         dimensions, kg_plural(dimensions), m->offered->sites.dimensions);
    }
    m->ids = sorted(scratch, m->offered, by_id_and_row);
    m->places = dimensions ? sorted(scratch, m->offered, by_place_and_row) : NULL;
    m->tried = KG_NEW(scratch, size_t, m->count);
    m->taken = KG_NEW(scratch, bool, m->count);
    KG_TRY(kg_allocated(m->context, scratch));
    if (dimensions == 0) {
        return match_ids(m);
    }
    match_located(m, role);
    return KRIGO_OK;
}

krigo_status krigo_match_sites(krigo_context *context, const krigo_named_sites *offered,
                               const krigo_role *roles, const krigo_named_sites *others,
                               krigo_role role, size_t *found) {
    matching m = {context, offered, others, roles, offered->sites.count, .found = found};
    kg_arena scratch = {0};
    const krigo_status status = match(&m, &scratch, role);
    kg_arena_free(&scratch);
    return status;
}

krigo_status krigo_screen_ids(krigo_context *context, const krigo_named_sites *sites) {
    kg_arena scratch = {0};
    const key *keys = sorted(&scratch, sites, by_id_and_row);
    for (size_t i = 1; keys && i < sites->sites.count; i++) {
        if (by_id(&keys[i - 1], &keys[i]) == 0) {
            kg_note(context, "ids_repeated",
                    "Several candidates have the id '%s', so it does not tell which is meant. "
                    "Give each its own.",
                    sites->ids[keys[i].site]);
            break;
        }
    }
    const krigo_status status = kg_allocated(context, &scratch);
    kg_arena_free(&scratch);
    return status;
}
