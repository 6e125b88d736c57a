/* The search starts from the plainest candidate, an isotropic exponential, which is hard to beat on
 * real data, and leaves it only on strong evidence. Anisotropy must earn its parameters by the
 * likelihood, as in Schwarz's criterion. A smoother kernel must be likelier and also predict
 * held-out readings better: the likelihood alone leans too smooth, and the error alone is noisy. */
#include "fit/choose.h"

#include "base/text.h"
#include "fit/starts.h"

typedef enum { ISOTROPIC, ROTATED, PER_AXIS } shape;

typedef struct {
    kg_family family;
    shape shape;
    bool long_term; /* plus an exponential of the same shape */
    bool nugget;
} form;

typedef struct {
    form form;
    kg_fitted fit; /* its log_likelihood is −∞ if it could not be fitted */
    double error;
    bool usable; /* fitted, and within reach of the engine for all the readings */
} candidate;

typedef struct {
    krigo_context *context;
    const kg_contest *contest;
    candidate best;
    candidate rival;
    size_t evaluations;
    char errors[512];  /* the list of those measured */
    double shape_gain; /* in log-likelihood, over isotropy */
    bool tested_shape;
} chooser;

enum { READINGS_A_PARAMETER = 8, LONG_TERM_READINGS = 1000 };

/* A rise in log-likelihood that counts as strong evidence (Kass and Raftery 1995). */
#define STRONG_EVIDENCE 3.0

/* The Gaussian kernel is fragile, and a second term costly: each must win by a margin. */
#define GAUSSIAN_MARGIN 0.9
#define LONG_TERM_MARGIN 0.995

/* Axes whose extents differ by more than this may well be in different units. */
#define UNLIKE_EXTENTS 4.0

static void append_term(kg_family family, shape s, size_t dimensions, char *text, size_t size) {
    kg_append(text, size, "%s%s", text[0] ? " + " : "", kg_family_name(family));
    if (s == ROTATED) {
        kg_append(text, size, "(ratio=fit, azimuth=fit)");
    }
    for (size_t axis = 0; s == PER_AXIS && axis < dimensions; axis++) {
        kg_append(text, size, "%sfit%s", axis ? "," : "(length=[",
                  axis + 1 < dimensions ? "" : "])");
    }
}

static krigo_status parse_form(const chooser *c, form f, kg_kernel *kernel) {
    const krigo_model_spec *spec = c->contest->spec;
    char text[128 + 8 * KRIGO_MAX_DIMENSIONS] = "";
    append_term(f.family, f.shape, spec->dimensions, text, sizeof text);
    if (f.long_term) {
        append_term(KG_EXPONENTIAL, f.shape, spec->dimensions, text, sizeof text);
    }
    if (f.nugget) {
        append_term(KG_NUGGET, ISOTROPIC, spec->dimensions, text, sizeof text);
    }
    return kg_kernel_parse_for(c->context, text, spec, kernel);
}

static void copy_term(const kg_kernel *from, const kg_term *source, kg_kernel *to,
                      const kg_term *term) {
    to->parameters[term->variance].value = from->parameters[source->variance].value;
    for (size_t axis = 0; axis < term->length_count; axis++) {
        to->parameters[(size_t)term->length + axis].value =
            from->parameters[(size_t)source->length + axis % source->length_count].value;
    }
    if (term->ratio >= 0) {
        const bool rotated = source->ratio >= 0;
        to->parameters[term->ratio].value = rotated ? from->parameters[source->ratio].value : 1;
        to->parameters[term->azimuth].value = rotated ? from->parameters[source->azimuth].value : 0;
    }
}

/* Gives the guess's terms the values of their like in `known`; a new long term is made longer. */
static void inherit(const candidate *known, const kg_survey *survey, kg_parameters *guess) {
    const kg_kernel *from = &known->fit.guess.kernel;
    kg_kernel *to = &guess->kernel;
    guess->noise.value = known->fit.guess.noise.value;
    for (size_t t = 0; t < to->term_count; t++) {
        const kg_term *term = &to->terms[t];
        const bool nugget = term->family == KG_NUGGET;
        const size_t like = nugget ? from->term_count - 1 : known->form.long_term ? t : 0;
        copy_term(from, &from->terms[like], to, term);
        if (t == 1 && !nugget && !known->form.long_term) {
            to->parameters[term->variance].value = survey->variance / 2;
            to->parameters[to->terms[0].variance].value /= 2;
            for (size_t axis = 0; axis < term->length_count; axis++) {
                to->parameters[(size_t)term->length + axis].value *= 10;
                to->parameters[(size_t)to->terms[0].length + axis].value /= 2;
            }
        }
    }
}

/* Whether the engine for all the readings can represent the guess, and at a finite cost. */
static krigo_status ask_engine(const chooser *c, const kg_parameters *guess, bool *able,
                               bool *usable) {
    const kg_engine *engine = c->contest->whole->engine;
    kg_arena scratch = {0};
    kg_system system;
    const krigo_status status =
        kg_task_system(c->context, &scratch, c->contest->whole, guess, &system);
    *able = status == KRIGO_OK && !engine->objection(&system);
    *usable = *able && isfinite(engine->cost(&system, 0));
    kg_arena_free(&scratch);
    return status;
}

/* The rival takes the lead if it is `better`; but being usable counts before that. */
static bool judge(chooser *c, bool better) {
    const bool wins = c->rival.usable == c->best.usable ? better : c->rival.usable;
    if (wins) {
        c->best = c->rival;
    }
    return wins;
}

/* Fits the form as c->rival: from the best so far if `warm`, else from starts of its own. */
static krigo_status enter(chooser *c, form f, bool warm) {
    const kg_fit_task *sample = c->contest->sample;
    candidate *rival = &c->rival;
    *rival = (candidate){.form = f, .fit.log_likelihood = -INFINITY, .error = INFINITY};
    kg_kernel kernel;
    bool able = false;
    bool usable = false;
    KG_TRY(parse_form(c, f, &kernel));
    kg_start(sample, NULL, &kernel, 0, &rival->fit.guess);
    KG_TRY(ask_engine(c, &rival->fit.guess, &able, &usable));
    if (!able) {
        return KRIGO_OK;
    }
    warm = warm && isfinite(c->best.fit.log_likelihood);
    if (warm) {
        inherit(&c->best, sample->survey, &rival->fit.guess);
    }
    const krigo_status status = warm ? kg_climb(c->context, sample, &rival->fit)
                                     : kg_search_widely(c->context, sample, &kernel, &rival->fit);
    c->evaluations += rival->fit.evaluations;
    if (status == KRIGO_UNRELIABLE) {
        rival->fit.log_likelihood = -INFINITY;
        return KRIGO_OK;
    }
    KG_TRY(status);
    return ask_engine(c, &rival->fit.guess, &able, &rival->usable);
}

static krigo_status measure(chooser *c, candidate *entry) {
    const kg_contest *contest = c->contest;
    if (!isfinite(entry->fit.log_likelihood)) {
        return KRIGO_OK;
    }
    KG_TRY(contest->gaps.count ? kg_trials_error(c->context, contest->whole, &contest->gaps,
                                                 &entry->fit.guess, &entry->error)
                               : kg_leave_one_out_error(c->context, contest->sample,
                                                        &entry->fit.guess, &entry->error));
    if (isfinite(entry->error)) {
        kg_append(c->errors, sizeof c->errors, "%s%s%s %.4g", c->errors[0] ? ", " : "",
                  kg_family_name(entry->form.family), entry->form.long_term ? " + exponential" : "",
                  entry->error);
    }
    return KRIGO_OK;
}

/* The rise in log-likelihood that `extra` parameters must bring. Among many readings any flaw in a
 * model is significant, so it must also amount to something for each reading. */
static double price(const chooser *c, size_t extra) {
    const double n = (double)c->contest->sample->data.count;
    return fmax(STRONG_EVIDENCE + 0.5 * (double)extra * log(n), 1e-3 * n);
}

static bool has_unlike_extents(const kg_survey *survey) {
    return fmax(survey->extent[0], survey->extent[1]) >
           UNLIKE_EXTENTS * fmin(survey->extent[0], survey->extent[1]);
}

static krigo_status choose_shape(chooser *c) {
    const kg_survey *survey = c->contest->sample->survey;
    const size_t dimensions = c->contest->spec->dimensions;
    if (c->contest->spec->geometry == KRIGO_SPHERE || dimensions == 1 ||
        survey->count < READINGS_A_PARAMETER * (dimensions + 1) ||
        c->best.form.shape != ISOTROPIC || !isfinite(c->best.fit.log_likelihood)) {
        return KRIGO_OK;
    }
    const double isotropic = c->best.fit.log_likelihood;
    double best_margin = 0;
    for (shape s = ROTATED; s <= PER_AXIS; s++) {
        if (s == ROTATED ? dimensions != 2 : dimensions == 2 && !has_unlike_extents(survey)) {
            continue;
        }
        form f = c->best.form;
        f.shape = s;
        KG_TRY(enter(c, f, s == ROTATED));
        const double gain = c->rival.fit.log_likelihood - isotropic;
        const double margin = gain - price(c, s == ROTATED ? 2 : dimensions - 1);
        if (margin > best_margin && judge(c, true)) {
            best_margin = margin;
            c->shape_gain = gain;
        }
    }
    c->tested_shape = true;
    return KRIGO_OK;
}

/* Up the orders, while each is likelier than the best and has under `margin` times its error. */
static krigo_status choose_family(chooser *c) {
    static const kg_family families[] = {KG_MATERN32, KG_MATERN52, KG_GAUSSIAN};
    const bool many = !c->contest->sample->engine->exact;
    /* Where each reading has a twin, all errors lie far below the least noise and tell nothing. */
    const double negligible =
        sqrt(c->contest->whole->noise_floor * c->contest->whole->survey->variance) / 10;
    for (size_t i = 0; i < KG_COUNT(families); i++) {
        form f = c->best.form;
        f.family = families[i];
        KG_TRY(enter(c, f, many || f.shape != ISOTROPIC));
        KG_TRY(measure(c, &c->rival));
        const double margin = f.family == KG_GAUSSIAN ? GAUSSIAN_MARGIN : 1;
        const double gain = c->rival.fit.log_likelihood - c->best.fit.log_likelihood;
        const bool predicts = c->rival.error <= fmax(margin * c->best.error, negligible);
        if (!judge(c, gain > STRONG_EVIDENCE && predicts) && c->best.usable) {
            break;
        }
    }
    return KRIGO_OK;
}

static krigo_status try_long_term(chooser *c) {
    if (c->contest->sample->data.count < LONG_TERM_READINGS || c->contest->spec->dimensions > 3) {
        return KRIGO_OK;
    }
    form f = c->best.form;
    f.family = f.family == KG_EXPONENTIAL ? KG_MATERN32 : f.family;
    f.long_term = true;
    KG_TRY(enter(c, f, true));
    const size_t extra =
        c->rival.fit.guess.kernel.parameter_count - c->best.fit.guess.kernel.parameter_count;
    if (c->rival.fit.log_likelihood - c->best.fit.log_likelihood > price(c, extra)) {
        KG_TRY(measure(c, &c->rival));
    }
    judge(c, c->rival.error < LONG_TERM_MARGIN * c->best.error);
    return KRIGO_OK;
}

/* A stated noise may not cover all small-scale variation, so candidates have had a nugget. */
static krigo_status try_without_nugget(chooser *c) {
    form f = c->best.form;
    f.nugget = false;
    KG_TRY(enter(c, f, true));
    if (c->rival.fit.log_likelihood > c->best.fit.log_likelihood - 1 &&
        c->rival.fit.ending != KG_BLOCKED) {
        c->best = c->rival;
    }
    return KRIGO_OK;
}

static krigo_status hold_contest(chooser *c) {
    const kg_contest *contest = c->contest;
    const bool nugget = !contest->sample->noise_is_free && !contest->whole->engine->has_basis;
    KG_TRY(enter(c, (form){.family = KG_EXPONENTIAL, .nugget = nugget}, false));
    c->best = c->rival;
    KG_TRY(choose_shape(c));
    KG_TRY(measure(c, &c->best));
    KG_TRY(choose_family(c));
    if (!isfinite(c->best.fit.log_likelihood)) {
        return KG_REFUSE(c->context, KRIGO_UNRELIABLE, KG_VALIDITY,
                         "No kernel could be fitted to these readings. Let the noise be fitted "
                         "too, or state a larger one.");
    }
    if (c->best.form.family !=
        KG_EXPONENTIAL) { /* a smooth field shows its axes to a smooth kernel */
        const double error = c->best.error;
        KG_TRY(choose_shape(c));
        c->best.error = error;
    }
    KG_TRY(try_long_term(c));
    return nugget ? try_without_nugget(c) : KRIGO_OK;
}

static void explain(const chooser *c) {
    const kg_trials *gaps = &c->contest->gaps;
    const form *f = &c->best.form;
    kg_note(c->context, "kernel_chosen",
            "No kernel was stated, and %s%s was chosen: a smoother or richer one is taken only if "
            "it is clearly likelier and also predicts better.",
            kg_family_name(f->family), f->long_term ? " + exponential" : "");
    if (c->errors[0] && gaps->count) {
        kg_note(
            c->context, "choice_errors_in_gaps",
            "The rms errors inside gaps like the targets', on average %.3g from any reading: %s.",
            gaps->depth, c->errors);
    } else if (c->errors[0]) {
        kg_note(c->context, "choice_errors_left_out", "The rms errors with each site left out: %s.",
                c->errors);
    }
    if (f->shape != ISOTROPIC) {
        kg_note(c->context, "anisotropy_kept", "%s is kept: it raises the log-likelihood by %.1f.",
                f->shape == ROTATED ? "Anisotropy" : "A length for each axis", c->shape_gain);
    } else if (c->tested_shape) {
        kg_note(c->context, "anisotropy_not_shown", "The readings do not show anisotropy clearly.");
    }
    if (c->contest->whole->engine->has_basis) {
        kg_note(c->context, "rough_kernels_passed_over",
                "Kernels too rough for the %s engine are passed over.",
                krigo_engine_name(c->contest->whole->engine->id));
    }
    if (f->nugget) {
        kg_note(c->context, "nugget_included",
                "A nugget is included, since the stated noise alone does not suit the readings.");
    }
}

krigo_status kg_choose_kernel(krigo_context *context, const kg_contest *contest, kg_fitted *fit) {
    chooser c = {.context = context, .contest = contest};
    KG_TRY(hold_contest(&c));
    explain(&c);
    *fit = c.best.fit;
    fit->evaluations = c.evaluations;
    return KRIGO_OK;
}
