/* Writing times. */
#ifndef CLI_IO_DATES_H
#define CLI_IO_DATES_H

#include "io/number.h"
#include "krigo/model.h"

/* A time on a model's axis: 2024-01-31, or 2024-01-31T14:30:00Z if it is not midnight or `clock` is
 * set; or else a number. */
cli_numeral cli_time_text(krigo_time kind, double time, bool clock);

#endif
