/* One cell: as a number, against the C library's conversions, and as all else that it may be. */
#include "fuzz.h"

#include "io/angle.h"
#include "io/number.h"
#include "io/units.h"
#include "io/wkt.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool says_empty(const char *text) {
    while (*text && strncasecmp(text, "empty", 5) != 0) {
        text++;
    }
    return *text;
}

static void require_round_trip(double value) {
    const cli_numeral numeral = cli_shortest(value);
    double back = NAN;
    REQUIRE(strtod(numeral.text, NULL) == value);
    REQUIRE(krigo_parse_plain(numeral.text, &back) && back == value);
}

static void require_other_readings(const char *text) {
    const krigo_limit limit = krigo_parse_limit(text);
    REQUIRE(!limit.side || (!krigo_is_missing(text) && !cli_looks_numeric(text)));
    const cli_angle angle = cli_parse_angle(text, CLI_LONGITUDE);
    REQUIRE(!angle.found || angle.fault || fabs(angle.degrees) < 361);
    cli_point point;
    REQUIRE(!cli_parse_point(text, &point) || (isfinite(point.at[0]) && isfinite(point.at[1])) ||
            says_empty(text));
    const cli_name_parts parts = cli_split_name(text);
    REQUIRE(*parts.unit ? parts.stem > 0 && strstr(text + parts.stem, parts.unit)
                        : parts.stem == strlen(text));
    REQUIRE(cli_same_unit(text, text));
}

krigo_status fuzz_one(cli_job *job, const char *text, size_t size) {
    (void)job;
    require_other_readings(text);
    double value = NAN;
    if (krigo_parse_plain(text, &value)) {
        REQUIRE(isfinite(value) && value == strtod(text, NULL));
    }
    for (unsigned marks = 0; marks <= (KRIGO_MARK_POINT | KRIGO_MARK_COMMA); marks++) {
        if (krigo_parse_cell(text, marks, &value) == KRIGO_CELL_NUMBER) {
            require_round_trip(value);
        }
    }
    memcpy(&value, text, cli_min(size, sizeof value));
    if (isfinite(value)) {
        require_round_trip(value);
    }
    return KRIGO_OK;
}
