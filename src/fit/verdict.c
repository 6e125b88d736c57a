#include "fit/verdict.h"

#include "base/text.h"
#include "fit/holdout.h"
#include "numeric/dense.h"

enum { READINGS_A_PARAMETER = 5 };

/* A term with less than this share of the readings' variance has vanished. */
#define NEGLIGIBLE_SHARE 1e-5

static kg_label term_name(const kg_kernel *kernel, size_t term) {
    kg_label label = {""};
    kg_append(label.text, sizeof label.text, "the %s term",
              kg_family_name(kernel->terms[term].family));
    if (kernel->term_count > 1) {
        kg_append(label.text, sizeof label.text, " (number %zu)", term + 1);
    }
    return label;
}

static const char *meaning_of_limit(const kg_kernel *kernel, const kg_parameter *parameter,
                                    bool upper) {
    const kg_term *term = &kernel->terms[parameter->term];
    if (parameter->role == KG_LENGTH && term->family != KG_PERIODIC) {
        if (!upper) {
            return "The readings are too far apart to show this term's correlation.";
        }
        return "The field does not level off within the readings' extent. Predictions among "
               "them are hardly affected, but a trend or covariates may suit it better.";
    }
    if (parameter->role == KG_NU && upper) {
        return "The gaussian kernel is smoother still.";
    }
    return "The readings do not determine it, so state it if you know it.";
}

static bool is_idle_axis(const kg_fitted *fit, size_t p) {
    const kg_kernel *kernel = &fit->guess.kernel;
    const kg_parameter *parameter = &kernel->parameters[p];
    return fit->limit[p] > 0 && parameter->role == KG_LENGTH &&
           kernel->terms[parameter->term].length_count > 1;
}

static void report_idle_axes(krigo_context *context, const kg_fitted *fit, size_t t) {
    const kg_term *term = &fit->guess.kernel.terms[t];
    kg_axes idle = 0;
    size_t count = 0;
    for (size_t p = (size_t)term->length; p < (size_t)term->length + term->length_count; p++) {
        idle |= is_idle_axis(fit, p) ? fit->guess.kernel.parameters[p].axes : 0;
        count += is_idle_axis(fit, p);
    }
    char axes[512] = "";
    kg_append_coordinates(&fit->guess.kernel, idle, axes, sizeof axes);
    kg_note(context, "axis_irrelevant",
            "The length of %s is at its upper limit for coordinate%s %s, along which the field "
            "hardly changes.",
            term_name(&fit->guess.kernel, t).text, kg_plural(count), axes);
}

static void report_limits(krigo_context *context, const kg_fit_task *task, const kg_fitted *fit) {
    const kg_kernel *kernel = &fit->guess.kernel;
    const double noise = task->noise_is_free ? fit->guess.noise.value * fit->guess.noise.value : 0;
    const double total = fmin(kg_kernel_variance(kernel) + noise, task->survey->variance);
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        const kg_parameter *parameter = &kernel->parameters[p];
        const kg_term *term = &kernel->terms[parameter->term];
        const kg_label name = term_name(kernel, parameter->term);
        const bool vanished =
            kg_product_variance(kernel, parameter->term) < NEGLIGIBLE_SHARE * total;
        if (term->family == KG_NUGGET && fit->limit[p] < 0) {
            kg_note(context, "nugget_at_floor",
                    "The nugget is at its lower limit, %.3g, which keeps the system solvable: the "
                    "readings show no sign of one.",
                    parameter->value);
        } else if (parameter->free && parameter->role == KG_VARIANCE &&
                   (vanished || fit->limit[p] < 0)) {
            kg_note(context, "variance_at_floor",
                    "The variance of %s is at its lower limit: the readings show no sign of it.",
                    name.text);
        } else if (is_idle_axis(fit, p) && !vanished) {
            report_idle_axes(context, fit, parameter->term);
        } else if (fit->limit[p] && !vanished) {
            /* Ratio and azimuth share their coordinates, whose limits all mean a small ratio. */
            const bool turned = parameter->role >= KG_RATIO;
            const kg_parameter *shown = turned ? &kernel->parameters[term->ratio] : parameter;
            const bool upper = turned ? shown->value == 1 : fit->limit[p] > 0;
            kg_note(context, "parameter_at_limit", "The %s of %s is at its %s limit, %.4g. %s",
                    kg_role_name(shown->role), name.text, upper ? "upper" : "lower", shown->value,
                    meaning_of_limit(kernel, shown, upper));
        }
    }
    if (kg_noise_is_at_floor(fit)) {
        kg_note(context, "noise_at_floor",
                "The noise sd is at its lower limit, %.3g, which keeps the system solvable: the "
                "readings show no noise. If you know it, or they are exact, state it.",
                fit->guess.noise.value);
    }
}

static bool has_free_nugget(const kg_kernel *kernel) {
    for (size_t t = 0; t < kernel->term_count; t++) {
        if (kg_product_is_nugget(kernel, kg_product_start(kernel, t)) &&
            kernel->parameters[kernel->terms[t].variance].free) {
            return true;
        }
    }
    return false;
}

void kg_report_search(krigo_context *context, const kg_fit_task *task, const kg_fitted *fit) {
    const size_t count = kg_free_row_count(&fit->guess);
    const size_t freedom = task->data.count - (task->data.z.width - 1);
    if (fit->ending == KG_BLOCKED) {
        kg_note(context, "fit_stopped_singular",
                "The fit stopped short of the maximum, at the limit beyond which the readings' "
                "covariance is too nearly singular to factor. Let the noise be fitted, state a "
                "larger one, or use a rougher kernel.");
    } else if (fit->ending != KG_CONVERGED) {
        kg_note(context, "fit_not_converged",
                "The fit did not converge: the likelihood could still rise. State some "
                "parameters, or use a simpler kernel.");
    }
    report_limits(context, task, fit);
    if (task->noise_is_free && has_free_nugget(&fit->guess.kernel)) {
        kg_note(context, "nugget_and_noise_fitted",
                "Both the nugget and the noise were fitted. Only repeated readings at one site "
                "tell them apart; without those, state one of the two.");
    }
    if (freedom < READINGS_A_PARAMETER * count) {
        kg_note(context, "too_few_readings",
                "%zu readings are too few to fit %zu parameter%s well, and the sd does not allow "
                "for that. State what you know of the kernel and the noise.",
                task->data.count, count, kg_plural(count));
    }
    kg_note(context, "fitted",
            "Fitted %zu parameter%s by %s with the %s engine; the log-likelihood is %.8g.", count,
            kg_plural(count), task->method == KRIGO_ML ? "ML" : "REML",
            krigo_engine_name(task->engine->id), fit->log_likelihood);
}

krigo_status kg_report_skill(krigo_context *context, const kg_fit_task *task,
                             const kg_parameters *guess) {
    const size_t terms = task->data.z.width - 1;
    const double n = (double)task->data.count;
    const double *y = task->data.z.values + terms * task->data.count;
    const double plain = kg_norm(task->data.count, y) * sqrt(n) / (n - (double)terms);
    double error = 0;
    KG_TRY(kg_leave_one_out_error(context, task, guess, &error));
    if (!isfinite(error) || !(plain > 0)) {
        return KRIGO_OK;
    }
    /* A fit to pure noise still seems to explain a few readings' worth of the variance. */
    const bool better = pow(error / plain, 2) < 1 - fmin(0.01 + 4 / n, 0.25);
    const char *baseline = terms > 1 ? "the trend alone" : "the mean";
    if (better) {
        kg_note(context, "fit_has_skill",
                "A reading left out is predicted with an rms error of %.4g, against %.4g from %s.",
                error, plain, baseline);
    } else {
        kg_note(context, "fit_lacks_skill",
                "The model predicts little or no better than %s: a reading left out has an rms "
                "error of %.4g, against %.4g. Check the coordinates and look for outliers; the "
                "readings may be too far apart to map this field.",
                baseline, error, plain);
    }
    return KRIGO_OK;
}
