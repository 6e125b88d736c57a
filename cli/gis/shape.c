#include "gis/shape.h"

#include <math.h>

/* The shoelace formula, about the first point so that large coordinates do not cancel. */
double cli_ring_area(const double *points, size_t count) {
    double twice = 0;
    for (size_t i = 1; i + 1 < count; i++) {
        const double *p = points + 2 * i;
        twice += (p[0] - points[0]) * (p[3] - points[1]) - (p[2] - points[0]) * (p[1] - points[1]);
    }
    return twice / 2;
}

size_t cli_unwrap(double *points, size_t count, bool ring) {
    double northward = 0;
    for (size_t i = 1; i < count; i++) {
        points[2 * i] -= 360 * round((points[2 * i] - points[2 * i - 2]) / 360);
        northward += points[2 * i + 1];
    }
    double *end = points + 2 * count;
    if (!ring || count == 0 || fabs(end[-2] - points[0]) < 180) {
        return count;
    }
    end[0] = end[-2];
    end[2] = points[0];
    end[1] = end[3] = copysign(90, northward);
    return count + 2;
}
