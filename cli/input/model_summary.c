/* A model as the summaries and the model file show it. */
#include "input/model.h"

#include "frame/command.h"
#include "io/csv_writer.h"
#include "io/output.h"

static void say_noise(cli_job *job, const krigo_model_spec *spec) {
    cli_put(job, "noise_sd",
            spec->noise == KRIGO_NOISE_SD ? cli_json_number(spec->noise_sd) : json_null());
    if (spec->noise == KRIGO_NOISE_SD) {
        cli_say(job, "Noise", "sd %s%s", cli_shortest(spec->noise_sd).text,
                spec->noise_sd == 0 ? " (exact readings)" : "");
    } else if (spec->noise == KRIGO_NOISE_PER_SITE) {
        cli_say(job, "Noise", "sd %s%s",
                spec->noise_name ? "from column " : "given with the readings",
                spec->noise_name ? spec->noise_name : "");
    } else if (spec->noise == KRIGO_NOISE_MATRIX) {
        cli_say(job, "Noise", "a given covariance matrix");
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

void cli_say_model(cli_job *job, const krigo_model *model) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    cli_put(job, "kernel", cli_json_text(spec->kernel));
    cli_say(job, "Kernel", "%s%s", spec->kernel ? spec->kernel : "to be chosen",
            spec->geometry == KRIGO_SPHERE ? " on the sphere, lengths in km" : "");
    say_noise(job, spec);
    if (job->command->known_mean && job->command->known_mean(job)) {
        cli_say(job, "Mean", "taken as known");
    } else if (!krigo_model_is_learned(model)) {
        say_mean(job, spec);
    }
    if (spec->transform == KRIGO_TRANSFORM_LOG) {
        cli_say(job, "Transform", "log: kernel, noise and mean are those of the logarithm");
    }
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
