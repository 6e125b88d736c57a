/* The screens on many seeded sound tables, which none may refuse, and on the same with a slip. */
#include "support/check.h"

#include "base/memory.h"
#include "base/random.h"
#include "krigo/screen.h"

enum { COUNT = 200, TRIALS = 300 };

static krigo_codes codes_in(krigo_context *context, size_t count, const double *values) {
    krigo_codes found;
    const krigo_status status = krigo_screen_codes(context, count, values, 0, NULL, &found);
    assert_int_equal(status, found.count ? KRIGO_INVALID_INPUT : KRIGO_OK);
    return found;
}

static void heavy_tails_and_true_nines_hold_no_code(void **state) {
    double values[COUNT];
    for (size_t trial = 0; trial < TRIALS; trial++) {
        kg_random random = kg_random_new(1, trial);
        for (size_t i = 0; i < COUNT; i++) {
            values[i] = round(exp(5 + (double)(1 + trial % 3) * kg_random_normal(&random)));
        }
        values[0] = values[1] = 999;
        assert_int_equal(codes_in(*state, COUNT, values).count, 0);
        values[2] = -99;
        assert_int_equal(codes_in(*state, COUNT, values).first, 2);
        for (size_t i = 3; i < COUNT; i++) {
            values[i] = round(500 * kg_random_normal(&random));
        }
        assert_int_equal(codes_in(*state, COUNT, values).count, 0);
    }
}

static void codes_are_found_in_one_row_or_nearly_all(void **state) {
    const double codes[] = {-9999,  9999,  999.9, (float)-999.9, -99,        8888,
                            -32768, 65535, -1e30, 1e20,          1.70141e38, -2147483648.0};
    const size_t rows[] = {1, 20, COUNT - 3};
    double values[COUNT];
    for (size_t k = 0; k < KG_COUNT(codes) * KG_COUNT(rows); k++) {
        kg_random random = kg_random_new(2, k);
        const size_t coded = rows[k % KG_COUNT(rows)];
        for (size_t i = 0; i < COUNT; i++) {
            values[i] = i < coded ? codes[k / KG_COUNT(rows)] : 3 * kg_random_normal(&random);
        }
        const krigo_codes found = codes_in(*state, COUNT, values);
        assert_true(found.count == 1 && !found.stuck);
        krigo_blank_codes(found.count, found.codes, COUNT, values);
        for (size_t i = 0; i < COUNT; i++) {
            assert_true(isnan(values[i]) == (i < coded));
        }
    }
}

static void a_code_may_be_the_only_other_number_or_hide_among_them(void **state) {
    assert_int_equal(codes_in(*state, 4, (double[]){0, 0, 9999, 0}).first, 2);
    assert_int_equal(codes_in(*state, 2, (double[]){-9999, -9999}).count, 1);
    assert_int_equal(codes_in(*state, 4, (double[]){0, 255, 255, 0}).count, 0);
    double values[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = i < 15 ? 999 : 10 * (double)i;
    }
    assert_int_equal(codes_in(*state, COUNT, values).count, 1);
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = i < 3 ? 0 : 1000 + 0.1 * (double)i;
    }
    assert_true(codes_in(*state, COUNT, values).stuck);
}

static void far_numbers_are_codes_however_they_are_spelt(void **state) {
    static const struct {
        size_t count;
        double codes[4];
    } slips[] = {{4, {0, 0, 0, 0}}, {1, {123456}},         {1, {-9}},
                 {2, {1e5, 1e5}},   {2, {-54321, 654321}}, {3, {9.999e9, -9.99e8, -99900}}};
    double values[COUNT];
    for (size_t trial = 0; trial < TRIALS; trial++) {
        kg_random random = kg_random_new(5, trial);
        const size_t k = trial % KG_COUNT(slips);
        const size_t count = (k ? 60 : 30) + trial / 3;
        for (size_t i = 0; i < count; i++) {
            const double pressure = round(10200 + 50 * kg_random_normal(&random)) / 10;
            values[i] = i < slips[k].count ? slips[k].codes[i] : pressure;
        }
        const krigo_codes found = codes_in(*state, count, values);
        krigo_blank_codes(found.count, found.codes, count, values);
        for (size_t i = 0; i < count; i++) {
            assert_true(isnan(values[i]) == (i < slips[k].count));
        }
    }
}

static void a_nugget_among_ore_grades_is_no_code(void **state) {
    double values[COUNT];
    for (size_t trial = 0; trial < TRIALS; trial++) {
        kg_random random = kg_random_new(6, trial);
        double most = 0;
        for (size_t i = 1; i < COUNT; i++) {
            values[i] = exp(2 * kg_random_normal(&random));
            most = fmax(most, values[i]);
        }
        values[0] = 300 * most;
        assert_int_equal(codes_in(*state, COUNT, values).count, 0);
    }
}

static void remote_stations_are_no_strays(void **state) {
    (void)state;
    double xy[2 * COUNT];
    const krigo_sites sites = {.count = COUNT, .dimensions = 2, .coordinates = xy};
    for (size_t trial = 0; trial < TRIALS; trial++) {
        kg_random random = kg_random_new(3, trial);
        for (size_t i = 0; i < COUNT; i++) {
            const double distance = i < 2 + trial % 4 ? 5e3 + 5e4 * kg_random_uniform(&random)
                                                      : 500 * kg_random_uniform(&random);
            const double bearing = 7 * kg_random_uniform(&random);
            xy[2 * i] = 5e5 + distance * sin(bearing);
            xy[2 * i + 1] = 42e5 + distance * cos(bearing);
        }
        assert_false(krigo_find_strays(KRIGO_PLANE, &sites).certain);
        xy[21] /= 10;
        const krigo_strays strays = krigo_find_strays(KRIGO_PLANE, &sites);
        assert_true(strays.certain && strays.bounds[1] > 41e5);
    }
}

static void the_180th_meridian_makes_no_strays(void **state) {
    (void)state;
    double xy[2 * COUNT];
    const krigo_sites sites = {.count = COUNT, .dimensions = 2, .coordinates = xy};
    kg_random random = kg_random_new(4, 0);
    for (size_t i = 0; i < COUNT; i++) {
        xy[2 * i] = i == 0 ? -179.9 : 179 + kg_random_uniform(&random);
        xy[2 * i + 1] = -17 + kg_random_uniform(&random);
    }
    assert_int_equal(krigo_find_strays(KRIGO_SPHERE, &sites).count, 0);
    xy[11] = -xy[11];
    assert_int_equal(krigo_find_strays(KRIGO_SPHERE, &sites).first, 5);
}

static void longer_names_must_pair_up(void **state) {
    (void)state;
    static const char *const pairs[][2] = {{"LONG_DEG", "LAT_DEG"},   {"gpsLon", "gpsLat"},
                                           {"Long_W", "Lat_N"},       {"long_m", "lat_m"},
                                           {"long_term", "lat_flow"}, {"colony", "plate"}};
    for (size_t k = 0; k < KG_COUNT(pairs); k++) {
        size_t axes[2];
        const char *names[] = {"id", pairs[k][1], pairs[k][0]};
        assert_int_equal(krigo_find_axes(KRIGO_SPHERE, 3, names, axes),
                         k < 3 ? KRIGO_LONGER_NAMES : KRIGO_NO_NAMES);
        assert_true(k >= 3 || (axes[0] == 2 && axes[1] == 1));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(heavy_tails_and_true_nines_hold_no_code),
        test_with_context(codes_are_found_in_one_row_or_nearly_all),
        test_with_context(a_code_may_be_the_only_other_number_or_hide_among_them),
        test_with_context(far_numbers_are_codes_however_they_are_spelt),
        test_with_context(a_nugget_among_ore_grades_is_no_code),
        cmocka_unit_test(remote_stations_are_no_strays),
        cmocka_unit_test(the_180th_meridian_makes_no_strays),
        cmocka_unit_test(longer_names_must_pair_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
