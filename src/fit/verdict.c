#include "fit/verdict.h"

#include "base/text.h"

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
        return "The field does not level off within the readings' extent, which hardly affects "
               "predictions among them.";
    }
    if (parameter->role == KG_NU && upper) {
        return "The gaussian kernel is smoother still.";
    }
    return "The readings do not determine it.";
}

static bool is_idle_axis(const kg_fitted *fit, size_t p) {
    const kg_kernel *kernel = &fit->guess.kernel;
    const kg_parameter *parameter = &kernel->parameters[p];
    return fit->limit[p] > 0 && parameter->role == KG_LENGTH &&
           kg_own_lengths(kernel, &kernel->terms[parameter->term]);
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
    if (fit->guess.shape.free && fit->limit[kernel->parameter_count + 1]) {
        const bool upper = fit->limit[kernel->parameter_count + 1] > 0;
        kg_note(context, "parameter_at_limit", "%s is at its %s limit, %g%s.",
                task->response->shape_name, upper ? "upper" : "lower", fit->guess.shape.value,
                upper ? ": the readings show no need of this family" : "");
    }
    if (kg_noise_is_at_floor(fit)) {
        kg_note(context, "noise_at_floor",
                "The noise sd is at its lower limit, %.3g, which keeps the system solvable: the "
                "readings show no noise.",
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

void kg_report_search(krigo_context *context, const kg_fit_task *task, const kg_fitted *fit,
                      bool has_repeats) {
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
    if (task->noise_is_free && !has_repeats && has_free_nugget(&fit->guess.kernel)) {
        kg_note(context, "nugget_and_noise_fitted",
                "Both the nugget and the noise were fitted, and there are no repeated readings at "
                "one site to tell them apart. State one of the two.");
    }
    if (freedom <= count) {
        kg_note(
            context, "too_few_readings",
            "%zu readings cannot determine %zu parameter%s, so the result rests on weak priors. "
            "Take more readings, or state what you know of the kernel and the noise.",
            task->data.count, count, kg_plural(count));
    }
    kg_note(context, "fitted",
            "Fitted %zu parameter%s by %s with the %s engine; the log-likelihood is %.2f.", count,
            kg_plural(count), task->method == KRIGO_ML ? "ML" : "REML",
            krigo_engine_name(task->engine->id), fit->log_likelihood);
}

static void note_shares(krigo_context *context, const kg_contest *contest) {
    char families[160] = "";
    for (int option = 0; option < KG_FAMILIES; option++) {
        const double share = kg_option_share(contest, KG_FAMILY, option);
        if (share >= 0.005) {
            kg_append(families, sizeof families, "%s %.0f%%, ",
                      kg_family_name(kg_family_of((kg_form){.option[KG_FAMILY] = option})),
                      100 * share);
        }
    }
    kg_note(
        context, "kernel_chosen",
        "No kernel was stated, so candidates were weighed by the evidence: %sanisotropy %.0f%%, "
        "a second scale %.0f%%.",
        families, 100 * (1 - kg_option_share(contest, KG_SHAPE, KG_ISOTROPIC)),
        100 * (1 - kg_option_share(contest, KG_SECOND_TERM, KG_ONE_TERM)));
}

static void note_parts_in_time(krigo_context *context, kg_form form) {
    static const char *const names[KG_CHOICES] = {
        [KG_SECOND_TERM] = "weather of a second scale",
        [KG_WITH_SITES] = "a lasting field, each station's offset, its drift",
        [KG_WITH_LASTING] = "a lasting field",
        [KG_WITH_DAY] = "a daily cycle",
        [KG_WITH_YEAR] = "a yearly cycle"};
    char parts[256] = "";
    for (kg_choice choice = 0; choice < KG_CHOICES; choice++) {
        if (names[choice] && form.option[choice]) {
            kg_append(parts, sizeof parts, ", %s", names[choice]);
        }
    }
    kg_note(context, "parts_in_time", "In time the best has these parts: weather%s.", parts);
}

void kg_report_contest(krigo_context *context, const kg_contest *contest) {
    const kg_menu *menu = &contest->menu;
    const kg_fit_task *whole = &contest->best->scale->whole;
    if (menu->stated) {
        return;
    }
    note_shares(context, contest);
    if (menu->spec->time) {
        note_parts_in_time(context, contest->best->form);
    }
    if (contest->gaps.count) {
        kg_note(context, "choice_errors_in_gaps",
                "Their errors inside gaps like the targets', on average %.3g from any reading, "
                "count too.",
                contest->gaps.depth);
    }
    if (whole->engine->has_basis) {
        kg_note(context, "rough_kernels_passed_over",
                "Kernels too rough for the %s engine are passed over.",
                krigo_engine_name(whole->engine->id));
    }
    if (contest->best->form.option[KG_WITH_NUGGET]) {
        kg_note(context, "nugget_included", "A nugget is included, since %s.",
                whole->noise_is_free ? "repeats at a site agree better than the nearest sites do"
                                     : "the stated noise alone does not suit the readings");
    }
    if (contest->transformed && menu->spec->transform == KRIGO_TRANSFORM_CHOOSE) {
        kg_note(
            context, "transform_chosen",
            "The evidence is %.0f%% for modelling a power of the values, which allows no negative "
            "result; --transform none would take them as they are.",
            100 * (1 - kg_option_share(contest, KG_POWER, 0)));
    }
}
