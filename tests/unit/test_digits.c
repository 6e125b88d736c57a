/* The program's conversions between doubles and text, against the C library's. */
#include "krigo/cells.h"

#include "support/check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CASES = 40000 };

static void check_written(double value) {
    char text[KRIGO_NUMBER_SIZE + 1];
    *krigo_write_digits(text, value) = '\0';
    double back = 0;
    assert_true(strtod(text, NULL) == value);
    assert_true(krigo_parse_plain(text, &back) && back == value);

    char shorter[400];
    int digits = 0;
    int zeros = 0;
    for (const char *c = text; *c && *c != 'e'; c++) {
        zeros += *c == '0' && digits > 0;
        if (*c >= '1' && *c <= '9') {
            digits += zeros + 1;
            zeros = 0;
        }
    }
    snprintf(shorter, sizeof shorter, "%.*g", digits - 1, value);
    assert_true(digits <= 1 || strtod(shorter, NULL) != value);
}

static void written_digits_are_the_fewest_that_read_back(void **state) {
    (void)state;
    unsigned short random[3] = {1};
    for (int i = 0; i < CASES; i++) {
        const double value = ldexp(erand48(random) + erand48(random) / 1e9, i % 120 - 55);
        char rounded[KRIGO_NUMBER_SIZE];
        snprintf(rounded, sizeof rounded, "%.*g", 1 + i % 17, -value);
        check_written(value);
        check_written(strtod(rounded, NULL));
    }
    for (int power = -1020; power < 1024; power++) {
        check_written(ldexp(1, power));
        check_written(nextafter(ldexp(1, power), 0));
    }
}

static void numbers_are_laid_out_as_people_expect(void **state) {
    (void)state;
    const char *const texts[] = {"0",      "1",     "-500000",  "0.1",   "0.00012", "1e-05",
                                 "1e+300", "-2.75", "1.25e-10", "1e-10", "100.001", "1e-300"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        char text[KRIGO_NUMBER_SIZE + 1];
        *krigo_write_digits(text, strtod(texts[i], NULL)) = '\0';
        assert_string_equal(text, texts[i]);
    }
}

static void read_numbers_are_the_nearest_doubles(void **state) {
    (void)state;
    unsigned short random[3] = {2};
    for (int i = 0; i < CASES; i++) {
        const double below = ldexp(1 + erand48(random), i % 200 - 100);
        const long double midway = ((long double)below + nextafter(below, INFINITY)) / 2;
        char text[64];
        snprintf(text, sizeof text, i % 3 ? "%.*Le" : "%.*Lg", 12 + i % 11, midway);
        double value = 0;
        assert_true(krigo_parse_plain(text, &value) && value == strtod(text, NULL));
    }
}

static void only_whole_finite_numbers_are_read(void **state) {
    (void)state;
    const char *const bad[] = {
        "",    ".",   "-",    "e5", "1e",  "1e+",   "1.2.3",
        "inf", "nan", "0x10", " 1", "+-1", "1e999", "1e99999999999999999999"};
    double value = 0;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_false(krigo_parse_plain(bad[i], &value));
    }
    assert_true(krigo_parse_plain("+.5E1", &value) && value == 5);
    assert_true(krigo_parse_plain("5.", &value) && value == 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(written_digits_are_the_fewest_that_read_back),
        cmocka_unit_test(numbers_are_laid_out_as_people_expect),
        cmocka_unit_test(read_numbers_are_the_nearest_doubles),
        cmocka_unit_test(only_whole_finite_numbers_are_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
