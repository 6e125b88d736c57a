/* A sweep moves every pseudo-reading, for the price of one solve. With Z(m) the reading's chance
 * under a cavity of mean m and variance v, the one that matches it has
 *
 *     variance = 1/bend − v    and    value = m + slope/bend,
 *
 * for the slope and the bend of log Z. Where the bend is too small, or negative as for a wild
 * reading under Student's noise, it is raised; the mean is then still matched. */
#include "posterior/latent/latent.h"

#include "base/tasks.h"
#include "engine/vecchia/pattern.h"
#include "numeric/anderson.h"

enum { MOST_SWEEPS = 100, READINGS_A_TASK = 64 };

/* A pseudo-reading's variance is at most so many times the prior's, as a cavity's is found by
 * subtracting it; and at least this share of the cavity's. */
#define WEAKEST 1e6
#define SHARPEST 1e-12

/* A wild reading's pseudo-reading lies within so many of its sds, unless that would give it over
 * this share of a usual reading's weight. Further out it would swamp an engine's tolerances. */
#define FURTHEST 4.0
#define WILD_WEIGHT 0.02

/* Censored neighbours that move at once all take on the work of holding the field down, and then
 * all drop it. So they go only this share of the way, and half as far after each so many sweeps. */
#define STEP 0.8
enum { PATIENCE = 25 };

/* A pass in order leaves about this share of the energy that it found. */
#define LEFT_IN_ORDER 0.02

/* One reading may have so many times the goal left to change, in its own sds. */
#define ONE_READING 5.0

/* What may be left, in sds, when the sweeps run out. It counts in the method's error. */
#define NEARLY_SETTLED 0.1

/* Of some readings. */
typedef struct {
    double energy;  /* bounds twice the log-likelihood that the moves would gain */
    double freedom; /* the sum of the leverages */
    double largest; /* square of a move, in sds of the field there */
    double shifts;  /* squared, of the cavities since the last sweep, in their sds */
} tally;

/* A pseudo-reading of the field by its natural parameters, in which steps are taken: its precision,
 * and that times its distance from the reading's start. */
typedef struct {
    double precision, pull;
} natural;

typedef struct {
    kg_propagated *p;
    double *sds;                /* of the Gaussian problem */
    double *errors, *variances; /* of each pseudo-reading, given the others */
    double step;             /* 0 for a pass in order, whose moves are made at once and in full */
    natural *plain, *faster; /* where each is to go: by that step, and with acceleration */
    natural *moves;          /* whose squares sum to the energy */
    kg_anderson anderson;

    const size_t *readings; /* those in hand, or NULL for all */
    size_t count;
    tally *tallies; /* by task */
    tally sum;
} sweep;

static bool is_plain(const kg_latent *latent, size_t i) {
    return kg_is_plain(latent->response, &latent->data[i], &latent->system.noise, i);
}

/* All the open ends together start with the weight of one reading. */
static double first_variance(const kg_latent *latent, size_t i) {
    const kg_law law = kg_law_of(latent, i);
    const kg_datum *datum = &latent->data[i];
    if (law.response->link) {
        return pow(law.response->alone(&law, datum->low).sd, 2);
    }
    const double prior =
        latent->system.covariance->traits.variance + pow(kg_own_noise(latent, i), 2);
    const double open = (double)latent->system.points.count * (prior > 0 ? prior : 1);
    return law.scale * law.scale + fmin(pow(datum->high - datum->low, 2) / 12, open);
}

/* The variance of g plus that of the matching pseudo-reading. */
static double matching_total(const kg_latent *latent, const kg_law *law, kg_evidence e, double v) {
    const double prior = latent->system.covariance->traits.variance + law->scale * law->scale;
    const double wild = law->scale == 0 ? 0
                                        : fmin(pow(e.slope / FURTHEST, 2),
                                               WILD_WEIGHT / (v + law->scale * law->scale));
    return 1 / fmax(fmax(e.bend, wild), 1 / (WEAKEST * (prior + v)));
}

static void place(const sweep *s, size_t i, natural to) {
    const kg_propagated *p = s->p;
    const double noise = kg_gaussian_noise(&p->latent, i);
    p->pseudo.values[i] = p->latent.data[i].start + to.pull / to.precision;
    p->pseudo.variances[i] = fmax(1 / to.precision - noise, SHARPEST * pow(p->cavities[i].sd, 2));
    s->sds[i] = sqrt(noise + p->pseudo.variances[i]);
}

/* Means are taken from the reading's start. */
static void aim(const sweep *s, size_t i, const kg_law *law, tally *t) {
    const kg_propagated *p = s->p;
    const kg_evidence e = p->evidence[i];
    const double noise = kg_gaussian_noise(&p->latent, i), v = pow(p->cavities[i].sd, 2);
    const double value = p->pseudo.values[i] - p->latent.data[i].start, mean = value - s->errors[i];
    const double wanted = fmax(matching_total(&p->latent, law, e, v) - v, SHARPEST * v);
    const natural from = {1 / (p->pseudo.variances[i] + noise),
                          value / (p->pseudo.variances[i] + noise)};
    const natural way = {1 / (wanted + noise) - from.precision,
                         (mean + e.slope * (v + wanted)) / (wanted + noise) - from.pull};
    const double field = fmax(v - noise, 0), larger = from.precision + fmax(way.precision, 0);
    const double leverage = field * from.precision / (1 + field * from.precision);
    const double most = field * larger / (1 + field * larger);
    const natural move = s->moves[i] =
        (natural){sqrt(most / 2) * way.precision / larger,
                  (way.pull - (mean + leverage * s->errors[i]) * way.precision) / sqrt(larger)};
    const double energy = move.precision * move.precision + move.pull * move.pull;
    *t = (tally){t->energy + energy, t->freedom + leverage, fmax(t->largest, energy * most),
                 t->shifts};
    const double step = s->step > 0 ? s->step : 1;
    s->plain[i] = s->faster[i] =
        (natural){from.precision + step * way.precision, from.pull + step * way.pull};
    if (s->step == 0) {
        place(s, i, s->plain[i]);
    }
}

/* A reading on which the trend rests alone has no cavity, so one as wide as is safe stands in. */
static void weigh(const sweep *s, size_t i, tally *t) {
    const kg_propagated *p = s->p;
    const kg_datum *datum = &p->latent.data[i];
    const kg_law law = kg_law_of(&p->latent, i);
    const double own = p->pseudo.variances[i], noise = kg_gaussian_noise(&p->latent, i);
    const bool alone = isinf(s->variances[i]);
    s->errors[i] = alone ? 0 : s->errors[i];
    const double least = fmax(noise, 64 * KG_UNIT * (own + p->system.covariance->traits.variance));
    const double v = alone ? WEAKEST * fmax(own, least) : fmax(s->variances[i] - own, least);
    const kg_mean_sd before = p->cavities[i];
    p->cavities[i] = (kg_mean_sd){p->pseudo.values[i] - s->errors[i] + datum->known_mean, sqrt(v)};
    t->shifts += pow(p->cavities[i].mean - before.mean, 2) / fmax(v - noise, 0.01 * v);
    p->evidence[i] = law.response->evidence(&law, datum->low, datum->high, p->cavities[i]);
    if (is_plain(&p->latent, i)) {
        t->freedom += 1 - noise / v;
    } else {
        aim(s, i, &law, t);
    }
}

static bool weigh_some(const void *data, size_t index, void *workspace) {
    (void)workspace;
    const sweep *s = data;
    tally t = {0};
    const size_t end = kg_min((index + 1) * READINGS_A_TASK, s->count);
    for (size_t k = index * READINGS_A_TASK; k < end; k++) {
        weigh(s, s->readings ? s->readings[k] : k, &t);
    }
    s->tallies[index] = t;
    return true;
}

static krigo_status weigh_all(krigo_context *context, void *data, const size_t *readings,
                              size_t count) {
    sweep *s = data;
    const size_t tasks = (count + READINGS_A_TASK - 1) / READINGS_A_TASK;
    s->readings = readings;
    s->count = count;
    KG_TRY(kg_tasks_run(context, &(kg_tasks){.count = tasks, .run = weigh_some, .data = s}));
    for (const tally *t = s->tallies; t < s->tallies + tasks; t++) {
        s->sum = (tally){s->sum.energy + t->energy, s->sum.freedom + t->freedom,
                         fmax(s->sum.largest, t->largest), s->sum.shifts + t->shifts};
    }
    return KRIGO_OK;
}

/* The past is forgotten where the energy has grown. A precision that acceleration would take far
 * from the plain step's keeps to that. */
static krigo_status run_sweep(krigo_context *context, const kg_cavity_source *source, sweep *s) {
    kg_propagated *p = s->p;
    const double before = s->sum.energy;
    const kg_pass pass = {&p->system, &p->z, p->latent.trend_known, s->errors, s->variances,
                          weigh_all,  s};
    s->sum = (tally){0};
    s->step = source->pattern
                  ? 0
                  : ldexp(p->latent.response->link ? 1 : STEP, -(int)(p->sweeps / PATIENCE));
    KG_TRY(kg_cavities(context, source, &pass));
    if (source->pattern || !isfinite(s->sum.energy)) {
        return KRIGO_OK;
    }
    s->anderson.count =
        s->sum.energy > 2 * before || p->sweeps % PATIENCE == 0 ? 0 : s->anderson.count;
    kg_anderson_step(&s->anderson, &s->faster->precision, &s->moves->precision);
    for (size_t i = 0; i < p->system.points.count; i++) {
        const double ratio = s->faster[i].precision / s->plain[i].precision;
        if (!is_plain(&p->latent, i)) {
            place(s, i, ratio > 0.3 && ratio < 3 ? s->faster[i] : s->plain[i]);
        }
    }
    return KRIGO_OK;
}

/* A pass in order starts far nearer than the readings by themselves do. */
static krigo_status start_in_order(krigo_context *context, kg_arena *scratch, sweep *s) {
    kg_pattern pattern;
    if (kg_vecchia_engine.objection(&s->p->system)) {
        return KRIGO_OK;
    }
    KG_TRY(kg_pattern_new(context, scratch, &s->p->system, 0, &pattern));
    return run_sweep(context, &(kg_cavity_source){.pattern = &pattern}, s);
}

static double correction_of(const kg_propagated *p) {
    double sum = 0;
    for (size_t i = 0; i < p->system.points.count; i++) {
        const double total = pow(p->cavities[i].sd, 2) + p->pseudo.variances[i];
        const double off = p->pseudo.values[i] + p->latent.data[i].known_mean - p->cavities[i].mean;
        sum += is_plain(&p->latent, i)
                   ? 0
                   : p->evidence[i].log_mass + (off * off / total + log(2 * M_PI * total)) / 2;
    }
    return sum;
}

krigo_status kg_refuse_unsettled(krigo_context *context, const kg_response *response,
                                 size_t width) {
    const bool trend = width > 2;
    return KG_REFUSE(
        context, KRIGO_UNRELIABLE, KG_VALIDITY,
        "The iteration that turns these readings into Gaussian ones did not settle. %s%s",
        trend ? "If a covariate or a class sets apart readings that are all 0, all successes or "
                "all censored, drop or merge it. Otherwise "
              : "To cure that, ",
        response->owns_noise ? "state more degrees of freedom or a larger noise."
        : response->link     ? "state a smaller variance."
                             : "state a larger noise, or let it be fitted.");
}

static krigo_status iterate(krigo_context *context, const kg_cavity_source *source, kg_goal goal,
                            sweep *s) {
    kg_propagated *p = s->p;
    for (bool settled = false; !settled;) {
        const double before = s->sum.energy;
        KG_TRY(KG_PART(context, "propagating", 1 / (6 + (double)p->sweeps),
                       run_sweep(context, source, s)));
        const double energy = s->sum.energy * (source->pattern ? LEFT_IN_ORDER : 1);
        const double to_move = sqrt(energy / fmax(s->sum.freedom, 1));
        const bool last = ++p->sweeps == MOST_SWEEPS;
        /* The last shift, shrunk as the moves are shrinking. */
        p->left =
            before > 0
                ? sqrt(s->sum.shifts / (double)p->system.points.count * fmin(energy / before, 1))
                : to_move;
        settled = energy <= 2 * goal.log_likelihood ||
                  (to_move <= goal.sds && sqrt(s->sum.largest) <= ONE_READING * goal.sds) ||
                  (last && to_move <= NEARLY_SETTLED);
        if (!isfinite(energy) || (last && !settled)) {
            return kg_refuse_unsettled(context, p->latent.response, p->latent.z.width);
        }
    }
    p->correction = correction_of(p);
    return KRIGO_OK;
}

static krigo_status propagate(krigo_context *context, kg_arena *scratch,
                              const kg_cavity_source *source, kg_goal goal, kg_pseudo start,
                              kg_propagated *p) {
    const kg_latent *latent = &p->latent;
    const size_t n = p->system.points.count;
    sweep s = {.p = p,
               .sds = (double *)p->system.noise.sds,
               .errors = KG_NEW(scratch, double, n),
               .variances = KG_NEW(scratch, double, n),
               .plain = KG_NEW(scratch, natural, n),
               .faster = KG_NEW(scratch, natural, n),
               .moves = KG_NEW(scratch, natural, n),
               .anderson = kg_anderson_new(scratch, source->pattern ? 0 : 2 * n),
               .tallies = KG_NEW(scratch, tally, n / READINGS_A_TASK + 1)};
    KG_TRY(kg_allocated(context, scratch));
    const bool warm = start.data == latent->data;
    for (size_t i = 0; i < n; i++) {
        const kg_datum *datum = &latent->data[i];
        const bool plain = is_plain(latent, i);
        p->pseudo.values[i] = plain  ? datum->low - datum->known_mean
                              : warm ? start.values[i]
                                     : datum->start;
        p->pseudo.variances[i] = warm ? start.variances[i] : first_variance(latent, i);
        s.sds[i] = plain ? kg_own_noise(latent, i)
                         : sqrt(kg_gaussian_noise(latent, i) + p->pseudo.variances[i]);
    }
    KG_TRY(warm || source->pattern ? KRIGO_OK : start_in_order(context, scratch, &s));
    return iterate(context, source, goal, &s);
}

krigo_status kg_propagate(krigo_context *context, kg_arena *arena, const kg_latent *latent,
                          const kg_cavity_source *source, kg_goal goal, kg_pseudo start,
                          kg_propagated *out) {
    const size_t n = latent->system.points.count, width = latent->z.width;
    double *z = KG_COPY(arena, double, latent->z.values, (n * width));
    *out = (kg_propagated){.latent = *latent,
                           .pseudo = {latent->data, NULL, KG_NEW(arena, double, n)},
                           .system = latent->system,
                           .z = {width, z, NULL},
                           .cavities = KG_NEW(arena, kg_mean_sd, n),
                           .evidence = KG_NEW(arena, kg_evidence, n)};
    out->system.noise.sds = KG_NEW(arena, double, n);
    KG_TRY(kg_allocated(context, arena));
    out->pseudo.values = z + (width - 1) * n;
    kg_arena scratch = {0};
    const krigo_status status = propagate(context, &scratch, source, goal, start, out);
    kg_arena_free(&scratch);
    KG_TRY(status);
    return kg_detrend(context, arena, n, &out->z, &out->data);
}

krigo_status kg_adopt_pseudo(krigo_context *context, kg_arena *arena, const kg_propagated *p,
                             kg_problem *problem) {
    const size_t n = p->system.points.count, last = (p->z.width - 1) * n;
    double *z = KG_COPY(arena, double, problem->z.values, last + n);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < n; i++) {
        z[last + i] = is_plain(&p->latent, i) ? z[last + i] : p->pseudo.values[i];
    }
    problem->z.values = z;
    problem->system = p->system;
    return KRIGO_OK;
}
