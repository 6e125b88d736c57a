#include "io/records.h"

#include "io/input.h"

#include <string.h>

enum { READ_BYTES = 1 << 16 };

static void free_parser(void *parser) { csv_free(parser); }

cli_records *cli_records_new(cli_job *job, const char *path, FILE *stream) {
    cli_records *records = CLI_NEW(job, cli_records, 1);
    *records = (cli_records){.job = job,
                             .path = path,
                             .separator = ',',
                             .stream = stream,
                             .next = {ftello(stream), 1},
                             .buffer = CLI_NEW(job, char, READ_BYTES + 1)};
    csv_init(&records->parser, 0);
    csv_set_blk_size(&records->parser, READ_BYTES);
    cli_defer(job, free_parser, &records->parser);
    return records;
}

void cli_records_seek(cli_records *records, cli_bookmark place) {
    fseeko(records->stream, place.offset, SEEK_SET);
    records->next = place;
    records->begin = records->end = 0;
    records->buffer[0] = '\0';
}

/* Whether it read more. The buffer always ends with a terminator. */
static bool refill(cli_records *r) {
    r->end -= r->begin;
    memmove(r->buffer, r->buffer + r->begin, r->end);
    r->begin = 0;
    CLI_RESERVE(r->job, r->buffer, r->end + READ_BYTES + 1);
    const size_t got = fread(r->buffer + r->end, 1, READ_BYTES, r->stream);
    r->failed = ferror(r->stream);
    r->end += got;
    r->buffer[r->end] = '\0';
    return got > 0;
}

/* The next line without its end, which is LF, CR LF or CR. *line is NULL after the last. */
static krigo_status next_line(cli_records *r, const char **line, size_t *length) {
    size_t n = 0;
    do {
        n += strcspn(r->buffer + r->begin + n, "\r\n");
        if (n > CLI_MAX_LINE_BYTES) {
            return CLI_INVALID(r->job, "%s, line %zu is longer than the limit of %d MB.", r->path,
                               r->next.line, CLI_MAX_LINE_BYTES >> 20);
        }
    } while (r->begin + n + 1 >= r->end && refill(r));
    if (r->failed) {
        return cli_cannot_read(r->job, r->path);
    }
    const char *start = r->buffer + r->begin;
    if (r->begin + n < r->end && !start[n]) {
        return CLI_INVALID(r->job, "%s, line %zu holds a zero byte, so the file is damaged.",
                           r->path, r->next.line);
    }
    const size_t used = n + (start[n] ? 1 + (start[n] == '\r' && start[n + 1] == '\n') : 0);
    *line = used > 0 ? start : NULL;
    *length = n;
    r->begin += used;
    r->next.offset += (off_t)used;
    r->next.line++;
    return KRIGO_OK;
}

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

/* The bytes of padding at that place: a space, a tab, a no-break space, or DOS's end of file. */
static size_t padding(const char *text, size_t length, bool at_end) {
    const char *one = at_end ? text + length - 1 : text;
    if (is_blank(*one) || *one == '\x1A') {
        return 1;
    }
    return length > 1 && memcmp(at_end ? one - 1 : one, "\u00A0", 2) == 0 ? 2 : 0;
}

/* There must be room for it. */
static void add_cell(cli_records *r, const char *text, size_t length) {
    for (size_t n = 0; length > 0 && (n = padding(text, length, false)) > 0; length -= n) {
        text += n;
    }
    for (size_t n = 0; length > 0 && (n = padding(text, length, true)) > 0;) {
        length -= n;
    }
    r->starts[r->count++] = (uint32_t)r->length;
    memcpy(r->text + r->length, text, length);
    r->text[r->length + length] = '\0';
    r->length += length + 1;
}

static void make_room(cli_records *r, size_t bytes, size_t cells) {
    CLI_RESERVE(r->job, r->text, r->length + bytes + 1);
    CLI_RESERVE(r->job, r->starts, r->count + cells);
}

static void split_unquoted(cli_records *r, const char *line, const char *end) {
    make_room(r, (size_t)(end - line), (size_t)(end - line) + 1);
    for (const char *stop = line; stop < end; line = stop + 1) {
        stop = memchr(line, r->separator, (size_t)(end - line));
        stop = stop ? stop : end;
        add_cell(r, line, (size_t)(stop - line));
    }
}

static void split_at_blanks(cli_records *r, const char *line, const char *end) {
    make_room(r, (size_t)(end - line), (size_t)(end - line) + 1);
    for (line += strspn(line, " \t"); line < end; line += strspn(line, " \t")) {
        const char *close = *line == '"' ? memchr(line + 1, '"', (size_t)(end - line - 1)) : NULL;
        const size_t length = close ? (size_t)(close - line - 1) : strcspn(line, " \t\r\n");
        add_cell(r, close ? line + 1 : line, length);
        line += close ? length + 2 : length;
    }
}

static void on_cell(void *text, size_t length, void *records) {
    make_room(records, length, 1);
    add_cell(records, text ? text : "", length);
}

static void on_record(int terminator, void *records) {
    (void)terminator;
    ((cli_records *)records)->complete = true;
}

/* Only a quoted cell may hold a separator or a line end, so only such records need libcsv. */
static krigo_status split_quoted(cli_records *r, const char *line, size_t length) {
    csv_fini(&r->parser, NULL, NULL, NULL);
    csv_set_delim(&r->parser, (unsigned char)r->separator);
    csv_set_opts(&r->parser, 0);
    r->complete = false;
    for (size_t total = 0; line && total <= CLI_MAX_LINE_BYTES; total += length + 1) {
        if (csv_parse(&r->parser, line, length, on_cell, on_record, r) != length ||
            csv_parse(&r->parser, "\n", 1, on_cell, on_record, r) != 1) {
            break;
        }
        if (r->complete) {
            return KRIGO_OK;
        }
        /* From here on a stray quote must not pair up with another and swallow the rows between. */
        csv_set_opts(&r->parser, CSV_STRICT);
        CLI_TRY(next_line(r, &line, &length));
    }
    if (csv_error(&r->parser) == CSV_ENOMEM) {
        cli_out_of_memory(r->job);
    }
    return CLI_INVALID(r->job,
                       "%s, line %zu: a quote opens a cell and is not closed. Remove it, or close "
                       "it and double any quote inside.",
                       r->path, r->line);
}

krigo_status cli_records_next(cli_records *r) {
    do {
        const char *line = NULL;
        size_t length = 0;
        r->count = r->length = 0;
        r->line = r->next.line;
        CLI_TRY(next_line(r, &line, &length));
        if (!line) {
            return KRIGO_OK;
        }
        r->quoted = memchr(line, '"', length) != NULL;
        if (r->separator == ' ') {
            split_at_blanks(r, line, line + length);
        } else if (r->quoted) {
            CLI_TRY(split_quoted(r, line, length));
        } else {
            split_unquoted(r, line, line + length);
        }
    } while (r->length == r->count);
    if (r->count > CLI_MAX_COLUMNS) {
        return CLI_INVALID(r->job, "%s, line %zu has %zu columns, and the limit is %d.", r->path,
                           r->line, r->count, CLI_MAX_COLUMNS);
    }
    return KRIGO_OK;
}

void cli_record_append(cli_records *records, const char *text) {
    make_room(records, strlen(text), 1);
    add_cell(records, text, strlen(text));
}

size_t cli_record_width(const cli_records *records) {
    size_t width = records->count;
    while (width > 0 && !*cli_record_cell(records, width - 1)) {
        width--;
    }
    return width;
}
