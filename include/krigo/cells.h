/* Numbers, readings and times as people write them in the cells of a table.
 *
 * Text is UTF-8, and is read alike in every locale. */
#ifndef KRIGO_CELLS_H
#define KRIGO_CELLS_H

#include "krigo/model.h"

#define KRIGO_NUMBER_SIZE 40

/* Writes the fewest digits that read back to `value`, with no terminator, and returns their end. */
KRIGO_API char *krigo_write_digits(char text[KRIGO_NUMBER_SIZE], double value);

/* Whether the whole text is a finite decimal number, as a program writes one. *value is then the
 * nearest double. */
KRIGO_API bool krigo_parse_plain(const char *text, double *value);

/* What a cell holds. */
typedef enum {
    KRIGO_CELL_NUMBER,
    KRIGO_CELL_MISSING,   /* empty, NA, NaN, #N/A, NULL and the like */
    KRIGO_CELL_AMBIGUOUS, /* 1,234 or 1.234, where either mark may group thousands */
    KRIGO_CELL_TEXT
} krigo_cell_kind;

/* The decimal marks that some cells have shown beyond doubt. */
typedef enum { KRIGO_MARK_POINT = 1, KRIGO_MARK_COMMA = 2 } krigo_mark;

/* Takes a plain number, and also a decimal comma, marks between thousands, a typeset minus and
 * Fortran's exponent. `marks` settles 1,234 and 1.234 if it holds one mark. */
KRIGO_API krigo_cell_kind krigo_parse_cell(const char *text, unsigned marks, double *value);

/* The decimal mark that the cell shows beyond doubt, or 0. */
KRIGO_API unsigned krigo_decimal_mark(const char *text);

/* Whether the cell is KRIGO_CELL_MISSING. */
KRIGO_API bool krigo_is_missing(const char *text);

/* A reading beyond a limit of detection. */
typedef struct {
    int side;        /* −1 below the limit, 1 above it, 0 if the text is no such reading */
    char number[64]; /* the limit as it is written; empty for a bare ND or <LOD */
} krigo_limit;

/* Takes <0.5, ≥ 100, ND (0.5), <LOD (0.5), 0.5 U and the like. */
KRIGO_API krigo_limit krigo_parse_limit(const char *text);

/* 1 for true, t, yes, y or present, and 0 for their opposites, in any letter case; else NaN. */
KRIGO_API double krigo_parse_answer(const char *text);

/* Whether a column is of such answers: its first cell that holds anything is one, and none is a
 * number. Among measurements a T is a trace of rain. An empty cell may be NULL. */
KRIGO_API bool krigo_holds_answers(size_t count, const char *const *cells);

/* Reads a cell that says whether a value is a limit: *side is −1 for 1, true, yes, <, ND or U; 1
 * for >; and 0 for 0, false, no, = or nothing. Returns false for any other. */
KRIGO_API bool krigo_parse_flag(const char *text, int *side);

/* Whether a column so called seems to hold such flags for the column `value`, as zinc_nd does for
 * zinc. Where it marks a plain reading, a front end warns with the code "flags_unused". */
KRIGO_API bool krigo_names_flags(const char *name, const char *value);

/* The next three fill the `values` and `other_ends` of krigo_readings from whole columns, in which
 * an empty cell may be NULL and gives NaN. A refusal names the row, and the column by `name`.
 *
 * This one takes numbers, limits and answers. The column's own cells settle its decimal mark. */
KRIGO_API krigo_status krigo_read_values(krigo_context *context, const char *name, size_t count,
                                         const char *const *cells, double *values,
                                         double *other_ends);

/* Censors those of the readings whose cells are flags. A reading that is censored already stays. */
KRIGO_API krigo_status krigo_read_flags(krigo_context *context, const char *name, size_t count,
                                        const char *const *cells, const double *values,
                                        double *other_ends);

/* An end that is NaN, or infinite on its own side, is no limit. `lines` is as in krigo_sites. */
KRIGO_API krigo_status krigo_read_intervals(krigo_context *context, const char *name, size_t count,
                                            const size_t *lines, const double *low,
                                            const double *high, double *values, double *other_ends);

#define KRIGO_SECONDS_A_DAY 86400.0

/* How to read 01/02/2024; with no order it is no date. */
typedef enum { KRIGO_NO_ORDER, KRIGO_DAY_FIRST, KRIGO_MONTH_FIRST } krigo_date_order;

/* Seconds since 1970 of a date, perhaps with a time of day; or NaN. Without a zone it is in UTC. */
KRIGO_API double krigo_parse_date(const char *text, krigo_date_order order);

/* The same for 20240131, which is a number too. */
KRIGO_API double krigo_parse_compact_date(const char *text);

/* A length such as 30s, 10min, 6h or 7d in seconds, or if not of `dates` a plain number. NaN unless
 * it is above 0. */
KRIGO_API double krigo_parse_duration(const char *text, bool dates);

/* Sets *order to that under which most of a column's cells are dates, or to KRIGO_NO_ORDER if none
 * needs one. Returns false if the other order reads as many, and reads them otherwise. */
KRIGO_API bool krigo_find_date_order(size_t count, const char *const *cells,
                                     krigo_date_order *order);

/* How the times of a job are read. What is 0 is not known yet. */
typedef struct {
    krigo_time kind;
    krigo_date_order order;
} krigo_time_axis;

/* Reads a column as a model's last coordinate: numbers as they are, or dates as days since 1970.
 * It completes `axis`, which is then to be used for the job's other tables. It refuses an empty
 * cell, a time of the other kind, and dates whose order nothing tells. */
KRIGO_API krigo_status krigo_read_times(krigo_context *context, const char *name, size_t count,
                                        const char *const *cells, krigo_time_axis *axis,
                                        double *times);

#endif
