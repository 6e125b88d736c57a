#include "io/endings.h"

#include "io/output.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Formats are too many to list, so any short word counts as one, but for these. */
#define NEUTRAL ".txt .text .dat .data .out .log .tmp .temp .part .new .old .bak .model .krigo"

/* Longer endings must be listed, since mktemp makes them up from six characters on. */
enum { SHORT_ENDING = 5 };
#define OTHER_FORMATS                                                                              \
    ".7z .geojson .geojsonl .geojsons .geojsonseq .topojson .ndjson .parquet .geoparquet "         \
    ".feather .arrows .sqlite .sqlite3 .spatialite .duckdb .flatgeobuf .geopackage .geotiff "      \
    ".netcdf .mbtiles .pmtiles .pickle .msgpack .numbers .sas7bdat"

bool cli_has_ending(const char *path, const char *endings) {
    const char *ending = strrchr(path, '.');
    while (ending && *endings) {
        const size_t length = strcspn(endings, " ");
        if (length == strlen(ending) && strncasecmp(ending, endings, length) == 0) {
            return true;
        }
        endings += length + (endings[length] == ' ');
    }
    return false;
}

/* Not zinc_0.5m, nor .hidden. */
static bool names_format(const char *path) {
    const char *dot = strrchr(path, '.');
    if (!dot || dot == path || dot[-1] == '/' || cli_has_ending(path, NEUTRAL)) {
        return false;
    }
    size_t length = 0;
    while (isalnum((unsigned char)dot[1 + length])) {
        length++;
    }
    return (isalpha((unsigned char)dot[1]) && !dot[1 + length] && length <= SHORT_ENDING) ||
           cli_has_ending(path, OTHER_FORMATS);
}

krigo_status cli_require_ending(cli_job *job, const cli_output *output, const char *endings,
                                const char *choice) {
    const char *path = output->path;
    if (names_format(path) && !cli_has_ending(path, endings)) {
        return CLI_INVALID(job, "%s cannot be written as %s. Let its name end in %s.", path,
                           strrchr(path, '.'), choice);
    }
    const char *target = output->destination;
    if (target && names_format(target) && !cli_has_ending(target, endings)) {
        return CLI_INVALID(job,
                           "%s is a link to %s, whose name is that of another format. Name that "
                           "file itself, or another.",
                           path, target);
    }
    return KRIGO_OK;
}
