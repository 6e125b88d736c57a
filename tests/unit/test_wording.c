/* Cures in the words of a language with named arguments. */
#include "support/check.h"

#include "krigo/wording.h"

#include <string.h>

static void options_become_arguments(void **state) {
    (void)state;
    const krigo_wording wording = {.assign = " = ",
                                   .quote = "\"",
                                   .mark = "`",
                                   .own = (const char *[]){"--value a,b", "cbind(a, b)", NULL}};
    static const char *const cases[][2] = {
        {"Use --min 0 or --transform boxcox.", "Use `min = 0` or `transform = \"boxcox\"`."},
        {"It is --noise-sd 1.5e-07. That", "It is `noise_sd = 1.5e-07`. That"},
        {"Give a --noise-sd each, or --min -2;", "Give a `noise_sd` each, or `min = -2`;"},
        {"a trend (--mean linear), with --time.", "a trend (`mean = \"linear\"`), with `time`."},
        {"or --group to leave out lines or plots", "or `groups` to leave out lines or plots"},
        {"give --kernel matern32 or", "give `kernel = \"matern32\"` or"},
        {"as in --value a,b.", "as in cbind(a, b)."},
        {"lines 3 and 5 (the first repeats line 2)", "rows 3 and 5 (the first repeats row 2)"},
        {"the sites' 'survey line 5' on line 2", "the sites' 'survey line 5' on row 2"},
        {"at line 4, on a line. '--min 0', baseline 3, --minimum",
         "at line 4, on a line. '--min 0', baseline 3, --minimum"}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        char out[100];
        assert_int_equal(krigo_reword(cases[k][0], &wording, out, sizeof out), strlen(cases[k][1]));
        assert_string_equal(out, cases[k][1]);
    }
}

static void a_short_buffer_learns_the_length(void **state) {
    (void)state;
    const krigo_wording wording = {.alone = "="};
    char out[5];
    assert_int_equal(krigo_reword("--group", &wording, NULL, 0), strlen("groups="));
    assert_int_equal(krigo_reword("--group", &wording, out, sizeof out), strlen("groups="));
    assert_string_equal(out, "grou");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(options_become_arguments),
                                       cmocka_unit_test(a_short_buffer_learns_the_length)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
