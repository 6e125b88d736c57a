/* Bounding boxes of the first two coordinates: xmin, ymin, xmax, ymax. */
#ifndef KG_SCREEN_BOX_H
#define KG_SCREEN_BOX_H

#include "krigo/model.h"

#include <math.h>

typedef struct {
    double low[2], high[2];
} kg_box;

#define KG_EMPTY_BOX ((kg_box){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}})

static inline kg_box kg_box_at(double x, double y) { return (kg_box){{x, y}, {x, y}}; }

/* A site as a box. On the sphere its longitude is brought within half a turn of `meridian`. */
static inline kg_box kg_site_box(krigo_geometry geometry, const krigo_sites *sites, size_t i,
                                 double meridian) {
    const double *at = sites->coordinates + i * sites->dimensions;
    const bool turns = geometry == KRIGO_SPHERE && fabs(at[0] - meridian) > 180;
    return kg_box_at(turns ? at[0] - 360 * round((at[0] - meridian) / 360) : at[0],
                     sites->dimensions > 1 ? at[1] : 0);
}

static inline void kg_box_include(kg_box *box, kg_box part) {
    for (size_t a = 0; a < 2; a++) {
        box->low[a] = part.low[a] < box->low[a] ? part.low[a] : box->low[a];
        box->high[a] = part.high[a] > box->high[a] ? part.high[a] : box->high[a];
    }
}

static inline kg_box kg_box_of(krigo_geometry geometry, const krigo_sites *sites, double meridian) {
    kg_box box = KG_EMPTY_BOX;
    for (size_t i = 0; i < sites->count; i++) {
        kg_box_include(&box, kg_site_box(geometry, sites, i, meridian));
    }
    return box;
}

/* The longer side. */
static inline double kg_box_size(kg_box box) {
    return fmax(box.high[0] - box.low[0], box.high[1] - box.low[1]);
}

/* Along the axis on which they are farthest apart; negative if they overlap. */
static inline double kg_box_gap(kg_box a, kg_box b) {
    return fmax(fmax(a.low[0] - b.high[0], b.low[0] - a.high[0]),
                fmax(a.low[1] - b.high[1], b.low[1] - a.high[1]));
}

#endif
