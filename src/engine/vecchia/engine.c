/* The Vecchia engine: for any stationary kernel, in time and memory that grow with the readings. */
#include "engine/vecchia/direct.h"
#include "engine/vecchia/predict.h"
#include "engine/vecchia/score.h"

#include <string.h>

/* The first refinement measures the error, and is always made. Later ones must cost no more than
 * this in seconds on one core, in memory, and in neighbours. */
#define MOST_SECONDS 30.0
#define MOST_BYTES 1e9
enum { MOST_NEIGHBORS = 240 };

/* Conjugate-gradient steps to reckon with, when costing direct sums before they are tried. */
enum { USUAL_STEPS = 25 };

/* Direct sums may then take so many times as long as the next level's neighbours. */
#define DIRECT_WORTH 3.0

/* If the next level has half the error, the two errors are partly independent in the means, and
 * have the same sign in the sds. */
#define IF_HALVED ((kg_extrapolation){.means = 1.4, .sds = 2})
#define IF_UNSCREENED ((kg_extrapolation){.means = 3, .sds = 3})

typedef struct {
    size_t neighbors;
    bool open; /* whether their number is the engine's to choose */
    double most_seconds;
    kg_metric metric;
    kg_pattern pattern; /* for scoring; empty in a plan that is for predicting */
} plan;

typedef struct {
    kg_knot_field field;
    size_t neighbors; /* for variances */
    bool direct_failed;
    bool supersedes; /* direct sums took over from so many neighbours that they are no dearer */
} solution;

static size_t one_level_up(size_t neighbors) {
    return neighbors <= MOST_NEIGHBORS / 2 ? kg_max(2 * neighbors, KG_DEFAULT_NEIGHBORS)
                                           : neighbors + neighbors / 2;
}

static const char *objection(const kg_system *system) {
    if (!system->covariance->ops->by_pairs) {
        return "its covariance is not a stationary kernel";
    }
    const kg_structures parts = system->covariance->traits.variables
                                    ? kg_structures_of(system->covariance)
                                    : (kg_structures){0};
    for (size_t s = 0; s < parts.count; s++) {
        if (parts.structures[s]->traits.nugget > 0) {
            return "it has a nugget among several variables, for which their noise could stand";
        }
    }
    return system->noise.matrix ? "its noise is correlated between readings" : NULL;
}

/* A reading is searched and regressed for the answer, the reference and the preconditioner. */
static double cost(const kg_system *system, size_t targets) {
    const size_t neighbors = KG_DEFAULT_NEIGHBORS << system->covariance->traits.very_smooth;
    return kg_local_seconds(neighbors) * (7 * (double)system->points.count + 2 * (double)targets);
}

static krigo_status make_plan(krigo_context *context, kg_arena *arena, const kg_system *system,
                              const kg_effort *effort, const void **result) {
    plan *made = KG_NEW(arena, plan, 1);
    KG_TRY(kg_allocated(context, arena));
    const size_t n = system->points.count;
    made->neighbors = effort->neighbors ? effort->neighbors : KG_DEFAULT_NEIGHBORS;
    made->neighbors = made->neighbors < n - 1 ? made->neighbors : n;
    for (int level = 0; level < effort->level; level++) {
        made->neighbors = one_level_up(made->neighbors);
    }
    made->open = effort->neighbors == 0 && effort->level == 0;
    made->most_seconds =
        effort->allowance > 0 ? fmin(effort->allowance, MOST_SECONDS) : MOST_SECONDS;
    *result = made;
    kg_covariance_metric(system->covariance, &system->points, &made->metric);
    return effort->probes && !effort->columns
               ? KRIGO_OK
               : kg_pattern_new(context, arena, system, made->neighbors, &made->pattern);
}

static bool suits(const void *planned, const kg_system *system) {
    const plan *p = planned;
    kg_metric now;
    kg_covariance_metric(system->covariance, &system->points, &now);
    return kg_metric_alike(&p->metric, &now);
}

static krigo_status score(krigo_context *context, const void *planned, const kg_system *system,
                          const kg_columns *z, kg_score *out) {
    const plan *p = planned;
    kg_arena scratch = {0};
    kg_pattern pattern = p->pattern;
    krigo_status status = pattern.count
                              ? KRIGO_OK
                              : kg_pattern_new(context, &scratch, system, p->neighbors, &pattern);
    if (status == KRIGO_OK) {
        status = kg_vecchia_score(context, &pattern, system, z, out);
    }
    kg_arena_free(&scratch);
    return status;
}

static krigo_status solve(krigo_context *context, kg_arena *arena, const void *factored,
                          const kg_columns *z, const void **result, double *gram) {
    const kg_layout *layout = factored;
    solution *made = KG_NEW(arena, solution, 1);
    KG_TRY(kg_allocated(context, arena));
    made->neighbors = layout->neighbors;
    *result = made;
    return kg_knot_field_new(context, arena, layout, z, &made->field, gram);
}

static double field_entries(const kg_layout *layout, size_t neighbors) {
    return (double)kg_pattern_entries(layout->knots.tree.count, neighbors,
                                      kg_unresolved_knots(layout, neighbors));
}

static double field_seconds(const kg_layout *layout, size_t neighbors) {
    return field_entries(layout, neighbors) / (double)neighbors * kg_local_seconds(neighbors) *
           (double)kg_max(layout->summand_count, 1);
}

static bool is_affordable(const krigo_context *context, const kg_layout *layout, size_t neighbors) {
    const double bytes = field_entries(layout, neighbors) * (sizeof(kg_index) + sizeof(double));
    return neighbors <= MOST_NEIGHBORS &&
           field_seconds(layout, neighbors) <= layout->most_seconds &&
           bytes <= fmin(MOST_BYTES, (double)context->settings.memory_limit / 2);
}

/* Dense readings of a very smooth field need more than the first level for their means. */
static krigo_status factor(krigo_context *context, kg_arena *arena, const void *planned,
                           const kg_system *system, const void **result) {
    const plan *p = planned;
    kg_layout *layout = NULL;
    KG_TRY(kg_layout_new(context, arena, system, p->neighbors, &layout));
    layout->most_seconds = p->most_seconds;
    *result = layout;
    if (p->open && layout->pooled && system->covariance->traits.very_smooth &&
        4 * p->neighbors < layout->sites.count &&
        is_affordable(context, layout, 4 * p->neighbors)) {
        layout->lead = 2;
    }
    return KRIGO_OK;
}

static krigo_status refuse_cost(krigo_context *context, size_t neighbors) {
    return KG_REFUSE(context, KRIGO_UNRELIABLE, NULL, "%zu neighbours would cost too much.",
                     neighbors);
}

/* The steps that direct sums may take, or 0 if they are not worth trying. They are where they are
 * affordable, and neighbours are no use or would cost more. Once neighbours have fallen short, a
 * reference with no error of its own is worth more. */
static size_t direct_steps(const krigo_context *context, const solution *s, bool first) {
    const kg_layout *layout = s->field.layout;
    const size_t neighbors = layout->lead * s->neighbors;
    const double each =
        kg_direct_seconds(layout->sites.count, layout->metric.axes, s->field.z.width);
    const bool wanted =
        !layout->covariance->traits.screens || s->field.direct.count ||
        neighbors >= MOST_NEIGHBORS || !is_affordable(context, layout, neighbors) ||
        USUAL_STEPS * each < (first ? 1 : DIRECT_WORTH) * field_seconds(layout, neighbors);
    const bool possible = !s->direct_failed && USUAL_STEPS * each <= MOST_SECONDS &&
                          neighbors < layout->knots.tree.count;
    return wanted && possible ? (size_t)fmin(layout->most_seconds / each, KG_MOST_STEPS) : 0;
}

static krigo_status refine_columns(krigo_context *context, kg_arena *arena, bool first, solution *s,
                                   double *gram) {
    const kg_layout *layout = s->field.layout;
    const size_t neighbors = layout->lead * s->neighbors;
    const size_t steps = direct_steps(context, s, first);
    s->field.neighbors = neighbors;
    s->supersedes = !layout->table && !s->field.direct.count && neighbors >= MOST_NEIGHBORS;
    if (layout->table) {
        return kg_knot_field_solve(context, arena, KG_MOST_STEPS, &s->field, gram);
    }
    if (steps > 0) {
        KG_TRY(kg_knot_field_go_direct(context, arena, &s->field));
        const krigo_status status = kg_knot_field_solve(context, arena, steps, &s->field, gram);
        if (status != KRIGO_UNRELIABLE) {
            return status;
        }
        s->direct_failed = true;
    }
    s->field.direct.count = 0;
    return first || is_affordable(context, layout, neighbors)
               ? kg_knot_field_solve(context, arena, KG_MOST_STEPS, &s->field, gram)
               : refuse_cost(context, neighbors);
}

static krigo_status refine(krigo_context *context, kg_arena *arena, const void *solved,
                           bool columns, const void **finer, double *gram) {
    solution *made = KG_COPY(arena, solution, solved, 1);
    KG_TRY(kg_allocated(context, arena));
    const bool first = made->neighbors == made->field.layout->neighbors;
    /* The last level with direct sums is measured by one more, which only iterates further. */
    const size_t lead = columns ? made->field.layout->lead : 1;
    const bool iterates =
        columns && made->field.direct.count && lead * made->neighbors <= MOST_NEIGHBORS;
    made->neighbors = one_level_up(made->neighbors);
    *finer = made;
    if (!first && !iterates && lead * made->neighbors > MOST_NEIGHBORS) {
        return refuse_cost(context, made->neighbors);
    }
    return columns ? refine_columns(context, arena, first, made, gram) : KRIGO_OK;
}

/* Direct sums leave no error of their own; without screening, more neighbours remove little of the
 * error.
 */
static kg_extrapolation extrapolation(const void *solved) {
    const kg_knot_field *field = &((const solution *)solved)->field;
    kg_extrapolation factors =
        field->layout->covariance->traits.screens ? IF_HALVED : IF_UNSCREENED;
    factors.means = field->direct.count ? 1 : factors.means;
    factors.superseded = field->direct.count && ((const solution *)solved)->supersedes;
    factors.sds = field->layout->ranked.selector ? IF_HALVED.sds : factors.sds;
    return factors;
}

static krigo_status predict(krigo_context *context, const void *solved, const kg_points *targets,
                            const kg_kriged *out) {
    const solution *s = solved;
    if (out->columns) {
        KG_TRY(kg_vecchia_columns(context, &s->field, targets, out->columns));
    }
    return out->variance ? kg_vecchia_variances(context, s->field.layout, s->neighbors, targets,
                                                out->variance)
                         : KRIGO_OK;
}

static krigo_status precision(krigo_context *context, const void *solution_, double *solved,
                              double *diagonal) {
    const solution *s = solution_;
    const kg_knot_field *field = &s->field;
    const kg_sites *sites = &field->layout->sites;
    kg_arena scratch = {0};
    double *by_site = KG_NEW(&scratch, double, sites->count);
    KG_TRY(kg_allocated(context, &scratch));
    for (size_t c = 0; solved && c < field->z.width; c++) {
        memcpy(by_site, field->solved + c * sites->count, sites->count * sizeof *by_site);
        kg_sites_spread_solved(sites, field->z.values + c * sites->readings,
                               field->means + c * sites->count, by_site,
                               solved + c * sites->readings);
    }
    krigo_status status = KRIGO_OK;
    if (diagonal) {
        status = kg_vecchia_site_precisions(context, field->layout, s->neighbors, by_site);
        kg_sites_spread_diagonal(sites, by_site, diagonal);
    }
    kg_arena_free(&scratch);
    return status;
}

static krigo_status solve_without(krigo_context *context, kg_arena *scratch, kg_knot_field field,
                                  const bool *hidden, double *columns) {
    const kg_sites *sites = &field.layout->sites;
    bool *by_site = KG_NEW(scratch, bool, sites->count);
    double *gram = KG_NEW(scratch, double, (field.z.width * field.z.width));
    KG_TRY(kg_allocated(context, scratch));
    for (size_t i = 0; i < sites->readings; i++) {
        by_site[sites->of_reading[i]] = hidden[i];
    }
    field.hidden = by_site;
    field.left = NULL;
    KG_TRY(kg_knot_field_solve(context, scratch, KG_MOST_STEPS, &field, gram));
    for (size_t i = 0; i < sites->readings; i++) {
        for (size_t c = 0; hidden[i] && c < field.z.width; c++) {
            columns[i + c * sites->readings] =
                field.values[sites->of_reading[i] + c * field.layout->knots.tree.count];
        }
    }
    return KRIGO_OK;
}

static krigo_status without(krigo_context *context, const void *solved, const bool *hidden,
                            double *columns) {
    kg_arena scratch = {0};
    const krigo_status status =
        solve_without(context, &scratch, ((const solution *)solved)->field, hidden, columns);
    kg_arena_free(&scratch);
    return status;
}

static double seconds_without(const void *solved) {
    const kg_knot_field *field = &((const solution *)solved)->field;
    const kg_layout *layout = field->layout;
    const double preconditioner = 1e-7 * (double)layout->sites.count;
    return layout->table ? 2 * USUAL_STEPS * (double)field->z.width *
                               (kg_table_seconds(layout->table) + preconditioner)
                         : INFINITY;
}

const kg_engine kg_vecchia_engine = {.id = KRIGO_ENGINE_VECCHIA,
                                     .objection = objection,
                                     .cost = cost,
                                     .plan = make_plan,
                                     .suits = suits,
                                     .score = score,
                                     .factor = factor,
                                     .solve = solve,
                                     .predict = predict,
                                     .precision = precision,
                                     .without = without,
                                     .seconds_without = seconds_without,
                                     .refine = refine,
                                     .extrapolation = extrapolation};
