/* Tables: gzip, headers, separators, quotes, numbers, angles and points; whole and in batches. */
#include "fuzz.h"

#include "input/tables.h"

#include <math.h>
#include <string.h>

static void require_same_in_batches(cli_job *job, const cli_table *whole) {
    cli_table *part = NULL;
    REQUIRE(cli_table_open(job, whole->path, &part) == KRIGO_OK);
    size_t done = 0;
    do {
        REQUIRE(cli_table_load(job, part, 2) == KRIGO_OK && done + part->rows <= whole->rows);
        for (size_t row = 0; row < part->rows; row++, done++) {
            REQUIRE(part->lines[row] == whole->lines[done]);
            for (size_t column = 0; column < whole->columns; column++) {
                REQUIRE(strcmp(cli_cell(part, row, column), cli_cell(whole, done, column)) == 0);
            }
        }
    } while (part->rows > 0);
    REQUIRE(done == whole->rows);
}

static void require_names_found(const cli_table *table) {
    for (size_t column = 0; column < cli_min(table->columns, 20); column++) {
        const char *stem = cli_column_stem(table, column);
        REQUIRE(cli_find_column(table, table->names[column]) <= column);
        REQUIRE(strncmp(stem, table->names[column], strlen(stem)) == 0);
    }
}

/* A number is that reading; any other reading is a limit, or no value. */
static void require_sound_cell(cli_job *job, const cli_table *table, size_t row, size_t column) {
    double value = 0;
    double reading = 0;
    int side = 0;
    const bool number = cli_cell_value(table, row, column, &value) == KRIGO_CELL_NUMBER;
    REQUIRE(number ? isfinite(value) : isnan(value));
    if (row < 20 && cli_cell_reading(job, table, row, column, &reading, &side) == KRIGO_OK) {
        REQUIRE(number ? reading == value && side == 0 : isfinite(reading) == (side != 0));
    } else {
        REQUIRE(row >= 20 || !number);
    }
}

krigo_status fuzz_one(cli_job *job, const char *text, size_t size) {
    cli_table *table = NULL;
    CLI_TRY(cli_table_read(job, fuzz_file(job, text, size), &table));
    REQUIRE(table->rows > 0 && table->columns > 0);
    require_names_found(table);
    cli_allow_angles(table, table->columns - 1, CLI_LATITUDE);
    for (size_t row = 0; row < table->rows; row++) {
        REQUIRE(row == 0 || table->lines[row] > table->lines[row - 1]);
        for (size_t column = 0; column < table->columns; column++) {
            require_sound_cell(job, table, row, column);
        }
    }
    require_same_in_batches(job, table);
    double *values = NULL;
    return cli_column_numbers(job, table, "x", true, &values);
}
