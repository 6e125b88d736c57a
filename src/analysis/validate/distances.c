/* Whether the trials ask as much of the model as a map does. */
#include "analysis/validate/validation.h"

#include "analysis/validate/area.h"
#include "covariance/metric.h"

/* Parallel lines are seen if their spacing is a dozen times the readings' along them, while
 * scattered real surveys and plains of up to three meanders stay below this. */
#define FAR 3.0

/* Where noise rules the error, distance does not matter. Surveys of ocean floats and of house
 * prices are as clustered as lines are, and their errors differ by less than this factor. */
#define MUCH_WORSE 2.0

/* Where each reading is predicted from its own profile, the test says nothing of a new place. */
#define WORSE_THAN_IN_PROFILE 1.1

/* Finds the reading that is nearest in the kernel's terms, which count depth and direction too. */
typedef struct {
    const kg_validation *v;
    bool has_kernel;
    kg_metric metric;
    kg_tree tree;
} surveyor;

/* Means over some places, and the readings that they may use. */
typedef struct {
    double distance; /* to the nearest */
    double error;    /* the variance of a new reading there, given the most telling one */
} difficulty;

static void add_place(const surveyor *s, const double *place, const bool *hidden, size_t count,
                      difficulty *sum) {
    const kg_validation *v = s->v;
    const size_t n = v->trials.points.count;
    const size_t d = v->trials.points.dimensions;
    kg_index reading = 0;
    double square = 0;
    kg_nearest nearest = {.wanted = 1, .labels = &reading, .squares = &square, .hidden = hidden};
    kg_tree_nearest(&v->trials.tree, place, n, &nearest);
    sum->distance += sqrt(square) / (double)count;
    if (s->has_kernel) {
        double image[KG_MAX_SEARCH_DIMENSIONS] = {0};
        double x[2 * KRIGO_MAX_DIMENSIONS];
        double k[4];
        kg_metric_map(&s->metric, place, image);
        nearest.count = 0;
        kg_tree_nearest(&s->tree, image, n, &nearest);
        for (size_t axis = 0; axis < d; axis++) {
            x[2 * axis] = place[axis];
            x[2 * axis + 1] = kg_axis(&v->trials.points, axis)[reading];
        }
        const kg_points pair = {.count = 2, .dimensions = d, .stride = 2, .x = x};
        kg_covariance_block(v->model->covariance, &pair, &pair, k, NULL, 2);
        const double total = k[0] + pow(v->noise_sd[reading], 2);
        sum->error += (total - k[1] / total * k[1]) / (double)count;
    }
}

static krigo_status survey_trials(const surveyor *s, kg_arena *arena, difficulty *tested) {
    const kg_validation *v = s->v;
    const kg_holdouts *trials = &v->trials;
    const size_t n = trials->points.count;
    const size_t count = kg_min(n, KG_AREA_PLACES);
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
        add_place(s, place, trial.is_hidden, count, tested);
    }
    return KRIGO_OK;
}

static krigo_status find_area(const kg_validation *v, kg_arena *arena, kg_area *area) {
    const krigo_geometry geometry = v->model->spec.geometry;
    if (!v->options.probes || !v->options.probes->count) {
        return kg_area_of_sites(v->context, arena, geometry, &v->trials, area);
    }
    kg_points targets;
    KG_TRY(kg_points_embed(v->context, arena, geometry, v->options.probes, &targets));
    return kg_area_of_targets(v->context, arena, &v->trials, &targets, area);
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
    const kg_covariance *covariance = v->model->covariance;
    surveyor s = {.v = v, .has_kernel = covariance->ops->by_pairs != NULL};
    kg_area *area = KG_NEW(arena, kg_area, 1);
    KG_TRY(kg_allocated(v->context, arena));
    if (s.has_kernel) {
        kg_covariance_metric(covariance, &v->trials.points, &s.metric);
        KG_TRY(kg_metric_tree(v->context, arena, &s.metric, &v->trials.points, 16, &s.tree));
    }
    difficulty tested = {0};
    difficulty map = {0};
    KG_TRY(survey_trials(&s, arena, &tested));
    KG_TRY(find_area(v, arena, area));
    for (size_t k = 0; k < area->count; k++) {
        add_place(&s, area->places[k], NULL, area->count, &map);
    }
    const double far = area->far;
    const krigo_model_spec *spec = &v->model->spec;
    const char *unit = spec->geometry == KRIGO_SPHERE                         ? " km"
                       : spec->unit_metres == 1 && v->trials.ground_axes <= 2 ? " m"
                                                                              : "";
    v->tally->tested_distance = shown(v, tested.distance);
    v->tally->map_distance = shown(v, far);
    kg_note(v->context, "validation_distances",
            "A reading left out is on average %g%s from the nearest one used, and about a third of "
            "the map is over %g%s from any reading.",
            v->tally->tested_distance, unit, v->tally->map_distance, unit);
    const double worse = tested.distance > 0 ? MUCH_WORSE : WORSE_THAN_IN_PROFILE;
    if (far > FAR * tested.distance && !(map.error / tested.error < worse * worse)) {
        kg_note(
            v->context, "validation_too_easy",
            "The map lies further from the readings than they do from each other, so the scores "
            "are far better than the map will be. Validate with --gap %g to hide "
            "each reading's near neighbours, or with --group to leave out whole lines or plots.",
            v->tally->map_distance);
    }
    return KRIGO_OK;
}

krigo_distances krigo_validation_distances(const krigo_tally *tally) {
    const kg_tally own = kg_tally_from(tally);
    return (krigo_distances){own.tested_distance, own.map_distance};
}

krigo_status kg_note_distances(const kg_validation *v) {
    kg_arena scratch = {0};
    const krigo_status status = compare(v, &scratch);
    kg_arena_free(&scratch);
    return status;
}
