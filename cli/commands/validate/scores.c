#include "commands/validate/scores.h"

#include "io/rounding.h"

#include <math.h>

static void free_context(void *context) { krigo_context_free(context); }

/* The verdict on the intervals names the `variable`, unless that is NULL. */
static krigo_scores judge(cli_job *job, const char *variable, size_t count,
                          const krigo_predictions *predicted, const bool *counted) {
    if (!variable) {
        return krigo_score_predictions(job->context, count, predicted, counted);
    }
    krigo_context *own = krigo_context_new(NULL);
    if (!own) {
        cli_out_of_memory(job);
    }
    cli_defer(job, free_context, own);
    const krigo_scores scores = krigo_score_predictions(own, count, predicted, counted);
    for (size_t f = 0; f < krigo_finding_count(own); f++) {
        const krigo_finding finding = krigo_finding_at(own, f);
        if (finding.statement_count > 0) {
            cli_note(job, finding.code, "For '%s': %s", cli_excerpt(job, variable),
                     finding.message);
        }
    }
    return scores;
}

/* Of the readings that are `counted`; NULL for all. */
static json_t *scores_of(cli_job *job, const char *variable, const krigo_model *model,
                         const krigo_readings *tested, const bool *counted,
                         const krigo_predictions *predicted, const char *scheme) {
    size_t count = 0;
    for (size_t i = 0; i < tested->sites.count; i++) {
        count += !counted || counted[i];
    }
    const char *name = variable ? cli_format(job, "%s: ", variable) : "";
    const krigo_scores s = judge(job, variable, tested->sites.count, predicted, counted);
    const bool presence = krigo_is_presence(model, tested);
    const double brier = presence ? krigo_score_chances(job->context, count, predicted) : NAN;
    json_t *scores = json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:o*}", "rmse", cli_json_number(s.rmse), "mae",
        cli_json_number(s.mae), "crps", cli_json_number(s.crps), "interval_score",
        cli_json_number(s.interval_score), "coverage95", cli_json_number(s.coverage95), "log_score",
        cli_json_number(s.log_score), "brier", presence ? cli_json_number(brier) : NULL);
    if (presence) {
        cli_say(job, "Chances", "Brier score %s, log score %.2f on %zu readings (%s)",
                cli_shown_score(brier, count).text, s.log_score, count, scheme);
        return scores;
    }
    cli_say(job, "Errors", "%sRMSE %s, MAE %s on %zu readings (%s)", name,
            cli_shown_score(s.rmse, count).text, cli_shown_score(s.mae, count).text, count, scheme);
    if (!isnan(s.crps)) {
        cli_say(job, "Intervals",
                "%sCRPS %s, log score %.2f, interval score %s; %.1f%% lie in their 95%% interval",
                name, cli_shown_score(s.crps, count).text, s.log_score,
                cli_shown_score(s.interval_score, count).text, 100 * s.coverage95);
    }
    return scores;
}

void cli_score(cli_job *job, const krigo_model *model, const krigo_readings *tested,
               const bool *counted, size_t only, const krigo_predictions *predicted,
               const char *scheme) {
    const krigo_model_spec *spec = krigo_model_describe(model);
    json_t *all = spec->variable_count
                      ? json_object()
                      : scores_of(job, NULL, model, tested, counted, predicted, scheme);
    cli_put(job, "scores", json_incref(all));
    cli_own_json(job, all);
    for (size_t v = 0; v < spec->variable_count; v++) {
        bool *own = CLI_NEW(job, bool, tested->sites.count), any = false;
        for (size_t i = 0; i < tested->sites.count; i++) {
            any |= own[i] = tested->sites.variables[i] == v && (!counted || counted[i]);
        }
        const char *name = spec->variable_names[v];
        if (any && (!only || only == v + 1) &&
            json_object_set_new_nocheck(
                all, name, scores_of(job, name, model, tested, own, predicted, scheme)) != 0) {
            cli_out_of_memory(job);
        }
    }
}

static const char *main_scores(cli_job *job, const json_t *scores, size_t count) {
    const json_t *brier = json_object_get(scores, "brier");
    const json_t *coverage = json_object_get(scores, "coverage95");
    const json_t *shown = brier ? brier : json_object_get(scores, "rmse");
    const double error = json_is_number(shown) ? json_number_value(shown) : NAN;
    return cli_format(
        job, "%s %s%s", brier ? "Brier score" : "RMSE", cli_shown_score(error, count).text,
        !brier && json_is_number(coverage) ? cli_format(job, "; %.1f%% lie in their 95%% interval",
                                                        100 * json_number_value(coverage))
                                           : "");
}

void cli_say_group_scores(cli_job *job, const krigo_model_spec *spec) {
    enum { MOST_SHOWN = 12 };
    const json_t *groups = json_object_get(job->keys, "groups");
    const char *label = "Scores";
    size_t scored = 0;
    for (size_t g = 0; g < json_array_size(groups); g++) {
        const json_t *group = json_array_get(groups, g);
        json_t *scores = json_object_get(group, "scores");
        if (!scores || scored++ >= MOST_SHOWN) {
            continue;
        }
        const char *name = cli_excerpt(job, json_string_value(json_object_get(group, "value")));
        const size_t count = (size_t)json_integer_value(json_object_get(group, "readings"));
        if (!spec->variable_count) {
            cli_say(job, label, "%s: %s", name, main_scores(job, scores, count));
            label = "";
            continue;
        }
        const char *variable = NULL;
        const json_t *own = NULL;
        json_object_foreach(scores, variable, own) {
            cli_say(job, label, "%s, %s: %s", name, variable, main_scores(job, own, count));
            label = "";
        }
    }
    if (scored > MOST_SHOWN) {
        cli_say(job, label, "--json has those of %zu more", scored - MOST_SHOWN);
    }
}
