#include "io/rounding.h"
#include "report/page.h"

#include <stdlib.h>
#include <string.h>

static void write_names(FILE *body, const char *const *names, size_t count) {
    for (size_t k = 0; names && k < count; k++) {
        html(body, "%s<code>%s</code>", k ? ", " : "", names[k]);
    }
}

static void write_noise(FILE *body, const krigo_model *model) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    html(body, "<dt>Noise</dt><dd>");
    if (spec->noise == KRIGO_NOISE_SD && spec->noise_sd > 0) {
        html(body, "Independent errors with a %s of %s.",
             spec->family == KRIGO_FAMILY_STUDENT ? "scale" : "standard deviation",
             cli_shown_parameter(model, spec->noise_sd).text);
    } else if (spec->noise == KRIGO_NOISE_SD) {
        html(body, "None%s.",
             krigo_family_counts(spec->family) ? " beyond that of counting"
                                               : ": the readings are exact");
    } else if (spec->noise == KRIGO_NOISE_PER_SITE) {
        html(body, "Independent errors, each with its own standard deviation. ");
        write_names(body, &spec->noise_name, spec->noise_name != NULL);
    } else {
        html(body, "%s",
             spec->noise == KRIGO_NOISE_MATRIX ? "Correlated errors, from a given matrix."
                                               : "Not stated.");
    }
    html(body, "</dd>\n");
}

static void write_mean(FILE *body, const krigo_model *model) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    html(body, "<dt>Mean</dt><dd>");
    if (krigo_model_is_learned(model)) {
        html(body, "Learned at the pilot sites, and kriged between them");
    } else if (spec->mean == KRIGO_MEAN_KNOWN) {
        html(body, "Known to be %.10g", spec->known_mean);
    } else {
        html(body, "An unknown %s",
             spec->mean == KRIGO_MEAN_LINEAR ? "linear trend in the coordinates" : "constant");
    }
    if (spec->covariate_count > 0) {
        html(body, ", plus a trend in ");
        write_names(body, spec->covariate_names, spec->covariate_count);
    }
    html(body, ".</dd>\n");
}

static void write_transform(FILE *body, const krigo_model *model) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    const krigo_transform transform = spec->transform;
    if (!krigo_scale_of(spec) || krigo_family_counts(spec->family)) {
        return;
    }
    html(body, "<dt>Transform</dt><dd><code>%s</code>, %s. The model is of ",
         krigo_transform_name(transform),
         krigo_model_chose_transform(model) ? "which krigo chose because it suits the readings"
                                            : "as stated");
    size_t count = 0;
    const krigo_parameter *parameters = krigo_model_parameters(model, &count);
    double power = NAN;
    for (size_t i = 0; i < count; i++) {
        power = strcmp(parameters[i].name, "boxcox.power") == 0 ? parameters[i].value : power;
    }
    if (fabs(power) < 0.005) {
        html(body, "the logarithm of the values, which is the power 0");
    } else {
        html(body,
             isnan(power) ? "%s"
                          : "%s, here %.2f: a power of 1 changes nothing, 0.5 is the square root "
                            "and 0 the logarithm",
             krigo_scale_of(spec), power);
    }
    if (!isnan(power)) {
        html(body,
             ". It is scaled to match the data's units near their geometric mean, but only there");
    }
    html(body, ". Kernel, noise and mean are on that scale.</dd>\n");
}

static void write_family(FILE *body, const krigo_model *model) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    const char *origin = krigo_model_chose_family(model) ? "which krigo chose" : "as stated";
    if (krigo_family_counts(spec->family)) {
        html(body,
             "<dt>Family</dt><dd><code>%s</code>, %s. Results are the %s, and kernel, noise and "
             "mean "
             "are those of %s.</dd>\n",
             krigo_family_name(spec->family), origin,
             spec->family == KRIGO_FAMILY_BINOMIAL ? "probability" : "rate", krigo_scale_of(spec));
    } else if (spec->family == KRIGO_FAMILY_STUDENT) {
        html(
            body,
            "<dt>Family</dt><dd><code>student</code>, %s. A reading far from its neighbours counts "
            "for little.</dd>\n",
            origin);
    }
    if (spec->has_min) {
        html(body, "<dt>Minimum</dt><dd>%.10g, %s.</dd>\n", spec->min,
             krigo_model_chose_min(model) ? "which krigo chose because many readings are 0"
                                          : "as stated");
    }
    if (spec->has_max) {
        html(body, "<dt>Maximum</dt><dd>%.10g, as stated.</dd>\n", spec->max);
    }
}

static void write_uncertainty(FILE *body, const krigo_model *model, model_use use) {
    if (krigo_model_members(model) > 1) {
        html(body,
             "<dt>Averaging</dt><dd>The readings leave the model in doubt, so predictions are a "
             "weighted average over %zu plausible models. This section shows the best%s.</dd>\n",
             krigo_model_members(model), use == USES_ALL ? "" : ", and this page uses it alone");
    }
    if (krigo_model_spread_varies(model)) {
        html(body,
             "<dt>Spread</dt><dd>It varies from place to place: intervals are wider where the "
             "readings nearby are harder to predict, and narrower where they are easier.%s</dd>\n",
             use == USES_ALL ? "" : " This page takes it as even.");
    }
}

static const char *meaning_of(const char *parameter) {
    static const char *const meanings[][2] = {
        {".variance", "the variance of this part (its sill)"},
        {".length", "the scale over which values stay alike"},
        {".time_length", "the same in time"},
        {".ratio", "the shortest length over the longest"},
        {".azimuth", "the longest's direction, in degrees from north"},
        {".dip", "its slope downward, in degrees"},
        {".period", "the length of a cycle"},
        {".nu", "the field's smoothness"},
        {".sd", "error, and variation finer than the sampling"},
        {".power", "the transform's power"},
        {".df", "degrees of freedom: fewer mean wilder readings"},
        {".size", "the smaller, the more the counts scatter"}};
    const char *role = strchr(parameter, '.');
    for (size_t k = 0; role && k < sizeof meanings / sizeof *meanings; k++) {
        if (strncmp(role, meanings[k][0], strlen(meanings[k][0])) == 0) {
            return meanings[k][1];
        }
    }
    return "";
}

static void write_parameters(FILE *body, const krigo_model *model) {
    size_t count = 0;
    const krigo_parameter *parameters = krigo_model_parameters(model, &count);
    bool any = false;
    for (size_t i = 0; i < count; i++) {
        const krigo_parameter *p = &parameters[i];
        if (isnan(p->lower)) {
            continue;
        }
        if (!any) {
            html(body, "<div class=\"table\"><table class=\"parameters\">\n<tr><th>Fitted "
                       "parameter<th>Value<th>95%% limits<th class=\"text\">What it is\n");
        }
        const cli_estimate shown = cli_shown_estimate(p);
        html(body, "<tr><td><code>%s</code><td>%s<td>%s to %s<td class=\"text\">%s\n", p->name,
             shown.value.text, shown.lower.text, shown.upper.text, meaning_of(p->name));
        any = true;
    }
    if (any) {
        html(body, "</table></div>\n");
    }
}

void page_trend(report_page *page, const krigo_context *estimated) {
    FILE *out = page_part(page, PART_MODEL);
    size_t count = 0;
    const krigo_coefficient *terms = krigo_trend(estimated, &count);
    if (count == 0) {
        return;
    }
    html(out, "<div class=\"table\"><table id=\"trend\">\n<tr><th>Term of the "
              "trend<th>Value<th>Standard deviation\n");
    for (size_t i = 0; i < count; i++) {
        html(out, "<tr><td><code>%s</code><td>%s<td>%s\n", terms[i].name,
             cli_shown(terms[i].value, terms[i].sd).text, cli_shown(terms[i].sd, terms[i].sd).text);
    }
    html(out, "</table></div>\n");
}

void page_kernel(report_page *page, const char *kernel, const krigo_model *model) {
    char *shown = page_allocate(page, cli_shown_kernel(kernel, model, NULL) + 1, 1);
    if (shown) {
        cli_shown_kernel(kernel, model, shown);
        html(page->body, "<code>%s</code>", shown);
    }
    free(shown);
}

static void write_variables(FILE *body, const krigo_model *model) {
    html(body, "<dt>Variables</dt><dd>");
    for (size_t v = 0; krigo_model_variable(model, v); v++) {
        const krigo_model_spec *own = krigo_model_describe(krigo_model_variable(model, v));
        html(body, "<code>%s</code>: the model is of %s, with a noise sd of %s.<br>",
             own->value_name, krigo_scale_of(own) ? krigo_scale_of(own) : "the values as they are",
             cli_shown_parameter(model, own->noise_sd).text);
    }
    html(body, "</dd>\n");
}

void page_model(report_page *page, const krigo_model *model, model_use use) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    FILE *before = page_turn(page, PART_MODEL), *body = page->body;
    html(body, "<h2>The model</h2>\n<dl class=\"facts\">\n");
    if (spec->variable_count) {
        write_variables(body, model);
    } else {
        if (spec->value_name) {
            html(body, "<dt>Quantity</dt><dd><code>%s</code></dd>\n", spec->value_name);
        }
        write_family(body, model);
        write_transform(body, model);
    }
    html(body, "<dt>Coordinates</dt><dd>");
    write_names(body, spec->coordinate_names, spec->dimensions);
    html(body, "%s", spec->coordinate_names ? ". " : "");
    if (spec->geometry == KRIGO_SPHERE) {
        html(body, "Distances are chords of the globe, in km%s.</dd>\n",
             spec->dimensions > 2 ? "; further axes keep their units" : "");
    } else {
        html(body, "Distances are straight lines, in their unit%s%s.</dd>\n",
             spec->unit_name ? ", the " : "s", spec->unit_name ? spec->unit_name : "");
    }
    html(body, "<dt>Kernel</dt><dd>");
    page_kernel(page, spec->kernel ? spec->kernel : "not stated", model);
    html(body, "</dd>\n");
    if (!spec->variable_count) {
        write_noise(body, model);
    }
    if (use != USES_BEST_COVARIANCE) {
        write_mean(body, model);
    }
    write_uncertainty(body, model, use);
    html(body, "</dl>\n");
    write_parameters(body, model);
    if (spec->variable_count) {
        page_correlations(page, model);
    }
    page->body = before;
}

void report_add_model(report_page *report, const krigo_model *model) {
    if (report) {
        page_model(report, model, USES_BEST);
    }
}
