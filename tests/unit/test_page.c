/* The report's tables and heading, and the digits that people are shown. */
#include "support/check.h"

#include "io/rounding.h"
#include "report/report.h"

#include <stdlib.h>
#include <string.h>

static void numbers_keep_the_digits_that_their_errors_support(void **state) {
    (void)state;
    const struct {
        double value, error;
        const char *text;
    } cases[] = {{1234.5678, 0.21, "1234.57"},
                 {1234.5678, 210, "1230"},
                 {1234.5678, 1e6, "1200"},
                 {1234.5678, NAN, "1235"},
                 {123456, NAN, "123456"},
                 {0.5, NAN, "0.5"},
                 {-0.0, 3, "0"},
                 {1.23456e-30, 0, "1.235e-30"}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const cli_numeral shown = cli_shown(cases[k].value, cases[k].error);
        assert_string_equal(shown.text, cases[k].text);
    }
    char text[128] = "";
    cli_shown_kernel(
        "matern32(variance=0.12345678901234, length=[365.2422, 1234.5678901234], on=[x1, 2m])",
        NULL, text);
    assert_string_equal(text, "matern32(variance=0.1235, length=[365.2422, 1235], on=[x1, 2m])");
}

static void a_long_table_is_rounded_escaped_and_cut(void **state) {
    enum { ROWS = 60 };
    const char *names[ROWS] = {"<b>A&B", [49] = "last shown", [50] = "first cut"};
    const double means[ROWS] = {412.3456, NAN}, sds[ROWS] = {23.456, NAN};
    const report_column columns[] = {{.name = "<i>Parcel", .texts = names},
                                     {.name = "Mean", .numbers = means, .errors = sds}};
    report_page *page = report_new(NULL, NULL);
    report_set_title(page, "Zinc <& lead>");
    report_add_table(page, &(report_table){"Parcels", NULL, ROWS, 2, columns});
    report_add_summary(page, "Not the heading", "It comes first.");
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);
    assert_null(report_write(page, &(report_outcome){.context = *state}, file));
    fclose(file);
    assert_mentions(text, "<h1>Zinc &lt;&amp; lead&gt;</h1>");
    assert_mentions(strstr(text, "It comes first."), "&lt;i&gt;Parcel");
    assert_mentions(text, "&lt;b&gt;A&amp;B<td>412\n");
    assert_mentions(text, "<td>–");
    assert_mentions(text, "last shown");
    assert_null(strstr(text, "first cut"));
    assert_mentions(text, "the first 50 of 60 rows");
    free(text);
    report_free(page);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(numbers_keep_the_digits_that_their_errors_support),
        test_with_context(a_long_table_is_rounded_escaped_and_cut)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
