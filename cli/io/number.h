/* Numbers as people and spreadsheets write them. */
#ifndef CLI_IO_NUMBER_H
#define CLI_IO_NUMBER_H

#include "io/digits.h"

#include <stdbool.h>

/* What a cell holds. */
typedef enum {
    CLI_CELL_NUMBER,
    CLI_CELL_MISSING,   /* empty, NA, NaN, #N/A, NULL and the like */
    CLI_CELL_AMBIGUOUS, /* 1,234 or 1.234, where either mark may group thousands */
    CLI_CELL_TEXT
} cli_cell_kind;

/* The decimal marks that some cells have shown beyond doubt. */
typedef enum { CLI_MARK_POINT = 1, CLI_MARK_COMMA = 2 } cli_mark;

/* Takes a plain number, and also a decimal comma, marks between thousands, a typeset minus and
 * Fortran's exponent. `marks` settles 1,234 and 1.234 if it holds one mark. */
cli_cell_kind cli_parse_cell(const char *text, unsigned marks, double *value);

/* The decimal mark that the cell shows beyond doubt, or 0. */
unsigned cli_decimal_mark(const char *text);

bool cli_is_missing(const char *text);

/* A calculation's failure: inf, or a spreadsheet's #DIV/0! and the like. */
bool cli_is_error(const char *text);

/* Whether it is a number under some reading. */
bool cli_looks_numeric(const char *text);

/* From the first digit that is not 0 to the last digit. */
int cli_significant_digits(const char *text);

/* For messages: `cli_shortest(x).text`, within one statement. */
typedef struct {
    char text[CLI_NUMBER_SIZE + 1];
} cli_numeral;
cli_numeral cli_shortest(double value);

/* Rounded at the second digit of its `error`, but to at least two digits of its own. */
cli_numeral cli_rounded(double value, double error);

/* A fitted parameter and its limits, each with the digits that mean something. */
typedef struct {
    cli_numeral value, lower, upper;
} cli_estimate;
cli_estimate cli_round_estimate(double value, double lower, double upper);

#endif
