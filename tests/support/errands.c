#include "support/errands.h"

#include "base/memory.h"
#include "base/random.h"

#include <math.h>
#include <string.h>

enum { MOST_READINGS = 600, MOST_TARGETS = 4200, FEW = 64, TIMES = 24 };

static double places[2 * MOST_READINGS], values[MOST_READINGS], sds[MOST_READINGS];
static double crowd[2 * MOST_TARGETS], noise[FEW * FEW], record[TIMES * FEW];
static const char *soils[MOST_TARGETS];
static const krigo_covariate soil = {.name = "soil", .labels = soils};
static double skewed[FEW];
static double out[3][MOST_TARGETS];

/* Readings in the unit square and targets in a small part of it. */
__attribute__((constructor)) static void invent_data(void) {
    kg_random random = kg_random_new(8, 0);
    for (size_t i = 0; i < MOST_READINGS; i++) {
        const double x = places[2 * i] = kg_random_uniform(&random);
        const double y = places[2 * i + 1] = kg_random_uniform(&random);
        values[i] = 3 + sin(4 * x) * cos(3 * y) + 0.1 * kg_random_normal(&random);
        sds[i] = 0.1 + 0.1 * x;
    }
    for (size_t i = 0; i < MOST_TARGETS; i++) {
        crowd[2 * i] = 0.5 + 0.03 * kg_random_uniform(&random);
        crowd[2 * i + 1] = 0.4 + 0.03 * kg_random_uniform(&random);
        soils[i] = i % 3 ? "clay" : "sand";
    }
    for (size_t k = 0; k < KG_COUNT(record); k++) {
        record[k] = kg_random_normal(&random);
    }
    for (size_t i = 0; i < FEW; i++) {
        const double x = places[2 * i], y = places[2 * i + 1];
        skewed[i] = exp(2 * sin(5 * x) + 1.5 * cos(5 * y) + (y > 0.6 ? 0.7 : 0.05) * record[i]);
    }
}

static void digest(errand_state *s, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) { /* FNV-1a */
        s->digest = (s->digest ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    }
}

static krigo_sites sites_of(const errand *e, const double *coordinates, size_t count) {
    return (krigo_sites){.count = count,
                         .dimensions = 2,
                         .coordinates = coordinates,
                         .covariate_count = e->spec.covariate_count,
                         .covariates = &soil,
                         .noise_sd = e->spec.noise == KRIGO_NOISE_PER_SITE ? sds : NULL};
}

static krigo_readings readings_of(const errand *e) {
    const size_t n = e->readings;
    const bool correlated = e->spec.noise == KRIGO_NOISE_MATRIX;
    for (size_t k = 0; correlated && k < n * n; k++) {
        noise[k] = k % (n + 1) ? 0.005 : 0.02;
    }
    const bool chooses = e->spec.transform == KRIGO_TRANSFORM_CHOOSE;
    static double plain[MOST_READINGS]; /* at any limit, and whole if they are counts */
    for (size_t i = 0; i < n; i++) {
        plain[i] = krigo_family_counts(e->spec.family) ? floor(3 * skewed[i])
                   : e->spec.has_min                   ? fmax(values[i], e->spec.min)
                   : chooses                           ? skewed[i]
                                                       : values[i];
    }
    return (krigo_readings){sites_of(e, places, n), plain, correlated ? noise : NULL, NULL};
}

static krigo_status learn(const errand *e, errand_state *s) {
    static double pilot_values[TIMES * FEW];
    const size_t n = 7;
    for (size_t k = 0; k < TIMES * n; k++) {
        pilot_values[k] = k % 31 == 5 ? NAN : values[k % n] * (1 + record[k / n]) + record[99 + k];
    }
    const krigo_pilot pilot = {
        .sites = sites_of(e, places, n), .times = TIMES, .values = pilot_values};
    krigo_learn_summary summary = {0};
    KG_TRY(krigo_learn(s->context, &pilot, &(krigo_learn_options){.drop_suspects = true}, &s->model,
                       &summary));
    digest(s, summary.trials, sizeof summary.trials);
    return KRIGO_OK;
}

static krigo_status new_model(const errand *e, errand_state *s) {
    krigo_model_spec spec = e->spec;
    spec.dimensions = 2;
    spec.covariate_names = &soil.name;
    return s->model ? KRIGO_OK : krigo_model_new(s->context, &spec, &s->model);
}

static krigo_status save_and_load(const errand *e, errand_state *s) {
    KG_TRY(new_model(e, s));
    char *json = NULL;
    KG_TRY(krigo_model_to_json(s->context, s->model, &json));
    digest(s, json, strlen(json));
    const krigo_status status = krigo_model_from_json(s->context, json, strlen(json), &s->second);
    krigo_free(json);
    KG_TRY(status);
    const krigo_sites sites = sites_of(e, places, 5);
    return krigo_covariance(s->context, s->second, &sites, &sites, out[0]);
}

static krigo_status fit(const errand *e, errand_state *s) {
    const krigo_readings readings = readings_of(e);
    KG_TRY(new_model(e, s));
    KG_TRY(krigo_fit(s->context, s->model, &readings,
                     &(krigo_engine_options){.engine = e->engine, .neighbors = 8}, &s->second,
                     NULL));
    const char *kernel = krigo_model_describe(s->second)->kernel;
    digest(s, kernel, strlen(kernel));
    return KRIGO_OK;
}

static krigo_status new_posterior(const errand *e, errand_state *s) {
    const krigo_readings readings = readings_of(e);
    KG_TRY(new_model(e, s));
    return krigo_posterior_new(s->context, s->model, &readings,
                               &(krigo_engine_options){.engine = e->engine}, &s->posterior);
}

static krigo_status predict(const errand *e, errand_state *s) {
    const krigo_sites targets = sites_of(e, crowd, e->count);
    KG_TRY(new_posterior(e, s));
    return krigo_predict(s->context, s->posterior, &targets,
                         &(krigo_predictions){.mean = out[0], .sd = out[1]}, NULL);
}

static krigo_status update(const errand *e, errand_state *s) {
    krigo_readings readings = readings_of(e);
    const krigo_engine_options options = {.engine = e->engine};
    krigo_posterior *earlier = NULL;
    KG_TRY(new_model(e, s));
    readings.sites.count -= e->count;
    KG_TRY(krigo_posterior_new(s->context, s->model, &readings, &options, &earlier));
    readings.sites.count += e->count;
    const krigo_status status =
        krigo_posterior_update(s->context, earlier, &readings, &options, &s->posterior);
    krigo_posterior_free(earlier);
    return status;
}

static krigo_status predict_parts(const errand *e, errand_state *s) {
    const krigo_sites targets = sites_of(e, crowd, e->count);
    KG_TRY(new_posterior(e, s));
    KG_TRY(krigo_predict_terms(s->context, s->posterior, &targets, 1, (const char *[]){"trend"},
                               out[0], NULL));
    return krigo_predict_gradient(s->context, s->posterior, &targets, KRIGO_OF_DEFAULT, out[1],
                                  out[2]);
}

static krigo_status predict_blocks(const errand *e, errand_state *s) {
    const krigo_sites targets = sites_of(e, crowd, e->count);
    KG_TRY(new_posterior(e, s));
    const krigo_predictions wanted = {
        .mean = out[0], .sd = out[1], .block = (const double[]){0.05, 0.05}};
    return krigo_predict(s->context, s->posterior, &targets, &wanted, NULL);
}

static krigo_status over_zones(const errand *e, errand_state *s) {
    const krigo_sites targets = sites_of(e, crowd, 1);
    const krigo_ring ring = {3, (const double[]){0.1, 0.1, 0.2, 0.1, 0.1, 0.2}, false};
    const krigo_regions zones = {.zones = &(krigo_zone){1, &ring}};
    KG_TRY(new_posterior(e, s));
    KG_TRY(krigo_predict(
        s->context, s->posterior, &targets,
        &(krigo_predictions){.mean = out[0], .regions = &zones, .share_upper = out[1]}, NULL));
    KG_TRY(krigo_simulate_averages(s->context, s->posterior, &targets, (const double[]){0.05, 0.05},
                                   NULL, KRIGO_OF_FIELD, KRIGO_FEWEST_DRAWS, out[1]));
    return krigo_grade_tonnage(s->context, 1, (const double[]){1}, KRIGO_FEWEST_DRAWS, out[1], 1,
                               &(krigo_cutoff){0});
}

static krigo_status simulate(const errand *e, errand_state *s) {
    const krigo_sites targets = sites_of(e, crowd, e->count);
    KG_TRY(new_posterior(e, s));
    return krigo_simulate(s->context, s->posterior, &targets, 2, out[0]);
}

static krigo_status validate(const errand *e, errand_state *s) {
    krigo_readings readings = readings_of(e);
    double twinned[2 * FEW];
    if (e->gap > 0) {
        readings.sites.coordinates = memcpy(twinned, places, sizeof twinned);
        memcpy(twinned, twinned + 2, 2 * sizeof *twinned);
    }
    KG_TRY(new_model(e, s));
    KG_TRY(krigo_validate(s->context, s->model, &readings,
                          &(krigo_engine_options){.engine = e->engine},
                          &(krigo_holdout){.folds = e->count, .gap = e->gap},
                          &(krigo_predictions){.mean = out[0], .sd_obs = out[1]}, NULL, NULL));
    out[2][0] = krigo_score(s->context, e->readings, values, out[0], out[1]).crps;
    return KRIGO_OK;
}

static krigo_status variogram(const errand *e, errand_state *s) {
    const krigo_readings readings = readings_of(e);
    krigo_variogram *result = NULL;
    KG_TRY(new_model(e, s));
    KG_TRY(krigo_variogram_new(s->context, s->model, &readings,
                               &(krigo_variogram_options){.directions = 2}, &result));
    digest(s, result->lags, result->count * sizeof *result->lags);
    krigo_variogram_free(result);
    return KRIGO_OK;
}

static krigo_status covariance(const errand *e, errand_state *s, const double *rows, size_t count,
                               const double *columns, size_t width, double *entries,
                               krigo_matrix *matrix) {
    const krigo_sites row_sites = sites_of(e, rows, count);
    const krigo_sites column_sites = sites_of(e, columns, width);
    *matrix = (krigo_matrix){.rows = count, .columns = width, .values = entries};
    KG_TRY(new_model(e, s));
    return krigo_covariance(s->context, s->model, &row_sites, &column_sites, entries);
}

/* If it is meant to be refused, one variance is spoiled. */
static krigo_status check(const errand *e, errand_state *s) {
    krigo_matrix matrix;
    KG_TRY(covariance(e, s, places, e->readings, places, e->readings, out[0], &matrix));
    out[0][0] /= e->expected == KRIGO_OK ? 1 : 2;
    return krigo_check_matrix(s->context, &matrix, NULL);
}

static krigo_status condition(const errand *e, errand_state *s) {
    static double entries[3][FEW * FEW];
    const size_t n = e->readings;
    const size_t t = e->count;
    krigo_blocks blocks = {.y = {.rows = n, .columns = 1, .values = values},
                           .noise_sd = &e->spec.noise_sd,
                           .claimed_mean = {.rows = t, .columns = 1, .values = values},
                           .claimed_cov = {.rows = t, .columns = 1, .values = sds}};
    KG_TRY(covariance(e, s, places, n, places, n, entries[0], &blocks.kxx));
    KG_TRY(covariance(e, s, crowd, t, places, n, entries[1], &blocks.ksx));
    KG_TRY(covariance(e, s, crowd, t, crowd, t, entries[2], &blocks.kss));
    return krigo_condition(
        s->context, &blocks,
        &(krigo_conditioned){.mean = out[0], .covariance = out[1], .weights = out[2]});
}

static krigo_status place(const errand *e, errand_state *s) {
    static const krigo_role roles[FEW] = {KRIGO_EXISTING, KRIGO_TARGET, KRIGO_TARGET};
    KG_TRY(new_model(e, s));
    const krigo_network network = {.sites = sites_of(e, places, e->readings),
                                   .roles = roles,
                                   .costs = e->place.budget > 0 ? values : NULL,
                                   .model_count = 1,
                                   .models = (const krigo_model *[]){s->model}};
    krigo_design *design = NULL;
    KG_TRY(krigo_place(s->context, &network, &e->place, &design));
    digest(s, design->steps, design->count * sizeof *design->steps);
    digest(s, &design->bound, sizeof design->bound);
    krigo_design_free(design);
    return KRIGO_OK;
}

static krigo_status learn_and_use(const errand *e, errand_state *s) {
    KG_TRY(learn(e, s));
    KG_TRY(save_and_load(e, s));
    KG_TRY(predict(e, s));
    return place(e, s);
}

static krigo_status fit_and_use(const errand *e, errand_state *s) {
    KG_TRY(fit(e, s));
    krigo_model_free(s->model);
    s->model = s->second;
    s->second = NULL;
    if (!krigo_model_chose_transform(s->model) || !krigo_model_spread_varies(s->model) ||
        krigo_model_members(s->model) < 2) {
        return KRIGO_INVALID_INPUT; /* the readings no longer lead down the paths in question */
    }
    KG_TRY(save_and_load(e, s));
    KG_TRY(predict(e, s));
    const krigo_sites targets = sites_of(e, crowd, e->count);
    digest(s, out, sizeof out);
    KG_TRY(krigo_predict_joint(s->context, s->posterior, &targets, out[0], out[1]));
    KG_TRY(krigo_simulate(s->context, s->posterior, &targets, 4, out[2]));
    digest(s, out, sizeof out);
    return validate(e, s);
}

#define NOISY(expression, sd) .kernel = (expression), .noise = KRIGO_NOISE_SD, .noise_sd = (sd)
#define ROUGH NOISY("matern32(variance=1, length=0.4)", 0.1)
#define SMOOTH NOISY("gaussian(variance=1, length=0.5)", 0.3)
#define STIFF NOISY("gaussian(variance=1, length=1)", 1e-6) /* needs extended precision */
#define HOPELESS NOISY("gaussian(variance=1, length=900)", 0)
#define TRENDING .mean = KRIGO_MEAN_LINEAR, .covariate_count = 1, .transform = KRIGO_TRANSFORM_LOG
#define BESSEL "matern(nu=0.8, variance=1, length=0.4) + nugget(variance=0.01)"
#define EXACT KRIGO_ENGINE_EXACT
#define VECCHIA KRIGO_ENGINE_VECCHIA
#define HILBERT KRIGO_ENGINE_HILBERT

const errand errands[] = {
    {"model file", save_and_load, .spec = {NOISY(BESSEL, 1), TRENDING, .value_name = "zinc"}},
    {"the default model",
     fit_and_use,
     {.transform = KRIGO_TRANSFORM_CHOOSE},
     EXACT,
     FEW,
     .count = 2},
    {"fit a period", fit, {.kernel = "periodic(length=1, variance=1)"}, EXACT, .readings = 12},
    {"fit, vecchia", fit, {.kernel = "matern32", TRENDING}, VECCHIA, .readings = 30},
    {"fit, hilbert", fit, {NOISY("gaussian(length=0.5)", 0.3)}, HILBERT, .readings = 30},
    {"predict",
     predict,
     {.kernel = BESSEL, .noise = KRIGO_NOISE_MATRIX, TRENDING},
     EXACT,
     12,
     .count = 3},
    {"fit counts",
     fit,
     {NOISY("matern32(length=0.3, variance=1)", 0), .family = KRIGO_FAMILY_NEGBIN},
     EXACT,
     .readings = 8},
    {"predict at a limit, vecchia", predict, {ROUGH, .has_min = true}, VECCHIA, 40, .count = 3},
    {"leave one out at a limit", validate, {ROUGH, .has_min = true}, EXACT, .readings = 22},
    {"predict, extended", predict, {STIFF}, EXACT, 40, .count = 3},
    {"predict, refused", predict, {HOPELESS}, EXACT, 30, 3, .expected = KRIGO_UNRELIABLE},
    {"predict, dense targets", predict, {ROUGH}, EXACT, 400, .count = MOST_TARGETS},
    {"update", update, {ROUGH}, EXACT, 12, .count = 2},
    {"update, vecchia", update, {ROUGH}, VECCHIA, 12, .count = 2},
    {"parts", predict_parts, {ROUGH, .has_min = true, .min = -9}, VECCHIA, 12, .count = 2},
    {"predict blocks", predict_blocks, {ROUGH}, EXACT, 12, .count = 3},
    {"averages", over_zones, {ROUGH}, EXACT, .readings = 70},
    {"predict, vecchia", predict, {ROUGH, TRENDING}, VECCHIA, 80, .count = 5},
    {"predict, hilbert", predict, {SMOOTH, TRENDING}, HILBERT, 40, .count = 5},
    {"simulate", simulate, {ROUGH}, EXACT, 12, .count = 5},
    {"simulate, vecchia", simulate, {ROUGH}, VECCHIA, 40, .count = 5},
    {"simulate, hilbert", simulate, {SMOOTH}, HILBERT, 20, .count = 5},
    {"leave one out",
     validate,
     {.kernel = BESSEL, .noise = KRIGO_NOISE_PER_SITE},
     EXACT,
     .readings = 12},
    {"leave one out, extended", validate, {STIFF}, EXACT, .readings = 30},
    {"leave one out, vecchia", validate, {ROUGH}, VECCHIA, .readings = 40},
    {"leave one out, hilbert", validate, {SMOOTH}, HILBERT, .readings = 12},
    {"folds", validate, {ROUGH, TRENDING}, EXACT, 16, .count = 2},
    {"gaps", validate, {ROUGH}, EXACT, 12, .gap = 0.2},
    {"gaps, extended", validate, {STIFF}, EXACT, 24, .gap = 0.1},
    {"gaps, vecchia", validate, {ROUGH}, VECCHIA, 24, .gap = 0.1},
    {"variogram", variogram, {ROUGH, TRENDING}, .readings = 30},
    {"check, singular", check, {HOPELESS}, .readings = 8},
    {"check, refused", check, {STIFF}, .readings = 8, .expected = KRIGO_INVALID_MODEL},
    {"condition", condition, {ROUGH}, .readings = 8, .count = 2},
    {"condition, extended", condition, {STIFF}, .readings = 30, .count = 2},
    {"place, every design", place, {ROUGH}, .readings = 9, .place = {.count = 2}},
    {"place, searched", place, {ROUGH}, .readings = 26, .place = {KRIGO_ENTROPY, .count = 9}},
    {"place, vecchia",
     place,
     {ROUGH},
     .readings = 26,
     .place = {.count = 2, .greedy = true, .engine = {VECCHIA, .neighbors = 5}}},
    {"place, budget and failures",
     place,
     {ROUGH},
     .readings = 10,
     .place = {KRIGO_MEAN_VARIANCE, .budget = 8, .failure = 0.2}},
    {"place to a target sd",
     place,
     {ROUGH},
     .readings = 12,
     .place = {KRIGO_MEAN_VARIANCE, .target_sd = 0.6}},
    {"learn", learn_and_use, .readings = 7, .count = 3, .place = {.count = 1}},
};
const size_t errand_count = KG_COUNT(errands);

krigo_status run_errand(const errand *e, krigo_context *context, uint64_t *result) {
    errand_state s = {.context = context};
    memset(out, 0, sizeof out);
    const krigo_status status = e->run(e, &s);
    digest(&s, out, sizeof out);
    for (size_t i = 0; i < krigo_finding_count(context); i++) {
        const char *message = krigo_finding_at(context, i).message;
        digest(&s, message, strlen(message));
    }
    krigo_posterior_free(s.posterior);
    krigo_model_free(s.second);
    krigo_model_free(s.model);
    *result = s.digest;
    return status;
}
