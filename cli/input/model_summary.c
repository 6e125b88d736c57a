/* A model as the summaries and the model file show it. */
#include "input/model.h"

#include "frame/command.h"
#include "io/csv_writer.h"
#include "io/output.h"
#include "io/rounding.h"

#include <math.h>

enum { MOST_TERMS_SHOWN = 12 };

static void say_noise(cli_job *job, const krigo_model *model) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    cli_put(job, "noise_sd",
            spec->noise == KRIGO_NOISE_SD ? cli_json_number(spec->noise_sd) : json_null());
    if (spec->noise == KRIGO_NOISE_SD) {
        cli_say(job, "Noise", "%s %s%s", spec->family == KRIGO_FAMILY_STUDENT ? "scale" : "sd",
                cli_shown_parameter(model, spec->noise_sd).text,
                spec->noise_sd != 0                 ? ""
                : krigo_family_counts(spec->family) ? " (beyond that of counting)"
                                                    : " (exact readings)");
    } else if (spec->noise == KRIGO_NOISE_PER_SITE) {
        cli_say(job, "Noise", "sd %s%s",
                spec->noise_name ? "from column " : "given with the readings",
                spec->noise_name ? spec->noise_name : "");
    } else if (spec->noise == KRIGO_NOISE_MATRIX) {
        cli_say(job, "Noise", "a given covariance matrix");
    }
}

static void say_family(cli_job *job, const krigo_model *model) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    const krigo_family family =
        spec->family == KRIGO_FAMILY_CHOOSE ? KRIGO_FAMILY_GAUSSIAN : spec->family;
    const bool counts = krigo_family_counts(family);
    cli_put(job, "family", cli_json_text(krigo_family_name(family)));
    cli_put(job, "min", spec->has_min ? cli_json_number(spec->min) : json_null());
    cli_put(job, "max", spec->has_max ? cli_json_number(spec->max) : json_null());
    if (family != KRIGO_FAMILY_GAUSSIAN) {
        cli_say(job, "Family", "%s%s%s%s", krigo_family_name(family),
                krigo_model_chose_family(model) ? ", chosen" : "",
                counts ? ": kernel, noise and mean are those of " : "",
                counts ? krigo_scale_of(spec) : "");
    }
    if (spec->has_min) {
        cli_say(job, "Minimum", "%s%s", cli_shortest(spec->min).text,
                krigo_model_chose_min(model) ? ", chosen" : "");
    }
    if (spec->has_max) {
        cli_say(job, "Maximum", "%s", cli_shortest(spec->max).text);
    }
}

static void say_mean(cli_job *job, const krigo_model_spec *spec) {
    const char *mean = spec->mean == KRIGO_MEAN_KNOWN
                           ? cli_format(job, "known, %s", cli_shortest(spec->known_mean).text)
                       : spec->mean == KRIGO_MEAN_LINEAR ? "unknown, linear in the coordinates"
                                                         : "an unknown constant";
    cli_say(job, "Mean", "%s%s%s", mean, spec->covariate_count ? ", plus terms in " : "",
            cli_join(job, spec->covariate_names, spec->covariate_count));
}

/* Characters, not bytes. */
static int width_of(const char *text) {
    int width = 0;
    for (; *text; text++) {
        width += ((unsigned char)*text & 0xC0U) != 0x80U;
    }
    return width;
}

/* A table in aligned columns, with `label` beside its first row. Each row has three cells. */
static void say_table(cli_job *job, const char *label, const char *const *cells, size_t rows) {
    int widths[2] = {0};
    for (size_t i = 0; i < 2 * rows; i++) {
        const int width = width_of(cells[3 * (i / 2) + i % 2]);
        widths[i % 2] = width > widths[i % 2] ? width : widths[i % 2];
    }
    for (const char *const *row = cells; row < cells + 3 * rows; row += 3) {
        const int gap = widths[0] - width_of(row[0]) + widths[1] - width_of(row[1]);
        cli_say(job, row == cells ? label : "", "%s  %*s%s  %s", row[0], gap, "", row[1], row[2]);
    }
}

/* People get only those that were fitted, since the kernel's line has the rest. */
static void say_parameters(cli_job *job, const krigo_model *model) {
    size_t count = 0;
    const krigo_parameter *parameters = krigo_model_parameters(model, &count);
    const char **cells = CLI_NEW(job, const char *, 3 * count);
    json_t *list = json_array();
    size_t rows = 0;
    for (size_t i = 0; i < count; i++) {
        const krigo_parameter *p = &parameters[i];
        list = cli_json_append(list, json_pack("{sosososo}", "name", cli_json_text(p->name),
                                               "value", cli_json_number(p->value), "lower",
                                               cli_json_number(p->lower), "upper",
                                               cli_json_number(p->upper)));
        if (!isnan(p->lower)) {
            const cli_estimate shown = cli_shown_estimate(p);
            const char **row = cells + 3 * rows++;
            row[0] = p->name;
            row[1] = cli_format(job, "%s", shown.value.text);
            row[2] = cli_format(job, "(%s to %s)", shown.lower.text, shown.upper.text);
        }
    }
    cli_put(job, "parameters", list);
    say_table(job, "Fitted (95% limits)", cells, rows);
}

static void say_trend(cli_job *job, const krigo_context *estimated) {
    size_t count = 0;
    const krigo_coefficient *terms = krigo_trend(estimated, &count);
    const char *cells[3 * MOST_TERMS_SHOWN];
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        const krigo_coefficient *term = &terms[i];
        list = cli_json_append(list, json_pack("{sososo}", "name", cli_json_text(term->name),
                                               "value", cli_json_number(term->value), "sd",
                                               cli_json_number(term->sd)));
        if (i < MOST_TERMS_SHOWN) {
            cells[3 * i] = term->name;
            cells[3 * i + 1] = cli_format(job, "%s", cli_shown(term->value, term->sd).text);
            cells[3 * i + 2] = cli_format(job, "± %s", cli_shown(term->sd, term->sd).text);
        }
    }
    cli_put(job, "trend", list);
    say_table(job, "Trend (and sd)", cells, cli_min(count, MOST_TERMS_SHOWN));
    if (count > MOST_TERMS_SHOWN) {
        cli_say(job, "", "and %zu more, which --json lists", count - MOST_TERMS_SHOWN);
    }
}

void cli_say_trend(cli_job *job) { say_trend(job, job->context); }

static void release_context(void *context) { krigo_context_free(context); }

void cli_say_trend_of(cli_job *job, const krigo_model *model, const krigo_readings *readings,
                      const krigo_engine_options *engine) {
    krigo_context *aside =
        krigo_context_new(&(krigo_settings){.threads = job->threads,
                                            .seed = cli_count(job, "--seed", 0),
                                            .tolerance = cli_number(job, "--tolerance", 0)});
    if (!aside) {
        cli_out_of_memory(job);
    }
    cli_defer(job, release_context, aside);
    krigo_posterior *posterior = NULL;
    if (krigo_posterior_new(aside, model, readings, engine, &posterior) == KRIGO_OK) {
        say_trend(job, aside);
    }
    krigo_posterior_free(posterior);
}

/* With several variables, `noise_sd` and `transform` are lists. */
static void say_variables(cli_job *job, const krigo_model *model) {
    json_t *names = json_array(), *sds = json_array(), *transforms = json_array();
    for (size_t v = 0; krigo_model_variable(model, v); v++) {
        const krigo_model *own = krigo_model_variable(model, v);
        const krigo_model_spec *spec = krigo_model_describe(own);
        const char *transform = krigo_transform_name(spec->transform % KRIGO_TRANSFORM_CHOOSE);
        names = cli_json_append(names, cli_json_text(spec->value_name));
        sds = cli_json_append(sds, cli_json_number(spec->noise_sd));
        transforms = cli_json_append(transforms, cli_json_text(transform));
        cli_say(job, v ? "" : "Variables", "%s: transform %s%s, noise sd %s", spec->value_name,
                transform, krigo_model_chose_transform(own) ? " (chosen)" : "",
                cli_shown_parameter(model, spec->noise_sd).text);
    }
    cli_put(job, "variables", names);
    cli_put(job, "noise_sd", sds);
    cli_put(job, "transform", transforms);
}

void cli_say_model(cli_job *job, const krigo_model *model) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    cli_put(job, "kernel", cli_json_text(spec->kernel));
    char *kernel = CLI_NEW(job, char, cli_shown_kernel(spec->kernel, model, NULL) + 1);
    cli_shown_kernel(spec->kernel, model, kernel);
    cli_say(job, "Kernel", "%s%s", spec->kernel ? kernel : "none",
            spec->geometry != KRIGO_SPHERE ? ""
            : spec->dimensions == 2        ? " on the sphere, lengths in km"
                                           : " on the sphere, where lengths are in km");
    if (spec->time) {
        const bool days = spec->time == KRIGO_TIME_DAYS;
        cli_put(job, "time", cli_json_text(days ? "days" : "numbers"));
        cli_say(job, "Time", "%s",
                days ? "dates, with lags in days" : "numbers, in their own unit");
    }
    cli_put(job, "unit", cli_json_text(spec->unit_name));
    if (spec->unit_name) {
        cli_say(job, "Unit of length", "%s", spec->unit_name);
    }
    cli_put(job, "transform",
            cli_json_text(krigo_transform_name(spec->transform == KRIGO_TRANSFORM_CHOOSE
                                                   ? KRIGO_TRANSFORM_NONE
                                                   : spec->transform)));
    say_family(job, model);
    if (spec->variable_count) {
        say_variables(job, model);
    } else {
        say_noise(job, model);
    }
    if (job->command->known_mean && job->command->known_mean(job)) {
        cli_say(job, "Mean", "taken as known");
    } else if (!krigo_model_is_learned(model)) {
        say_mean(job, spec);
    }
    if (!spec->variable_count && krigo_scale_of(spec) && !krigo_family_counts(spec->family)) {
        cli_say(job, "Transform", "%s%s: kernel, noise and mean are those of %s",
                krigo_transform_name(spec->transform),
                krigo_model_chose_transform(model) ? ", chosen" : "", krigo_scale_of(spec));
    }
    cli_put(job, "members", json_integer((json_int_t)krigo_model_members(model)));
    cli_put(job, "spread_varies", json_boolean(krigo_model_spread_varies(model)));
    say_parameters(job, model);
}

void cli_say_engine(cli_job *job, krigo_engine engine) {
    cli_put(job, "engine", cli_json_text(krigo_engine_name(engine)));
    cli_say(job, "Engine", "%s", krigo_engine_name(engine));
}

krigo_status cli_require_model_ending(cli_job *job) {
    return cli_require_ending(job, job->result, ".json", ".json");
}

krigo_status cli_model_write(cli_job *job, const krigo_model *model) {
    char *json = NULL;
    CLI_TRY(krigo_model_to_json(job->context, model, &json));
    fputs(json, job->result->stream);
    krigo_free(json);
    return KRIGO_OK;
}
