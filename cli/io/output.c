#include "io/output.h"

#include "base/system.h"
#include "io/sidecars.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_LINKS = 40, COPY_BYTES = 1 << 16, NEW_FILE_MODE = 0666 };

static bool same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool cli_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           same_inode(&first, &second);
}

bool cli_is_input(const cli_job *job, const char *path) {
    for (size_t i = 0; i < job->input_count; i++) {
        if (cli_same_file(job->inputs[i], path)) {
            return true;
        }
    }
    return false;
}

/* With its last slash. */
static const char *folder_of(cli_job *job, const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? cli_format(job, "%.*s", (int)(slash - path + 1), path) : "./";
}

/* Follows symbolic links, even to a file that does not exist yet. */
static const char *resolve(cli_job *job, const char *path) {
    char text[PATH_MAX];
    for (int hops = 0; hops < MOST_LINKS; hops++) {
        const ssize_t length = readlink(path, text, sizeof text);
        if (length <= 0) {
            break;
        }
        path = cli_format(job, "%s%.*s", text[0] == '/' ? "" : folder_of(job, path), (int)length,
                          text);
    }
    const char *slash = strrchr(path, '/');
    return realpath(folder_of(job, path), text)
               ? cli_format(job, "%s/%s", text, slash ? slash + 1 : path)
               : path;
}

bool cli_same_destination(cli_job *job, const char *a, const char *b) {
    a = resolve(job, strcmp(a, "-") == 0 ? "/dev/stdout" : a);
    b = resolve(job, strcmp(b, "-") == 0 ? "/dev/stdout" : b);
    struct stat file;
    return strcmp(a, b) == 0 && !(stat(a, &file) == 0 && S_ISCHR(file.st_mode));
}

static krigo_status cannot_write(cli_job *job, const char *path, krigo_status status) {
    const int error = errno;
    const bool full = error == ENOSPC || error == EDQUOT;
    return CLI_REFUSE(job, full ? KRIGO_FAILED : status, "Cannot write %s: %s. %s",
                      strcmp(path, "-") == 0 ? "the output" : path, strerror(error),
                      full              ? "Free some disk space, or write elsewhere."
                      : error == ENOENT ? "Create its folder first."
                                        : "Write it elsewhere.");
}

static void close_stream(void *stream) { fclose(stream); }

/* NULL on failure, with errno set. */
static FILE *nameless_file(cli_job *job, const char *folder) {
    int descriptor = cli_open_linkable(folder, NEW_FILE_MODE);
    if (descriptor < 0) { /* as on network file systems */
        char *name = cli_format(job, "%s/.krigo-XXXXXX", folder);
        descriptor = mkstemp(name);
        if (descriptor < 0) {
            return NULL;
        }
        unlink(name);
    }
    FILE *stream = fdopen(descriptor, "w+");
    if (!stream) {
        cli_out_of_memory(job);
    }
    cli_defer(job, close_stream, stream);
    return stream;
}

const char *cli_scratch_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

krigo_status cli_no_scratch(cli_job *job) {
    return CLI_REFUSE(job, KRIGO_FAILED,
                      "Cannot write a temporary file in %s: %s. Set TMPDIR to another folder.",
                      cli_scratch_folder(), strerror(errno));
}

krigo_status cli_scratch_file(cli_job *job, FILE **stream) {
    *stream = nameless_file(job, cli_scratch_folder());
    return *stream ? KRIGO_OK : cli_no_scratch(job);
}

krigo_status cli_scratch_rewind(cli_job *job, FILE *stream) {
    return fseeko(stream, 0, SEEK_SET) == 0 && !ferror(stream) ? KRIGO_OK : cli_no_scratch(job);
}

/* Standard output or error if `file` is where that leads, else -1. */
static int standard_sink(const struct stat *file) {
    for (int sink = STDOUT_FILENO; sink <= STDERR_FILENO; sink++) {
        struct stat open_file;
        if (fstat(sink, &open_file) == 0 && same_inode(file, &open_file)) {
            return sink;
        }
    }
    return -1;
}

static void close_sink(void *output) { close(((cli_output *)output)->sink); }

krigo_status cli_output_open(cli_job *job, const char *path, cli_output **output) {
    cli_output *own = CLI_NEW(job, cli_output, 1);
    struct stat file;
    const bool standard = strcmp(path, "-") == 0;
    const bool exists = !standard && stat(path, &file) == 0;
    if (!standard && (exists ? access(path, W_OK) != 0 : errno != ENOENT)) {
        return cannot_write(job, path, KRIGO_INVALID_INPUT);
    }
    own->path = path;
    own->sink = standard ? STDOUT_FILENO : exists ? standard_sink(&file) : -1;
    if (own->sink < 0 && exists && !S_ISREG(file.st_mode)) {
        own->sink = open(path, O_WRONLY | O_CLOEXEC);
        if (own->sink < 0) {
            return cannot_write(job, path, KRIGO_INVALID_INPUT);
        }
        cli_defer(job, close_sink, own);
    }
    if (own->sink >= 0) {
        CLI_TRY(cli_scratch_file(job, &own->stream));
    } else {
        own->destination = resolve(job, path);
        own->stream = nameless_file(job, folder_of(job, own->destination));
        if (!own->stream) {
            return cannot_write(job, path, KRIGO_INVALID_INPUT);
        }
        CLI_TRY(cli_sidecars_find(job, own, &(cli_sidecars){0}));
    }
    *output = own;
    return KRIGO_OK;
}

krigo_status cli_output_check(cli_job *job, const cli_output *output) {
    if (ferror(output->stream)) { /* write once more, to learn why */
        errno = EIO;
        fputc('\n', output->stream);
    }
    if (fflush(output->stream) != 0 || ferror(output->stream)) {
        return cannot_write(job, output->path, KRIGO_FAILED);
    }
    return KRIGO_OK;
}

krigo_status cli_output_sync(cli_job *job, cli_output *output) {
    CLI_TRY(cli_output_check(job, output));
    if (output->destination && fsync(fileno(output->stream)) != 0 && errno != EINVAL) {
        return cannot_write(job, output->path, KRIGO_FAILED);
    }
    if (output->destination) { /* an editor may have opened it since */
        CLI_TRY(cli_sidecars_find(job, output, &(cli_sidecars){0}));
    }
    output->synced = true;
    return KRIGO_OK;
}

/* Empties the buffer: into the file, or into /dev/null if the disk has no room for it. */
static bool drop_buffer(FILE *stream) {
    if (fflush(stream) == 0) {
        return true;
    }
    const int own = fileno(stream), kept = dup(own), nowhere = open("/dev/null", O_WRONLY);
    const bool diverted = kept >= 0 && nowhere >= 0 && dup2(nowhere, own) >= 0;
    const bool flushed = diverted && fflush(stream) == 0;
    const bool restored = diverted && dup2(kept, own) >= 0;
    close(kept);
    close(nowhere);
    return flushed && restored;
}

void cli_output_restart(cli_output *output) {
    if (output && !output->published) {
        output->synced = false;
        const bool dropped = drop_buffer(output->stream);
        rewind(output->stream);
        if (!dropped || ftruncate(fileno(output->stream), 0) != 0) {
            output->published = true; /* its contents cannot be trusted, so they stay unseen */
        }
    }
}

bool cli_copy_file(int from, int to) {
    char buffer[COPY_BYTES];
    ssize_t length = 0;
    while ((length = read(from, buffer, sizeof buffer)) > 0) {
        for (ssize_t done = 0; done < length;) {
            const ssize_t written = write(to, buffer + done, (size_t)(length - done));
            if (written < 0) {
                return false;
            }
            done += written;
        }
    }
    return length == 0;
}

krigo_status cli_output_copy(cli_job *job, cli_output *output, FILE *source) {
    return cli_copy_file(fileno(source), fileno(output->stream))
               ? KRIGO_OK
               : cannot_write(job, output->path, KRIGO_FAILED);
}

/* Gives the nameless file a name, or where that cannot be done, a named copy. */
static bool name_file(int descriptor, const char *name) {
    if (cli_link(descriptor, name)) {
        return true;
    }
    const int copy = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
    if (copy < 0) {
        return false;
    }
    const bool copied = cli_copy_file(descriptor, copy) && fsync(copy) == 0;
    return close(copy) == 0 && copied;
}

/* The sidecars step aside first, so that the new file is never seen with them, and they come back
 * if it cannot take its place. */
static krigo_status swap_in(cli_job *job, const cli_output *output, const char *name,
                            const cli_sidecars *sidecars) {
    const char *const *paths = sidecars->paths;
    const char **aside = CLI_NEW(job, const char *, sidecars->count);
    for (size_t i = 0; i < sidecars->count; i++) {
        aside[i] = cli_format(job, "%s%s-%zu", folder_of(job, paths[i]), strrchr(name, '/') + 1, i);
    }
    size_t moved = 0;
    while (moved < sidecars->count &&
           (rename(paths[moved], aside[moved]) == 0 || errno == ENOENT)) {
        moved++;
    }
    const bool done = moved == sidecars->count && rename(name, output->destination) == 0;
    const int error = errno;
    for (size_t i = 0; i < moved; i++) {
        if (done) {
            unlink(aside[i]);
        } else {
            rename(aside[i], paths[i]);
        }
    }
    if (moved < sidecars->count) {
        return CLI_REFUSE(job, KRIGO_FAILED,
                          "Cannot remove %s, which a GIS would read with the new %s: %s. Choose "
                          "another name.",
                          paths[moved], output->path, strerror(error));
    }
    if (done && moved > 0) {
        cli_say(job, "Removed", "%s, which described an earlier %s", cli_join(job, paths, moved),
                output->path);
    }
    errno = error;
    return done ? KRIGO_OK : cannot_write(job, output->path, KRIGO_FAILED);
}

static krigo_status replace_destination(cli_job *job, const cli_output *output) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    void (*handlers[CLI_LENGTH(signals)])(int);
    cli_sidecars sidecars;
    CLI_TRY(cli_sidecars_find(job, output, &sidecars));
    const char *name = cli_format(job, "%s.krigo-%ld-%lx", folder_of(job, output->destination),
                                  (long)getpid(), (unsigned long)time(NULL));
    for (size_t i = 0; i < CLI_LENGTH(signals); i++) { /* for as long as that name exists */
        handlers[i] = signal(signals[i], SIG_IGN);
    }
    const bool named = name_file(fileno(output->stream), name);
    struct stat old;
    if (named && stat(output->destination, &old) == 0) {
        chmod(name, old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    }
    const krigo_status status = named ? swap_in(job, output, name, &sidecars)
                                      : cannot_write(job, output->path, KRIGO_FAILED);
    if (status != KRIGO_OK) {
        unlink(name);
    }
    for (size_t i = 0; i < CLI_LENGTH(signals); i++) {
        signal(signals[i], handlers[i]);
    }
    return status;
}

krigo_status cli_output_publish(cli_job *job, cli_output *output) {
    if (output->published) {
        return KRIGO_OK;
    }
    output->published = true;
    lseek(fileno(output->stream), 0, SEEK_SET);
    if (output->destination) {
        return replace_destination(job, output);
    }
    /* A reader that stops early, as `head` does, has what it wanted. */
    if (!cli_copy_file(fileno(output->stream), output->sink) && errno != EPIPE) {
        return cannot_write(job, output->path, KRIGO_FAILED);
    }
    return KRIGO_OK;
}
