/* Matrix files, as text or as .npy, and the test of those that load. */
#include "fuzz.h"

#include "io/matrix.h"

#include <math.h>
#include <string.h>

enum { LARGEST_TESTED = 8 };

krigo_status fuzz_one(cli_job *job, const char *text, size_t size) {
    const char *path = fuzz_file(job, text, size);
    krigo_matrix matrix = {0};
    CLI_TRY(*text == '\x93' ? cli_npy_read(job, path, &matrix)
                            : cli_matrix_read(job, path, &matrix));
    if (*text == '\x93' && matrix.rows == 0 && matrix.columns == 0) {
        return KRIGO_OK;
    }
    REQUIRE(matrix.rows > 0 && matrix.columns > 0 && matrix.rows * matrix.columns <= size);
    for (size_t k = 0; k < matrix.rows * matrix.columns; k++) {
        REQUIRE(isfinite(matrix.values[k]));
    }
    for (size_t row = 0; matrix.ids && row < matrix.rows; row++) {
        REQUIRE(strlen(matrix.ids[row]) <= 3 * size); /* a byte takes up to three in UTF-8 */
    }
    return matrix.rows <= LARGEST_TESTED ? krigo_check_matrix(job->context, &matrix, NULL)
                                         : KRIGO_OK;
}
