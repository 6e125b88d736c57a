/* Whether the trials ask as much of the model as a map does.
 *
 * Without targets, the map is taken to be the paths between near pairs of a few evenly spread
 * sites. Those cross the spaces between survey lines or plots, but follow a winding plain, and do
 * not bridge two distant areas. */
#include "analysis/validate/validation.h"

#include "base/sort.h"
#include "covariance/metric.h"
#include "geometry/ordering.h"

/* With these, parallel lines are seen from four up if their spacing is a dozen times the readings'
 * along them, while scattered real surveys and plains of up to three meanders stay below FAR. */
enum { CORNERS = 24, LINKS = 4, STEPS = 8, SAMPLE = CORNERS * LINKS * STEPS };
#define QUANTILE 0.7
#define FAR 3.0

/* Where noise rules the error, distance does not matter. Surveys of ocean floats and of house
 * prices are as clustered as lines are, and their errors differ by less than this factor. */
#define MUCH_WORSE 2.0

typedef struct {
    size_t count;
    double distances[SAMPLE]; /* from a place to the nearest reading that it may use */
    double error;             /* the sum of the variances of a new reading there, given that one */
} places;

static void add_place(const kg_validation *v, const double *place, const bool *hidden, places *p) {
    const kg_tree *tree = &v->trials.tree;
    const size_t d = tree->dimensions;
    kg_index reading = 0;
    double square = 0;
    kg_nearest nearest = {.wanted = 1, .labels = &reading, .squares = &square, .hidden = hidden};
    kg_tree_nearest(tree, place, tree->count, &nearest);
    p->distances[p->count++] = sqrt(square);
    if (v->model->covariance->ops->by_pairs) {
        double x[2 * KRIGO_MAX_DIMENSIONS];
        double k[4];
        for (size_t axis = 0; axis < d; axis++) {
            x[2 * axis] = place[axis];
            x[2 * axis + 1] = kg_axis(&v->trials.points, axis)[reading];
        }
        const kg_points pair = {.count = 2, .dimensions = d, .stride = 2, .x = x};
        kg_covariance_block(v->model->covariance, &pair, &pair, k, NULL, 2);
        const double total = k[0] + pow(v->noise_sd[reading], 2);
        p->error += total - k[1] / total * k[1];
    }
}

static krigo_status survey_trials(const kg_validation *v, kg_arena *arena, places *p) {
    const kg_holdouts *trials = &v->trials;
    const size_t n = trials->points.count;
    const size_t count = kg_min(n, SAMPLE);
    kg_trial trial = kg_trial_new(arena, trials);
    KG_TRY(kg_allocated(v->context, arena));
    for (size_t k = 0, next = 0; k < count; k++) {
        const size_t position = k * n / count;
        if (trials->starts[next] <= position) {
            while (trials->starts[next] <= position) {
                next++;
            }
            kg_trial_set(trials, next - 1, &trial);
        }
        double place[KRIGO_MAX_DIMENSIONS] = {0};
        kg_copy_place(&trials->points, trials->scored[position], place);
        add_place(v, place, trial.is_hidden, p);
    }
    return KRIGO_OK;
}

static krigo_status survey_probes(const kg_validation *v, kg_arena *arena, places *p) {
    kg_points points;
    KG_TRY(kg_points_embed(v->context, arena, v->model->spec.geometry, v->options.probes, &points));
    const size_t count = kg_min(points.count, SAMPLE);
    for (size_t k = 0; k < count; k++) {
        double place[KRIGO_MAX_DIMENSIONS] = {0};
        kg_copy_place(&points, k * points.count / count, place);
        add_place(v, place, NULL, p);
    }
    return KRIGO_OK;
}

static void survey_path(const kg_validation *v, const double *from, const double *to, places *p) {
    const size_t d = v->trials.points.dimensions;
    for (size_t step = 0; step < STEPS; step++) {
        const double way = ((double)step + 0.5) / STEPS;
        double place[KRIGO_MAX_DIMENSIONS] = {0};
        for (size_t axis = 0; axis < d; axis++) {
            place[axis] = from[axis] + way * (to[axis] - from[axis]);
        }
        if (v->model->spec.geometry == KRIGO_SPHERE) {
            kg_onto_sphere(place, 1);
        }
        add_place(v, place, NULL, p);
    }
}

static krigo_status survey_area(const kg_validation *v, kg_arena *arena, places *p) {
    const kg_points *points = &v->trials.points;
    const size_t count = kg_min(CORNERS, v->trials.site_count);
    size_t *order = KG_NEW(arena, size_t, points->count);
    kg_tree tree;
    KG_TRY(kg_tree_new(v->context, arena, points, 16, &tree));
    KG_TRY(kg_order_maxmin(v->context, &tree, order, NULL));
    for (size_t corner = 0; corner < count; corner++) {
        double from[KRIGO_MAX_DIMENSIONS] = {0};
        kg_index ranks[LINKS + 1];
        double squares[LINKS + 1];
        kg_nearest nearest = {.wanted = LINKS + 1, .labels = ranks, .squares = squares};
        kg_copy_place(points, order[corner], from);
        kg_tree_nearest(&tree, from, count, &nearest);
        for (size_t link = 1; link < nearest.count; link++) {
            double to[KRIGO_MAX_DIMENSIONS] = {0};
            kg_copy_place(points, order[ranks[link]], to);
            survey_path(v, from, to, p);
        }
    }
    return KRIGO_OK;
}

/* To two digits, and on the sphere along the surface. */
static double shown(const kg_validation *v, double chord) {
    const double diameter = 2 * KG_EARTH_RADIUS_KM;
    const double distance = v->model->spec.geometry == KRIGO_SPHERE && chord < diameter
                                ? diameter * asin(chord / diameter)
                                : chord;
    const double step = pow(10, floor(log10(distance)) - 1);
    return step > 0 ? step * round(distance / step) : 0;
}

static krigo_status compare(const kg_validation *v, kg_arena *arena) {
    places *tested = KG_NEW(arena, places, 1);
    places *map = KG_NEW(arena, places, 1);
    KG_TRY(kg_allocated(v->context, arena));
    KG_TRY(survey_trials(v, arena, tested));
    KG_TRY(v->options.probes && v->options.probes->count ? survey_probes(v, arena, map)
                                                         : survey_area(v, arena, map));
    const size_t *rising = kg_rising_order(arena, map->distances, map->count);
    KG_TRY(kg_allocated(v->context, arena));
    const double far = map->distances[rising[(size_t)(QUANTILE * (double)map->count)]];
    double mean = 0;
    for (size_t k = 0; k < tested->count; k++) {
        mean += tested->distances[k] / (double)tested->count;
    }
    const char *unit = v->model->spec.geometry == KRIGO_SPHERE ? " km" : "";
    kg_note(v->context, "validation_distances",
            "A reading left out is on average %g%s from the nearest one used, and about a third of "
            "the map is over %g%s from any reading.",
            shown(v, mean), unit, shown(v, far), unit);
    const double worse = map->error / (double)map->count / (tested->error / (double)tested->count);
    if (far > FAR * mean && !(worse < MUCH_WORSE * MUCH_WORSE)) {
        kg_note(
            v->context, "validation_too_easy",
            "So the scores are far better than the map will be. Validate with --gap %g to hide "
            "each reading's near neighbours, or with --group to leave out whole lines or plots.",
            shown(v, far));
    }
    return KRIGO_OK;
}

krigo_status kg_note_distances(const kg_validation *v) {
    kg_arena scratch = {0};
    const krigo_status status = compare(v, &scratch);
    kg_arena_free(&scratch);
    return status;
}
