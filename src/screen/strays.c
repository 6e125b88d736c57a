/* A stray is far from the other sites, but so is a remote station. What tells them apart is that a
 * common slip would carry the stray back among the rest, or that it is alone, or absurdly far. */
#include "krigo/screen.h"

#include "base/memory.h"
#include "base/sort.h"
#include "base/text.h"
#include "screen/box.h"

/* Gaps, in sizes of the rest. At the first the rest fill a sixteenth of a square map. At the
 * second, one remote station in 13 is in line with them by chance. At the third they fill a single
 * cell of 20 × 20. */
#define MISTYPED_GAP 3
#define IN_LINE_GAP 10
#define LONE_GAP 20
#define ABSURD_GAP 200

enum { FEWEST_SITES = 8, SAMPLE = 512, MOST_ABSURD = 16 };

typedef struct {
    krigo_geometry geometry;
    const krigo_sites *sites;
    kg_box centre;
} scatter;

static kg_box site_at(const scatter *s, size_t i) {
    return kg_site_box(s->geometry, s->sites, i, s->centre.low[0]);
}

/* The median of a sample's distinct coordinates, so that many rows at 0, 0 count as one. */
static double middle_of(const scatter *s, size_t axis) {
    double x[SAMPLE];
    const size_t count = kg_min(SAMPLE, s->sites->count);
    for (size_t k = 0; k < count; k++) {
        x[k] = site_at(s, k * s->sites->count / count).low[axis];
    }
    kg_sort(x, count);
    size_t distinct = 0;
    for (size_t k = 0; k < count; k++) {
        x[distinct] = x[k];
        distinct += k + 1 == count || x[k + 1] != x[k];
    }
    return x[distinct / 2];
}

/* The sites within some distance of the centre. */
typedef struct {
    kg_box box;
    size_t count;
    double radius;
    double next; /* the distance of the nearest other site; infinite if there is none */
} bulk;

static bulk bulk_within(const scatter *s, double radius) {
    bulk b = {KG_EMPTY_BOX, 0, radius, INFINITY};
    for (size_t i = 0; i < s->sites->count; i++) {
        const kg_box site = site_at(s, i);
        const double distance = kg_box_gap(site, s->centre);
        if (distance <= radius) {
            kg_box_include(&b.box, site);
            b.count++;
        } else if (distance < b.next) {
            b.next = distance;
        }
    }
    return b;
}

/* Whether x is 0 or a code, or fits once its sign or its decimal point is put right. */
static bool fits_once_mended(double x, kg_box box, size_t axis) {
    const double margin = kg_box_size(box) / 4;
    const double factors[] = {1, -1, 10, 0.1, 100, 0.01, 1000, 0.001};
    const double low = box.low[axis] - margin;
    const double high = box.high[axis] + margin;
    /* Near the origin a smaller factor would bring any site home. */
    const size_t tried = fmax(low, -high) > kg_box_size(box) ? KG_COUNT(factors) : 2;
    for (size_t k = 0; k < tried; k++) {
        if (x * factors[k] >= low && x * factors[k] <= high) {
            return true;
        }
    }
    return x == 0 || x == -99 || fabs(x) == 999 || fabs(x) == 9999 || fabs(x) == 99999;
}

static bool is_mistyped(const scatter *s, size_t i, kg_box box) {
    const kg_box site = kg_site_box(KRIGO_PLANE, s->sites, i, 0);
    for (size_t swap = 0; swap < kg_min(s->sites->dimensions, 2); swap++) {
        if (fits_once_mended(site.low[swap], box, 0) &&
            fits_once_mended(site.low[1 - swap], box, 1)) {
            return true;
        }
    }
    return false;
}

/* A wrong digit in one coordinate leaves the other among the rest, or at their edge. */
static bool is_in_line(kg_box site, kg_box box) {
    for (size_t a = 0; a < 2; a++) {
        const double side = box.high[a] - box.low[a];
        if (fmax(box.low[a] - site.low[a], site.low[a] - box.high[a]) < side / 8) {
            return true;
        }
    }
    return false;
}

/* Judges the sites outside the bulk. */
static krigo_strays judge(const scatter *s, const bulk *b) {
    const double size = kg_box_size(b->box);
    kg_box places[MOST_ABSURD + 1];
    size_t place_count = 0;
    size_t mistyped = 0;
    size_t explained = 0; /* mistyped, or in line */
    size_t first = SIZE_MAX;
    double gap = INFINITY;
    double widest = 0;
    for (size_t i = s->sites->count; i-- > 0;) {
        const kg_box site = site_at(s, i);
        if (kg_box_gap(site, s->centre) <= b->radius) {
            continue;
        }
        size_t k = 0;
        while (k < place_count && kg_box_gap(site, places[k]) > 0) {
            k++;
        }
        if (k == place_count && place_count < KG_COUNT(places)) {
            places[place_count++] = site;
        }
        gap = fmin(gap, kg_box_gap(site, b->box));
        widest = fmax(widest, kg_box_gap(site, b->box));
        const bool mends = is_mistyped(s, i, b->box);
        mistyped += mends;
        explained += mends || is_in_line(site, b->box);
        first = i;
    }
    const size_t count = s->sites->count - b->count;
    const bool few = place_count <= MOST_ABSURD && FEWEST_SITES * place_count <= b->count;
    const bool certain =
        (gap > MISTYPED_GAP * size && mistyped == count && (few || 3 * count <= b->count)) ||
        (few && gap > (mistyped > 0 ? LONE_GAP : ABSURD_GAP) * size);
    const bool likely =
        (place_count == 1 && gap > LONE_GAP * size) ||
        (few && explained == count && gap > MISTYPED_GAP * size && widest > IN_LINE_GAP * size);
    if (!certain && !likely) {
        return (krigo_strays){0};
    }
    return (krigo_strays){
        count, first, {b->box.low[0], b->box.low[1], b->box.high[0], b->box.high[1]}, certain};
}

krigo_strays krigo_find_strays(krigo_geometry geometry, const krigo_sites *sites) {
    scatter s = {geometry, sites, kg_box_at(0, 0)};
    if (sites->count <= FEWEST_SITES) {
        return (krigo_strays){0};
    }
    /* The second round gathers longitudes on both sides of the 180th meridian. */
    for (int round = 0; round < 2; round++) {
        s.centre = kg_box_at(middle_of(&s, 0), middle_of(&s, 1));
    }
    /* Any gap of more than the bulk's own size lies between two of these radii. */
    for (bulk b = bulk_within(&s, 0); isfinite(b.next); b = bulk_within(&s, 2 * b.next)) {
        const double size = kg_box_size(b.box);
        if (b.count >= FEWEST_SITES && size > 0 && b.next > MISTYPED_GAP * size) {
            const krigo_strays f = judge(&s, &b);
            if (f.count > 0) {
                return f;
            }
        }
    }
    return (krigo_strays){0};
}

krigo_status krigo_screen_strays(krigo_context *context, krigo_geometry geometry,
                                 const krigo_sites *sites, bool extent) {
    const krigo_strays f = krigo_find_strays(geometry, sites);
    if (f.count == 0 || !(extent || f.certain)) {
        return KRIGO_OK;
    }
    const double *at = sites->coordinates + f.first * sites->dimensions;
    const double *bounds = f.bounds;
    char cause[256] = "";
    kg_append(cause, sizeof cause, "The site on %s", kg_row_name(sites->lines, f.first).text);
    if (sites->dimensions == 1) {
        kg_append(cause, sizeof cause, ", at %.9g, lies far from the rest, which span %.9g to %.9g",
                  at[0], bounds[0], bounds[2]);
    } else {
        kg_append(cause, sizeof cause,
                  ", at (%.9g, %.9g), lies far from the rest, which span (%.9g, %.9g) to (%.9g, "
                  "%.9g)",
                  at[0], at[1], bounds[0], bounds[1], bounds[2], bounds[3]);
    }
    if (f.count > 1) {
        kg_append(cause, sizeof cause, "; so do%s %zu more", f.count == 2 ? "es" : "", f.count - 1);
    }
    if (extent) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "%s. A map over them all would be flat. Correct the coordinates.", cause);
    }
    kg_note(context, "sites_stray", "%s. Check the coordinates.", cause);
    return KRIGO_OK;
}

krigo_status krigo_screen_times(krigo_context *context, const krigo_sites *sites) {
    kg_arena scratch = {0};
    double *times = KG_NEW(&scratch, double, sites->count);
    const krigo_status status = kg_allocated(context, &scratch);
    if (status == KRIGO_OK) {
        for (size_t i = 0; i < sites->count; i++) {
            times[i] = sites->coordinates[(i + 1) * sites->dimensions - 1];
        }
        const krigo_strays strays = krigo_find_strays(
            KRIGO_PLANE,
            &(krigo_sites){.count = sites->count, .dimensions = 1, .coordinates = times});
        if (strays.certain) {
            kg_note(context, "sites_stray",
                    "The time on %s lies far from those of nearly all other readings. Correct "
                    "it if it is mistyped.",
                    kg_row_name(sites->lines, strays.first).text);
        }
    }
    kg_arena_free(&scratch);
    return status;
}
