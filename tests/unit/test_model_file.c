/* The files in tests/data/models carry their version in their names, and must load for ever. */
#include "support/check.h"

#include "base/memory.h"
#include "krigo/model.h"

#include <stdio.h>
#include <string.h>

enum { ROOM = 1 << 14 };

/* Each file, and what it is when saved again. */
static const char *const FILES[][2] = {{"fitted-1", "fitted-2"},
                                       {"open-1", "open-2"},
                                       {"learned-1", "learned-2"},
                                       {"stationary-1", "stationary-2"},
                                       {"estimated-2", "estimated-2"}};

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
        {"learned-1", "\"learned\"", "\"transform\": \"log\", \"learned\"", "\"transform\""},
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
        test_with_context(a_recorded_unit_must_be_kept_to),
        test_with_context(awkward_numbers_and_names_survive),
        test_with_context(refusals_name_the_cause),
        test_with_context(damage_anywhere_gives_a_refusal_or_a_valid_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
