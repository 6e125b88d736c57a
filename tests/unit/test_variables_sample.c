/* The readings of several variables that a fit keeps. */
#include "fit/variables_sample.h"
#include "support/check.h"

enum { STATIONS = 10, DAYS = 2000, FROM = 100, TO = 140, MOST = 160 };
enum { RECORD = STATIONS * DAYS, COUNT = RECORD + STATIONS * (TO - FROM) };

/* In the same rows or at other sites, the two must overlap to show how they go together. */
static void a_short_campaign_stays_and_the_long_record_joins_it(void **state) {
    static double places[COUNT][2], values[COUNT];
    static size_t variables[COUNT], samples[COUNT];
    for (size_t apart = 0; apart < 2; apart++) {
        for (size_t i = 0; i < COUNT; i++) {
            const size_t row = i < RECORD ? i : i - RECORD + (size_t)FROM * STATIONS,
                         day = row / STATIONS;
            variables[i] = i >= RECORD;
            samples[i] = apart ? i : row;
            places[i][0] = (double)(row % STATIONS) + 0.5 * (double)(apart * variables[i]);
            places[i][1] = (double)day;
        }
        const krigo_model_spec spec = {
            .dimensions = 2, .time = KRIGO_TIME_DAYS, .variable_count = 2};
        const krigo_readings all = {.sites = {.count = COUNT,
                                              .dimensions = 2,
                                              .coordinates = *places,
                                              .variables = variables,
                                              .samples = samples},
                                    .values = values};
        kg_arena arena = {0};
        krigo_readings some;
        assert_ok(*state, kg_sample_variables(*state, &arena, &spec, &all, SIZE_MAX, MOST, &some));
        size_t counts[2] = {0};
        for (size_t i = 0; i < some.sites.count; i++) {
            counts[some.sites.variables[i]]++;
            assert_in_range((size_t)some.sites.coordinates[2 * i + 1], FROM, TO);
        }
        assert_int_equal(counts[0], MOST);
        assert_int_equal(counts[1], MOST);
        kg_arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(a_short_campaign_stays_and_the_long_record_joins_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
