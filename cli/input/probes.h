/* A fair sample of sites that arrive in batches, on which an approximate engine tests itself. */
#ifndef CLI_INPUT_PROBES_H
#define CLI_INPUT_PROBES_H

#include "base/job.h"

/* Start from zero. */
typedef struct {
    krigo_sites sites;
    size_t seen;
} cli_probes;

/* After any number of batches, every site so far has had the same chance to be in the sample. */
void cli_probes_add(cli_job *job, cli_probes *probes, const krigo_sites *sites);

#endif
