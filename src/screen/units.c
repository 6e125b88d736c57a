/* Degrees taken for metres, and the reverse. */
#include "krigo/screen.h"

#include "base/sort.h"
#include "geometry/tree.h"
#include "model/model.h"
#include "model/trend.h"
#include "screen/box.h"

#define KM_A_DEGREE (KG_EARTH_RADIUS_KM * M_PI / 180)

/* Projected coordinates lie at least this far from their origin. */
#define PROJECTED 1e4

enum { FEWEST_READINGS = 20, SAMPLE = 512, REPEATS = 8 };

static double from_origin(kg_box box) { return kg_box_gap(box, kg_box_at(0, 0)); }

static bool on_globe(double a, double b) {
    return fmin(fabs(a), fabs(b)) <= 90 && fmax(fabs(a), fabs(b)) <= 720;
}

bool krigo_may_be_degrees(const krigo_sites *sites) {
    size_t off = 0;
    for (size_t i = 0; sites->dimensions >= 2 && i < sites->count; i++) {
        const double *at = sites->coordinates + i * sites->dimensions;
        off += !on_globe(at[0], at[1]);
    }
    return sites->dimensions >= 2 && 10 * off <= sites->count;
}

bool krigo_look_like_degrees(const krigo_sites *sites) {
    const kg_box box = kg_box_of(KRIGO_PLANE, sites, 0);
    const bool global = box.low[0] < -90 && box.low[0] >= -180 && box.high[0] <= 180;
    return sites->dimensions == 2 && sites->count > 0 &&
           on_globe(fmax(-box.low[0], box.high[0]), fmax(-box.low[1], box.high[1])) &&
           (global || from_origin(box) > fmax(2, kg_box_size(box) / 4));
}

krigo_status krigo_screen_targets(krigo_context *context, krigo_geometry geometry,
                                  const krigo_sites *readings, const krigo_sites *targets) {
    const bool is_map =
        readings->dimensions == 2 || (readings->dimensions > 2 && geometry == KRIGO_SPHERE);
    if (!is_map || targets->dimensions != readings->dimensions || !readings->count ||
        !targets->count) {
        return KRIGO_OK;
    }
    const double meridian = readings->coordinates[0];
    const kg_box known = kg_box_of(geometry, readings, meridian);
    const kg_box wanted = kg_box_of(geometry, targets, meridian);
    const kg_box written = kg_box_of(KRIGO_PLANE, targets, 0);
    const kg_box swapped = {{written.low[1], written.low[0]}, {written.high[1], written.high[0]}};
    const double size = kg_box_size(known);
    const char *cause = NULL;
    if (size == 0 || kg_box_gap(known, wanted) <= size / 2) {
        return KRIGO_OK;
    }
    if (from_origin(known) > PROJECTED && krigo_look_like_degrees(targets)) {
        cause = "The targets seem to be in degrees, and the readings projected. Give both in one "
                "system";
    } else if (from_origin(wanted) > PROJECTED && krigo_look_like_degrees(readings)) {
        cause = "The readings seem to be in degrees, and the targets projected. Give both in one "
                "system";
    } else if (kg_box_gap(known, wanted) > 2 * size && kg_box_gap(known, swapped) <= 0) {
        cause = "They would meet if their two coordinates were swapped. Give both in one order";
    }
    return cause ? KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                             "The targets, near (%.7g, %.7g), lie far from every reading, near "
                             "(%.7g, %.7g). %s.",
                             targets->coordinates[0], targets->coordinates[1],
                             readings->coordinates[0], readings->coordinates[1], cause)
                 : KRIGO_OK;
}

/* What the readings show without a model. */
typedef struct {
    double spacing;  /* the median distance to the nearest other site */
    double diameter; /* of the bounding box */
    double variance; /* of the values, on the model's scale, or of what the trend leaves */
    bool correlated; /* beyond doubt, each with its nearest neighbour */
} evidence;

static krigo_status weigh(krigo_context *context, kg_arena *arena, const kg_tree *tree,
                          const double *values, evidence *e) {
    const size_t samples = kg_min(SAMPLE, tree->count);
    double distances[SAMPLE] = {0};
    size_t pairs = 0;
    double mean = 0;
    double spread = 0;
    double semivariance = 0;
    for (size_t k = 0; k < samples; k++) {
        const size_t position = k * tree->count / samples;
        kg_index labels[REPEATS];
        double squares[REPEATS];
        kg_nearest nearest = {.wanted = REPEATS, .labels = labels, .squares = squares};
        kg_tree_nearest(tree, kg_tree_point(tree, position), tree->count, &nearest);
        size_t other = 0;
        while (other < nearest.count && squares[other] == 0) {
            other++;
        }
        if (other < nearest.count) {
            const double value = values[tree->labels[position]];
            const double step = value - mean;
            distances[pairs++] = sqrt(squares[other]);
            mean += step / (double)pairs;
            spread += step * (value - mean);
            semivariance += pow(value - values[labels[other]], 2) / 2;
        }
    }
    const size_t *order = kg_rising_order(arena, distances, pairs);
    KG_TRY(kg_allocated(context, arena));
    if (pairs >= FEWEST_READINGS) {
        const double *box = kg_tree_box(tree, 1);
        /* Without correlation, Geary's ratio is 1 with an sd of about 1.3/√n. */
        *e = (evidence){distances[order[pairs / 2]],
                        sqrt(kg_square_distance(tree->dimensions, box, box + tree->dimensions)),
                        spread / (double)pairs,
                        1 - semivariance / spread > fmax(0.25, 4 / sqrt((double)pairs))};
    }
    return KRIGO_OK;
}

/* Leaves the residuals of a least-squares trend, which could be all that neighbours share. */
static krigo_status remove_trend(krigo_context *context, kg_arena *arena, const krigo_model *model,
                                 const krigo_sites *sites, const kg_points *points,
                                 double *values) {
    const size_t n = points->count;
    kg_trend trend;
    KG_TRY(kg_trend_new(context, arena, &model->spec, sites, points, &trend));
    double *q = KG_NEW(arena, double, n *trend.count);
    double *low = KG_NEW(arena, double, n *trend.count);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_trend_columns(context, &trend, sites, points, q, low));
    for (size_t j = 0; j < trend.count && kg_trend_orthonormalise(&trend, j, n, j, q) > 0; j++) {
        double along = 0;
        for (size_t i = 0; i < n; i++) {
            along += q[j * n + i] * values[i];
        }
        for (size_t i = 0; i < n; i++) {
            values[i] -= along * q[j * n + i];
        }
    }
    return KRIGO_OK;
}

/* The least and the greatest length of a kernel that states them all. */
static bool stated_lengths(const kg_kernel *kernel, double *shortest, double *longest) {
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        const kg_parameter *length = &kernel->parameters[p];
        if (length->role != KG_LENGTH) {
            continue;
        }
        if (length->free || kernel->terms[length->term].family == KG_PERIODIC) {
            return false;
        }
        *shortest = fmin(*shortest, length->value);
        *longest = fmax(*longest, length->value);
    }
    return *longest > 0;
}

/* The wrong unit is off by a factor of 111, 1,000 or more, and a length that is merely ill chosen
 * is the user's to state. A fit's own lengths run from a twentieth of the spacing to 20 diameters.
 */
static const char *contradiction(const krigo_model *model, const krigo_readings *readings,
                                 const evidence *e, double shortest, double longest) {
    const bool sphere = model->spec.geometry == KRIGO_SPHERE;
    const bool in_degrees = longest < e->spacing / 4 && longest * KM_A_DEGREE < e->diameter;
    if (longest < e->spacing / 100 || (sphere && in_degrees)) {
        return "would leave neighbouring readings unrelated, which they are not";
    }
    /* At most this much of the kernel's variance shows within the area; NaN if it is to be fitted.
     */
    const double shown = kg_kernel_variance(model->kernel) * e->diameter / shortest;
    const bool too_long = isnan(shown) ? shortest > 25 * e->diameter
                                       : shortest > 5 * e->diameter && e->variance > 10 * shown;
    return too_long && (sphere || krigo_look_like_degrees(&readings->sites))
               ? "would leave the field all but level over the whole area, which it is not"
               : NULL;
}

static krigo_status gather_evidence(krigo_context *context, kg_arena *arena,
                                    const krigo_model *model, const krigo_readings *readings,
                                    double shortest, double longest, evidence *e) {
    kg_points points;
    kg_tree tree;
    double *values = KG_NEW(arena, double, readings->sites.count);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_points_embed(context, arena, model->spec.geometry, &readings->sites, &points));
    KG_TRY(kg_tree_new(context, arena, &points, 16, &tree));
    for (size_t i = 0; i < points.count; i++) {
        values[i] = kg_to_model_scale(model->observation, readings->values[i]);
    }
    KG_TRY(weigh(context, arena, &tree, values, e));
    const bool plain = model->spec.mean != KRIGO_MEAN_LINEAR && model->spec.covariate_count == 0;
    if (plain || !contradiction(model, readings, e, shortest, longest)) {
        return KRIGO_OK;
    }
    const double whole = e->variance;
    const krigo_status status =
        remove_trend(context, arena, model, &readings->sites, &points, values);
    if (status != KRIGO_OK) { /* a faulty trend is for the job itself to refuse */
        e->correlated = false;
        return status == KRIGO_INVALID_INPUT || status == KRIGO_INVALID_MODEL ? KRIGO_OK : status;
    }
    KG_TRY(weigh(context, arena, &tree, values, e));
    e->correlated = e->correlated && e->variance > 1e-12 * whole; /* not round-off alone */
    return KRIGO_OK;
}

krigo_status krigo_screen_lengths(krigo_context *context, const krigo_model *model,
                                  const krigo_readings *readings) {
    double shortest = INFINITY;
    double longest = 0;
    if (!model->kernel || model->response->link || readings->sites.dimensions != 2 ||
        readings->sites.count < FEWEST_READINGS ||
        !stated_lengths(model->kernel, &shortest, &longest)) {
        return KRIGO_OK;
    }
    evidence e = {0};
    kg_arena scratch = {0};
    const krigo_status status =
        gather_evidence(context, &scratch, model, readings, shortest, longest, &e);
    kg_arena_free(&scratch);
    KG_TRY(status);
    const char *fault = e.correlated ? contradiction(model, readings, &e, shortest, longest) : NULL;
    if (!fault) {
        return KRIGO_OK;
    }
    const bool sphere = model->spec.geometry == KRIGO_SPHERE;
    return KG_REFUSE(
        context, KRIGO_INVALID_INPUT, NULL,
        "The kernel's length of %.6g %s: they are about %.3g%s apart, and span %.3g. "
        "%s.",
        longest < e.spacing ? longest : shortest, fault, e.spacing, sphere ? " km" : "", e.diameter,
        sphere ? "On the sphere give lengths in km, not in degrees or metres"
               : "Give lengths in the unit of the coordinates, be it degrees or metres");
}
