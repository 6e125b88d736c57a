#include "krigo/variogram.h"

#include "analysis/variogram/band.h"
#include "analysis/variogram/pairing.h"
#include "analysis/variogram/pairs.h"
#include "numeric/dense.h"

enum {
    DEFAULT_LAGS = 15,
    ALL_PAIRS_UP_TO = 5000,  /* readings */
    SAMPLED_PAIRS = 2000000, /* visited for each halving of the distance */
    MODEL_PAIRS = 1 << 18    /* at which the model is evaluated, over all classes */
};

typedef struct {
    krigo_variogram variogram;
    kg_arena arena;
} owned_variogram;

typedef struct {
    size_t pairs;
    double distances; /* sums, in the census's units */
    double squares;
    kg_pair *kept; /* a uniform sample of up to `quota` pairs */
} lag_class;

/* Distances and residuals are scaled by powers of two, so that their squares can be summed. */
typedef struct {
    kg_pairing pairing;
    const kg_points *points; /* in space */
    bool sphere;
    const double *residuals;
    double value_scale;
    double distance_scale;
    double width; /* of a class, scaled */
    size_t lags, directions;
    size_t first_lag, end_lag; /* the classes being filled */
    lag_class *classes;        /* see class_of() */
    size_t quota;
    kg_random random;
} census;

static size_t row_count(const census *c) { return 1 + c->directions + c->pairing.time_lags; }

/* A row for any direction, for each sector, and for each time lag above 0. Each starts with a class
 * for pairs at one place, which only those last use. */
static lag_class *class_of(const census *c, size_t row, size_t lag) {
    return &c->classes[row * (c->lags + 1) + lag];
}

static double scale_for(double size) { return size > 0x1p-1000 ? ldexp(1, -ilogb(size)) : 1; }

/* r = y − F(FᵀF)⁻¹Fᵀy. A second pass removes what the normal equations lost. */
static krigo_status detrend(krigo_context *context, kg_arena *arena, const kg_problem *problem,
                            census *c) {
    const size_t n = problem->system.points.count;
    const size_t p = problem->trend.count;
    const double *f = problem->z.values;
    double *r = KG_COPY(arena, double, f + n * p, n);
    double *gram = KG_NEW(arena, double, p *(p + 1) + 1);
    KG_TRY(kg_allocated(context, arena));
    if (p > 0) {
        double *beta = gram + p * p;
        kg_syrk(1, KG_TRANSPOSED, p, n, 1, f, n, 0, gram, p);
        if (kg_cholesky(1, p, gram, p) < p) {
            return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_VALIDITY,
                             "The terms of the trend are too nearly alike to be told apart. "
                             "Leave out a covariate.");
        }
        for (int pass = 0; pass < 2; pass++) {
            kg_gemv(1, KG_TRANSPOSED, n, p, 1, f, n, r, 0, beta);
            kg_cholesky_solve(1, p, 1, gram, p, beta, p);
            kg_gemv(1, KG_AS_IS, n, p, -1, f, n, beta, 1, r);
        }
    }
    c->value_scale = scale_for(kg_norm(n, r));
    for (size_t i = 0; i < n; i++) {
        r[i] *= c->value_scale;
    }
    c->residuals = r;
    return KRIGO_OK;
}

static double residual_variance(const census *c) {
    const size_t n = c->points->count;
    double mean = 0;
    double squares = 0;
    for (size_t i = 0; i < n; i++) {
        const double step = c->residuals[i] - mean;
        mean += step / (double)(i + 1);
        squares += step * (c->residuals[i] - mean);
    }
    return squares / (double)(n - 1) / c->value_scale / c->value_scale;
}

/* The sector of the line through two points; on the sphere, as seen at their midpoint m, where
 * east is (−m₁, m₀, 0) and north is m × east / |m|. */
static size_t sector_of(const census *c, size_t i, size_t j) {
    const double *x = kg_axis(c->points, 0);
    const double *y = kg_axis(c->points, 1);
    double east = x[j] - x[i];
    double north = y[j] - y[i];
    if (c->sphere) {
        const double *z = kg_axis(c->points, 2);
        const double d[3] = {east, north, z[j] - z[i]};
        const double m[3] = {x[i] + x[j], y[i] + y[j], z[i] + z[j]};
        const double level = m[0] * m[0] + m[1] * m[1];
        east = (d[1] * m[0] - d[0] * m[1]) * sqrt(level + m[2] * m[2]);
        north = d[2] * level - m[2] * (d[0] * m[0] + d[1] * m[1]);
    }
    const double half_turns = (east < 0 ? atan2(-east, -north) : atan2(east, north)) / M_PI;
    return (size_t)((half_turns + 1) * (double)c->directions + 0.5) % c->directions;
}

static void enrol(census *c, lag_class *class, kg_pair members, double distance) {
    const double difference = c->residuals[members.i] - c->residuals[members.j];
    const size_t slot =
        class->pairs < c->quota ? class->pairs : kg_random_below(&c->random, class->pairs + 1);
    if (slot < c->quota) {
        class->kept[slot] = members;
    }
    class->pairs++;
    class->distances += distance;
    class->squares += difference * difference;
}

static void classify(void *data, size_t i, size_t j) {
    census *c = data;
    const size_t later = kg_time_class(&c->pairing, i, j);
    if (later == SIZE_MAX) {
        return;
    }
    double squared = 0;
    for (size_t a = 0; a < c->points->dimensions; a++) {
        const double *x = kg_axis(c->points, a);
        const double step = (x[i] - x[j]) * c->distance_scale;
        squared += step * step;
    }
    const double distance = sqrt(squared);
    const double widths = distance / c->width;
    if (widths > (double)c->end_lag || (c->first_lag > 0 && widths <= (double)c->first_lag)) {
        return;
    }
    const size_t lag = widths > 0 ? (size_t)ceil(widths) : later == 0;
    enrol(c, class_of(c, later ? c->directions + later : 0, lag), (kg_pair){i, j}, distance);
    if (c->directions > 0 && distance > 0 && later == 0) {
        enrol(c, class_of(c, 1 + sector_of(c, i, j), lag), (kg_pair){i, j}, distance);
    }
}

/* Short lags hold few of the pairs, so each halving of the distance gets a search of its own. */
static krigo_status take_census(krigo_context *context, census *c, bool *sampled) {
    const bool all = c->points->count <= ALL_PAIRS_UP_TO;
    for (c->end_lag = c->lags; c->end_lag > 0; c->end_lag = c->first_lag) {
        KG_TRY(kg_progress(context, "variogram", 1 - (double)c->end_lag / (double)c->lags));
        c->first_lag = all ? 0 : c->end_lag / 2;
        const kg_pair_search search = {.radius = (double)c->end_lag * c->width / c->distance_scale,
                                       .budget = all ? INFINITY : SAMPLED_PAIRS,
                                       .random = &c->random,
                                       .visit = classify,
                                       .data = c};
        double rate = 1;
        kg_arena scratch = {0};
        kg_points points;
        krigo_status status =
            kg_pairing_points(context, &scratch, &c->pairing, search.radius, &points);
        status = status == KRIGO_OK ? kg_visit_pairs(context, &points, &search, &rate) : status;
        kg_arena_free(&scratch);
        KG_TRY(status);
        *sampled = *sampled || rate < 1;
    }
    return KRIGO_OK;
}

/* The mean of ½(Cᵢᵢ + Cⱼⱼ) − Cᵢⱼ, with C = K + R and K's diagonal given. */
static double expected(const kg_system *system, const double *diagonal, const kg_pair *pairs,
                       size_t count) {
    const kg_noise *noise = &system->noise;
    double mean = 0;
    for (const kg_pair *p = pairs; p < pairs + count; p++) {
        const kg_points first = kg_points_slice(&system->points, p->i, 1);
        const kg_points second = kg_points_slice(&system->points, p->j, 1);
        double shared = 0;
        kg_covariance_block(system->covariance, &first, &second, &shared, NULL, 1);
        const double field = (diagonal[p->i] + diagonal[p->j]) / 2 - shared;
        const double errors =
            (kg_noise_variance(noise, p->i) + kg_noise_variance(noise, p->j)) / 2 -
            (noise->matrix ? noise->matrix[p->i + p->j * noise->order] : 0);
        mean += (field + errors) / (double)count;
    }
    return mean;
}

/* `diagonal` is NULL for an incomplete model. Returns the number of classes with pairs. */
static size_t summarise(const census *c, const kg_system *system, const double *diagonal,
                        krigo_lag *lags, kg_pair_sample *samples) {
    size_t count = 0;
    for (size_t k = 0; k < row_count(c) * (c->lags + 1); k++) {
        const lag_class *class = &c->classes[k];
        const size_t row = k / (c->lags + 1), later = row > c->directions ? row - c->directions : 0;
        const double pairs = (double)class->pairs;
        if (class->pairs > 0) {
            const size_t kept = kg_min(class->pairs, c->quota);
            samples[count] = (kg_pair_sample){class->kept, kept};
            lags[count++] = (krigo_lag){
                .time_lag = (double)later * c->pairing.step,
                .azimuth =
                    row > 0 && !later ? 180 * (double)(row - 1) / (double)c->directions : NAN,
                .distance = class->distances / pairs / c->distance_scale,
                .pairs = class->pairs,
                .semivariance = class->squares / (2 * pairs) / c->value_scale / c->value_scale,
                .model = diagonal ? expected(system, diagonal, class->kept, kept) : NAN,
                .expected = NAN,
                .lower = NAN,
                .upper = NAN,
                .least = NAN,
                .most = NAN};
        }
    }
    return count;
}

static krigo_status check_options(krigo_context *context, const krigo_model *model,
                                  const krigo_variogram_options *options) {
    if (options->lags > KRIGO_MAX_LAGS || options->directions > KRIGO_MAX_DIRECTIONS ||
        options->time_lags > KRIGO_MAX_TIME_LAGS) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "A variogram can have at most %d lags, %d directions and %d lags in time. "
                         "Ask for fewer.",
                         KRIGO_MAX_LAGS, KRIGO_MAX_DIRECTIONS, KRIGO_MAX_TIME_LAGS);
    }
    if (!(options->cutoff >= 0 && options->time_step >= 0) ||
        isinf(options->cutoff + options->time_step)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The cutoff is %g, and the step in time %g. Give finite numbers above 0.",
                         options->cutoff, options->time_step);
    }
    const size_t in_space = model->spec.dimensions - (model->spec.time != KRIGO_TIME_NONE);
    if (options->directions > 0 && in_space != 2) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "Directions need two coordinates, and the readings have %zu. Leave the "
                         "directions out.",
                         in_space);
    }
    return KRIGO_OK;
}

static krigo_status open_census(krigo_context *context, kg_arena *arena, const kg_problem *problem,
                                const krigo_variogram_options *options, census *c, double *cutoff) {
    const double diagonal = c->pairing.extent;
    if (diagonal == 0) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "All readings%s are at one site, so there are no distances to compare. A "
                         "variogram needs readings at several.",
                         options->groups ? " of a group" : "");
    }
    *cutoff = options->cutoff > 0 ? options->cutoff : diagonal / 3;
    c->points = &c->pairing.space;
    c->lags = options->lags ? options->lags : DEFAULT_LAGS;
    c->directions = options->directions;
    c->distance_scale = scale_for(fmin(*cutoff, diagonal));
    c->width = *cutoff * c->distance_scale / (double)c->lags;
    c->random = kg_random_new(context->settings.seed, 0);

    const size_t classes = row_count(c) * (c->lags + 1);
    c->quota = kg_max(MODEL_PAIRS / classes, 64);
    c->classes = KG_NEW(arena, lag_class, classes);
    kg_pair *kept = KG_NEW(arena, kg_pair, classes * c->quota);
    KG_TRY(kg_allocated(context, arena));
    for (size_t k = 0; k < classes; k++) {
        c->classes[k].kept = kept + k * c->quota;
    }
    return detrend(context, arena, problem, c);
}

/* A few censored readings can stand at their limits, and Student's noise has a variance. */
static krigo_status take_as_plain(krigo_context *context, kg_arena *scratch,
                                  const krigo_model *model, kg_problem *problem) {
    const size_t n = problem->system.points.count;
    kg_noise *noise = &problem->system.noise;
    double *sds = KG_NEW(scratch, double, n);
    KG_TRY(kg_allocated(context, scratch));
    const double freedom = model->response->owns_noise ? model->table.shape.value : INFINITY;
    size_t censored = 0;
    for (size_t i = 0; i < n; i++) {
        censored += kg_is_censored(&problem->data[i]);
        sds[i] = sqrt(kg_noise_variance(noise, i) / (1 - 2 / freedom));
    }
    noise->sds = sds;
    if (model->response->link) {
        return KG_REFUSE(
            context, KRIGO_INVALID_INPUT, KG_TARGET,
            "A variogram does not show the field behind counts or presence. Judge such "
            "a model by cross-validation.");
    }
    if (10 * censored > n) {
        return KG_REFUSE(
            context, KRIGO_INVALID_INPUT, KG_TARGET,
            "There is no variogram, since over a tenth of the readings (%zu of %zu) are "
            "censored or at a limit. Set at their limits they would look more alike "
            "than they are, and filled in from the model they would flatter it. A fit "
            "needs no variogram; judge the model by cross-validation.",
            censored, n);
    }
    kg_note(
        context, "variogram_of_stand_ins",
        "Here any censored reading stands at its limit, and under Student's noise a wild one is "
        "drawn in toward the rest.");
    return KRIGO_OK;
}

static krigo_status estimate(krigo_context *context, kg_arena *scratch, const krigo_model *model,
                             const krigo_readings *readings, const krigo_variogram_options *options,
                             kg_arena *arena, krigo_variogram *out) {
    kg_problem problem;
    census c = {.sphere = model->spec.geometry == KRIGO_SPHERE};
    KG_TRY(check_options(context, model, options));
    KG_TRY(kg_problem_new(context, scratch, model, readings, &problem));
    KG_TRY(problem.data ? take_as_plain(context, scratch, model, &problem) : KRIGO_OK);
    KG_TRY(kg_pairing_new(context, scratch, &model->spec, &readings->sites, &problem, options,
                          &c.pairing));
    KG_TRY(open_census(context, scratch, &problem, options, &c, &out->cutoff));
    KG_TRY(take_census(context, &c, &out->sampled));

    krigo_lag *lags = KG_NEW(arena, krigo_lag, (row_count(&c) * (c.lags + 1)));
    kg_pair_sample *samples = KG_NEW(scratch, kg_pair_sample, (row_count(&c) * (c.lags + 1)));
    double *diagonal =
        krigo_model_is_complete(model) ? KG_NEW(scratch, double, c.points->count) : NULL;
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_allocated(context, scratch));
    if (diagonal) {
        kg_covariance_diagonal(problem.system.covariance, &problem.system.points, diagonal, NULL);
    }
    out->count = summarise(&c, &problem.system, diagonal, lags, samples);
    out->lags = lags;
    out->directions = c.directions;
    out->time_step = c.pairing.step;
    out->variance = residual_variance(&c);
    if (out->count == 0) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "No pair of readings was found within the cutoff, %g. Give a larger one.",
                         out->cutoff);
    }
    kg_note(context, "variogram_of_residuals",
            "The variogram is that of the readings, noise included, less their trend; it uses %s "
            "within a distance of %g.",
            out->sampled ? "a random sample of the pairs" : "every pair", out->cutoff);
    return options->band && diagonal
               ? kg_variogram_band(context, model, &problem, out->count, samples, lags)
               : KRIGO_OK;
}

krigo_status krigo_variogram_new(krigo_context *context, const krigo_model *model,
                                 const krigo_readings *readings,
                                 const krigo_variogram_options *options,
                                 krigo_variogram **variogram) {
    const krigo_variogram_options defaults = {0};
    kg_arena arena = {0};
    kg_arena scratch = {0};
    *variogram = NULL;
    KG_TRY(kg_model_require_single(context, model, "krigo_variogram_new()"));
    owned_variogram *result = KG_NEW(&arena, owned_variogram, 1);
    KG_TRY(kg_allocated(context, &arena));
    const krigo_status status =
        KG_PART(context, NULL, 1,
                estimate(context, &scratch, model, readings, options ? options : &defaults, &arena,
                         &result->variogram));
    kg_arena_free(&scratch);
    if (status != KRIGO_OK) {
        kg_arena_free(&arena);
        return status;
    }
    result->arena = arena;
    *variogram = &result->variogram;
    return KRIGO_OK;
}

void krigo_variogram_free(krigo_variogram *variogram) {
    if (variogram) {
        kg_arena_free(&((owned_variogram *)variogram)->arena);
    }
}
