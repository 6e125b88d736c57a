/* krigo place: where the next sensors should go. */
#include "commands/place/network.h"
#include "frame/command.h"
#include "io/output.h"
#include "report/report.h"
#include "result/picture.h"
#include "result/result.h"

#include <math.h>

/* The last two are there only under a budget and under --above. */
enum { ORDER, GAIN, VALUE, MEAN_SD, SPENT, ABOVE, COLUMNS };

static bool seeks_limit(const cli_job *job) { return cli_given(job, "--above"); }

static krigo_status check_decisions(cli_job *job) {
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--above", "--criterion", NULL}));
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--drop", "-k", "--evaluate", NULL}));
    if (seeks_limit(job)) {
        CLI_TRY(cli_require(job, "--existing", "the readings so far, with --value"));
    } else if (cli_given(job, "--of")) {
        CLI_TRY(cli_require(job, "--above", "the limit that --of is about"));
    }
    if (cli_given(job, "--drop") || cli_given(job, "--keep")) {
        CLI_TRY(cli_require(job, "--drop", "how many of the other sensors are to go"));
        CLI_TRY(cli_require(job, "--existing", "the sensors, some of which are to go"));
    }
    return KRIGO_OK;
}

static krigo_status read_options(cli_job *job, krigo_place_options *options) {
    const bool precise = cli_given(job, "--target-sd") || cli_given(job, "--drop");
    CLI_TRY(check_decisions(job));
    CLI_TRY(cli_at_most_one(job, (const char *[]){"-k", "--budget", "--target-sd", NULL}));
    CLI_TRY(cli_at_most_one(job, (const char *[]){"-k", "--target-sd", "--evaluate", NULL}));
    if (cli_given(job, "--budget") || cli_given(job, "--cost")) {
        CLI_TRY(cli_require(job, "--cost", "the candidates' column of costs"));
        CLI_TRY(cli_require(job, "--budget", "what the new sensors may cost together"));
    } else if (!precise && !cli_given(job, "--evaluate")) {
        CLI_TRY(cli_require(
            job, "-k",
            "the number of new sensors. Or give --budget, --target-sd, --evaluate or --drop"));
    }
    *options = (krigo_place_options){.count = cli_count(job, "-k", 0),
                                     .budget = cli_number(job, "--budget", 0),
                                     .target_sd = cli_number(job, "--target-sd", 0),
                                     .greedy = cli_choice(job, "--search", 0) == 1,
                                     .known_mean = cli_place_knows_mean(job),
                                     .failure = cli_number(job, "--failure", 0),
                                     .engine = cli_engine(job, NULL),
                                     .threshold = cli_number(job, "--above", 0),
                                     .of = cli_quantity(job),
                                     .drop = cli_count(job, "--drop", 0)};
    const krigo_criterion usual = krigo_default_criterion(options, seeks_limit(job));
    options->criterion = (krigo_criterion)cli_choice(job, "--criterion", (int)usual);
    return krigo_place_admit(job->context, options->count, 0, 0, 0);
}

/* Writes which columns the result has, and returns their number. */
static size_t pick_columns(const cli_job *job, size_t *picked) {
    size_t count = 0;
    for (size_t j = 0; j < COLUMNS; j++) {
        picked[count] = j;
        count += j == SPENT ? cli_given(job, "--cost") : j != ABOVE || seeks_limit(job);
    }
    return count;
}

/* Whether the result's rows are those of --existing, and not of the candidates. */
static bool lists_existing(const cli_job *job, const cli_network *network) {
    return cli_given(job, "--drop") && (network->existing.located || !network->table);
}

/* *result stays NULL for a picture. */
static krigo_status open_result(cli_job *job, const cli_network *network, cli_result **result) {
    const bool located = network->sites.dimensions > 0;
    if (cli_is_picture(job)) {
        return located ? KRIGO_OK
                       : CLI_INVALID(job, "The rows of a matrix have no places to draw. Let -o end "
                                          "in .csv, and give --report for a chart of the gains.");
    }
    const char *const all[COLUMNS] = {
        "order", cli_given(job, "--drop") ? "loss" : "gain", "value", "mean_sd", "spent", "above"};
    const char **names = CLI_NEW(job, const char *, COLUMNS);
    size_t picked[COLUMNS];
    const size_t count = pick_columns(job, picked);
    for (size_t j = 0; j < count; j++) {
        names[j] = all[picked[j]];
    }
    const cli_table *table =
        lists_existing(job, network) ? network->existing.table : network->table;
    const cli_result_layout layout = {.ids = !table || cli_id_column(job, table) == CLI_NO_COLUMN,
                                      .table = table,
                                      .model = located ? &network->model : NULL,
                                      .count = count,
                                      .names = names};
    return cli_result_open(job, &layout, result);
}

static size_t row_of(const cli_job *job, const cli_network *network, size_t site) {
    const cli_existing *existing = &network->existing;
    for (size_t i = 0; lists_existing(job, network) && i < existing->count; i++) {
        if (existing->sites[i] == site) {
            return existing->rows[i];
        }
    }
    return network->sites.rows[site];
}

static krigo_status write_sites(cli_job *job, const cli_network *network,
                                const krigo_design *design, cli_result *result) {
    const cli_site_list *sites = &network->sites;
    const size_t count = design->count;
    const size_t dimensions = sites->dimensions;
    double *numbers = CLI_NEW(job, double, (count + 1) * COLUMNS);
    double *coordinates = CLI_NEW(job, double, count *dimensions);
    size_t *rows = CLI_NEW(job, size_t, count);
    const char **ids = CLI_NEW(job, const char *, count);
    for (size_t i = 0; i < count; i++) {
        const krigo_step *step = &design->steps[i];
        const double row[COLUMNS] = {
            (double)(i + 1), design->dropped ? -step->gain : step->gain,
            step->value,     step->mean_sd,
            step->spent,     design->above ? design->above[step->site] : NAN};
        for (size_t j = 0; j < COLUMNS; j++) { /* no format of result has an infinity */
            numbers[i * COLUMNS + j] = isfinite(row[j]) ? row[j] : NAN;
        }
        for (size_t axis = 0; axis < dimensions; axis++) {
            coordinates[i * dimensions + axis] = sites->coordinates[step->site * dimensions + axis];
        }
        rows[i] = row_of(job, network, step->site);
        ids[i] = sites->ids[step->site];
    }
    const double *columns[COLUMNS];
    size_t picked[COLUMNS];
    for (size_t j = pick_columns(job, picked); j-- > 0;) {
        columns[j] = numbers + picked[j];
    }
    const cli_batch batch = {
        .sites = {.count = count, .dimensions = dimensions, .coordinates = coordinates},
        .rows = rows,
        .ids = ids};
    if (count > 0) {
        CLI_TRY(cli_result_write(job, result, &batch, columns, COLUMNS));
    }
    return cli_result_close(job, result);
}

/* For people: the sites by name, and the value. */
static void say_design(cli_job *job, const cli_network *network, krigo_criterion criterion,
                       const krigo_design *design) {
    const char **names = CLI_NEW(job, const char *, design->count);
    bool named = design->count > 0;
    for (size_t i = 0; i < design->count; i++) {
        const char *name = network->sites.names[design->steps[i].site];
        names[i] = name ? cli_excerpt(job, name) : NULL;
        named &= name != NULL;
    }
    if (named) {
        cli_say(job, design->dropped ? "To drop" : "New sites", "%s",
                cli_join(job, names, design->count));
    }
    const bool falls = criterion == KRIGO_MEAN_VARIANCE || criterion == KRIGO_DOUBT;
    const char *value = cli_format(job, "%.4g%s", design->value, falls ? "" : " nats");
    if (design->dropped || design->above) {
        value = cli_format(job, "%s, from %.4g today", value, design->value_before);
    }
    if (design->optimal || isnan(design->bound)) {
        cli_say(job, "Value", "%s%s", value, design->optimal ? "; no design does better" : "");
    } else {
        cli_say(job, "Value", "%s; no design gets %s %.4g", value, falls ? "below" : "above",
                design->bound);
    }
    const char *scale = network->network.models
                            ? krigo_scale_of(krigo_model_describe(network->network.models[0]))
                            : NULL;
    if (scale) {
        cli_say(job, "Scale", "%s of %s, not in the data's units",
                criterion == KRIGO_MUTUAL_INFORMATION || design->above ? "mean_sd is that"
                : design->dropped ? "loss, value and mean_sd are those"
                                  : "gain, value and mean_sd are those",
                scale);
    }
}

static void summarise(cli_job *job, const cli_network *network, krigo_criterion criterion,
                      const krigo_design *design) {
    json_t *ids = json_array();
    for (size_t i = 0; i < design->count; i++) {
        json_array_append_new(ids, cli_json_text(network->sites.ids[design->steps[i].site]));
    }
    cli_put(job, "sites", ids);
    cli_put(job, "criterion", cli_json_text(krigo_criterion_name(criterion)));
    cli_put(job, "value", cli_json_number(design->value));
    cli_put(job, "bound", cli_json_number(design->bound));
    cli_put(job, "share", cli_json_number(design->share));
    cli_put(job, "optimal", json_boolean(design->optimal));
    cli_put(job, "value_before", cli_json_number(design->value_before));
    cli_put(job, "mean_sd_before", cli_json_number(design->mean_sd_before));
    cli_put(job, "mean_sd", cli_json_number(design->mean_sd));
    cli_put(job, "next_gain", cli_json_number(design->next_gain));
    cli_put(job, "model_values",
            cli_json_vector(design->model_values, network->network.model_count));
    cli_put(job, "roundoff", json_pack("{so}", "value", cli_json_number(design->roundoff)));
    if (design->engine == KRIGO_ENGINE_VECCHIA || design->sampling_error > 0) {
        cli_put(job, "approximation",
                json_pack("{soso}", "value", cli_json_number(design->approximation), "sampling",
                          cli_json_number(design->sampling_error)));
    }
    if (design->above) {
        cli_put(job, "threshold", cli_json_number(design->threshold));
        cli_put(job, "of", cli_json_text(design->of_reading ? "reading" : "field"));
        cli_say_trend(job);
    }
    cli_say_engine(job, design->engine);
    say_design(job, network, criterion, design);
}

static void release_design(void *design) { krigo_design_free(design); }

static krigo_status run(cli_job *job) {
    krigo_place_options options;
    cli_network network;
    cli_result *result = NULL;
    krigo_design *design = NULL;
    CLI_TRY(read_options(job, &options));
    CLI_TRY(cli_network_read(job, &options, &network));
    CLI_TRY(cli_figure_read(
        job, &(cli_figure_subject){.spec = network.sites.dimensions ? &network.model.spec : NULL}));
    CLI_TRY(open_result(job, &network, &result));
    CLI_TRY(cli_network_complete(job, &network));
    options.evaluate = network.evaluate;
    options.evaluate_count = network.evaluate_count;
    CLI_TRY(krigo_place(job->context, &network.network, &options, &design));
    cli_defer(job, release_design, design);
    summarise(job, &network, options.criterion, design);
    report_add_placement(job->page, &network.network, &options, design, network.sites.ids,
                         &network.readings.readings);
    if (result) {
        return write_sites(job, &network, design, result);
    }
    return cli_picture_written(job, placement_write(&network.network, design, job->result->stream));
}

static const cli_option_group size_options = {
    "How many",
    (const cli_option[]){
        {"-k", "K", CLI_COUNT, "Exactly this many new sensors."},
        {"--cost", "COL", CLI_TEXT, "The candidates' column of costs."},
        {"--budget", "B", CLI_NONNEGATIVE, "The most that the new sensors may cost together."},
        {"--target-sd", "X", CLI_POSITIVE, "As few sensors as bring the mean sd down to this."},
        {"--evaluate", "SITES", CLI_INPUT, "Score this design instead of searching."},
        {"--drop", "K", CLI_COUNT,
         "Add none, but name the K existing sensors that are missed least. With --target-sd, as "
         "many up to K as leave the mean sd within it."},
        {"--keep", "ID[,ID...]", CLI_TEXT, "With --drop: sensors that must stay."},
        {0}}};

static const cli_option_group site_options = {
    "Where",
    (const cli_option[]){
        {"--candidates", "SITES", CLI_INPUT,
         "A table or GIS file of sites that may take a sensor."},
        {"--region", "POLYGONS", CLI_INPUT, "Or the centres of the cells inside these polygons."},
        {"--cell", "SIZE", CLI_POSITIVE, "The side of those cells, in the polygons' coordinates."},
        {"--covariance", "MATRIX", CLI_INPUT, "Or the rows of this matrix, in place of a model."},
        {"--existing", "SITES", CLI_INPUT, "Sensors in place already, by coordinates or by id."},
        {"--targets", "SITES", CLI_INPUT, "Sites that matter but cannot take a sensor."},
        {"--id", "COL", CLI_TEXT, "The column of the sites' names. Default: id."},
        {0}}};

static const cli_option_group aim_options = {
    "What is best",
    (const cli_option[]){
        {"--criterion", "mi|entropy|variance", CLI_CHOICE,
         "Mutual information with the other sites, entropy of the readings, or the field's mean "
         "variance. Default: mi, or variance with --target-sd or --drop."},
        {"--above", "T", CLI_NUMBER,
         "Or settle where the quantity exceeds T, given the readings in --existing."},
        {"--of", "field|reading", CLI_CHOICE,
         "What is to exceed T. Default: a reading if the noise was fitted; else the field."},
        {"--search", "improve|greedy", CLI_CHOICE,
         "Default: improve on greedy, and solve a small problem exactly."},
        {"--failure", "P", CLI_NONNEGATIVE, "The probability that a new sensor fails. Default: 0."},
        {"--known-mean", NULL, CLI_FLAG,
         "Leave the uncertainty of the model's trend out of the sds. Default: only where just a "
         "--kernel is given."},
        {0}}};

const cli_command cli_place_command = {
    .name = "place",
    .purpose = "Where the next sensors should go",
    .usage =
        "(-k K | --cost COL --budget B | --target-sd X | --evaluate SITES) (--candidates SITES "
        "| --region POLYGONS --cell SIZE | --covariance MATRIX) [--above T] [model]; or --drop K "
        "--existing SITES [model]",
    .about =
        "Chooses sites, and proves how near the design is to the best possible. Writes them in "
        "order, each with its gain, the criterion's value and the mean sd left. With --above it "
        "settles where a limit is exceeded, and with --drop it thins a network. Repeat --model, "
        "--kernel or --covariance for a design that serves several models. -o may end in .csv, "
        ".tsv, .geojson, .gpkg, .png, .pdf or .svg.",
    .example =
        "krigo place -k 10 --candidates wells.csv --model model.json\n"
        "krigo place -k 5 --model model.json --region area.geojson --cell 80 --existing "
        "soil.csv --criterion variance -o sites.geojson\n"
        "krigo place -k 8 --above 500 --existing soil.csv --value zinc --region area.geojson "
        "--cell 80 -o next.png\n"
        "krigo place --drop 3 --existing wells.csv --id well --model model.json --targets grid.csv",
    .groups = (const cli_option_group *const[]){&size_options, &site_options, &aim_options,
                                                &cli_data_options, &cli_reading_options,
                                                &cli_model_options, &cli_engine_options,
                                                &cli_plan_options, NULL},
    .repeatable = (const char *const[]){"--model", "--kernel", "--covariance", "--overlay", NULL},
    .own_noise = true,
    .known_mean = cli_place_knows_mean,
    .may_transform = cli_place_may_transform,
    .run = run};
