/* A pilot deployment from its two tables. */
#ifndef CLI_COMMANDS_LEARN_PILOT_H
#define CLI_COMMANDS_LEARN_PILOT_H

#include "base/job.h"

/* Reads READINGS, in wide or long form, and --sites. The sites keep their table's order. */
krigo_status cli_read_pilot(cli_job *job, krigo_pilot *pilot);

#endif
