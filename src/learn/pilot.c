#include "learn/pilot.h"

#include "base/sort.h"

#include <math.h>

kg_label kg_site_name(const krigo_pilot *pilot, size_t site) {
    kg_label name = {""};
    if (pilot->ids) {
        kg_append(name.text, sizeof name.text, "%s", pilot->ids[site]);
    } else {
        kg_append(name.text, sizeof name.text, "%zu", site + 1);
    }
    return name;
}

kg_label kg_time_name(const krigo_pilot *pilot, size_t time) {
    kg_label name = {""};
    if (pilot->time_names) {
        kg_append(name.text, sizeof name.text, "%s", pilot->time_names[time]);
    } else {
        kg_append(name.text, sizeof name.text, "number %zu", time + 1);
    }
    return name;
}

double *kg_all_distances(kg_arena *arena, const kg_points *points) {
    const size_t n = points->count;
    double *distances = KG_NEW(arena, double, (n * n));
    for (size_t axis = 0; distances && axis < points->dimensions; axis++) {
        const double *x = kg_axis(points, axis);
        for (size_t j = 0; j < n; j++) {
            for (size_t i = 0; i < n; i++) {
                distances[i + j * n] = hypot(distances[i + j * n], x[i] - x[j]);
            }
        }
    }
    return distances;
}

double kg_sample_quantile(size_t count, double *values, double fraction) {
    if (count == 0) {
        return NAN;
    }
    kg_sort(values, count);
    const double position = fraction * (double)(count - 1);
    const size_t below = (size_t)position;
    const double step = values[kg_min(below + 1, count - 1)] - values[below];
    return values[below] + (position - (double)below) * step;
}
