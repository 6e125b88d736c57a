/* The files in tests/data/models carry their version in their names, and must load for ever. */
#include "support/check.h"
#include "support/drawn.h"

#include "krigo/predict.h"

#include <stdio.h>
#include <string.h>

enum { ROOM = 1 << 14 };

/* Each file, and what it is when saved again. */
static const char *const FILES[][2] = {
    {"fitted-1", "fitted-2"},       {"open-1", "open-2"},
    {"learned-1", "learned-2"},     {"stationary-1", "stationary-2"},
    {"estimated-2", "estimated-2"}, {"averaged-2", "averaged-2"},
    {"student-2", "student-2"},     {"counts-2", "counts-2"},
    {"variables-2", "variables-2"}};

static size_t read_saved(const char *name, char *text) {
    char path[64];
    snprintf(path, sizeof path, "tests/data/models/%s.json", name);
    FILE *file = fopen(path, "rbe");
    assert_non_null(file);
    const size_t length = fread(text, 1, ROOM - 1, file);
    text[length] = '\0';
    fclose(file);
    return length;
}

static krigo_model *load(krigo_context *context, const char *name) {
    char text[ROOM];
    const size_t length = read_saved(name, text);
    krigo_model *model = NULL;
    assert_ok(context, krigo_model_from_json(context, text, length, &model));
    return model;
}

static void files_of_every_version_are_saved_whole_in_the_newest(void **state) {
    for (size_t k = 0; k < 2 * KG_COUNT(FILES); k++) {
        char text[ROOM];
        read_saved(FILES[k / 2][1], text);
        krigo_model *model = load(*state, FILES[k / 2][k % 2]);
        char *again = NULL;
        assert_int_equal(krigo_model_is_learned(model), k / 2 == 2 || k / 2 == 3);
        assert_int_equal(krigo_model_is_complete(model), k / 2 != 1);
        assert_ok(*state, krigo_model_to_json(*state, model, &again));
        assert_string_equal(again, text);
        krigo_free(again);
        krigo_model_free(model);
    }
}

enum { COLUMNS = 5, TARGETS = 3 };
typedef double table[COLUMNS][TARGETS];

/* The readings are by formula, so that they too last for ever. */
static void predict_with(krigo_context *context, const krigo_model *model, table t) {
    enum { COUNT = 60 };
    double places[COUNT][2], values[COUNT];
    for (int i = 0; i < COUNT; i++) {
        const double x = places[i][0] = fmod(i * M_SQRT2, 1), y = places[i][1] = fmod(i * M_E, 1);
        values[i] = exp(2 * sin(5 * x) + 1.5 * cos(5 * y) + (y > 0.6 ? 1 : 0.1) * sin(i * i));
    }
    const krigo_readings readings = {{COUNT, 2, .coordinates = places[0]}, .values = values};
    const krigo_sites targets = {TARGETS, 2,
                                 .coordinates = (double[]){0.3, 0.1, 0.3, 0.9, 1.3, 1.2}};
    const krigo_predictions out = {
        .mean = t[0], .sd = t[1], .sd_obs = t[2], .lower = t[3], .upper = t[4]};
    krigo_posterior *posterior = NULL;
    assert_ok(context, krigo_posterior_new(context, model, &readings, NULL, &posterior));
    assert_ok(context, krigo_predict(context, posterior, &targets, &out, NULL));
    krigo_posterior_free(posterior);
}

static void a_default_model_reads_back_bit_for_bit(void **state) {
    kg_arena arena = {0};
    const drawn data = draw_uneven_readings(&arena, 60, 1);
    krigo_model *models[2] = {
        fitted_model(*state, (krigo_model_spec){.transform = KRIGO_TRANSFORM_CHOOSE}, &data)};
    char *json[2] = {0};
    table predicted[2];
    assert_ok(*state, krigo_model_to_json(*state, models[0], &json[0]));
    assert_ok(*state, krigo_model_from_json(*state, json[0], strlen(json[0]), &models[1]));
    assert_ok(*state, krigo_model_to_json(*state, models[1], &json[1]));
    assert_string_equal(json[0], json[1]);
    for (int k = 0; k < 2; k++) {
        assert_true(krigo_model_chose_transform(models[k]) && krigo_model_spread_varies(models[k]));
        assert_true(krigo_model_members(models[k]) > 1);
        predict_with(*state, models[k], predicted[k]);
        krigo_free(json[k]);
        krigo_model_free(models[k]);
    }
    assert_memory_equal(predicted[0], predicted[1], sizeof(table));
    kg_arena_free(&arena);
}

/* The tolerance leaves room for other rules of quadrature, and for no other forecast. */
static void a_saved_average_predicts_as_it_did(void **state) {
    static const table want = {{23.23738, 6.4549717, 9.4061366},
                               {2.653528, 1.671728, 17.503899},
                               {5.0728973, 4.8040664, 17.933937},
                               {13.629074, 1.2972768, 0.013189722},
                               {33.461361, 20.103995, 64.417083}};
    krigo_model *model = load(*state, "averaged-2");
    table got;
    predict_with(*state, model, got);
    for (int k = 0; k < COLUMNS * TARGETS; k++) {
        assert_near(got[k / TARGETS][k % TARGETS] / want[k / TARGETS][k % TARGETS], 1, 1e-4);
    }
    krigo_model_free(model);
}

static void a_recorded_unit_must_be_kept_to(void **state) {
    krigo_model *feet = load(*state, "estimated-2");
    krigo_model *unknown = load(*state, "fitted-1");
    assert_ok(*state, krigo_model_require_unit(*state, feet, "foot", 0.3048));
    assert_ok(*state, krigo_model_require_unit(*state, feet, NULL, 0));
    assert_ok(*state, krigo_model_require_unit(*state, unknown, "metre", 1));
    assert_status(*state, krigo_model_require_unit(*state, feet, "metre", 1), KRIGO_INVALID_INPUT);
    assert_mentions(krigo_message(*state), "US survey foot");
    krigo_model_free(feet);
    krigo_model_free(unknown);
}

static void awkward_numbers_and_names_survive(void **state) {
    const double numbers[] = {0.1, 1.0 / 3, 5e-324, 1e150, -0.0, 0x1.fffffffffffffp52};
    for (size_t k = 0; k < KG_COUNT(numbers); k++) {
        const krigo_model_spec spec = {.dimensions = 2,
                                       .noise = KRIGO_NOISE_SD,
                                       .noise_sd = fabs(numbers[k]),
                                       .mean = KRIGO_MEAN_KNOWN,
                                       .known_mean = numbers[k],
                                       .value_name = "µg \"dry\"\n",
                                       .coordinate_names = (const char *[]){"x", NULL}};
        krigo_model *model = NULL;
        krigo_model *back = NULL;
        char *json = NULL;
        assert_ok(*state, krigo_model_new(*state, &spec, &model));
        assert_ok(*state, krigo_model_to_json(*state, model, &json));
        assert_ok(*state, krigo_model_from_json(*state, json, strlen(json), &back));
        const krigo_model_spec *got = krigo_model_describe(back);
        assert_memory_equal(&got->known_mean, &spec.known_mean, sizeof(double));
        assert_memory_equal(&got->noise_sd, &spec.noise_sd, sizeof(double));
        assert_string_equal(got->value_name, spec.value_name);
        assert_null(got->coordinate_names[1]);
        krigo_free(json);
        krigo_model_free(model);
        krigo_model_free(back);
    }
}

/* Loads `text` with `length` bytes at `at` replaced. Whatever loads must be usable. */
static krigo_status load_changed(krigo_context *context, const char *text, const char *at,
                                 size_t length, const char *replacement) {
    char changed[ROOM + 64];
    snprintf(changed, sizeof changed, "%.*s%s%s", (int)(at - text), text, replacement, at + length);
    krigo_model *model = NULL;
    const krigo_status status = krigo_model_from_json(context, changed, strlen(changed), &model);
    assert_int_equal(model != NULL, status == KRIGO_OK);
    if (!model) {
        assert_mentions(krigo_message(context), "model file");
    } else if (krigo_model_is_learned(model)) {
        const krigo_sites two = {
            .count = 2, .dimensions = 2, .coordinates = (const double[]){0, 0, 1.5, 0.5}};
        double k[4];
        assert_ok(context, krigo_covariance(context, model, &two, &two, k));
        assert_true(isfinite(k[0]) && isfinite(k[3]));
        assert_true(fabs(k[1]) <= sqrt(k[0]) * sqrt(k[3]) * (1 + 1e-9) + 1e-290); /* underflow */
    }
    krigo_model_free(model);
    return status;
}

static void refusals_name_the_cause(void **state) {
    static const char *const cases[][4] = {
        {"fitted-1", "\"version\": 1", "\"version\": 3, \"new\": 0", "newer krigo"},
        {"fitted-1", "\"version\": 1", "\"version\": 0.5", "\"version\" must be a whole number"},
        {"fitted-1", "krigo-model", "other", "not a model file"},
        {"fitted-1", "\"method\"", "\"jitter\": 1, \"method\"", "\"jitter\" must be left out"},
        {"fitted-1", "\"method\"", "\"noise\": 1, \"method\"", "duplicate"},
        {"fitted-1", "\"plane\"", "\"torus\"", "one of \"plane\", \"sphere\""},
        {"fitted-1", "matern32", "matern33", "matern33"},
        {"estimated-2", "\"noise.sd\"", "\"noise\"", "names of the model's parameters"},
        {"estimated-2", "\"metres\": 0", "\"metres\": -0", "size above 0"},
        {"estimated-2", "\"gaussian\"", "\"gamma\"", "\"family\""},
        {"learned-1", "\"site\": 0", "\"site\": 3", "from 0 to 2"},
        {"learned-1", "\"learned\"", "\"transform\": \"choose\", \"learned\"", "\"transform\""},
        {"learned-1", "variance=4, ", "", "must state every parameter"},
        {"stationary-1", "\"stationary\"", "\"bandwidth\": 1, \"stationary\"", "\"bandwidth\""}};
    for (size_t k = 0; k < KG_COUNT(cases); k++) {
        char text[ROOM];
        read_saved(cases[k][0], text);
        const char *at = strstr(text, cases[k][1]);
        assert_non_null(at);
        assert_int_equal(load_changed(*state, text, at, strlen(cases[k][1]), cases[k][2]),
                         KRIGO_INVALID_INPUT);
        assert_mentions(krigo_message(*state), cases[k][3]);
    }
}

/* Each case replaces the rest of the line on which its key last stands. */
static void each_part_of_an_average_is_checked(void **state) {
    static const char *const cases[][3] = {
        {"\"transform\": ", "\"sqrt\",", "\"boxcox\" must be left out"},
        {"\"boxcox\": {", "\"shift\": 1,", "\"shift\""},
        {"\"centre\": ", "1e9,", "\"centre\""},
        {"\"lowest\": ", "0,", "\"lowest\""},
        {"\"lowest\": ", "1e9,", "\"lowest\""},
        {"\"highest\": ", "-1", "\"highest\""},
        {"\"chosen\": [", "\"kernel\",", "\"chosen\""},
        {"\"power_limits\": [", "0,", "\"power_limits\""},
        {"\"power_limits\": [\n", "2,", "\"power_limits\""},
        {"\"spread\": {", "\"cells\": 1,", "\"cells\""},
        {"\"pool\": ", "0.5,", "\"pool\""},
        {"\"reach\": ", "0,", "\"reach\""},
        {"      \"freedom\": ", "2", "\"freedom\""},
        {"\"freedom\": ", "2,", "\"freedom\""},
        {"\"freedom\": ", "9, \"raised\": 0.5,", "\"raised\""},
        {"\"alternatives\": [", "1,", "\"alternatives\""},
        {"\"weight\": ", "0,", "\"weight\""},
        {"\"weight\": ", "1,", "at most 1 in all"},
        {"\"weight\": ", "0.01, \"mean\": 0,", "\"mean\""},
        {"\"kernel\": ", "\"matern32\",", "matern32"},
        {"\"kernel\": ", "null,", "\"kernel\""},
        {"\"noise\": ", "-1,", "noise"},
        {"\"noise\": ", "null,", "\"noise\""},
        {"\"power\": ", "1.5", "\"power\""},
        {"\"power\": ", "0.001", "at least 0.01"},
        {"{\n    \"power\": ", "-1,", "\"power\""}};
    char text[ROOM];
    read_saved("averaged-2", text);
    for (size_t k = 0; k < KG_COUNT(cases); k++) {
        const char *at = text;
        for (const char *next; (next = strstr(at, cases[k][0]));) {
            at = next + strlen(cases[k][0]);
        }
        const bool impossible =
            strcmp(cases[k][2], "noise") == 0; /* as a stated noise below 0 is */
        assert_status(*state, load_changed(*state, text, at, strcspn(at, "\n"), cases[k][1]),
                      impossible ? KRIGO_INVALID_MODEL : KRIGO_INVALID_INPUT);
        assert_mentions(krigo_message(*state), cases[k][2]);
    }
}

static void damage_anywhere_gives_a_refusal_or_a_valid_model(void **state) {
    static const char *const values[] = {"null", "-1",    "0",  "1e300", "1e-300", "1e100",
                                         "\"\"", "[[1]]", "[]", "{}",    "true",   "1e999"};
    for (size_t k = 0; k < KG_COUNT(FILES); k++) {
        char text[ROOM];
        const size_t length = read_saved(FILES[k][1], text);
        for (const char *at = text; at < text + length - 1; at++) {
            assert_int_equal(load_changed(*state, text, at, strlen(at), ""), KRIGO_INVALID_INPUT);
            for (size_t v = 0; at[0] == ' ' && at[1] != ' ' && v < KG_COUNT(values); v++) {
                const size_t line = strcspn(at, "\n");
                load_changed(*state, text, at, line - (at[line - 1] == ','), values[v]);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(files_of_every_version_are_saved_whole_in_the_newest),
        test_with_context(a_default_model_reads_back_bit_for_bit),
        test_with_context(a_saved_average_predicts_as_it_did),
        test_with_context(each_part_of_an_average_is_checked),
        test_with_context(a_recorded_unit_must_be_kept_to),
        test_with_context(awkward_numbers_and_names_survive),
        test_with_context(refusals_name_the_cause),
        test_with_context(damage_anywhere_gives_a_refusal_or_a_valid_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
