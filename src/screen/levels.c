/* Drill holes and station records: readings that share a site, at different depths or times. Taken
 * for repeats, they would give the map of an average with the sd of a well-known one. */
#include "krigo/screen.h"

#include "base/text.h"
#include "geometry/points.h"
#include "screen/dates.h"
#include "screen/level_names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* So many readings, and this share of all, may revisit a site by chance. The Argo floats of 2016
 * do so 0.08% of the time and a national survey of wells 3%; the Babbitt drill holes 16%. */
#define CHANCE_REPEATS 3
#define CHANCE_SHARE 0.0625

/* Readings of one site that differ by under a tenth of the field's sd are as good as repeats. */
#define HARMLESS_SHARE 0.01

/* A column that accounts for less of the variance within sites is no evidence of a level. */
#define LEAST_EFFECT 0.2

typedef struct {
    size_t site;
    const char *level;
    double value;
} entry;

/* By the length of the whole part first, which orders numbers of one sign. */
static int by_level(const void *left, const void *right) {
    const char *a = ((const entry *)left)->level;
    const char *b = ((const entry *)right)->level;
    const size_t lengths[2] = {strcspn(a, ".,"), strcspn(b, ".,")};
    return lengths[0] == lengths[1] ? strcmp(a, b) : lengths[0] < lengths[1] ? -1 : 1;
}

static int by_site(const void *left, const void *right) {
    const entry *a = left;
    const entry *b = right;
    return a->site == b->site ? by_level(a, b) : a->site < b->site ? -1 : 1;
}

/* A column, over the sites that have several readings. */
typedef struct {
    size_t sites;
    size_t surplus; /* the levels of each site beyond its first */
    size_t deepest; /* the most levels at one site */
    size_t steps;   /* from a reading to the next at its site */
    double within;  /* the sum of squares about the sites' means */
    double serial;  /* half the sum of the steps' squares: as large, if the order is idle */
} stacking;

/* Leaves each value less the mean of its site. */
static stacking measure(entry *entries, size_t count) {
    qsort(entries, count, sizeof *entries, by_site);
    stacking s = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t levels = 1;
        double mean = entries[first].value;
        for (end = first + 1; end < count && entries[end].site == entries[first].site; end++) {
            const entry *e = &entries[end];
            const double step = e->value - mean;
            levels += by_level(e, e - 1) != 0;
            mean += step / (double)(end - first + 1);
            s.within += step * (e->value - mean);
            s.serial += pow(e->value - e[-1].value, 2) / 2;
            s.steps++;
        }
        for (size_t i = first; i < end; i++) {
            entries[i].value -= mean;
        }
        s.sites += levels > 1;
        s.surplus += levels - 1;
        s.deepest = kg_max(s.deepest, levels);
    }
    return s;
}

/* The less its name says, the more a column must act as a depth or a time does:
 * - A few levels recur from site to site. A second analyte or a sample's id has too many.
 * - The values change gradually along it. For numbered replicates von Neumann's ratio is 1, with an
 *   sd under 1/√steps.
 * - A level shifts all sites alike. For replicates the levels' means explain levels/count of the
 *   sum of squares, as a χ² over `steps`. */
static bool acts_as_level(kg_level_hint hint, entry *entries, size_t count, const stacking *s) {
    qsort(entries, count, sizeof *entries, by_level);
    double levels = 0;
    double explained = 0;
    for (size_t first = 0, end = 0; first < count; first = end, levels++) {
        double sum = 0;
        for (; end < count && by_level(&entries[first], &entries[end]) == 0; end++) {
            sum += entries[end].value;
        }
        explained += sum * sum / (double)(end - first);
    }
    const double steps = (double)s->steps;
    const bool distinct = 10 * s->surplus >= 9 * s->steps;
    const bool recurs = distinct && s->sites >= 4 && 2 * levels <= 3 * (double)s->deepest;
    const bool gradual =
        distinct && s->serial < s->within * (1 - fmax(LEAST_EFFECT, 4 / sqrt(steps)));
    const bool shifts = explained / s->within - levels / (double)count >
                        fmax(LEAST_EFFECT, (4 * sqrt(2 * levels) + 4) / steps);
    return hint == KG_NO_HINT
               ? recurs && gradual
               : hint == KG_SURE_LEVEL || gradual || shifts || (hint == KG_LIKELY_LEVEL && recurs);
}

/* Whether a column gives the day of sampling, so that another's dates are only the laboratory's. */
static bool has_sampling_dates(size_t n, size_t unused_count, const krigo_covariate *unused) {
    for (size_t k = 0; k < unused_count; k++) {
        if (!kg_names_bookkeeping(unused[k].name) && kg_are_dates(n, unused[k].labels)) {
            return true;
        }
    }
    return false;
}

static kg_level_hint hint_of(size_t n, const krigo_covariate *column, bool dated) {
    if (!kg_are_dates(n, column->labels)) {
        return kg_level_hint_of(column->name);
    }
    return !kg_names_bookkeeping(column->name) ? KG_SURE_LEVEL
           : dated                             ? KG_NO_HINT
                                               : KG_POSSIBLE_LEVEL;
}

static double variance_of(size_t count, const double *values) {
    double mean = 0;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        const double step = values[i] - mean;
        mean += step / (double)(i + 1);
        sum += step * (values[i] - mean);
    }
    return sum / (double)count;
}

/* Whether the trend already tells the readings of a site apart by a depth or a time. */
static bool has_level_covariate(const krigo_sites *sites, const size_t *site) {
    for (size_t k = 0; k < sites->covariate_count; k++) {
        const krigo_covariate *c = &sites->covariates[k];
        const size_t count = c->name && kg_level_hint_of(c->name) != KG_NO_HINT ? sites->count : 0;
        for (size_t i = 0; i < count; i++) {
            if (c->numbers ? c->numbers[i] != c->numbers[site[i]]
                           : strcmp(c->labels[i], c->labels[site[i]]) != 0) {
                return true;
            }
        }
    }
    return false;
}

static krigo_status screen(krigo_context *context, kg_arena *arena, krigo_geometry geometry,
                           const krigo_readings *readings, size_t unused_count,
                           const krigo_covariate *unused, size_t *found) {
    const size_t n = readings->sites.count;
    kg_points points;
    size_t *site = KG_NEW(arena, size_t, n);
    bool *shared = KG_NEW(arena, bool, n);
    entry *entries = KG_NEW(arena, entry, n);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_points_embed(context, arena, geometry, &readings->sites, &points));
    KG_TRY(kg_points_first_alike(context, &points, site));
    size_t repeats = 0;
    for (size_t i = 0; i < n; i++) {
        shared[site[i]] = site[i] != i;
        repeats += site[i] != i;
    }
    const double by_chance = CHANCE_REPEATS + CHANCE_SHARE * (double)n;
    if ((double)repeats <= by_chance || has_level_covariate(&readings->sites, site)) {
        return KRIGO_OK;
    }
    const double harmless = HARMLESS_SHARE * variance_of(n, readings->values);
    const bool dated = has_sampling_dates(n, unused_count, unused);
    stacking worst = {0};
    for (size_t k = 0; k < unused_count; k++) {
        size_t count = 0;
        for (size_t i = 0; i < n; i++) {
            if (shared[site[i]] && unused[k].labels[i]) {
                entries[count++] = (entry){site[i], unused[k].labels[i], readings->values[i]};
            }
        }
        const stacking s = measure(entries, count);
        if ((double)s.surplus > by_chance && s.surplus > worst.surplus &&
            s.within > harmless * (double)s.steps &&
            acts_as_level(hint_of(n, &unused[k], dated), entries, count, &s)) {
            worst = s;
            *found = k;
        }
    }
    if (worst.surplus == 0) {
        return KRIGO_OK;
    }
    return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                     "%zu of the %zu readings share %zu site%s but differ in '%.100s', which looks "
                     "like a depth or a time. Taken as repeats they would be averaged, with an sd "
                     "that is far too small for any one of them.",
                     worst.surplus + worst.sites, n, worst.sites, kg_plural(worst.sites),
                     unused[*found].name);
}

krigo_status krigo_screen_levels(krigo_context *context, krigo_geometry geometry,
                                 const krigo_readings *readings, size_t unused_count,
                                 const krigo_covariate *unused, size_t *found) {
    *found = unused_count;
    if (unused_count == 0 || readings->sites.count == 0) {
        return KRIGO_OK;
    }
    kg_arena scratch = {0};
    const krigo_status status =
        screen(context, &scratch, geometry, readings, unused_count, unused, found);
    kg_arena_free(&scratch);
    return status;
}
