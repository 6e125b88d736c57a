/* An open matrix is LLᵀ, so it is valid wherever the search goes. Row i of L is σᵢ·t/‖t‖, with
 * t = (tᵢ₀, …, tᵢ,ᵢ₋₁, 1); the search moves the tᵢⱼ and log σᵢ². The correlation R then has
 * log det R = −Σ log ‖t‖², and the prior det R (Lewandowski, Kurowicka and Joe 2009, η = 2) draws
 * toward 0 a correlation that the readings do not support. */
#include "fit/coregional.h"

#include "engine/likelihood.h"
#include "engine/policy.h"
#include "engine/vecchia/pattern.h"
#include "numeric/dense.h"

#include <string.h>

/* Variances are in units near the readings' own. The largest t allows a correlation of 0.9998. */
#define LEAST_VARIANCE 1e-8
#define MOST_VARIANCE 1e6
#define MOST_T 50.0

/* Neighbours are chosen as if the variables were so correlated. Chosen for independent ones, they
 * would all be of one variable, and could show no correlation. */
#define PLANNED_CORRELATION 0.7

/* With this many parameters a step is dearer than in a fit of one variable, so the exact engine is
 * left sooner. */
enum { EXACT_READINGS = 1500, MOST_EVALUATIONS = 150 };

/* A climb has no hope if its recent steps, done so many times over, would still fall short. */
enum { RECENT = 4, TIMES_OVER = 3 };

typedef struct {
    krigo_context *context;
    const kg_joint_task *task;
    kg_joint_guess guess;
    size_t count;
    kg_pseudo pseudo; /* the last that settled, from which the next start */

    double rival, last; /* penalised; the second is that of the latest evaluation */
    size_t steps;
    double recent[RECENT]; /* a ring of its values after each step */
} climb;

/* A run of θ: an open matrix's triangle, or one parameter of the kernel. */
typedef struct {
    kg_among *matrix;
    kg_parameter *parameter;
} part;

enum { MOST_PARTS = KG_MAX_PARAMETERS + 1 };

/* In the covariance's order. Returns their number. */
static size_t parts_of(kg_joint_guess *guess, part *parts) {
    kg_kernel *kernel = &guess->lmc.kernel;
    kg_among *b = guess->lmc.b;
    size_t count = 0;
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        kg_parameter *own = &kernel->parameters[p];
        const bool starts = own->role == KG_VARIANCE && kernel->terms[own->term].starts_product;
        parts[count] = starts ? (part){.matrix = b} : (part){.parameter = own};
        count += starts ? b++->open : own->free;
    }
    parts[count] = (part){.matrix = &guess->noise};
    return count + guess->noise.open;
}

/* Sets the matrix from its θ, and its block of the Jacobian ∂entry/∂θ. Adds the prior's value,
 * slope and curvature to `prior`, whose arrays start at this block. */
static void set_matrix(size_t m, const double *theta, kg_among *b, double *jacobian, size_t ld,
                       kg_iterate *prior) {
    double u[KRIGO_MAX_VARIABLES][KRIGO_MAX_VARIABLES] = {0};
    double sds[KRIGO_MAX_VARIABLES], norms[KRIGO_MAX_VARIABLES];
    for (size_t i = 0; i < m; i++) {
        const double *t = theta + kg_triangle(i);
        norms[i] = hypot(kg_norm(i, t), 1);
        sds[i] = exp(t[i] / 2);
        for (size_t j = 0; j <= i; j++) {
            u[i][j] = (j < i ? t[j] : 1) / norms[i];
        }
        prior->value -= 2 * log(norms[i]);
    }
    for (size_t i = 0; i < m; i++) {
        for (size_t j = 0; j < i; j++) {
            const size_t k = kg_triangle(i) + j;
            prior->gradient[k] -= 2 * u[i][j] / norms[i];
            prior->information[k + k * ld] += 2 / (norms[i] * norms[i]);
        }
        for (size_t a = 0; a < m; a++) {
            const double r = kg_dot(kg_min(i, a) + 1, u[i], u[a]), size = sds[i] * sds[a];
            double *row = jacobian + kg_triangle(kg_max(i, a)) + kg_min(i, a) + kg_triangle(i) * ld;
            b->at[i][a] = b->at[a][i] = size * r;
            row[i * ld] = size * r * (a == i ? 1 : 0.5);
            for (size_t j = 0; a != i && j < i; j++) {
                row[j * ld] = size * (u[a][j] - r * u[i][j]) / norms[i];
            }
        }
    }
}

/* Sets the guess and the Jacobian, and starts the iterate with the prior. */
static void set_guess(climb *c, kg_iterate *at, double *jacobian) {
    const size_t m = c->guess.lmc.variables, ld = c->count;
    part parts[MOST_PARTS];
    const size_t count = parts_of(&c->guess, parts);
    at->value = 0;
    memset(at->gradient, 0, ld * sizeof(double));
    memset(at->information, 0, ld * ld * sizeof(double));
    for (size_t p = 0, k = 0; p < count; k += parts[p++].matrix ? kg_triangle(m) : 1) {
        if (parts[p].matrix) {
            kg_iterate prior = {NULL, 0, at->gradient + k, at->information + k + k * ld};
            set_matrix(m, at->x + k, parts[p].matrix, jacobian + k + k * ld, ld, &prior);
            at->value += prior.value;
        } else {
            const kg_role_facts *role = &kg_roles[parts[p].parameter->role];
            parts[p].parameter->value = fmin(fmax(role->unlink(at->x[k]), role->least), role->most);
            jacobian[k + k * ld] = 1;
        }
    }
}

static krigo_status system_of(krigo_context *context, kg_arena *arena, const kg_problem *problem,
                              const kg_joint_guess *guess, kg_system *system) {
    double units[KRIGO_MAX_VARIABLES];
    for (size_t v = 0; v < KRIGO_MAX_VARIABLES; v++) {
        units[v] = 1;
    }
    *system = problem->system;
    return kg_covariance_of_coregional(context, arena, &guess->lmc,
                                       guess->noise.open ? &guess->noise : NULL, units,
                                       &system->covariance);
}

/* At a fixed point of the propagation, the gradient is that of its Gaussian readings. */
static krigo_status likelihood_of(krigo_context *context, kg_arena *arena,
                                  const kg_joint_task *task, const kg_system *system,
                                  kg_pseudo *pseudo, kg_likelihood *likelihood) {
    const kg_problem *problem = task->problem;
    kg_propagated at = {.system = *system, .data = task->data};
    if (problem->data) {
        const kg_cavity_source source = {task->engine, 0,
                                         task->pattern.count ? &task->pattern : NULL};
        const kg_latent latent = {problem->data, problem->response, 0,
                                  *system,       task->data.z,      task->method == KRIGO_ML};
        const kg_goal goal = {.log_likelihood =
                                  task->engine->exact ? 1e-4 : 1e-4 * (double)task->data.count};
        KG_TRY(kg_propagate(context, arena, &latent, &source, goal, *pseudo, &at));
    }
    if (problem->data && pseudo->values) {
        pseudo->data = at.pseudo.data;
        memcpy(pseudo->values, at.pseudo.values, task->data.count * sizeof(double));
        memcpy(pseudo->variances, at.pseudo.variances, task->data.count * sizeof(double));
    }
    likelihood->method = task->method;
    likelihood->pseudo = problem->data != NULL;
    KG_TRY(kg_likelihood_at(context, task->engine, task->plan, &at.system, &at.data, likelihood));
    likelihood->value += at.correction;
    return KRIGO_OK;
}

static krigo_status evaluate_in(climb *c, kg_arena *scratch, kg_iterate *at) {
    const size_t p = c->count;
    double *jacobian = KG_NEW(scratch, double, (p * p)),
           *product = KG_NEW(scratch, double, (p * p));
    kg_likelihood likelihood = {.parameter_count = p,
                                .gradient = KG_NEW(scratch, double, p),
                                .information = KG_NEW(scratch, double, (p * p))};
    KG_TRY(kg_allocated(c->context, scratch));
    set_guess(c, at, jacobian);
    kg_system system;
    KG_TRY(system_of(c->context, scratch, c->task->problem, &c->guess, &system));
    KG_TRY(likelihood_of(c->context, scratch, c->task, &system, &c->pseudo, &likelihood));
    at->value += c->guess.log_likelihood = likelihood.value;
    c->last = at->value - (double)p;
    kg_gemv(1, KG_TRANSPOSED, p, p, 1, jacobian, p, likelihood.gradient, 1, at->gradient);
    kg_gemm(1, KG_AS_IS, KG_AS_IS, p, p, p, 1, likelihood.information, p, jacobian, p, 0, product,
            p);
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, p, p, p, 1, jacobian, p, product, p, 1, at->information, p);
    return KRIGO_OK;
}

static krigo_status evaluate(void *data, kg_iterate *at) {
    climb *c = data;
    kg_arena scratch = {0};
    const krigo_status status =
        KG_PART(c->context, NULL, 1 / (20 + (double)c->steps), evaluate_in(c, &scratch, at));
    kg_arena_free(&scratch);
    return status;
}

static bool is_hopeless(void *data) {
    climb *c = data;
    const double gain = c->last - c->recent[c->steps % RECENT];
    c->recent[c->steps++ % RECENT] = c->last;
    return c->steps > RECENT && c->last + TIMES_OVER * gain < c->rival;
}

/* Writes the start and its bounds, and returns their number. */
static size_t start_of(kg_joint_guess *guess, double *x, double *lower, double *upper,
                       bool *is_variance) {
    part parts[MOST_PARTS];
    const size_t count = parts_of(guess, parts);
    size_t k = 0;
    for (const part *p = parts; p < parts + count; p++) {
        for (size_t i = 0; p->matrix && i < guess->lmc.variables; i++, k++) {
            for (size_t j = 0; j < i; j++, k++) {
                lower[k] = -(upper[k] = MOST_T);
            }
            lower[k] = log(LEAST_VARIANCE);
            upper[k] = log(MOST_VARIANCE);
            x[k] = log(fmin(fmax(p->matrix->at[i][i], LEAST_VARIANCE), MOST_VARIANCE));
            is_variance[k] = true;
        }
        if (p->parameter) {
            const kg_role_facts *role = &kg_roles[p->parameter->role];
            x[k] = role->link(p->parameter->value);
            lower[k] = fmax(x[k] - guess->reach, role->link(role->least));
            upper[k] = fmin(x[k] + guess->reach,
                            role->link(p->parameter->role == KG_RATIO ? 1 : role->most));
            k++;
        }
    }
    return k;
}

static krigo_status climb_in(climb *c, kg_arena *arena, size_t *evaluations) {
    const size_t most =
        KG_MAX_PARAMETERS + (KG_MAX_STRUCTURES + 1) * kg_triangle(KRIGO_MAX_VARIABLES);
    double *x = KG_NEW(arena, double, most), *lower = KG_NEW(arena, double, most);
    double *upper = KG_NEW(arena, double, most);
    bool *is_variance = KG_NEW(arena, bool, most);
    c->pseudo.values = KG_NEW(arena, double, c->task->data.count);
    c->pseudo.variances = KG_NEW(arena, double, c->task->data.count);
    KG_TRY(kg_allocated(c->context, arena));
    const size_t p = c->count = start_of(&c->guess, x, lower, upper, is_variance);
    if (p == 0) {
        return KRIGO_OK;
    }
    const kg_objective objective = {
        p, lower, upper, is_variance, 0.02, MOST_EVALUATIONS, evaluate, is_hopeless, c};
    KG_TRY(kg_maximise(c->context, &objective, x, &c->guess.ending, evaluations));
    kg_iterate end = {x, 0, KG_NEW(arena, double, p), KG_NEW(arena, double, (p * p))};
    KG_TRY(kg_allocated(c->context, arena));
    KG_TRY(evaluate(c, &end));
    c->guess.penalised = c->last;
    return KRIGO_OK;
}

krigo_status kg_joint_climb(krigo_context *context, kg_joint_task *task, double rival,
                            kg_joint_guess *guess) {
    kg_arena scratch = {0};
    climb c = {.context = context, .task = task, .guess = *guess, .rival = rival};
    const krigo_status status = climb_in(&c, &scratch, &task->evaluations);
    kg_arena_free(&scratch);
    *guess = c.guess;
    return status;
}

krigo_status kg_joint_score(krigo_context *context, const kg_joint_task *task, double *value) {
    kg_arena scratch = {0};
    kg_likelihood likelihood = {0};
    const krigo_status status = likelihood_of(context, &scratch, task, &task->problem->system,
                                              &(kg_pseudo){0}, &likelihood);
    kg_arena_free(&scratch);
    *value = likelihood.value;
    return status;
}

krigo_status kg_joint_task_plan(krigo_context *context, kg_arena *arena,
                                const krigo_engine_options *options, const kg_joint_guess *like,
                                kg_joint_task *task) {
    const kg_problem *problem = task->problem;
    const size_t n = problem->system.points.count;
    kg_system system = problem->system;
    if (like) {
        kg_joint_guess guess = *like;
        const size_t m = guess.lmc.variables;
        for (kg_among *b = guess.lmc.b; b < guess.lmc.b + guess.lmc.count; b++) {
            for (size_t k = 0; b->open && k < m * m; k++) {
                const size_t i = k / m, j = k % m;
                b->at[i][j] =
                    i == j ? b->at[i][i] : PLANNED_CORRELATION * sqrt(b->at[i][i] * b->at[j][j]);
            }
        }
        KG_TRY(system_of(context, arena, problem, &guess, &system));
    }
    kg_fit_engines engines;
    KG_TRY(kg_engines_for_fit(context, &system, problem->data || (like && n > EXACT_READINGS),
                              options, &engines));
    task->engine = engines.whole;
    KG_TRY(kg_detrend(context, arena, n, &problem->z, &task->data));
    const kg_effort effort = {.neighbors = options->neighbors, .columns = &task->data.z};
    KG_TRY(task->engine->plan(context, arena, &system, &effort, &task->plan));
    return problem->data && !task->engine->exact
               ? kg_pattern_new(context, arena, &system, options->neighbors, &task->pattern)
               : KRIGO_OK;
}
