/* Dates and times of day, as people write them. */
#include "base/text.h"
#include "krigo/cells.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* For strptime(), each list ending with NULL. Where one begins another, the longer comes first. */
static const char *const DATES[] = {
    "%Y-%m-%d",      "%Y/%m/%d",  "%Y.%m.%d", "%d.%m.%Y",     "%d %b %Y", "%d-%b-%Y",
    "%d%b%Y",        "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%d.%m.%y", "%d-%b-%y",
    "%a, %b %d, %Y", "%Y-%m",     "%b %Y",    "%b-%Y",        NULL};
static const char *const ORDERED_DATES[][5] = {
    [KRIGO_DAY_FIRST] = {"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", NULL},
    [KRIGO_MONTH_FIRST] = {"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", NULL}};
static const char *const CLOCKS[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", NULL};

static int two_digits(const char *text) {
    return strspn(text, "0123456789") >= 2 ? 10 * (text[0] - '0') + text[1] - '0' : -1;
}

/* Seconds east of UTC; NaN unless all of `text` is nothing, Z, ±hh, ±hhmm or ±hh:mm. */
static double parse_zone(const char *text) {
    if (*text != '+' && *text != '-') {
        return !*text || strcmp(text, "Z") == 0 ? 0 : NAN;
    }
    const int hours = two_digits(text + 1);
    if (hours < 0) {
        return NAN;
    }
    const char *rest = text + 3 + (text[3] == ':');
    const int minutes = !text[3] ? 0 : strlen(rest) == 2 ? two_digits(rest) : -1;
    return minutes < 0 || minutes >= 60 ? NAN
                                        : (*text == '-' ? -60.0 : 60) * (60 * hours + minutes);
}

/* Since 1970 in the Gregorian calendar. Years are counted from March, so leap days come last. */
static double days_of(const struct tm *date) {
    const int year = 1900 + date->tm_year - (date->tm_mon < 2), month = (date->tm_mon + 10) % 12;
    const int leap_days = year / 4 - year / 100 + year / 400;
    const int days = 365 * year + leap_days + (153 * month + 2) / 5 + date->tm_mday - 719469;
    return days;
}

/* Seconds since midnight UTC; NaN unless all of `text` is a time of day, perhaps with a zone. */
static double parse_clock(const char *text) {
    struct tm parts = {0};
    const char *rest = NULL;
    for (const char *const *format = CLOCKS; *format && !rest; format++) {
        parts = (struct tm){0};
        rest = strptime(text, *format, &parts);
    }
    if (!rest) { /* loggers end a day at 24:00 */
        return strcmp(text, "24:00") == 0 || strcmp(text, "24:00:00") == 0 ? 86400 : NAN;
    }
    double seconds = parts.tm_hour * 3600.0 + parts.tm_min * 60.0 + parts.tm_sec;
    if (*rest == '.' || *rest == ',') {
        for (double place = 0.1; isdigit((unsigned char)*++rest); place /= 10) {
            seconds += place * (*rest - '0');
        }
    }
    rest += strspn(rest, " ");
    rest += strncmp(rest, "UTC", 3) == 0 || strncmp(rest, "GMT", 3) == 0 ? 3 : 0;
    return seconds - parse_zone(rest + strspn(rest, " "));
}

static double try_formats(const char *text, const char *const *formats) {
    for (; *formats; formats++) {
        struct tm parts = {.tm_mday = 1};
        const char *rest = strptime(text, *formats, &parts);
        if (!rest || parts.tm_year < 1000 - 1900 || !strchr(" T,", *rest)) {
            continue;
        }
        const int day = parts.tm_mday;
        const double midnight = days_of(&parts) * KRIGO_SECONDS_A_DAY;
        gmtime_r(&(time_t){(time_t)midnight}, &parts); /* 30 February turns into March */
        const double clock = *rest ? parse_clock(rest + strspn(rest, " T,")) : 0;
        if (parts.tm_mday == day && !isnan(clock)) {
            return midnight + clock;
        }
    }
    return NAN;
}

/* The names of months are English, whatever locale the host has set. */
static double parse_date_as(const char *text, const char *const *formats) {
    const locale_t before = kg_enter_c_locale();
    const double seconds = try_formats(text, formats);
    kg_leave_c_locale(before);
    return seconds;
}

double krigo_parse_date(const char *text, krigo_date_order order) {
    const double seconds = parse_date_as(text, DATES);
    return isnan(seconds) ? parse_date_as(text, ORDERED_DATES[order]) : seconds;
}

double krigo_parse_compact_date(const char *text) {
    const bool recent = strncmp(text, "18", 2) >= 0 && strncmp(text, "22", 2) < 0;
    return recent && strspn(text, "0123456789") == 8 && !text[8]
               ? parse_date_as(text, (const char *[]){"%Y%m%d", NULL})
               : NAN;
}

double krigo_parse_duration(const char *text, bool dates) {
    static const char *const units[] = {"s", "min", "h", "d"};
    static const double seconds[] = {1, 60, 3600, KRIGO_SECONDS_A_DAY};
    char *unit = NULL;
    const locale_t before = kg_enter_c_locale();
    const double number = strtod(text, &unit);
    kg_leave_c_locale(before);
    unit += strspn(unit, " ");
    double length = !dates && !*unit ? number : NAN;
    for (size_t k = 0; dates && k < sizeof units / sizeof *units; k++) {
        length = strcmp(unit, units[k]) == 0 ? number * seconds[k] : length;
    }
    return length > 0 && isfinite(length) ? length : NAN;
}

bool krigo_find_date_order(size_t count, const char *const *cells, krigo_date_order *order) {
    size_t by_day = 0, by_month = 0;
    bool differ = false;
    double day = NAN, month = NAN;
    for (size_t i = 0; i < count; i++) {
        if (!cells[i]) {
            continue;
        }
        if (i == 0 || !cells[i - 1] || strcmp(cells[i], cells[i - 1]) != 0) {
            const bool open = isnan(parse_date_as(cells[i], DATES));
            day = open ? parse_date_as(cells[i], ORDERED_DATES[KRIGO_DAY_FIRST]) : NAN;
            month = open ? parse_date_as(cells[i], ORDERED_DATES[KRIGO_MONTH_FIRST]) : NAN;
        }
        by_day += !isnan(day);
        by_month += !isnan(month);
        differ |= day != month && !(isnan(day) && isnan(month));
    }
    *order = by_month > by_day ? KRIGO_MONTH_FIRST : by_day ? KRIGO_DAY_FIRST : KRIGO_NO_ORDER;
    return by_day != by_month || !differ;
}

static bool is_empty(const char *cell) { return !cell || krigo_is_missing(cell); }

/* Numbers if most cells are, unless all are dates like 20240131. */
static krigo_time kind_of(size_t count, const char *const *cells) {
    size_t numbers = 0, compact = 0;
    for (size_t i = 0; i < count; i++) {
        numbers += krigo_parse_cell(cells[i], 0, &(double){0}) == KRIGO_CELL_NUMBER;
        compact += !isnan(krigo_parse_compact_date(cells[i]));
    }
    return 2 * numbers > count && compact < count ? KRIGO_TIME_NUMBERS : KRIGO_TIME_DAYS;
}

static double time_on(const krigo_time_axis *axis, const char *text) {
    double time = NAN;
    if (axis->kind == KRIGO_TIME_NUMBERS) {
        return krigo_parse_cell(text, 0, &time) == KRIGO_CELL_NUMBER ? time : NAN;
    }
    time = krigo_parse_date(text, axis->order);
    return (isnan(time) ? krigo_parse_compact_date(text) : time) / KRIGO_SECONDS_A_DAY;
}

krigo_status krigo_read_times(krigo_context *context, const char *name, size_t count,
                              const char *const *cells, krigo_time_axis *axis, double *times) {
    for (size_t i = 0; i < count; i++) {
        if (is_empty(cells[i])) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                             "%s has no time on row %zu. Fill it in, or remove the row.", name,
                             i + 1);
        }
    }
    krigo_time_axis own = {axis->kind ? axis->kind : kind_of(count, cells), axis->order};
    if (own.kind == KRIGO_TIME_DAYS && !own.order &&
        !krigo_find_date_order(count, cells, &own.order)) {
        return KG_REFUSE(
            context, KRIGO_INVALID_INPUT, NULL,
            "%s has dates such as '%.40s', in which the day or the month may come first. "
            "Write them as 2024-01-31 14:30.",
            name, cells[0]);
    }
    static const char *const dates[] = {"a date", "a date with the day first",
                                        "a date with the month first"};
    for (size_t i = 0; i < count; i++) {
        times[i] =
            i > 0 && strcmp(cells[i], cells[i - 1]) == 0 ? times[i - 1] : time_on(&own, cells[i]);
        if (isnan(times[i])) {
            const bool days = own.kind == KRIGO_TIME_DAYS;
            return KG_REFUSE(
                context, KRIGO_INVALID_INPUT, NULL,
                "%s, row %zu: '%.40s' is not %s, as the model's times are. Write it as %s.", name,
                i + 1, cells[i], days ? dates[own.order] : "a number",
                days ? "2024-01-31 14:30" : "one, in their unit");
        }
    }
    *axis = own;
    return KRIGO_OK;
}
