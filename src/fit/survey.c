#include "fit/survey.h"

#include "base/sort.h"
#include "numeric/dense.h"

#include <math.h>
#include <string.h>

enum { SAMPLES = 512, REPEATS = 8 };

double kg_median(size_t count, double *values) {
    kg_sort(values, count);
    return values[count / 2];
}

/* 0 if the point's site holds REPEATS readings or more, or there is no other. */
static double distance_to_next_site(const kg_tree *tree, size_t position) {
    kg_index labels[REPEATS];
    double squares[REPEATS];
    kg_nearest nearest = {.wanted = REPEATS, .labels = labels, .squares = squares};
    kg_tree_nearest(tree, kg_tree_point(tree, position), tree->count, &nearest);
    for (size_t i = 0; i < nearest.count; i++) {
        if (squares[i] > 0) {
            return sqrt(squares[i]);
        }
    }
    return 0;
}

/* A stray site may stretch an axis a millionfold, and a search that starts from lengths of that
 * size finds no slope to climb. It still does from a hundred times too long. */
static void survey_axis(const kg_tree *tree, size_t axis, kg_survey *survey) {
    double x[SAMPLES];
    const size_t samples = kg_min(SAMPLES, tree->count);
    for (size_t i = 0; i < samples; i++) {
        x[i] = kg_tree_point(tree, i * tree->count / samples)[axis];
    }
    kg_sort(x, samples);
    const double central = x[samples - 1 - samples / 10] - x[samples / 10];
    if (central > 0) {
        survey->extent[axis] = fmin(survey->extent[axis], 100 * central);
    }
    survey->core[axis] = fmin(survey->extent[axis], central > 0 ? 4 * central : INFINITY);
    size_t gaps = 0;
    for (size_t i = 1; i < samples; i++) {
        const double gap = x[i] - x[i - 1];
        x[gaps] = gap;
        gaps += gap > 0;
    }
    /* A sample misses values in between, unless they repeat. */
    const double missed = gaps + 1 == samples ? (double)tree->count / (double)samples : 1;
    survey->steps[axis] = gaps > 0 ? kg_median(gaps, x) / missed : 0;
}

double kg_partial_extent(const kg_survey *survey, kg_axes axes) {
    double extent = 0;
    for (size_t axis = 0; axes != kg_all_axes(survey->dimensions) && axis < survey->dimensions;
         axis++) {
        extent = hypot(extent, kg_has_axis(axes, axis) ? survey->extent[axis] : 0);
    }
    return extent;
}

kg_survey kg_survey_along(const kg_survey *survey, kg_axes axes) {
    kg_survey along = *survey;
    if (kg_partial_extent(survey, axes) > 0) {
        along.diameter = kg_partial_extent(survey, axes);
        along.spacing = along.diameter / (double)survey->count;
        for (size_t axis = 0; axis < survey->dimensions; axis++) {
            along.spacing = fmax(along.spacing, kg_has_axis(axes, axis) ? survey->steps[axis] : 0);
        }
    }
    return along;
}

kg_survey kg_survey_of_core(const kg_survey *survey) {
    kg_survey core = *survey;
    memcpy(core.extent, survey->core, sizeof core.extent);
    core.diameter = fmin(survey->diameter, kg_norm(survey->dimensions, survey->core));
    return core;
}

kg_survey kg_survey_squared(const kg_survey *survey) {
    kg_survey squared = *survey;
    const double side = sqrt(survey->core[0]) * sqrt(survey->core[1]);
    squared.aspect = side > 0 ? log(survey->core[0] / survey->core[1]) : 0;
    squared.diameter = M_SQRT2 * side;
    squared.spacing = side / sqrt((double)survey->count) / 2;
    return squared;
}

kg_survey kg_survey_of(const kg_tree *tree, double variance) {
    kg_survey survey = {.count = tree->count, .dimensions = tree->dimensions, .variance = variance};
    const double *box = kg_tree_box(tree, 1);
    for (size_t axis = 0; axis < tree->dimensions; axis++) {
        survey.extent[axis] = box[tree->dimensions + axis] - box[axis];
    }
    survey.diameter = kg_norm(tree->dimensions, survey.extent);
    for (size_t axis = 0; axis < tree->dimensions; axis++) {
        survey_axis(tree, axis, &survey);
    }

    double distances[SAMPLES];
    size_t found = 0;
    const size_t samples = kg_min(SAMPLES, tree->count);
    for (size_t i = 0; i < samples; i++) {
        distances[found] = distance_to_next_site(tree, i * tree->count / samples);
        found += distances[found] > 0;
    }
    const double if_even = survey.diameter / pow((double)tree->count, 1 / (double)tree->dimensions);
    survey.spacing = found > 0 ? kg_median(found, distances) : if_even;
    return survey;
}
