/* Writing delimited text to the job's result: with tabs if -o ends in .tsv, else with commas. */
#ifndef CLI_IO_CSV_WRITER_H
#define CLI_IO_CSV_WRITER_H

#include "base/job.h"

typedef struct cli_line cli_line;

/* The shortest digits that read back to the same double; NaN is an empty cell. */
void cli_line_number(cli_line *line, double value);

/* The same for a result with that standard error, or NaN if none is known. Only if the table goes
 * to a terminal is it rounded, by cli_shown(). */
void cli_line_estimate(cli_line *line, double value, double error);

/* Whether cli_line_estimate() has any use for the error. */
bool cli_line_rounds(const cli_line *line);

/* Adds the text if it is only digits, with perhaps a minus sign and a point; else returns false. */
bool cli_line_numeral(cli_line *line, const char *text);

/* Quoted if need be. Text that a spreadsheet would run as a formula gets a leading '. */
void cli_line_text(cli_line *line, const char *text);

/* Adds the cells of line number `index`. It is called from several threads at once. */
typedef void (*cli_line_maker)(const void *data, size_t index, cli_line *line);

/* Writes `count` lines of about `cells` cells each. */
krigo_status cli_write_lines(cli_job *job, size_t count, size_t cells, cli_line_maker make,
                             const void *data);

/* Refuses an -o whose ending promises another format, naming `formats` as the choice. */
krigo_status cli_require_table_ending(cli_job *job, const char *formats);

#endif
