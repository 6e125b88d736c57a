#include "io/dialect.h"

#include "io/angle.h"
#include "io/number.h"
#include "io/units.h"
#include "io/wkt.h"

#include <string.h>

enum { SAMPLE_RECORDS = 200, SAMPLE_BYTES = 1 << 18, FEWEST_RECORDS = 8, MOST_NAMES = 64 };

typedef struct {
    cli_bookmark place;
    size_t count;
    size_t width;   /* up to the last cell that is not empty */
    size_t filled;  /* cells that are not empty */
    size_t numeric; /* cells that hold a number */
    bool hash;      /* starts with # */
    bool hint;      /* Excel's sep= */
    bool after_gap; /* follows an empty line */
    bool point;     /* starts with a point in well-known text */

    /* Of the first MOST_NAMES cells. */
    uint64_t filled_at, numeric_at;
    bool units;       /* half of them or more are units */
    bool coordinates; /* two have the names of coordinates */
} shape;

typedef struct {
    shape rows[SAMPLE_RECORDS];
    size_t count;
    size_t usual;        /* the commonest number of cells */
    size_t votes;        /* the rows that have it */
    uint64_t numeric_at; /* in any row */
} sample;

static bool starts_with_hash(const char *cell) {
    return *cell == '#' && !krigo_is_missing(cell) && !cli_is_error(cell);
}

bool cli_is_datum(const char *text) {
    return cli_looks_measured(text) || cli_parse_angle(text, CLI_NO_AXIS).evident ||
           cli_parse_point(text, &(cli_point){0});
}

static shape shape_of(const cli_records *records, cli_bookmark place, bool read_names) {
    shape row = {.place = place,
                 .count = records->count,
                 .width = cli_record_width(records),
                 .hash = starts_with_hash(records->text),
                 .hint = strncmp(records->text, "sep=", 4) == 0,
                 .after_gap = records->line > place.line,
                 .point = cli_parse_point(records->text, &(cli_point){0})};
    const char *names[MOST_NAMES];
    size_t count = 0;
    size_t units = 0;
    for (size_t i = 0; i < row.width; i++) {
        const char *cell = cli_record_cell(records, i);
        const bool numeric = cli_is_datum(cell);
        row.filled += *cell != '\0';
        row.numeric += numeric;
        if (i < MOST_NAMES && *cell) {
            row.filled_at |= (uint64_t)1 << i;
            row.numeric_at |= (uint64_t)numeric << i;
            units += read_names && !numeric && cli_is_unit(cell);
            names[count++] = cell;
        }
    }
    if (read_names && row.numeric == 0) {
        row.coordinates = krigo_default_coordinates(KRIGO_PLANE, count, names, (size_t[2]){0});
        row.units = !row.coordinates && units > 0 && 2 * (units + row.hash) >= count;
    }
    return row;
}

/* Rows with numbers count double: a table of one row then outvotes its titles. */
static void vote(sample *s) {
    s->usual = s->votes = 0;
    for (size_t i = 0; i < s->count; i++) {
        size_t votes = 0;
        for (size_t j = 0; j < s->count; j++) {
            const shape *row = &s->rows[j];
            if (row->count == s->rows[i].count && (!row->hash || row->numeric > 0)) {
                votes += row->numeric > 0 ? 2 : 1;
            }
        }
        if (votes > s->votes || (votes == s->votes && s->rows[i].count > s->usual)) {
            s->usual = s->rows[i].count;
            s->votes = votes;
        }
    }
}

/* A fault ends the sample; it is met again, and reported, if this separator is the right one. */
static void take_sample(cli_records *records, cli_bookmark start, bool read_names, sample *s) {
    const char *message = records->job->message;
    cli_records_seek(records, start);
    s->numeric_at = 0;
    for (s->count = 0; s->count < SAMPLE_RECORDS; s->count++) {
        const cli_bookmark place = records->next;
        if ((s->count >= FEWEST_RECORDS && place.offset - start.offset > SAMPLE_BYTES) ||
            cli_records_next(records) != KRIGO_OK || records->count == 0) {
            break;
        }
        s->rows[s->count] = shape_of(records, place, read_names);
        s->numeric_at |= s->rows[s->count].numeric_at;
    }
    records->job->message = message;
    vote(s);
}

static bool is_names(const shape *row) { return row->numeric == 0; }

/* Whether row i and the next hold the names between them: a cell that is merged across leaves a gap
 * above a column of numbers, and one that is merged down leaves a gap below it. */
static bool is_merged(const sample *s, size_t i) {
    if (i + 2 >= s->count) {
        return false;
    }
    const shape *row = &s->rows[i];
    const shape *next = row + 1;
    const uint64_t but_first = ~(uint64_t)1;
    const uint64_t across = next->filled_at & ~row->filled_at & s->numeric_at;
    const uint64_t down = row->filled_at & ~next->filled_at;
    /* A title may stand above a first column that has no name. */
    return is_names(row) && is_names(next) && !row->hash && !next->after_gap &&
           row->count == next->count && across & but_first && row->filled > 1 &&
           (row->filled < row->width ? down : down & but_first);
}

static size_t first_row(const sample *s, bool headed) {
    size_t width = 0;
    for (size_t i = 0; i < s->count; i++) {
        width = s->rows[i].count == s->usual ? cli_max(width, s->rows[i].width) : width;
    }
    for (size_t i = 0; i < s->count; i++) {
        const shape *row = &s->rows[i];
        const shape *next = i + 1 < s->count ? row + 1 : NULL;
        const bool units_follow =
            headed && next && next->units && next->hash == row->hash && next->filled <= row->filled;
        const bool names_follow =
            next && is_names(next) && next->filled >= row->filled && !units_follow;
        if (headed && is_merged(s, i)) {
            return i;
        }
        /* Merged cells over groups of columns leave gaps that the names below them fill. */
        const bool groups = headed && names_follow && next->filled > row->filled &&
                            i + 2 < s->count && (!is_names(next + 1) || next[1].units);
        if (row->hint || groups ||
            (row->hash && !units_follow && (!headed || !next || next->hash || is_names(next))) ||
            (names_follow && next->after_gap)) {
            continue;
        }
        /* Names may lack one for the row labels; a title that long is followed by the names. */
        const bool nearly = is_names(row) && 2 * row->filled > width && !names_follow && next &&
                            (2 * next->numeric >= next->filled || row->width + 1 >= width);
        const bool data = !headed && row->numeric == row->filled;
        if (row->width == width || (row->hash && row->width == width + 1) || nearly || data ||
            (row->count == s->usual && 2 * row->filled > width && !names_follow)) {
            return i;
        }
    }
    return 0;
}

/* The row of names, where the first that has the table's shape is not it. */
static size_t names_row(const sample *s, size_t first) {
    const shape *row = &s->rows[first];
    if (first > 0 && row->numeric == row->filled && row[-1].hash) {
        return first - 1; /* it has another separator */
    }
    /* A laboratory's block of client, job and date may be as wide as the table beneath it. */
    for (size_t i = first; i + 1 < s->count && !is_merged(s, first); i++) {
        const shape *next = &s->rows[i + 1];
        const bool heads = !s->rows[i].hash && (!is_names(next) || next->units);
        if (s->rows[i].coordinates && (i == first || heads)) {
            return i > first && is_merged(s, i - 1) ? i - 1 : i;
        }
    }
    return first;
}

static char find_separator(cli_records *records, cli_bookmark start, sample *s) {
    static const char separators[] = "\t;|, "; /* of two that fit as well, the first is taken */
    char best = ',';
    size_t most = 0;
    for (const char *separator = separators; *separator; separator++) {
        records->separator = *separator;
        /* Under a wrong separator every row looks like names, which are slow to judge. */
        take_sample(records, start, false, s);
        /* Spaces also stand within cells, so they must fit far better. */
        const size_t needed = *separator == ' ' ? most + most / 3 : most;
        const bool only_points = *separator == ',' && s->count > 0 && s->rows[s->count - 1].point;
        if ((s->usual > 1 || only_points) && s->votes > needed) {
            best = *separator;
            most = s->votes;
        }
    }
    return best;
}

cli_dialect cli_find_table(cli_records *records, bool headed, bool known) {
    const cli_bookmark start = records->next;
    sample *s = CLI_NEW(records->job, sample, 1);
    if (!known) {
        records->separator = find_separator(records, start, s);
    }
    take_sample(records, start, true, s);
    const size_t first = headed ? names_row(s, first_row(s, true)) : first_row(s, false);
    const cli_dialect dialect = {s->usual, headed && is_merged(s, first)};
    cli_records_seek(records, s->count > 0 ? s->rows[first].place : start);
    cli_release(records->job, s);
    return dialect;
}

bool cli_is_comment(const cli_records *records, size_t usual) {
    return starts_with_hash(records->text) &&
           (records->count != usual || cli_record_width(records) == 1 || records->text[1] == ' ');
}
