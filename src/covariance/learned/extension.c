#include "covariance/learned/extension.h"

size_t kg_pilot_site_at(const kg_points *sites, const kg_points *points, size_t point) {
    for (size_t j = 0; j < sites->count; j++) {
        size_t axis = 0;
        while (axis < sites->dimensions && kg_lag(points, point, sites, j, axis) == 0) {
            axis++;
        }
        if (axis == sites->dimensions) {
            return j;
        }
    }
    return sites->count;
}

bool kg_all_pilot_sites(const kg_extension *e, const kg_points *points) {
    for (size_t p = 0; p < points->count; p++) {
        if (points->features[p * e->width + e->bounds_at + ETA] != 0) {
            return false;
        }
    }
    return true;
}
