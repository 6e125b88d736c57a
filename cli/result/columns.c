#include "result/columns.h"

#include <math.h>

void cli_columns_reserve(cli_job *job, const cli_model *model, size_t rows, cli_columns *columns) {
    krigo_predictions *p = &columns->predictions;
    const bool skewed = model->spec.transform != KRIGO_TRANSFORM_NONE;
    const struct {
        const char *name;
        double **values;
        bool wanted;
    } all[CLI_MOST_COLUMNS] = {{"mean", &p->mean, true},
                               {"sd", &p->sd, true},
                               {"sd_obs", &p->sd_obs, true},
                               {"median", &p->median, skewed},
                               {"lower", &p->lower, skewed},
                               {"upper", &p->upper, skewed},
                               {"above", &p->above, cli_given(job, "--above")}};
    p->threshold = cli_number(job, "--above", 0);
    columns->count = 0;
    for (size_t j = 0; j < CLI_MOST_COLUMNS; j++) {
        if (all[j].wanted) {
            columns->names[columns->count] = all[j].name;
            columns->values[columns->count++] = CLI_RESERVE(job, *all[j].values, rows);
        }
    }
}

void cli_put_roundoff(cli_job *job, double mean, double variance) {
    cli_put(job, "roundoff",
            isnan(mean) ? json_null()
                        : json_pack("{s:o, s:o}", "mean", cli_json_number(mean), "variance",
                                    cli_json_number(variance)));
}

void cli_put_tally(cli_job *job, krigo_engine engine, const krigo_tally *tally) {
    cli_put_roundoff(job, tally->roundoff_mean, tally->roundoff_variance);
    if (engine != KRIGO_ENGINE_EXACT || tally->blocks) {
        cli_put(job, "approximation",
                json_pack("{s:o, s:o, s:o, s:o}", "mean",
                          cli_json_number(tally->approximation_mean), "sd",
                          cli_json_number(tally->approximation_sd), "worst",
                          cli_json_number(tally->approximation_worst), "worst_sd",
                          cli_json_number(tally->approximation_worst_sd)));
    }
}

void cli_finish_tally(cli_job *job, const krigo_posterior *posterior, const krigo_tally *tally) {
    krigo_predict_finish(job->context, posterior, tally);
    cli_put_tally(job, krigo_posterior_engine(posterior), tally);
}
