#include "io/sidecars.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Endings that follow the whole name, alone or in a chain, as in map.tif.msk.ovr. */
#define APPENDED ".ovr .msk .aux.xml .aux .rrd .vat.dbf .vat.cpg"
#define GIS_READS ".tif .tiff .png .gpkg .csv .tsv .nc"

/* Endings that replace the file's own, and the formats that GDAL looks for them with. */
static const struct {
    const char *endings;
    const char *formats;
} REPLACING[] = {{".tfw .tifw .tiffw", ".tif .tiff"},
                 {".pgw .pngw", ".png"},
                 {".wld .aux .rrd", ".tif .tiff .png"},
                 {".csvt", ".csv"}};

/* A .wld, .aux or .rrd goes with a raster of any format. These are known to be none. */
#define NO_RASTERS                                                                                 \
    ".wld .aux .rrd .tfw .tifw .tiffw .pgw .pngw .prj .qml .qmd .qgs .qgz .csv .csvt .tsv .json "  \
    ".geojson .html"

typedef struct {
    const char *path;
    const char *name; /* the end of `path` */
    size_t stem;      /* the length of `name` without its ending */
    size_t count;
    const char **others; /* the paths of the folder's other files that start with the stem */
} neighbours;

static neighbours list_neighbours(cli_job *job, const char *path) {
    const char *slash = strrchr(path, '/');
    neighbours n = {.path = path, .name = slash ? slash + 1 : path};
    const int folder = (int)(n.name - path);
    n.stem = (size_t)(strrchr(n.name, '.') - n.name);
    DIR *listing = opendir(cli_format(job, "%.*s.", folder, path));
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (strncasecmp(entry->d_name, n.name, n.stem + 1) == 0 &&
            strcmp(entry->d_name, n.name) != 0) {
            const char *other = cli_format(job, "%.*s%s", folder, path, entry->d_name);
            struct stat file;
            if (stat(other, &file) == 0 && S_ISREG(file.st_mode)) {
                CLI_RESERVE(job, n.others, n.count + 1)[n.count] = other;
                n.count++;
            }
        }
    }
    if (listing) {
        closedir(listing);
    }
    return n;
}

static const char *name_of(const neighbours *n, const char *other) {
    return other + (n->name - n->path);
}

/* Whether `text` is one or more of APPENDED. */
static bool is_chain(const char *text) {
    for (const char *ending = APPENDED; *ending;) {
        const size_t length = strcspn(ending, " ");
        if (strncasecmp(text, ending, length) == 0 && (!text[length] || is_chain(text + length))) {
            return true;
        }
        ending += length + (ending[length] == ' ');
    }
    return false;
}

/* GDAL ignores letter case, so it takes MAP.TIF.OVR for map.tif's. It may be MAP.TIF's. */
static bool is_appended(cli_job *job, const neighbours *n, const char *other) {
    const size_t length = strlen(n->path);
    if (strncasecmp(other, n->path, length) != 0 || !is_chain(other + length)) {
        return false;
    }
    const char *owner = cli_format(job, "%.*s", (int)length, other);
    return access(owner, F_OK) != 0 || cli_same_file(owner, n->path);
}

/* Whether another file with the same stem could own the sidecar. An Esri grid is a folder that
 * has no ending. */
static bool has_rival(cli_job *job, const neighbours *n, const char *sidecar, const char *formats) {
    const bool any_raster = cli_has_ending(sidecar, ".wld .aux .rrd");
    for (size_t i = 0; i < n->count; i++) {
        const char *other = n->others[i];
        if (!strchr(name_of(n, other) + n->stem + 1, '.') && !cli_same_file(other, n->path) &&
            (any_raster ? !cli_has_ending(other, NO_RASTERS) : cli_has_ending(other, formats))) {
            return true;
        }
    }
    const int bare = (int)(n->name + n->stem - n->path);
    return any_raster && access(cli_format(job, "%.*s", bare, n->path), F_OK) == 0;
}

/* An .aux may as well be LaTeX's. One in Erdas's format holds the name of its raster, which must be
 * `owner` unless that is NULL. */
static bool is_erdas(const char *path, const char *owner) {
    static const char tag[] = "EHFA_HEADER_TAG";
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    const size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED) {
        return false;
    }
    const bool tagged = size > sizeof tag && memcmp(bytes, tag, sizeof tag) == 0;
    const size_t length = owner ? strlen(owner) + 1 : 0;
    bool found = tagged && !owner;
    for (size_t at = 0; tagged && !found && at + length <= size; at++) {
        found = bytes[at] == *owner && memcmp(bytes + at, owner, length) == 0;
    }
    munmap(bytes, size);
    return found;
}

/* A .csvt gives the types of a table's columns, and holds for as long as their names stay. */
static bool columns_change(const cli_output *output) {
    FILE *old = fopen(output->destination, "rbe");
    bool change = false;
    char fresh = 0;
    for (off_t at = 0; old && !change && fresh != '\n'; at++) {
        if (pread(fileno(output->stream), &fresh, 1, at) != 1) {
            break;
        }
        change = fgetc(old) != (unsigned char)fresh;
    }
    if (old) {
        fclose(old);
    }
    return change;
}

static bool is_sidecar(cli_job *job, const cli_output *output, const neighbours *n,
                       const char *other) {
    const bool erdas = cli_has_ending(other, ".aux .rrd");
    if (is_appended(job, n, other)) {
        return !erdas || is_erdas(other, NULL);
    }
    if (strchr(name_of(n, other) + n->stem + 1, '.')) {
        return false;
    }
    for (size_t k = 0; k < CLI_LENGTH(REPLACING); k++) {
        if (cli_has_ending(other, REPLACING[k].endings) &&
            cli_has_ending(n->path, REPLACING[k].formats)) {
            const bool rival = has_rival(job, n, other, REPLACING[k].formats);
            return erdas ? is_erdas(other, rival ? n->name : NULL)
                         : !rival && (!cli_has_ending(other, ".csvt") || columns_change(output));
        }
    }
    return false;
}

static void add(cli_job *job, cli_sidecars *sidecars, const char *path) {
    CLI_RESERVE(job, sidecars->paths, sidecars->count + 1)[sidecars->count] = path;
    sidecars->count++;
}

static void add_beside(cli_job *job, const cli_output *output, const char *path,
                       cli_sidecars *sidecars) {
    if (cli_has_ending(path, GIS_READS)) {
        const neighbours n = list_neighbours(job, path);
        for (size_t i = 0; i < n.count; i++) {
            if (is_sidecar(job, output, &n, n.others[i])) {
                add(job, sidecars, n.others[i]);
            }
        }
    }
}

/* SQLite holds a lock during a transaction, and with a write-ahead log while it is connected. */
static bool is_locked(const char *path) {
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return false;
    }
    const bool locked = fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return locked;
}

/* SQLite empties a log that it has done with, or zeroes its header. */
static bool holds_pages(const char *log) {
    FILE *file = fopen(log, "rbe");
    if (!file) {
        return access(log, F_OK) == 0;
    }
    const int first = fgetc(file);
    fclose(file);
    return first > 0;
}

/* SQLite would play the old file's log into the new one. Nor may the log just go: its program may
 * run on another machine, whose locks do not show. */
static krigo_status add_logs(cli_job *job, const cli_output *output, cli_sidecars *sidecars) {
    static const char *const endings[] = {"-wal", "-journal", "-shm"};
    if (is_locked(output->destination)) {
        return CLI_INVALID(job,
                           "%s is open in another program, which would go on showing its old "
                           "values. Close it there, or choose another name.",
                           output->path);
    }
    for (size_t k = 0; k < CLI_LENGTH(endings); k++) {
        const char *log = cli_format(job, "%s%s", output->destination, endings[k]);
        if (strcmp(endings[k], "-shm") != 0 && holds_pages(log)) { /* -shm is only an index */
            return CLI_INVALID(job,
                               "%s holds edits of %s, from a program that has it open or that "
                               "crashed. Close that program, or remove that file to give the edits "
                               "up, or choose another name.",
                               log, output->path);
        }
        if (access(log, F_OK) == 0) {
            add(job, sidecars, log);
        }
    }
    return KRIGO_OK;
}

krigo_status cli_sidecars_find(cli_job *job, const cli_output *output, cli_sidecars *sidecars) {
    *sidecars = (cli_sidecars){0};
    add_beside(job, output, output->path, sidecars);
    struct stat file;
    if (lstat(output->path, &file) == 0 && S_ISLNK(file.st_mode)) { /* it opens by either name */
        add_beside(job, output, output->destination, sidecars);
    }
    if (cli_has_ending(output->path, ".gpkg")) {
        CLI_TRY(add_logs(job, output, sidecars));
    }
    for (size_t i = 0; i < sidecars->count; i++) {
        if (cli_is_input(job, sidecars->paths[i])) {
            return CLI_INVALID(job,
                               "%s is an input, and a GIS would take it for a part of %s. Choose "
                               "another name for one of them.",
                               sidecars->paths[i], output->path);
        }
    }
    return KRIGO_OK;
}
