/* What the picture and the report show of predict --zones. */
#ifndef CLI_COMMANDS_PREDICT_ZONES_H
#define CLI_COMMANDS_PREDICT_ZONES_H

#include "input/targets.h"
#include "report/report.h"
#include "result/columns.h"

/* Takes the predictions of the targets' one batch. `map` may be NULL. */
void cli_show_zones(cli_job *job, const cli_targets *targets, const cli_columns *columns,
                    field_map *map);

#endif
