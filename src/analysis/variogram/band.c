/* A class of N pairs has the semivariance dᵀd/2N, where the differences d of their residuals are
 * normal with a covariance D that the model gives. That is a quadratic form whose λ are the
 * eigenvalues of D/2N, and so the traces of D, D² and D³ settle its band. They are sums over pairs,
 * which a sample of the pairs estimates without bias, at a cost that does not grow with N. */
#include "analysis/variogram/band.h"

#include "analysis/variogram/quadratic_form.h"
#include "base/random.h"
#include "base/text.h"
#include "numeric/dense.h"
#include "numeric/normal.h"

enum {
    MOST_PAIRS = 512,       /* of one class in D */
    MOST_ENTRIES = 1 << 22, /* of D, over the classes of any direction; the rest share half that */
    MOST_CLASSES = 2000,
    MANY_PAIRS = 30,
    TREND_SITES = 2000, /* stand for all in the trend's fit */
    SITES_A_TERM = 50   /* at least, so that they overstate its effect by 2% at most */
};

/* The chance that a true model has any point beyond its limits, by Bonferroni's bound. */
#define FALSE_ALARMS 0.005

/* A great many pairs narrow the band until no real field keeps to it. A semivariance that is off by
 * this factor puts an sd off by 12%, which is not yet worth a new model. */
#define LEAST_FACTOR 1.25

/* A difference of covariances below this share of them is mostly round-off. */
#define RESOLUTION 1e-12

/* The trend's coefficients are Bᵀy at the `fitted` sites, with B = F(FᵀF)⁻¹. The residuals then
 * have the covariance C − FVᵀ − VFᵀ, where V = CB − ½FH and H = BᵀCB. */
typedef struct {
    krigo_context *context;
    const kg_problem *problem;
    size_t terms; /* 0 if the trend drops out of every difference */
    size_t fitted_count;
    size_t *fitted;
    double *b, *h;
    double *v; /* of all sites, if all are fitted; else NULL */
    kg_random random;
} residual_model;

/* K + R between two lists of readings, column-major. */
static krigo_status covariances(const residual_model *m, const size_t *rows, size_t height,
                                const size_t *columns, size_t width, double *c) {
    const kg_system *system = &m->problem->system;
    const kg_noise *noise = &system->noise;
    kg_arena scratch = {0};
    kg_points left, right;
    krigo_status status =
        kg_points_gather(m->context, &scratch, &system->points, rows, height, &left);
    if (status == KRIGO_OK) {
        status = kg_points_gather(m->context, &scratch, &system->points, columns, width, &right);
    }
    if (status == KRIGO_OK) {
        kg_covariance_block(system->covariance, &left, &right, c, NULL, height);
    }
    for (size_t j = 0; status == KRIGO_OK && j < width; j++) {
        for (size_t i = 0; i < height; i++) {
            if (noise->matrix) {
                c[i + j * height] += noise->matrix[rows[i] + columns[j] * noise->order];
            } else if (rows[i] == columns[j]) {
                c[i + j * height] += kg_noise_variance(noise, rows[i]);
            }
        }
    }
    kg_arena_free(&scratch);
    return status;
}

/* Those rows of an n × terms matrix. */
static double *rows_of(const residual_model *m, kg_arena *arena, const double *all,
                       const size_t *sites, size_t count) {
    const size_t n = m->problem->system.points.count;
    double *some = KG_NEW(arena, double, (count * m->terms));
    for (size_t k = 0; some && k < count * m->terms; k++) {
        some[k] = all[sites[k % count] + k / count * n];
    }
    return some;
}

/* Those rows of CB, a strip at a time. */
static krigo_status times_weights(const residual_model *m, kg_arena *arena, const size_t *sites,
                                  size_t count, double **product) {
    enum { STRIP = 64 };
    const size_t fitted = m->fitted_count;
    double *c = KG_NEW(arena, double, (STRIP * fitted));
    *product = KG_NEW(arena, double, (count * m->terms));
    KG_TRY(kg_allocated(m->context, arena));
    for (size_t first = 0; first < count; first += STRIP) {
        const size_t width = kg_min(STRIP, count - first);
        KG_TRY(covariances(m, m->fitted, fitted, sites + first, width, c));
        kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, width, m->terms, fitted, 1, c, fitted, m->b, fitted, 0,
                *product + first, count);
    }
    return KRIGO_OK;
}

static krigo_status fit_trend(residual_model *m, kg_arena *arena) {
    const size_t n = m->problem->system.points.count, p = m->terms;
    const size_t count = m->fitted_count = kg_min(n, TREND_SITES);
    m->fitted = KG_NEW(arena, size_t, count);
    KG_TRY(kg_allocated(m->context, arena));
    kg_random_strata(&m->random, n, count, m->fitted);
    const double *f = rows_of(m, arena, m->problem->z.values, m->fitted, count);
    double *gram = KG_NEW(arena, double, (p * p));
    m->b = KG_COPY(arena, double, f, (count * p));
    m->h = KG_NEW(arena, double, (p * p));
    KG_TRY(kg_allocated(m->context, arena));
    kg_syrk(1, KG_TRANSPOSED, p, count, 1, f, count, 0, gram, p);
    /* A sample may miss a rare class of a factor, whose term then removes nothing. */
    for (size_t k = 0; count < n && k < p; k++) {
        gram[k + k * p] = gram[k + k * p] > 0 ? gram[k + k * p] * (1 + 1e-10) : 1;
    }
    if (kg_cholesky(1, p, gram, p) < p) {
        return KG_REFUSE(m->context, KRIGO_UNRELIABLE, KG_VALIDITY,
                         "The terms of the trend are too nearly alike to be told apart. Leave out "
                         "a covariate.");
    }
    kg_trsm(1, KG_RIGHT, KG_TRANSPOSED, count, p, gram, p, m->b, count);
    kg_trsm(1, KG_RIGHT, KG_AS_IS, count, p, gram, p, m->b, count);
    double *v = NULL;
    KG_TRY(times_weights(m, arena, m->fitted, count, &v));
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, p, p, count, 1, m->b, count, v, count, 0, m->h, p);
    kg_gemm(1, KG_AS_IS, KG_AS_IS, count, p, p, -0.5, f, count, m->h, p, 1, v, count);
    m->v = count == n ? v : NULL;
    return KRIGO_OK;
}

/* `ends` has the first reading of each of `count` pairs, and then the second. Takes the trend's fit
 * out of their D, and sets *shift to what that adds to the mean of their semivariances. */
static krigo_status remove_trend(const residual_model *m, kg_arena *arena, const size_t *ends,
                                 size_t count, double *d, double *shift) {
    const size_t p = m->terms, ld = 2 * count;
    double *f = rows_of(m, arena, m->problem->z.values, ends, ld);
    double *v = m->v ? rows_of(m, arena, m->v, ends, ld) : NULL;
    KG_TRY(kg_allocated(m->context, arena));
    if (!v) {
        KG_TRY(times_weights(m, arena, ends, ld, &v));
        kg_gemm(1, KG_AS_IS, KG_AS_IS, ld, p, p, -0.5, f, ld, m->h, p, 1, v, ld);
    }
    *shift = 0;
    for (size_t k = 0; k < count * p; k++) {
        const size_t at = k % count + k / count * ld;
        f[at] -= f[at + count];
        v[at] -= v[at + count];
        *shift -= f[at] * v[at] / (double)count;
    }
    kg_gemm(1, KG_AS_IS, KG_TRANSPOSED, count, count, p, -1, f, ld, v, ld, 1, d, count);
    kg_gemm(1, KG_AS_IS, KG_TRANSPOSED, count, count, p, -1, v, ld, f, ld, 1, d, count);
    return KRIGO_OK;
}

/* The same shift over a whole sample, where V is at hand. */
static double shift_of(const residual_model *m, const kg_pair_sample *sample) {
    const size_t n = m->fitted_count;
    double sum = 0;
    for (size_t k = 0; k < m->terms; k++) {
        const double *f = m->problem->z.values + k * n, *v = m->v + k * n;
        for (const kg_pair *p = sample->pairs; p < sample->pairs + sample->count; p++) {
            sum -= (f[p->i] - f[p->j]) * (v[p->i] - v[p->j]) / (double)sample->count;
        }
    }
    return sum;
}

/* D before the trend's fit, and the variance of the first reading. */
static krigo_status differences(const residual_model *m, const size_t *ends, size_t count,
                                double *work, double *d, double *variance) {
    KG_TRY(covariances(m, ends, count, ends, count, d));
    *variance = d[0];
    KG_TRY(covariances(m, ends + count, count, ends + count, count, work));
    for (size_t k = 0; k < count * count; k++) {
        d[k] += work[k];
    }
    KG_TRY(covariances(m, ends, count, ends + count, count, work));
    for (size_t j = 0; j < count; j++) {
        for (size_t i = 0; i < count; i++) {
            d[i + j * count] -= work[i + j * count] + work[j + i * count];
        }
    }
    return KRIGO_OK;
}

/* From the D of m of a class's `all` pairs, which it destroys. A sum over two or three distinct
 * pairs is scaled up by their number in the class over that in the sample. The class's mean comes
 * from `averaged` pairs, and its sampling error widens the band. */
static kg_quadratic_form form_of(double *d, size_t m, double all, double averaged, double *work) {
    const double sample = (double)m, mean = kg_trace(m, d) / sample;
    for (size_t k = 0; k < m * m; k++) {
        d[k] /= mean;
    }
    const double twos = m > 1 ? (all - 1) / (sample - 1) : 0;
    const double threes = m > 2 ? twos * (all - 2) / (sample - 2) : 0;
    double squares = 0, cubes = 0, scatter = 0;
    for (size_t j = 0; j < m; j++) {
        const double own = d[j + j * m];
        d[j + j * m] = 0;
        const double others = kg_dot(m, d + j * m, d + j * m);
        squares += own * own + twos * others;
        cubes += own * own * own + 3 * twos * own * others;
        scatter += (own - 1) * (own - 1) / sample;
    }
    kg_syrk(1, KG_AS_IS, m, m, 1, d, m, 0, work, m);
    for (size_t j = 0; j < m; j++) {
        cubes += 2 * threes * kg_dot(m - j, work + j + j * m, d + j + j * m);
    }
    return kg_quadratic_form_of(squares / (sample * all) + scatter * (1 / averaged - 1 / all) / 2,
                                cubes / (sample * all * all));
}

static krigo_status find_band(residual_model *m, kg_arena *arena, const kg_pair_sample *sample,
                              size_t most, double z, krigo_lag *lag) {
    const size_t count = kg_min(sample->count, most);
    size_t *ends = KG_NEW(arena, size_t, 2 * count);
    double *d = KG_NEW(arena, double, (count * count));
    double *work = KG_NEW(arena, double, (count * count));
    KG_TRY(kg_allocated(m->context, arena));
    for (size_t k = 0; k < count; k++) {
        kg_pair *drawn = sample->pairs + k + kg_random_below(&m->random, sample->count - k);
        const kg_pair taken = *drawn;
        *drawn = sample->pairs[k];
        sample->pairs[k] = taken;
        ends[k] = taken.i;
        ends[count + k] = taken.j;
    }
    double variance = 0, shift = 0;
    KG_TRY(differences(m, ends, count, work, d, &variance));
    const double before = kg_trace(count, d) / (2 * (double)count);
    KG_TRY(m->terms ? remove_trend(m, arena, ends, count, d, &shift) : KRIGO_OK);
    const double expected =
        m->v ? lag->model + shift_of(m, sample) : lag->model * (1 + shift / before);
    if (!(fmin(expected, before + shift) > RESOLUTION * variance) || isinf(expected)) {
        return KRIGO_OK;
    }
    const size_t averaged = m->terms && !m->v ? count : sample->count;
    const kg_quadratic_form form = form_of(d, count, (double)lag->pairs, (double)averaged, work);
    lag->expected = expected;
    lag->lower = expected * kg_quadratic_form_quantile(&form, -KG_Z95);
    lag->upper = expected * kg_quadratic_form_quantile(&form, KG_Z95);
    lag->least = expected * fmin(kg_quadratic_form_quantile(&form, -z), 1 / LEAST_FACTOR);
    lag->most = expected * fmax(kg_quadratic_form_quantile(&form, z), LEAST_FACTOR);
    return KRIGO_OK;
}

static bool is_overall(const krigo_lag *lag) { return isnan(lag->azimuth) && lag->time_lag == 0; }

static krigo_status find_bands(residual_model *m, kg_arena *arena, size_t count,
                               const kg_pair_sample *samples, krigo_lag *lags) {
    const double z = -kg_normal_quantile(FALSE_ALARMS / 2 / (double)count);
    size_t overall = 0;
    for (size_t k = 0; k < count; k++) {
        overall += is_overall(&lags[k]);
    }
    KG_TRY(m->terms ? fit_trend(m, arena) : KRIGO_OK);
    kg_weigh_loop(m->context, 1);
    for (size_t k = 0; k < count; k++) {
        KG_TRY(kg_progress(m->context, "the variogram's band", (double)k / (double)count));
        const size_t sharers = is_overall(&lags[k]) ? overall : 2 * (count - overall);
        const size_t most = kg_min((size_t)sqrt(MOST_ENTRIES / (double)sharers), MOST_PAIRS);
        kg_arena scratch = {0};
        const krigo_status status = find_band(m, &scratch, &samples[k], most, z, &lags[k]);
        kg_arena_free(&scratch);
        KG_TRY(status);
    }
    return KRIGO_OK;
}

static double two_digits(double value) {
    const double step = pow(10, floor(log10(value)) - 1);
    return step > 0 ? step * round(value / step) : 0;
}

/* Above 1 beyond the limits. */
static double excess(const krigo_lag *lag) {
    return fmax(lag->semivariance / lag->most, lag->least / lag->semivariance);
}

static const char *cure_for(const krigo_model *model, const krigo_lag *worst, bool first) {
    if (!model->fitted) {
        return "Fit the model's kernel and noise, or correct what you stated";
    }
    if (!isnan(worst->azimuth)) {
        return "Fit the model with a range that depends on direction (ratio and azimuth in the "
               "kernel), or with a trend (--mean linear or --covariates)";
    }
    if (first || worst->time_lag > 0) {
        return "Look for wild readings, and try a transform or a kernel with a further term";
    }
    return "Fit the model with a trend (--mean linear or --covariates), or with a further term of "
           "longer range; until then, rely least on places and averages far from the readings";
}

/* Under a range as long as the survey, its one draw may level off far below the model's curve. That
 * is no fault, but it looks like one. */
static void note_long_range(krigo_context *context, size_t count, const krigo_lag *lags) {
    const krigo_lag *last = lags;
    while (last + 1 < lags + count && is_overall(last + 1)) {
        last++;
    }
    if (is_overall(last) && last->pairs >= MANY_PAIRS && last->semivariance > 0 &&
        last->expected > 1.5 * last->semivariance && last->expected > 2 * lags->expected) {
        kg_note(context, "variogram_far_by_chance",
                "At a distance of %g the model lies %g times as high as the points. Its range is "
                "so long that one survey can stray that far; "
                "a trend or a rougher kernel may follow them more closely.",
                two_digits(last->distance), two_digits(last->expected / last->semivariance));
    }
}

static void judge(krigo_context *context, const krigo_model *model, size_t count,
                  const krigo_lag *lags) {
    const krigo_lag *worst = NULL;
    size_t tested = 0, beyond = 0;
    for (const krigo_lag *lag = lags; lag < lags + count; lag++) {
        tested += !isnan(lag->expected);
        if (excess(lag) > 1) {
            beyond++;
            /* Those of any direction come first, and if they fail, direction is not the cause. */
            const bool alike = worst && is_overall(lag) == is_overall(worst);
            worst = !worst || (alike && excess(lag) > excess(worst)) ? lag : worst;
        }
    }
    if (tested == 0) {
        kg_note(context, "variogram_unchecked",
                "The variogram has no band, since the model expects next to no differences.");
        return;
    }
    if (!worst) {
        kg_note(context, "variogram_agrees",
                "All %zu points of the variogram are within their limits about the model.", tested);
        note_long_range(context, count, lags);
        return;
    }
    char where[64] = "";
    if (!is_overall(worst)) {
        kg_append(where, sizeof where,
                  isnan(worst->azimuth) ? " and %g apart in time" : " along the azimuth %.3g°",
                  isnan(worst->azimuth) ? worst->time_lag : worst->azimuth);
    }
    const double ratio = worst->semivariance / worst->expected;
    kg_note(context, "variogram_disagrees",
            "The model does not explain the variogram: it misses %zu of the %zu points by more "
            "than chance allows. At a distance of %g%s the semivariance is %g times what it "
            "expects. %s.",
            beyond, tested, two_digits(worst->distance), where, two_digits(ratio),
            cure_for(model, worst, worst == lags));
}

krigo_status kg_variogram_band(krigo_context *context, const krigo_model *model,
                               const kg_problem *problem, size_t count,
                               const kg_pair_sample *samples, krigo_lag *lags) {
    const bool level = model->spec.mean != KRIGO_MEAN_LINEAR && model->spec.covariate_count == 0;
    residual_model m = {.context = context,
                        .problem = problem,
                        .terms = level ? 0 : problem->trend.count,
                        .random = kg_random_new(context->settings.seed, 1)};
    const char *obstacle =
        model->response->owns_noise ? "Student's noise leaves it to a few readings"
        : count > MOST_CLASSES      ? "it has over 2,000 classes"
        : problem->system.points.count > TREND_SITES && m.terms > TREND_SITES / SITES_A_TERM
            ? "its trend has over 40 terms and over 2,000 readings"
            : NULL;
    if (obstacle) {
        kg_note(context, "variogram_unchecked", "The variogram has no band, since %s.", obstacle);
        return KRIGO_OK;
    }
    kg_arena scratch = {0};
    const krigo_status status = find_bands(&m, &scratch, count, samples, lags);
    kg_arena_free(&scratch);
    if (status == KRIGO_OK) {
        judge(context, model, count, lags);
    }
    return status;
}
