#include "io/dates.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

cli_numeral cli_time_text(krigo_time kind, double time, bool clock) {
    const double milliseconds = round(time * KRIGO_SECONDS_A_DAY * 1000);
    const double whole = floor(milliseconds / 1000);
    struct tm parts;
    if (kind != KRIGO_TIME_DAYS || !(fabs(whole) < 1e12) ||
        !gmtime_r(&(time_t){(time_t)whole}, &parts)) {
        return cli_shortest(time);
    }
    cli_numeral out;
    clock = clock || time != floor(time);
    const size_t length =
        strftime(out.text, sizeof out.text, clock ? "%Y-%m-%dT%H:%M:%S" : "%Y-%m-%d", &parts);
    const int fraction = (int)(milliseconds - 1000 * whole);
    if (clock) {
        (void)snprintf(out.text + length, sizeof out.text - length, fraction ? ".%03dZ" : "Z",
                       fraction);
    }
    return out;
}
