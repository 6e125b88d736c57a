/* Exact conversions between doubles and decimal text. C has no call for the shortest digits, and
 * its own conversions would take longer than the kriging. */
#ifndef CLI_IO_DIGITS_H
#define CLI_IO_DIGITS_H

#include <stdbool.h>

enum { CLI_NUMBER_SIZE = 40 };

/* Writes the fewest digits that read back to `value`, with no terminator, and returns their end. */
char *cli_write_digits(char text[CLI_NUMBER_SIZE], double value);

/* Whether the whole text is a finite decimal number, as a program writes one. *value is then the
 * nearest double. */
bool cli_parse_plain(const char *text, double *value);

#endif
