/* A polygon is cut through its centroid, again and again, into as many pieces as there are to be
 * nodes. Each piece gives its centroid and its area, so thin strips, holes and islands need no
 * grid. The sphere is first laid flat by (longitude, sine of latitude), which keeps areas. */
#include "geometry/polygon.h"

#define RADIAN (M_PI / 180)

/* A slanted side is curved in that projection. In steps of so many degrees, areas err by 1e-6. */
#define STEP 0.2

/* A loop of less than this share of the area, as digitising leaves them, does no harm. */
#define HARMLESS_LOOP 1e-3

typedef struct {
    double at[2];
    bool ends_ring;
} corner;

/* Outer rings run anticlockwise, and holes clockwise. */
typedef struct {
    size_t count;
    corner *corners;
    double area, centroid[2], variance[2], covariance;
} piece;

typedef struct {
    bool sphere;
    double origin[2];      /* corners are measured from here, lest large coordinates cancel */
    bool turned;           /* some part was moved by a full turn, to lie with the first */
    double area, reversed; /* in all, and of the pieces that came out inside out */
    double *nodes, *weights;
    size_t stride;
} rule;

static size_t ring_end(const piece *p, size_t first) {
    while (!p->corners[first].ends_ring) {
        first++;
    }
    return first + 1;
}

/* By Green's theorem, about the first corner. */
static void measure(piece *p) {
    double area = 0, first[2] = {0}, second[2] = {0}, mixed = 0;
    const double *o = p->corners[0].at;
    for (size_t i = 0, start = 0; i < p->count; i++) {
        const double *from = p->corners[i].at;
        const double *to = p->corners[p->corners[i].ends_ring ? start : i + 1].at;
        const double a[2] = {from[0] - o[0], from[1] - o[1]}, b[2] = {to[0] - o[0], to[1] - o[1]};
        const double fan = (a[0] * b[1] - b[0] * a[1]) / 2;
        area += fan;
        for (int k = 0; k < 2; k++) {
            first[k] += fan * (a[k] + b[k]) / 3;
            second[k] += fan * (a[k] * a[k] + a[k] * b[k] + b[k] * b[k]) / 6;
        }
        mixed += fan * (a[0] * (2 * a[1] + b[1]) + b[0] * (a[1] + 2 * b[1])) / 12;
        start = p->corners[i].ends_ring ? i + 1 : start;
    }
    p->area = area;
    for (int k = 0; k < 2; k++) {
        p->centroid[k] = o[k] + first[k] / area;
        p->variance[k] = second[k] / area - pow(first[k] / area, 2);
    }
    p->covariance = mixed / area - first[0] / area * (first[1] / area);
}

/* The part of `whole` on one side of its centroid (Sutherland and Hodgman 1974). */
static bool clip(kg_arena *arena, const piece *whole, int axis, double side, piece *part) {
    *part = (piece){.corners = KG_NEW(arena, corner, 2 * whole->count)};
    const double cut = whole->centroid[axis];
    for (size_t first = 0, end = 0; part->corners && first < whole->count; first = end) {
        end = ring_end(whole, first);
        for (size_t i = first; i < end; i++) {
            const double *a = whole->corners[i].at;
            const double *b = whole->corners[i + 1 < end ? i + 1 : first].at;
            const bool inside = side * (a[axis] - cut) > 0;
            if (inside) {
                part->corners[part->count++] = (corner){{a[0], a[1]}, false};
            }
            if (inside != (side * (b[axis] - cut) > 0)) {
                double *at = part->corners[part->count++].at;
                at[axis] = cut;
                at[!axis] =
                    a[!axis] + (cut - a[axis]) / (b[axis] - a[axis]) * (b[!axis] - a[!axis]);
            }
        }
        part->corners[kg_max(part->count, 1) - 1].ends_ring = part->count > 0;
    }
    if (part->corners) {
        measure(part);
    }
    return part->corners != NULL;
}

static int longer_axis(const rule *r, const piece *p) {
    const double cosine_squared = r->sphere ? 1 - pow(r->origin[1] + p->centroid[1], 2) : 1;
    return p->variance[1] > p->variance[0] * cosine_squared * cosine_squared;
}

/* Centroids lie too close together: two of them have 3/4 of a segment's variance. A piece that is
 * about convex, so that they stay in it, has its few nodes moved out to its own variances. */
static void spread_out(const rule *r, const piece *p, size_t first, size_t count) {
    const double of_rectangle =
        12 * sqrt(p->variance[0] * p->variance[1] - p->covariance * p->covariance);
    for (int k = 0; k < 2 && p->area > 0.8 * of_rectangle; k++) {
        double variance = 0;
        for (size_t i = first; i < first + count; i++) {
            variance +=
                r->weights[i] / p->area * pow(r->nodes[i * r->stride + k] - p->centroid[k], 2);
        }
        const double stretch = sqrt(fmin(p->variance[k] / variance, 4.0 / 3));
        for (size_t i = first; i < first + count; i++) {
            double *x = &r->nodes[i * r->stride + k];
            *x = p->centroid[k] + stretch * (*x - p->centroid[k]);
        }
    }
}

/* Lays the nodes from `first` on. False if memory runs out. */
static bool lay(rule *r, const piece *p, size_t first, size_t count, bool within_panel) {
    const bool is_panel = count <= 4 && !within_panel;
    const int axis = longer_axis(r, p);
    kg_arena arena = {0};
    piece parts[2] = {0};
    bool done =
        count == 1 || (clip(&arena, p, axis, -1, parts) && clip(&arena, p, axis, 1, parts + 1));
    if (done && parts[0].area > 0 && parts[1].area > 0) {
        const size_t share = (size_t)lround((double)count * parts[0].area / p->area);
        const size_t left = kg_min(kg_max(share, 1), count - 1);
        done = lay(r, parts, first, left, count <= 4) &&
               lay(r, parts + 1, first + left, count - left, count <= 4);
        if (is_panel) {
            spread_out(r, p, first, count);
        }
    } else {
        r->reversed += count > 1 ? p->area : 0;
        for (size_t i = first; i < first + count; i++) {
            r->nodes[i * r->stride] = p->centroid[0];
            r->nodes[i * r->stride + 1] = p->centroid[1];
            r->weights[i] = p->area / (double)count;
        }
    }
    kg_arena_free(&arena);
    return done;
}

static size_t steps_along(const rule *r, const double *a, const double *b) {
    return r->sphere && a[0] != b[0] ? 1 + (size_t)(fabs(b[1] - a[1]) / STEP) : 1;
}

/* Appends the ring to `p`; with no corners there, it only counts them. */
static void add_ring(const rule *r, const krigo_ring *ring, double shift, piece *p) {
    const size_t first = p->count;
    for (size_t i = 0; i < ring->count; i++) {
        const double *a = ring->corners + 2 * i, *b = ring->corners + 2 * ((i + 1) % ring->count);
        const size_t steps = steps_along(r, a, b);
        for (size_t s = 0; p->corners && s < steps; s++) {
            const double t = (double)s / (double)steps;
            const double x = shift + a[0] + t * (b[0] - a[0]), y = a[1] + t * (b[1] - a[1]);
            p->corners[p->count + s] = (corner){{(r->sphere ? x * RADIAN : x) - r->origin[0],
                                                 (r->sphere ? sin(y * RADIAN) : y) - r->origin[1]},
                                                i + 1 == ring->count && s + 1 == steps};
        }
        p->count += steps;
    }
    if (!p->corners || p->count == first) {
        return;
    }
    piece own = {.count = p->count - first, .corners = p->corners + first};
    measure(&own);
    for (size_t i = 0; (own.area < 0) != ring->hole && i < own.count / 2; i++) {
        for (int k = 0; k < 2; k++) {
            const double kept = own.corners[i].at[k];
            own.corners[i].at[k] = own.corners[own.count - 1 - i].at[k];
            own.corners[own.count - 1 - i].at[k] = kept;
        }
    }
}

static krigo_status refuse_long_sides(krigo_context *context, const krigo_ring *ring,
                                      const char *name) {
    for (size_t i = 0; i < ring->count; i++) {
        const double *a = ring->corners + 2 * i, *b = ring->corners + 2 * ((i + 1) % ring->count);
        const double span = fabs(b[0] - a[0]);
        if (span > 180 && fabs(span - 360) > 1e-6 && fabs(a[1] + b[1]) < 180) {
            return KG_REFUSE(
                context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                "The zone %s has a side from longitude %g to %g, which could run either way "
                "round the globe. Split it at the 180th meridian, or add a corner on the way.",
                name, a[0], b[0]);
        }
    }
    return KRIGO_OK;
}

static krigo_status flatten(krigo_context *context, kg_arena *arena, const krigo_zone *zone,
                            const char *name, rule *r, piece *whole) {
    piece counted = {0};
    for (const krigo_ring *ring = zone->rings; ring < zone->rings + zone->ring_count; ring++) {
        for (const double *at = ring->corners; at < ring->corners + 2 * ring->count; at += 2) {
            if (!(fabs(at[0]) <= (r->sphere ? 720 : 1e70) &&
                  fabs(at[1]) <= (r->sphere ? 90 : 1e70))) {
                return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                                 "The zone %s has a corner at %g, %g, which is %s. Check its "
                                 "reference system.",
                                 name, at[0], at[1],
                                 r->sphere ? "not on the globe" : "out of range");
            }
            r->origin[0] = r->sphere ? at[0] * RADIAN : at[0];
            r->origin[1] = r->sphere ? sin(at[1] * RADIAN) : at[1];
        }
        KG_TRY(r->sphere ? refuse_long_sides(context, ring, name) : KRIGO_OK);
        add_ring(r, ring, 0, &counted);
    }
    *whole = (piece){.corners = KG_NEW(arena, corner, counted.count + 1)};
    KG_TRY(kg_allocated(context, arena));
    double shift = 0; /* a hole keeps that of its part */
    for (size_t k = 0; k < zone->ring_count; k++) {
        const krigo_ring *ring = &zone->rings[k];
        if (r->sphere && !ring->hole && ring->count > 0 && zone->rings->count > 0) {
            shift = 360 * round((zone->rings->corners[0] - ring->corners[0]) / 360);
            r->turned |= shift != 0;
        }
        add_ring(r, ring, shift, whole);
    }
    measure(whole);
    r->area = whole->area;
    return KRIGO_OK;
}

static krigo_status make(krigo_context *context, kg_arena *arena, const krigo_zone *zone,
                         const char *name, size_t count, rule *r) {
    piece whole;
    KG_TRY(flatten(context, arena, zone, name, r, &whole));
    if (whole.area > 0 && !lay(r, &whole, 0, count, false)) {
        return kg_out_of_memory(context);
    }
    if (!(whole.area > 0) || r->reversed > HARMLESS_LOOP * whole.area) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The zone %s has no area, or its outline crosses itself. Remove it, or "
                         "repair it, as with `ogr2ogr -makevalid`.",
                         name);
    }
    for (size_t i = 0; i < count; i++) {
        double *node = r->nodes + i * r->stride;
        const double x = r->origin[0] + node[0], y = r->origin[1] + node[1];
        node[0] = r->turned ? remainder(x / RADIAN, 360) : r->sphere ? x / RADIAN : x;
        node[1] = r->sphere ? asin(fmin(fmax(y, -1), 1)) / RADIAN : y;
        r->weights[i] /= whole.area;
    }
    return KRIGO_OK;
}

krigo_status kg_polygon_rule(krigo_context *context, krigo_geometry geometry,
                             const krigo_zone *zone, const char *name, size_t count, double *nodes,
                             size_t stride, double *weights, double *area) {
    rule r = {.sphere = geometry == KRIGO_SPHERE, .stride = stride};
    r.nodes = nodes;
    r.weights = weights;
    kg_arena arena = {0};
    const krigo_status status = make(context, &arena, zone, name, count, &r);
    kg_arena_free(&arena);
    *area = r.area * (r.sphere ? KG_EARTH_RADIUS_KM * KG_EARTH_RADIUS_KM : 1);
    return status;
}

krigo_status krigo_zone_measure(krigo_context *context, krigo_geometry geometry,
                                const krigo_zone *zone, const char *name, double *area,
                                double centroid[2]) {
    return kg_polygon_rule(context, geometry, zone, name, 1, centroid, 2, &(double){0}, area);
}
