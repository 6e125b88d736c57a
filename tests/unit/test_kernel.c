/* The kernel language. */
#include "base/text.h"
#include "support/check.h"
#include "support/kernels.h"

static void assert_spelled(krigo_context *context, const char *text, const char *want) {
    kg_arena arena = {0};
    kg_kernel kernel;
    assert_ok(context, kg_kernel_parse(context, text, KRIGO_PLANE, 2, &kernel));
    assert_string_equal(kg_kernel_format(&arena, &kernel), want);
    kg_arena_free(&arena);
}

static void what_is_left_out_is_free(void **state) {
    assert_spelled(*state, " Matern32 ( LENGTH = 3e2 )+nugget() ",
                   "matern32(variance=fit, length=300) + nugget(variance=fit)");
    assert_spelled(*state, "matern(ratio=0.1, variance=2)",
                   "matern(variance=2, length=fit, nu=fit, ratio=0.1, azimuth=0)");
    assert_spelled(*state, "gaussian(length=[fit,2])*periodic",
                   "gaussian(variance=fit, length=[fit, 2]) * "
                   "periodic(variance=1, length=fit, period=fit)");
}

static void brackets_multiply_out(void **state) {
    assert_spelled(*state, "gaussian(length=9) * ((exponential) + nugget)",
                   "gaussian(variance=1, length=9) * exponential(variance=fit, length=fit) + "
                   "gaussian(variance=1, length=9) * nugget(variance=fit)");
}

static void the_spelling_reads_back_bit_for_bit(void **state) {
    for (size_t c = 0; c < 300; c++) {
        kg_arena arena = {0};
        kg_random random = kg_random_new(4, c);
        const size_t d = 1 + c % 4;
        const kernel_text text =
            random_kernel(&random, KRIGO_PLANE, d, random_size(&random, 1e-150, 1e150));
        kg_kernel first;
        kg_kernel second;
        assert_ok(*state, kg_kernel_parse(*state, text.text, KRIGO_PLANE, d, &first));
        const char *spelled = kg_kernel_format(&arena, &first);
        assert_ok(*state, kg_kernel_parse(*state, spelled, KRIGO_PLANE, d, &second));
        assert_string_equal(kg_kernel_format(&arena, &second), spelled);
        for (size_t p = 0; p < first.parameter_count; p++) {
            assert_true(first.parameters[p].value == second.parameters[p].value);
        }
        kg_arena_free(&arena);
    }
}

static krigo_status parse_named(krigo_context *context, const char *text, krigo_geometry geometry,
                                kg_kernel *kernel) {
    static const char *const names[] = {"lon", "lat", "depth (m)", "day"};
    return kg_kernel_parse_for(
        context, text,
        &(krigo_model_spec){.geometry = geometry, .dimensions = 4, .coordinate_names = names},
        kernel);
}

static void axes_go_by_name_or_position(void **state) {
    const struct {
        const char *text;
        krigo_geometry geometry;
        kg_axes axes;
        double first_length;
    } cases[] = {{"gaussian(length=1, on=day)", KRIGO_PLANE, 8, 1},
                 {"gaussian(length=[1, 2], on=[4, lat])", KRIGO_PLANE, 10, 2},
                 {"gaussian(length=1, on=[\"depth (m)\"])", KRIGO_PLANE, 4, 1},
                 {"gaussian(length=1, on=[lat, lon])", KRIGO_SPHERE, 7, 1},
                 {"gaussian(length=[1, 2], on=[day, lon, lat])", KRIGO_SPHERE, 23, 2},
                 {"gaussian(length=[1, 2, 3])", KRIGO_SPHERE, 31, 1}};
    for (size_t c = 0; c < KG_COUNT(cases); c++) {
        kg_arena arena = {0};
        const char *text = cases[c].text;
        for (int round = 0; round < 2; round++) {
            kg_kernel kernel;
            assert_ok(*state, parse_named(*state, text, cases[c].geometry, &kernel));
            assert_int_equal(kernel.terms[0].axes, cases[c].axes);
            assert_near(kernel.parameters[kernel.terms[0].length].value, cases[c].first_length, 0);
            text = kg_kernel_format(&arena, &kernel);
        }
        kg_arena_free(&arena);
    }
}

static void mistakes_about_axes_are_named(void **state) {
    static const char *const cases[][2] = {{"gaussian(on=height)", "height"},
                                           {"gaussian(on=5)", "5"},
                                           {"gaussian(on=[day, 4])", "twice"},
                                           {"gaussian(on=lat)", "List both"},
                                           {"gaussian(length=600)", "needs 3 lengths"},
                                           {"gaussian(length=[1, 2], on=day)", "2 lengths"}};
    kg_kernel kernel;
    for (size_t c = 0; c < KG_COUNT(cases); c++) {
        assert_status(*state, parse_named(*state, cases[c][0], KRIGO_SPHERE, &kernel),
                      KRIGO_INVALID_INPUT);
        assert_mentions(krigo_message(*state), cases[c][1]);
    }
}

static void mistakes_are_named(void **state) {
    const struct {
        const char *text;
        size_t dimensions;
        krigo_status status;
        const char *mention;
    } cases[] = {
        {"matren32", 2, KRIGO_INVALID_INPUT, "matern32, matern52"},
        {"gaussian(range=3)", 2, KRIGO_INVALID_INPUT, "variance, length, ratio"},
        {"", 2, KRIGO_INVALID_INPUT, "ends"},
        {"gaussian +", 2, KRIGO_INVALID_INPUT, "character 11"},
        {"gaussian nugget", 2, KRIGO_INVALID_INPUT, "\"nugget\""},
        {"gaussian(length=1,5)", 2, KRIGO_INVALID_INPUT, "\"5)\""},
        {"gaussian(length=nan)", 2, KRIGO_INVALID_INPUT, "finite"},
        {"gaussian(length=1, length=2)", 2, KRIGO_INVALID_INPUT, "twice"},
        {"gaussian(length=[1,2,3])", 2, KRIGO_INVALID_INPUT, "3 lengths"},
        {"gaussian(length=[1,2], ratio=0.5)", 2, KRIGO_INVALID_INPUT, "rotation"},
        {"gaussian(ratio=0.5)", 3, KRIGO_INVALID_INPUT, "exactly 2"},
        {"gaussian(azimuth=30)", 2, KRIGO_INVALID_INPUT, "without a ratio"},
        {"gaussian * (nugget + spherical)", 2, KRIGO_INVALID_INPUT, "multiply the brackets out"},
        {"matern(nu=51)", 2, KRIGO_INVALID_INPUT, "gaussian"},
        {"nugget(variance=1e308) + nugget(variance=1e308)", 2, KRIGO_INVALID_INPUT, "too large"},
        {"gaussian(variance=-1)", 2, KRIGO_INVALID_MODEL, "variance"},
        {"gaussian(length=0)", 2, KRIGO_INVALID_MODEL, "length"},
        {"gaussian(ratio=4)", 2, KRIGO_INVALID_MODEL, "ratio=0.25"},
        {"spherical", 4, KRIGO_INVALID_MODEL, "3 dimensions"}};
    kg_kernel kernel;
    for (size_t c = 0; c < KG_COUNT(cases); c++) {
        assert_status(
            *state,
            kg_kernel_parse(*state, cases[c].text, KRIGO_PLANE, cases[c].dimensions, &kernel),
            cases[c].status);
        assert_mentions(krigo_message(*state), cases[c].mention);
    }
    assert_status(*state, kg_kernel_parse(*state, "gaussian(ratio=0.5)", KRIGO_SPHERE, 2, &kernel),
                  KRIGO_INVALID_INPUT);
}

static void limits_are_stated(void **state) {
    const struct {
        const char *repeated;
        size_t times;
        const char *mention;
    } cases[] = {{"(", KG_MAX_NESTING + 1, "16 levels"},
                 {"nugget+", KG_MAX_TERMS, "32 terms"},
                 {"(nugget+nugget)*", 6, "32 terms"},
                 {"          ", KG_MAX_KERNEL_TEXT / 10, "16384 characters"}};
    for (size_t c = 0; c < KG_COUNT(cases); c++) {
        char text[KG_MAX_KERNEL_TEXT + 16] = "";
        for (size_t i = 0; i <= cases[c].times; i++) {
            kg_append(text, sizeof text, "%s", i < cases[c].times ? cases[c].repeated : "nugget");
        }
        kg_kernel kernel;
        assert_status(*state, kg_kernel_parse(*state, text, KRIGO_PLANE, 2, &kernel),
                      KRIGO_INVALID_INPUT);
        assert_mentions(krigo_message(*state), cases[c].mention);
    }
}

static void variance_and_metric_follow_the_terms(void **state) {
    kg_kernel kernel;
    assert_ok(*state, kg_kernel_parse(*state,
                                      "gaussian(variance=2, length=4, ratio=0.5, azimuth=90) + "
                                      "nugget(variance=3) * spherical(variance=5, length=1)",
                                      KRIGO_PLANE, 2, &kernel));
    assert_near(kg_kernel_variance(&kernel), 17, 0);
    assert_near(kg_kernel_nugget(&kernel), 15, 0);
    double metric[4];
    const double east_is_major[4] = {0.25, 0, 0, -0.5};
    kg_term_metric(&kernel, 0, metric);
    for (size_t i = 0; i < 4; i++) {
        assert_near(metric[i], east_is_major[i], 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {test_with_context(what_is_left_out_is_free),
                                       test_with_context(brackets_multiply_out),
                                       test_with_context(the_spelling_reads_back_bit_for_bit),
                                       test_with_context(axes_go_by_name_or_position),
                                       test_with_context(mistakes_about_axes_are_named),
                                       test_with_context(mistakes_are_named),
                                       test_with_context(limits_are_stated),
                                       test_with_context(variance_and_metric_follow_the_terms)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
