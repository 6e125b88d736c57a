#include "io/csv_writer.h"

#include "base/system.h"
#include "io/output.h"
#include "io/rounding.h"

#include <csv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CELLS_PER_PART = 1 << 15 };

struct cli_line {
    char *text;
    size_t length;
    size_t capacity;
    char separator;
    bool on_terminal;
    bool rounded; /* some number was */
    bool exhausted;
};

/* Where `bytes` more may be written, or NULL. Threads cannot use the job's memory. */
static char *room(cli_line *line, size_t bytes) {
    if (line->length + bytes > line->capacity && !line->exhausted) {
        const size_t capacity = 2 * (line->length + bytes);
        char *text = realloc(line->text, capacity);
        line->exhausted = !text;
        line->text = text ? text : line->text;
        line->capacity = capacity;
    }
    return line->exhausted ? NULL : line->text + line->length;
}

static void end_cell(cli_line *line, char *end) {
    *end++ = line->separator;
    line->length = (size_t)(end - line->text);
}

void cli_line_number(cli_line *line, double value) {
    char *at = room(line, KRIGO_NUMBER_SIZE + 1);
    if (at) {
        end_cell(line, isnan(value) ? at : krigo_write_digits(at, value));
    }
}

void cli_line_estimate(cli_line *line, double value, double error) {
    if (!line->on_terminal || !isfinite(value)) {
        cli_line_number(line, value);
        return;
    }
    line->rounded = true;
    cli_line_text(line, cli_shown(value, error).text);
}

static bool is_formula(const char *text) {
    double value = 0;
    return *text && strchr("=+-@\t\r\n", *text) && text[1] && !krigo_parse_plain(text, &value);
}

bool cli_line_rounds(const cli_line *line) { return line->on_terminal; }

bool cli_line_numeral(cli_line *line, const char *text) {
    const size_t sign = *text == '-';
    size_t length = sign;
    size_t points = 0;
    for (; (text[length] >= '0' && text[length] <= '9') || text[length] == '.'; length++) {
        points += text[length] == '.';
    }
    if (text[length] || points > 1 || length == sign + points) {
        return false;
    }
    char *at = room(line, length + 1);
    if (at) {
        end_cell(line, (char *)memcpy(at, text, length) + length);
    }
    return true;
}

void cli_line_text(cli_line *line, const char *text) {
    const size_t length = strlen(text);
    const size_t size = 2 * length + 4;
    char *at = room(line, size);
    if (!at) {
        return;
    }
    const bool formula = is_formula(text);
    /* A spreadsheet may split at semicolons or tabs too, and run what follows one. */
    if (text[strcspn(text, ",;\t\"\r\n")]) {
        const size_t written = csv_write(at + formula, size - formula, text, length);
        if (formula) {
            at[0] = '"';
            at[1] = '\'';
        }
        end_cell(line, at + formula + written);
    } else {
        *at = '\'';
        end_cell(line, stpcpy(at + formula, text));
    }
}

krigo_status cli_write_lines(cli_job *job, size_t count, size_t cells, cli_line_maker make,
                             const void *data) {
    const size_t part = cli_max(CELLS_PER_PART / cli_max(cells, 1), 1);
    const char separator = cli_has_ending(job->result->path, ".tsv .tab") ? '\t' : ',';
    FILE *stream = job->result->stream;
    const bool on_terminal = !job->result->destination && isatty(job->result->sink);
    bool exhausted = false, rounded = false;
#pragma omp parallel num_threads(job->threads)                                                     \
    reduction(||                                                                                   \
              : exhausted, rounded) if (count > 2 * part)
    {
        cli_line line = {.separator = separator, .on_terminal = on_terminal};
#pragma omp for ordered schedule(dynamic)
        for (size_t first = 0; first < count; first += part) {
            line.length = 0;
            for (size_t i = first; i < cli_min(first + part, count); i++) {
                make(data, i, &line);
                if (line.length > 0 && !line.exhausted) {
                    line.text[line.length - 1] = '\n';
                }
            }
#pragma omp ordered
            if (line.length > 0) {
                fwrite(line.text, 1, line.length, stream);
            }
            if (job->result->destination && count > part) { /* so that the final sync is short */
                cli_start_writeback(fileno(stream));
            }
        }
        exhausted = line.exhausted;
        rounded = line.rounded;
        free(line.text);
    }
    if (exhausted) {
        cli_out_of_memory(job);
    }
    job->rounded |= rounded;
    return cli_output_check(job, job->result);
}

krigo_status cli_require_table_ending(cli_job *job, const char *formats) {
    return cli_require_ending(job, job->result, CLI_TABLE_ENDINGS, formats);
}
