#include "fit/structures.h"

/* Two structures of one family start at least so far apart in length. */
#define APART 4.0

/* A variable starts with at least this share of its variance in each structure of a stated kernel,
 * and with this share of its weakest part in one that only others have shown. */
#define LEAST_SHARE 0.05
#define UNSEEN_SHARE 0.5

/* In the logarithm of a length. Few stations hardly bound that of a lasting field; its start was
 * found under a prior, so it stays near. */
#define REACH 7.0
#define REACH_IN_TIME 1.5

typedef struct {
    kg_kernel shape;
    double variances[KRIGO_MAX_VARIABLES]; /* 0 for one that has not shown it */
} structure;

/* The product of a variable's own kernel that has the largest variance, or with `second` the next.
 * It has no terms if there is none. */
static kg_kernel shape_of(const kg_kernel *kernel, bool second) {
    size_t best[2] = {SIZE_MAX, SIZE_MAX};
    for (size_t t = 0; t < kernel->term_count; t = kg_product_end(kernel, t)) {
        const double variance = kg_product_variance(kernel, t);
        if (kernel->terms[t].length < 0) {
            continue;
        }
        if (best[0] == SIZE_MAX || variance > kg_product_variance(kernel, best[0])) {
            best[1] = best[0];
            best[0] = t;
        } else if (best[1] == SIZE_MAX || variance > kg_product_variance(kernel, best[1])) {
            best[1] = t;
        }
    }
    return best[second] == SIZE_MAX ? (kg_kernel){0} : kg_product_alone(kernel, best[second]);
}

static double log_length(const kg_kernel *shape) {
    return log(shape->parameters[shape->terms->length].value);
}

static double unlikeness(const kg_kernel *a, const kg_kernel *b) {
    return fabs(log_length(a) - log_length(b)) +
           (a->terms->family != b->terms->family) * log(APART) / 2;
}

/* The first variable's own second shape; or another's that is least like its first. */
static kg_kernel second_shape(const kg_own_fits *f, const kg_kernel *first) {
    kg_kernel best = shape_of(f->own[0]->kernel, true);
    if (best.term_count) {
        return best;
    }
    best = *first;
    for (size_t v = 1; v < f->count; v++) {
        const kg_kernel other = shape_of(f->own[v]->kernel, false);
        best =
            other.term_count && unlikeness(&other, first) > unlikeness(&best, first) ? other : best;
    }
    const double factor = unlikeness(&best, first) < log(APART)
                              ? exp(log_length(first) - log_length(&best)) / APART
                              : 1;
    for (size_t p = 0; p < best.parameter_count; p++) {
        best.parameters[p].value *= best.parameters[p].role == KG_LENGTH ? factor : 1;
    }
    return best;
}

/* Each has an equal share of every variable's variance. */
static void list_in_space(const kg_own_fits *f, size_t count, structure *list) {
    for (size_t s = 0; s < count; s++) {
        list[s].shape = s ? second_shape(f, &list->shape) : shape_of(f->own[0]->kernel, false);
        for (size_t v = 0; v < f->count; v++) {
            list[s].variances[v] = kg_kernel_variance(f->own[v]->kernel) / (double)count;
        }
    }
}

/* How far apart the lengths of two products are; infinite unless they are the same kind of part. */
static double distance(const kg_kernel *a, const kg_kernel *b) {
    double sum = a->term_count == b->term_count ? 0 : INFINITY;
    for (size_t t = 0; t < kg_min(a->term_count, b->term_count); t++) {
        const kg_term *x = &a->terms[t], *y = &b->terms[t];
        const bool radial = x->family < KG_PERIODIC && y->family < KG_PERIODIC;
        if (x->axes != y->axes || (!radial && x->family != y->family) ||
            (x->period >= 0 && a->parameters[x->period].value != b->parameters[y->period].value)) {
            return INFINITY;
        }
        sum +=
            radial ? fabs(log(a->parameters[x->length].value / b->parameters[y->length].value)) : 0;
    }
    return sum;
}

/* Joins the likest structure that the variable has no part in yet, or else is a new one. */
static void enlist(const kg_kernel *part, size_t v, size_t most, structure *list, size_t *count) {
    size_t best = *count;
    double nearest = INFINITY;
    for (size_t s = 0; s < *count; s++) {
        const double own = list[s].variances[v] > 0 ? INFINITY : distance(&list[s].shape, part);
        best = own < nearest ? s : best;
        nearest = fmin(own, nearest);
    }
    if (best == *count && *count < most) {
        list[(*count)++].shape = *part;
    }
    if (best < *count) {
        list[best].variances[v] = kg_kernel_variance(part);
    }
}

/* Every part that some variable has, in their order as far as there is room. A fitted noise stands
 * for a nugget. Returns their number. */
static size_t list_in_time(const kg_own_fits *f, structure *list) {
    size_t count = 0;
    double weakest[KRIGO_MAX_VARIABLES];
    for (size_t v = 0; v < f->count; v++) {
        const kg_kernel *kernel = f->own[v]->kernel;
        weakest[v] = INFINITY;
        for (size_t t = 0; t < kernel->term_count; t = kg_product_end(kernel, t)) {
            const kg_kernel part = kg_product_alone(kernel, t);
            weakest[v] = fmin(weakest[v], kg_kernel_variance(&part));
            if (!kg_product_is_nugget(kernel, t) || f->model->spec.noise != KRIGO_NOISE_FIT) {
                enlist(&part, v, kg_most_structures(f->count), list, &count);
            }
        }
    }
    for (size_t k = 0; k < count * f->count; k++) {
        double *variance = &list[k / f->count].variances[k % f->count];
        *variance = *variance > 0 ? *variance : UNSEEN_SHARE * weakest[k % f->count];
    }
    return count;
}

/* The structures' lengths are free. */
static krigo_status guess_default(krigo_context *context, kg_arena *arena, const kg_own_fits *f,
                                  size_t count, kg_coregional *lmc) {
    structure *list = KG_NEW(arena, structure, KG_MAX_STRUCTURES);
    KG_TRY(kg_allocated(context, arena));
    if (f->model->spec.time) {
        count = list_in_time(f, list);
    } else {
        list_in_space(f, count, list);
    }
    *lmc = (kg_coregional){.variables = f->count, .count = count};
    char text[KG_MAX_KERNEL_TEXT] = "";
    for (size_t s = 0; s < count; s++) {
        const char *own = kg_kernel_format(arena, &list[s].shape);
        KG_TRY(kg_allocated(context, arena));
        kg_append(text, sizeof text, "%s%s", s ? " + " : "", own);
        lmc->b[s].open = true;
        for (size_t v = 0; v < f->count; v++) {
            lmc->b[s].at[v][v] = list[s].variances[v];
        }
    }
    KG_TRY(kg_kernel_parse_for(context, text, &f->model->spec, &lmc->kernel));
    for (size_t p = 0; p < lmc->kernel.parameter_count; p++) {
        kg_parameter *parameter = &lmc->kernel.parameters[p];
        parameter->free = parameter->role == KG_LENGTH;
        parameter->value = parameter->role == KG_VARIANCE ? 1 : parameter->value;
    }
    return KRIGO_OK;
}

/* A stated kernel starts from the first variable's shape, and each one's own variances. */
static void guess_stated(const kg_own_fits *f, kg_coregional *lmc) {
    *lmc = f->model->variables->lmc;
    kg_kernel *kernel = &lmc->kernel;
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        kg_parameter *parameter = &kernel->parameters[p];
        parameter->value =
            parameter->free ? f->own[0]->kernel->parameters[p].value : parameter->value;
    }
    for (size_t s = 0, t = 0; s < lmc->count; s++, t = kg_product_end(kernel, t)) {
        for (size_t v = 0; lmc->b[s].open && v < f->count; v++) {
            const kg_kernel *own = f->own[v]->kernel;
            lmc->b[s].at[v][v] =
                fmax(kg_product_variance(own, t), LEAST_SHARE * kg_kernel_variance(own));
        }
    }
}

/* A noise that starts near 0 could not show its correlation. */
krigo_status kg_joint_start(krigo_context *context, kg_arena *arena, const kg_own_fits *fits,
                            size_t index, kg_joint_guess *guess) {
    const krigo_model_spec *spec = &fits->model->spec;
    *guess = (kg_joint_guess){.noise.open = spec->noise == KRIGO_NOISE_FIT,
                              .reach = spec->time && !spec->kernel ? REACH_IN_TIME : REACH};
    for (size_t v = 0; v < fits->count; v++) {
        const krigo_model *own = fits->own[v];
        guess->noise.at[v][v] =
            fmax(pow(own->spec.noise_sd, 2), 1e-4 * kg_kernel_variance(own->kernel));
    }
    if (!spec->kernel) {
        return guess_default(context, arena, fits, index + 1, &guess->lmc);
    }
    guess_stated(fits, &guess->lmc);
    return KRIGO_OK;
}
