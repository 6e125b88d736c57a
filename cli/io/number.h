/* What a cell looks like, and numbers for messages. */
#ifndef CLI_IO_NUMBER_H
#define CLI_IO_NUMBER_H

#include "krigo/cells.h"

#include <stdbool.h>

/* A calculation's failure: inf, or a spreadsheet's #DIV/0! and the like. */
bool cli_is_error(const char *text);

/* Whether it is a number under some reading. */
bool cli_looks_numeric(const char *text);

/* Whether it is that, or a reading beyond a limit that it gives. */
bool cli_looks_measured(const char *text);

/* From the first digit that is not 0 to the last digit. */
int cli_significant_digits(const char *text);

/* For messages: `cli_shortest(x).text`, within one statement. */
typedef struct {
    char text[KRIGO_NUMBER_SIZE + 1];
} cli_numeral;
cli_numeral cli_shortest(double value);

/* Rounded at the second digit of its `error`, but to at least two digits of its own. */
cli_numeral cli_rounded(double value, double error);

#endif
