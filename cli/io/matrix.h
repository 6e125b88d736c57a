/* Matrix files: a table of numbers, with or without ids along its top and side, or NumPy's .npy. */
#ifndef CLI_IO_MATRIX_H
#define CLI_IO_MATRIX_H

#include "base/job.h"

#include <stdio.h>

/* All entries are finite. `ids` is NULL if the file has none. A NULL path gives an empty matrix,
 * which the library takes for one that is left out. */
krigo_status cli_matrix_read(cli_job *job, const char *path, krigo_matrix *matrix);

/* The same, but a file without numbers is no fault: it gives 0 × 0 with values that are not NULL.
 */
krigo_status cli_matrix_read_or_empty(cli_job *job, const char *path, krigo_matrix *matrix);

/* Refuses two lists of ids, described as `what`, that hold the same ids in different orders.
 * Either may be NULL. */
krigo_status cli_require_one_order(cli_job *job, const char *const *a, const char *const *b,
                                   size_t count, const char *what);

/* Writes a matrix to the job's result, with no ids: as .npy if -o ends so, else as a table. Start
 * it, then give its rows in as many parts as suits. */
krigo_status cli_matrix_start(cli_job *job, size_t rows, size_t columns);
krigo_status cli_matrix_write(cli_job *job, const double *values, size_t rows, size_t columns);

krigo_status cli_npy_read(cli_job *job, const char *path, krigo_matrix *matrix);
void cli_npy_write_header(FILE *stream, size_t rows, size_t columns);

#endif
