/* The calendar and the zones of dates, against the C library's own calendar. */
#include "support/check.h"

#include "krigo/cells.h"

#include <time.h>

static double parse(const char *text) { return krigo_parse_date(text, KRIGO_NO_ORDER); }

static void every_day_of_four_centuries_reads_back(void **state) {
    (void)state;
    for (time_t day = -73000; day < 73100; day++) {
        const time_t seconds = day * 86400;
        struct tm parts;
        char text[32];
        strftime(text, sizeof text, "%Y-%m-%d", gmtime_r(&seconds, &parts));
        assert_near(parse(text), (double)seconds, 0);
    }
    assert_true(isnan(parse("1900-02-29")) && isnan(parse("2024-04-31")));
}

static void zones_move_the_time(void **state) {
    (void)state;
    const double noon = parse("2024-03-13 12:00");
    static const char *const same[] = {"2024-03-13T12:00Z",      "2024-03-13 12:00:00 UTC",
                                       "2024-03-13T14:00+02",    "2024-03-13 17:45 +0545",
                                       "2024-03-13T08:30-03:30", "2024-03-13 13:00 GMT +01:00"};
    for (size_t i = 0; i < sizeof same / sizeof *same; i++) {
        assert_near(parse(same[i]), noon, 0);
    }
    static const char *const bad[] = {"2024-03-13T12:00+",      "2024-03-13T12:00+2",
                                      "2024-03-13T12:00+02:",   "2024-03-13T12:00+020",
                                      "2024-03-13T12:00+02:60", "2024-03-13T12:00 CET"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_true(isnan(parse(bad[i])));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_day_of_four_centuries_reads_back),
                                       cmocka_unit_test(zones_move_the_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
