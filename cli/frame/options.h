/* Options, as tables that the parser, --help and generators of manuals all walk. */
#ifndef CLI_FRAME_OPTIONS_H
#define CLI_FRAME_OPTIONS_H

#include "base/job.h"

/* The parser refuses a value that is not of its option's kind. */
typedef enum {
    CLI_FLAG,
    CLI_TEXT,
    CLI_CHOICE,  /* one of the words in `value`, which reads "a|b|c" */
    CLI_INPUT,   /* a file that is read; no output may name it */
    CLI_SOURCES, /* a list whose items may be NAME=FILE or FILE; no output may name those */
    CLI_OUTPUT,
    CLI_NUMBER, /* finite */
    CLI_NONNEGATIVE,
    CLI_NONNEGATIVES, /* one, or a list */
    CLI_POSITIVE,
    CLI_WHOLE, /* 0, 1, 2, … */
    CLI_COUNT  /* 1, 2, 3, … */
} cli_option_kind;

typedef struct {
    const char *name;  /* "--at" or "-k"; one with no dash, such as "OBS", is a required operand */
    const char *value; /* what --help calls the value; NULL for a flag or an operand */
    cli_option_kind kind;
    const char *help;
} cli_option;

typedef struct {
    const char *title;
    const cli_option *options; /* ends with {0} */
} cli_option_group;

/* -o, --json, --report, --threads, --seed, --tolerance, --quiet, --help */
extern const cli_option_group cli_common_options;

/* The command's option number `index`, counting the common ones last; NULL past the end. */
const cli_option *cli_option_at(const struct cli_command *command, size_t index);

/* Reads job->argv from its third word on. It goes on past a fault, so that --json is known even
 * for a wrong call, and refuses with the first. */
krigo_status cli_parse(cli_job *job);

/* Values by name. An option that the command lacks counts as not given. */
bool cli_given(const cli_job *job, const char *name);
bool cli_has_option(const cli_job *job, const char *name);
const char *cli_text(const cli_job *job, const char *name);                  /* NULL if not given */
const char *cli_text_at(const cli_job *job, const char *name, size_t index); /* of a repeated one */
size_t cli_times_given(const cli_job *job, const char *name);
double cli_number(const cli_job *job, const char *name, double otherwise);
size_t cli_count(const cli_job *job, const char *name, size_t otherwise);
int cli_choice(const cli_job *job, const char *name, int otherwise); /* its place among the words */

/* The comma-separated items of an option, trimmed; one that holds a comma is quoted as in CSV.
 * Returns their number: 0 if it is not given. */
size_t cli_list(cli_job *job, const char *name, const char ***items);

/* The same for up to `most` numbers, which come back rising. Refuses one that is given twice, and
 * an item such as 000 or 05, which is the rest of a number that was written with a comma. */
krigo_status cli_number_list(cli_job *job, const char *name, size_t most, size_t *count,
                             const double **numbers);

/* Refuses unless the option is given; `purpose` ends the sentence "Give --y FILE: …". */
krigo_status cli_require(cli_job *job, const char *name, const char *purpose);

/* Refuses if more than one of the options is given; `names` ends with NULL. */
krigo_status cli_at_most_one(cli_job *job, const char *const *names);

#endif
