/* NumPy's .npy format: a magic word, a version, a Python dict that describes the array, its data.
 */
#include "io/input.h"
#include "io/matrix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_HEADER = 1 << 16, ALIGNMENT = 64, PREAMBLE = 10, FLOAT_DIGITS = 7 };
static const char MAGIC[] = "\x93NUMPY";

typedef struct {
    bool big_endian;
    char type; /* f, i or u */
    size_t size;
    bool by_column;
    size_t shape[2];
} layout;

/* What follows the key and its colon, or "". */
static const char *entry(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), ": ") : "";
}

static bool parse_header(const char *header, layout *array) {
    const char *type = entry(header, "'descr'");
    if (strnlen(type, 5) < 5 || type[0] != '\'' || type[4] != '\'' || !strchr("<>|", type[1]) ||
        !strchr("fiu", type[2]) || !strchr(type[2] == 'f' ? "48" : "1248", type[3])) {
        return false;
    }
    *array = (layout){type[1] == '>',
                      type[2],
                      (size_t)(type[3] - '0'),
                      *entry(header, "'fortran_order'") == 'T',
                      {1, 1}};
    const char *shape = entry(header, "'shape'");
    if (*shape++ != '(') {
        return false;
    }
    for (size_t axis = 0; axis < 2 && *shape >= '0' && *shape <= '9'; axis++) {
        char *end = NULL;
        array->shape[axis] = strtoull(shape, &end, 10);
        shape = end + strspn(end, ", ");
    }
    return *shape == ')';
}

static uint64_t unsigned_at(const unsigned char *bytes, size_t size, bool big_endian) {
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++) {
        bits = bits << 8U | bytes[big_endian ? i : size - 1 - i];
    }
    return bits;
}

static double number_at(const unsigned char *bytes, const layout *array) {
    const uint64_t bits = unsigned_at(bytes, array->size, array->big_endian);
    if (array->type == 'f') {
        const union {
            uint64_t bits;
            double value;
        } wide = {bits};
        const union {
            uint32_t bits;
            float value;
        } narrow = {(uint32_t)bits};
        return array->size == sizeof(double) ? wide.value : narrow.value;
    }
    const uint64_t sign = array->type == 'i' ? (uint64_t)1 << (8 * array->size - 1) : 0;
    return bits & sign ? -(double)(2 * sign - bits) : (double)bits;
}

static krigo_status read_layout(cli_job *job, const char *path, FILE *stream, layout *array) {
    unsigned char start[12] = {0};
    const bool magic = fread(start, 1, 8, stream) == 8 && memcmp(start, MAGIC, 6) == 0;
    const size_t width = start[6] == 1 ? 2 : 4;
    const size_t length = magic && fread(start + 8, 1, width, stream) == width
                              ? unsigned_at(start + 8, width, false)
                              : 0;
    char *header = CLI_NEW(job, char, LONGEST_HEADER + 1);
    if (length == 0 || length > LONGEST_HEADER || fread(header, 1, length, stream) != length) {
        return CLI_INVALID(job, "%s is not a .npy file. Write it with numpy.save.", path);
    }
    if (!parse_header(header, array)) {
        return CLI_INVALID(job,
                           "%s does not hold a matrix of real numbers. Save an array of float64 "
                           "with at most two axes.",
                           path);
    }
    if (array->shape[0] == 0 || array->shape[1] == 0) {
        array->shape[0] = array->shape[1] = 0;
        return KRIGO_OK;
    }
    if (array->shape[0] > cli_bytes_left(stream) / array->size / array->shape[1]) {
        return CLI_INVALID(job, "%s is cut short: it should hold %zu × %zu numbers. Save it again.",
                           path, array->shape[0], array->shape[1]);
    }
    return KRIGO_OK;
}

krigo_status cli_npy_read(cli_job *job, const char *path, krigo_matrix *matrix) {
    FILE *stream = NULL;
    layout array = {0};
    CLI_TRY(cli_open_bytes(job, path, &stream));
    CLI_TRY(read_layout(job, path, stream, &array));
    const size_t columns = array.shape[1];
    const size_t run = array.shape[!array.by_column];
    double *values = CLI_NEW(job, double, array.shape[0] * columns);
    unsigned char *bytes = cli_allocate(job, run, array.size);
    for (size_t outer = 0; outer < array.shape[array.by_column]; outer++) {
        if (fread(bytes, array.size, run, stream) != run) {
            return cli_cannot_read(job, path);
        }
        for (size_t inner = 0; inner < run; inner++) {
            const size_t i = array.by_column ? inner : outer;
            const size_t j = array.by_column ? outer : inner;
            const double value = values[i * columns + j] =
                number_at(bytes + inner * array.size, &array);
            if (!isfinite(value)) {
                return CLI_INVALID(job, "%s, row %zu, column %zu: %g is not a finite number.", path,
                                   i + 1, j + 1, value);
            }
        }
    }
    const bool single = array.type == 'f' && array.size == sizeof(float);
    *matrix = (krigo_matrix){array.shape[0], columns, values, NULL, single ? FLOAT_DIGITS : 0};
    return KRIGO_OK;
}

void cli_npy_write_header(FILE *stream, size_t rows, size_t columns) {
    enum { LENGTH = 2 * ALIGNMENT - PREAMBLE };
    char header[LENGTH];
    snprintf(header, sizeof header,
             "{'descr': '%cf8', 'fortran_order': False, 'shape': (%zu, %zu)}",
             __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', rows, columns);
    fprintf(stream, "%s%c%c%c%c%-*s\n", MAGIC, 1, 0, LENGTH, 0, LENGTH - 1, header);
}
