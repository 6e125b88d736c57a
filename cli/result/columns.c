#include "result/columns.h"

#include "base/part.h"
#include "input/variables.h"
#include "io/csv_writer.h"

#include <math.h>
#include <string.h>

const cli_option_group cli_column_options = {
    "More columns",
    (const cli_option[]){
        {"--above", "T[,T...]", CLI_TEXT,
         "Add the probability of exceeding T; one for all variables, or one for each."},
        {"--quantiles", "P[,P...]", CLI_TEXT,
         "Add these quantiles: 0.05,0.5 gives q0.05 and q0.5."},
        {0}}};

static void add(cli_columns *columns, const char *name, double **slot) {
    columns->names[columns->count] = name;
    columns->slots[columns->count++] = slot;
}

static krigo_status add_quantiles(cli_job *job, cli_columns *columns) {
    const char **items = NULL;
    const size_t count = cli_list(job, "--quantiles", &items);
    if (count > CLI_MOST_QUANTILES) {
        return CLI_INVALID(job, "--quantiles takes up to %d levels, not %zu.", CLI_MOST_QUANTILES,
                           count);
    }
    double *levels = CLI_NEW(job, double, count);
    double **quantiles = CLI_NEW(job, double *, count);
    for (size_t q = 0; q < count; q++) {
        if (!krigo_parse_plain(items[q], &levels[q]) || !(levels[q] > 0 && levels[q] < 1)) {
            return CLI_INVALID(
                job, "--quantiles takes levels between 0 and 1, as in 0.05,0.95, not '%s'.",
                cli_excerpt(job, items[q]));
        }
        for (size_t earlier = 0; earlier < q; earlier++) {
            if (levels[earlier] == levels[q]) {
                return CLI_INVALID(job, "--quantiles has %s twice. Give it once.", items[q]);
            }
        }
        add(columns, cli_format(job, "q%s", cli_shortest(levels[q]).text), &quantiles[q]);
    }
    columns->predictions.quantile_count = count;
    columns->predictions.levels = levels;
    columns->predictions.quantiles = quantiles;
    return KRIGO_OK;
}

static void add_for_zones(const cli_job *job, cli_columns *columns) {
    krigo_predictions *p = &columns->predictions;
    add(columns, "area", &columns->area);
    add(columns, "mean", &p->mean);
    add(columns, "sd", &p->sd);
    add(columns, "lower", &p->lower);
    add(columns, "upper", &p->upper);
    add(columns, "total", &columns->totals[0]);
    add(columns, "total_lower", &columns->totals[1]);
    add(columns, "total_upper", &columns->totals[2]);
    if (cli_given(job, "--above")) {
        add(columns, "above", &p->above);
        add(columns, "area_above", &columns->areas_above[0]);
        add(columns, "area_above_lower", &columns->areas_above[1]);
        add(columns, "area_above_upper", &columns->areas_above[2]);
    }
}

static void fill_for_zones(const cli_zones *zones, const krigo_sites *sites, cli_columns *columns) {
    const krigo_predictions *p = &columns->predictions;
    const double *const means[] = {p->mean, p->lower, p->upper};
    const double *const shares[] = {p->share_above, p->share_lower, p->share_upper};
    for (size_t i = 0; zones && i < sites->count; i++) {
        columns->area[i] = cli_zone_area(zones, sites, i);
        for (size_t k = 0; k < 3; k++) {
            columns->totals[k][i] = columns->area[i] * means[k][i];
            if (shares[k]) {
                columns->areas_above[k][i] = columns->area[i] * shares[k][i];
            }
        }
    }
}

static krigo_status read_limits(cli_job *job, size_t variables, double *limits) {
    const char **items = NULL;
    const size_t count = cli_list(job, "--above", &items);
    bool sound = count == 1 || count == variables;
    for (size_t v = 0; sound && v < variables; v++) {
        sound = krigo_parse_plain(items[v % count], &limits[v]);
    }
    return sound || !cli_given(job, "--above")
               ? KRIGO_OK
               : CLI_INVALID(
                     job,
                     "--above takes a number%s, not '%s'. A decimal mark is a point, as in 0.5.",
                     variables > 1 ? ", or one for each column of --value" : "",
                     cli_excerpt(job, cli_text(job, "--above")));
}

krigo_status cli_columns_choose(cli_job *job, const cli_model *model,
                                const krigo_readings *readings, cli_columns *columns) {
    krigo_predictions *p = &columns->predictions;
    p->of = cli_quantity(job);
    CLI_TRY(read_limits(job, cli_variable_count(&model->spec), columns->limits));
    p->threshold = columns->limits[0];
    if (cli_given(job, "--zones")) {
        add_for_zones(job, columns);
        return add_quantiles(job, columns);
    }
    add(columns, "mean", &p->mean);
    add(columns, "sd", &p->sd);
    add(columns, "sd_obs", &p->sd_obs);
    if (!krigo_model_is_normal(model->model) || readings->other_ends) {
        add(columns, "median", &p->median);
        add(columns, "lower", &p->lower);
        add(columns, "upper", &p->upper);
    }
    if (cli_given(job, "--above")) {
        add(columns, "above", &p->above);
    }
    return add_quantiles(job, columns);
}

void cli_columns_reserve(cli_job *job, size_t rows, cli_columns *columns) {
    for (size_t j = 0; j < columns->count; j++) {
        columns->values[j] = CLI_RESERVE(job, *columns->slots[j], rows);
    }
    if (columns->areas_above[0]) {
        CLI_RESERVE(job, columns->predictions.share_above, rows);
        CLI_RESERVE(job, columns->predictions.share_lower, rows);
        CLI_RESERVE(job, columns->predictions.share_upper, rows);
    }
}

krigo_status cli_column_set_choose(cli_job *job, const cli_model *model,
                                   const krigo_readings *readings, cli_column_set *set) {
    const size_t m = cli_variable_count(&model->spec);
    *set = (cli_column_set){.variables = model->spec.variable_count,
                            .each = CLI_NEW(job, cli_columns, m)};
    for (size_t v = 0; v < m; v++) {
        CLI_TRY(cli_columns_choose(job, model, readings, &set->each[v]));
        set->each[v].predictions.threshold = set->each->limits[v];
    }
    set->count = m * set->each->count;
    set->names = cli_name_by_variable(job, &model->spec, set->each->names, set->each->count);
    set->values = CLI_NEW(job, const double *, set->count);
    return KRIGO_OK;
}

krigo_status cli_column_set_predict(cli_job *job, cli_column_set *set,
                                    const krigo_posterior *posterior, const cli_targets *all,
                                    krigo_sites targets, krigo_tally *tally) {
    targets.variables = set->variables ? CLI_RESERVE(job, set->tags, targets.count) : NULL;
    for (size_t v = 0; v < cli_max(set->variables, 1); v++) {
        cli_columns *own = &set->each[v];
        cli_columns_reserve(job, targets.count, own);
        memcpy(set->values + v * own->count, own->values, own->count * sizeof *set->values);
        for (size_t i = 0; set->variables && i < targets.count; i++) {
            set->tags[i] = v;
        }
        own->predictions.block = all->block;
        own->predictions.regions = cli_regions_at(job, all, &targets);
        CLI_TRY(targets.count
                    ? CLI_PART(job->context, NULL, 1 / (double)(cli_max(set->variables, 1) - v),
                               krigo_predict(job->context, posterior, &targets, &own->predictions,
                                             tally))
                    : KRIGO_OK);
        fill_for_zones(all->zones, &targets, own);
    }
    return KRIGO_OK;
}

void cli_put_roundoff(cli_job *job, double mean, double variance) {
    cli_put(job, "roundoff",
            isnan(mean) ? json_null()
                        : json_pack("{s:o, s:o}", "mean", cli_json_number(mean), "variance",
                                    cli_json_number(variance)));
}

void cli_put_tally(cli_job *job, krigo_engine engine, const krigo_tally *tally) {
    cli_put_roundoff(job, tally->roundoff_mean, tally->roundoff_variance);
    if (engine != KRIGO_ENGINE_EXACT || tally->blocks || tally->propagated) {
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
