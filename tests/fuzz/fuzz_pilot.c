/* A pilot's readings, wide or long, with their times. The first line is --period, or empty. */
#include "fuzz.h"

#include "commands/learn/pilot.h"

#include <math.h>
#include <string.h>

krigo_status fuzz_one(cli_job *job, const char *text, size_t size) {
    static const char sites[] = "id,x,y\na,0,0\nb,1,0\nc,0,1\n4,1,1\n";
    const size_t period = strcspn(text, "\n");
    const size_t start = cli_min(period + 1, size);
    CLI_TRY(fuzz_call(job, cli_format(job, "learn\n%s\n--sites\n%s%s%.*s",
                                      fuzz_file(job, text + start, size - start),
                                      fuzz_file(job, sites, strlen(sites)),
                                      period ? "\n--period=" : "", (int)period, text)));
    krigo_pilot pilot = {0};
    CLI_TRY(cli_read_pilot(job, &pilot));
    for (size_t time = 0; time < pilot.times; time++) {
        REQUIRE(*pilot.time_names[time]);
        for (size_t site = 0; site < pilot.sites.count; site++) {
            REQUIRE(!isinf(pilot.values[time * pilot.sites.count + site]));
        }
    }
    return KRIGO_OK;
}
