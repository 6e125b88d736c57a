/* The sample of probes is fair, however the targets arrive. */
#include "support/check.h"

#include "krigo/rules.h"

enum { TOTAL = 1536, SEEDS = 2000 };

static void every_target_has_the_same_chance(void **state) {
    (void)state;
    double hits[TOTAL] = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        krigo_context *context =
            krigo_context_new(&(krigo_settings){.seed = seed, .memory_limit = 1});
        size_t chosen[KRIGO_MAX_PROBES];
        bool seen[TOTAL] = {0};
        assert_int_equal(krigo_choose_probes(context, TOTAL, chosen), KRIGO_MAX_PROBES);
        for (size_t k = 0; k < KRIGO_MAX_PROBES; k++) {
            assert_true(chosen[k] < TOTAL && !seen[chosen[k]]);
            seen[chosen[k]] = true;
            hits[chosen[k]]++;
        }
        krigo_context_free(context);
    }
    const double p = (double)KRIGO_MAX_PROBES / TOTAL;
    for (size_t i = 0; i < TOTAL; i++) {
        assert_near(hits[i], SEEDS * p, 5 * sqrt(SEEDS * p * (1 - p)));
    }
}

static void more_targets_only_bring_in_later_ones(void **state) {
    size_t before[KRIGO_MAX_PROBES];
    size_t after[KRIGO_MAX_PROBES];
    for (size_t total = 1; total < SIZE_MAX / 8; total *= 7) {
        const size_t count = krigo_choose_probes(*state, total, before);
        krigo_choose_probes(*state, 7 * total, after);
        for (size_t k = 0; k < count; k++) {
            assert_true(after[k] == before[k] || (after[k] >= total && after[k] < 7 * total));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_target_has_the_same_chance),
                                       test_with_context(more_targets_only_bring_in_later_ones)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
