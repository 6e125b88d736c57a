/* Targets so far from the readings that they would get the trend alone, and no sign of why. */
#include "krigo/screen.h"

#include "screen/box.h"

enum { SIZES_APART = 3 };

bool krigo_places_lie_far(krigo_geometry geometry, const krigo_sites *readings,
                          const krigo_sites *targets) {
    if (readings->count == 0 || targets->count == 0) {
        return false;
    }
    const kg_box known = kg_box_of(geometry, readings, readings->coordinates[0]);
    const kg_box wanted = kg_box_of(geometry, targets, readings->coordinates[0]);
    const double size = fmax(kg_box_size(known), kg_box_size(wanted));
    return size > 0 && kg_box_gap(known, wanted) > SIZES_APART * size;
}

static kg_box span_of(const krigo_sites *sites) {
    kg_box span = KG_EMPTY_BOX;
    for (size_t i = 1; i <= sites->count; i++) {
        kg_box_include(&span, kg_box_at(sites->coordinates[i * sites->dimensions - 1], 0));
    }
    return span;
}

bool krigo_times_lie_far(const krigo_sites *readings, const krigo_sites *targets) {
    const kg_box known = span_of(readings);
    return readings->count > 0 && targets->count > 0 &&
           kg_box_gap(known, span_of(targets)) > SIZES_APART * kg_box_size(known);
}
