#include "gis/sheet.h"

#include "io/dialect.h"
#include "io/number.h"
#include "io/wkt.h"

#include <csv.h>
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { DAYS_TO_1970 = 25569, DAYS_TO_1904 = 1462, LAST_DAY = 2958465, DAY = 86400 };
enum { EXCEL_DIGITS = 17, DATE_SIZE = 48 };

static int width_of(void *layer) {
    return gdal.OGR_FD_GetFieldCount(gdal.OGR_L_GetLayerDefn(layer));
}

/* As GDAL writes one: 2024/03/05, perhaps with a time. */
static bool is_date(const char *text) {
    return strspn(text, "0123456789/") == 10 && text[4] == '/' && text[7] == '/';
}

cli_sheet cli_sheet_survey(cli_job *job, void *layer) {
    const int width = width_of(layer);
    cli_sheet sheet = {.layer = layer, .used = CLI_NEW(job, bool, (size_t)width)};
    for (void *row; (row = gdal.OGR_L_GetNextFeature(layer)); gdal.OGR_F_Destroy(row)) {
        int numbers = 0;
        for (int j = 0; j < width; j++) {
            const char *text = gdal.OGR_F_GetFieldAsString(row, j);
            if (*text) {
                sheet.used[j] = sheet.filled = true;
                sheet.has_dates = sheet.has_dates || is_date(text);
            }
            if (*text && !sheet.is_table) {
                numbers += (isdigit((unsigned char)*text) || cli_is_datum(text)) +
                           cli_parse_point(text, &(cli_point){0});
            }
        }
        sheet.is_table = sheet.is_table || numbers >= 2;
    }
    gdal.OGR_L_ResetReading(layer);
    return sheet;
}

/* GDAL tells which cells are dates, but drops the time under a format such as "d/m/yy h:mm", and
 * always counts from 1900. So the date is made from the cell's own count of days. */
static void spell_date(double days, bool timed, char text[DATE_SIZE]) {
    const double milliseconds = round((days - DAYS_TO_1970) * DAY * 1000);
    const time_t seconds = (time_t)floor(milliseconds / 1000);
    const int fraction = (int)(milliseconds - (double)seconds * 1000);
    struct tm parts;
    gmtime_r(&seconds, &parts);
    const size_t length = timed || fraction || seconds % DAY
                              ? strftime(text, DATE_SIZE, "%Y-%m-%d %H:%M:%S", &parts)
                              : strftime(text, DATE_SIZE, "%Y-%m-%d", &parts);
    if (fraction) {
        snprintf(text + length, DATE_SIZE - length, ".%03d", fraction);
    }
}

/* So that lines and rows stay in step. */
static void join_lines(char *cell) {
    static const char escaped_return[] = "_x000D_";
    char *kept = cell;
    for (const char *at = cell; *at;) {
        const bool escape = strncmp(at, escaped_return, strlen(escaped_return)) == 0;
        *kept = *at;
        if (*at == '\n' || *at == '\r') {
            *kept = ' ';
        }
        kept += !escape;
        at += escape ? strlen(escaped_return) : 1;
    }
    *kept = '\0';
}

/* `cell` is a copy that may be changed, and `stored` the same cell without its format. */
static void write_cell(const cli_sheet *sheet, char *cell, const char *stored, FILE *csv) {
    char date[DATE_SIZE];
    double number = 0;
    struct tm clock = {0};
    const char *rest = *cell == 'P' ? strptime(cell, "PT%HH%MM%SS", &clock) : NULL;
    if (rest && !*rest) { /* a time of day in .ods */
        fprintf(csv, "%02d:%02d:%02d", clock.tm_hour, clock.tm_min, clock.tm_sec);
    } else if (is_date(cell) && krigo_parse_plain(stored, &number) && fabs(number) < LAST_DAY) {
        spell_date(number + (sheet->from_1904 ? DAYS_TO_1904 : 0), strchr(cell, ':'), date);
        fputs(date, csv);
    } else if (cli_significant_digits(cell) == EXCEL_DIGITS && strchr(cell, '.') &&
               krigo_parse_plain(cell, &number)) { /* Excel saves 10.3 as 10.300000000000001 */
        fputs(cli_shortest(number).text, csv);
    } else {
        join_lines(cell);
        if (strpbrk(cell, ",\"")) {
            csv_fwrite(csv, cell, strlen(cell));
        } else {
            fputs(cell, csv);
        }
    }
}

void cli_sheet_write(cli_job *job, const cli_sheet *sheet, FILE *csv) {
    const int width = width_of(sheet->layer);
    char *cell = NULL;
    for (void *row; (row = gdal.OGR_L_GetNextFeature(sheet->layer)); gdal.OGR_F_Destroy(row)) {
        void *stored = sheet->unformatted ? gdal.OGR_L_GetNextFeature(sheet->unformatted) : NULL;
        for (int j = 0, written = 0; j < width; j++) {
            if (sheet->used[j]) {
                const char *text = gdal.OGR_F_GetFieldAsString(row, j);
                const size_t size = strlen(text) + 1;
                memcpy(CLI_RESERVE(job, cell, size), text, size);
                fputs(written++ ? "," : "", csv);
                write_cell(sheet, cell, stored ? gdal.OGR_F_GetFieldAsString(stored, j) : "", csv);
            }
        }
        fputc('\n', csv);
        gdal.OGR_F_Destroy(stored);
    }
}
