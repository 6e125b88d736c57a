/* The digits that people are shown, on the terminal and in the report. Files keep them all. */
#ifndef CLI_IO_ROUNDING_H
#define CLI_IO_ROUNDING_H

#include "io/number.h"
#include "krigo/model.h"

/* A number with that standard error, rounded by cli_rounded(): at the error's second digit, or with
 * no error (0 or NaN) to four digits. One that has no more digits is not padded, and a whole number
 * with no error stays whole. */
cli_numeral cli_shown(double value, double error);

/* A mean of `count` errors, such as a score, which is known to about 1/√count of itself. Other
 * sites would give another, so it never gets more than three digits. */
cli_numeral cli_shown_score(double value, size_t count);

/* A fitted parameter and its limits, each with the digits that mean something. */
typedef struct {
    cli_numeral value, lower, upper;
} cli_estimate;
cli_estimate cli_shown_estimate(const krigo_parameter *fitted);

/* One of the model's numbers: by its limits if it was fitted, and as it was typed if it was. */
cli_numeral cli_shown_parameter(const krigo_model *model, double value);

/* A kernel with its numbers shown so; it and its model may be NULL. Returns the length, and unless
 * `text` is NULL writes it there, with no terminator. */
size_t cli_shown_kernel(const char *kernel, const krigo_model *model, char *text);

#endif
