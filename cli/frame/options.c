#include "frame/options.h"

#include "base/rising.h"
#include "frame/command.h"
#include "io/number.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct cli_argument {
    const cli_option *option; /* NULL for a word that was not understood */
    const char *text;
} cli_argument;

const cli_option_group cli_common_options = {
    "Every command",
    (const cli_option[]){
        {"-o", "FILE", CLI_OUTPUT,
         "The result; its ending picks the format. Default: standard output."},
        {"--json", "FILE", CLI_OUTPUT, "A summary for programs, written on a refusal too."},
        {"--report", "FILE.html", CLI_OUTPUT, "A report for people, in one file."},
        {"--encoding", "NAME", CLI_TEXT,
         "Of the tables read, such as windows-1252 or UTF-16. Default: UTF-8."},
        {"--sheet", "NAME", CLI_TEXT,
         "Of a workbook with several tables. BOOK.xlsx:NAME names one for that file alone."},
        {"--tolerance", "X", CLI_POSITIVE,
         "The largest relative round-off bound to accept. Default: 1e-6."},
        {"--threads", "N", CLI_COUNT, "Default: all cores."},
        {"--seed", "N", CLI_WHOLE, "For whatever is random. The default is fixed too."},
        {"--quiet", NULL, CLI_FLAG, "Print only warnings and refusals."},
        {"--help", NULL, CLI_FLAG, "Show this help."},
        {0}}};

const cli_option *cli_option_at(const cli_command *command, size_t index) {
    for (const cli_option_group *const *group = command ? command->groups : NULL;; group++) {
        const bool last = !group || !*group;
        for (const cli_option *o = (last ? &cli_common_options : *group)->options; o->name; o++) {
            if (index-- == 0) {
                return o;
            }
        }
        if (last) {
            return NULL;
        }
    }
}

static const cli_option *option_named(const cli_job *job, const char *name) {
    const cli_option *option = NULL;
    for (size_t i = 0; (option = cli_option_at(job->command, i)); i++) {
        if (strcmp(option->name, name) == 0) {
            break;
        }
    }
    return option;
}

bool cli_has_option(const cli_job *job, const char *name) {
    return option_named(job, name) != NULL;
}

static const cli_option *missing_operand(const cli_job *job) {
    const cli_option *option = NULL;
    for (size_t i = 0; (option = cli_option_at(job->command, i)); i++) {
        if (option->name[0] != '-' && !cli_given(job, option->name)) {
            break;
        }
    }
    return option;
}

static int choice_index(const char *choices, const char *word) {
    for (int index = 0; *choices; index++) {
        const size_t length = strcspn(choices, "|");
        if (length == strlen(word) && strncasecmp(choices, word, length) == 0) {
            return index;
        }
        choices += length + (choices[length] == '|');
    }
    return -1;
}

static bool is_whole(const char *text, unsigned long long least) {
    errno = 0;
    return *text && !text[strspn(text, "0123456789")] && strtoull(text, NULL, 10) >= least &&
           errno == 0;
}

static bool are_nonnegative(cli_job *job, const char *text) {
    bool sound = true;
    for (char *rest = cli_format(job, "%s", text); sound && rest;) {
        double x = NAN;
        sound = krigo_parse_plain(cli_cut(&rest, ','), &x) && x >= 0;
        rest = rest ? rest + strspn(rest, " ") : NULL;
    }
    return sound;
}

/* What the option takes if `text` is not that, else NULL. */
static const char *expectation(cli_job *job, const cli_option *option, const char *text) {
    double x = NAN;
    const bool number = krigo_parse_plain(text, &x);
    switch (option->kind) {
    case CLI_FLAG:
        return *text ? "no value" : NULL;
    case CLI_CHOICE:
        return choice_index(option->value, text) < 0 ? cli_format(job, "one of %s", option->value)
                                                     : NULL;
    case CLI_NUMBER:
        return number ? NULL : "a number, such as -1.5";
    case CLI_NONNEGATIVE:
        return number && x >= 0 ? NULL : "a number that is not negative, such as 0.5";
    case CLI_NONNEGATIVES:
        return are_nonnegative(job, text) ? NULL : "a number that is not negative, such as 0.5";
    case CLI_POSITIVE:
        return number && x > 0 ? NULL : "a number above 0, such as 0.5";
    case CLI_WHOLE:
        return is_whole(text, 0) ? NULL : "a whole number from 0 up";
    case CLI_COUNT:
        return is_whole(text, 1) ? NULL : "a whole number from 1 up";
    default:
        return *text ? NULL : "a value";
    }
}

static const char *unknown_option(cli_job *job, const char *name) {
    const char **names = NULL;
    size_t count = 0;
    const cli_option *option = NULL;
    for (size_t i = 0; (option = cli_option_at(job->command, i)); i++) {
        if (option->name[0] == '-') {
            CLI_RESERVE(job, names, count + 1)[count] = option->name;
            count++;
        }
    }
    return cli_format(job, "There is no option %s here.%s The options are %s.",
                      cli_excerpt(job, name), cli_suggest(job, name, names, count),
                      cli_join(job, names, count));
}

static bool may_repeat(const cli_command *command, const char *name) {
    const char *const *names = command ? command->repeatable : NULL;
    while (names && *names && strcmp(*names, name) != 0) {
        names++;
    }
    return names && *names;
}

/* Reads the word at *at, and its value, into `argument`. Returns what is wrong, or NULL. */
static const char *read_argument(cli_job *job, int *at, cli_argument *argument) {
    const char *word = job->argv[*at];
    *argument = (cli_argument){NULL, word};
    if (word[0] != '-' || !word[1]) {
        argument->option = missing_operand(job);
        return argument->option ? NULL
                                : cli_format(job,
                                             "The word '%s' belongs to no option. Put quotes "
                                             "around a value that holds spaces.",
                                             cli_excerpt(job, word));
    }
    const size_t length = word[1] == '-' ? strcspn(word, "=") : 2;
    const char *name = cli_format(job, "%.*s", (int)length, word);
    const cli_option *option = option_named(job, name);
    if (!option) {
        return unknown_option(job, word[1] == '-' ? name : word);
    }
    const char *text = word + length + (word[length] == '=');
    if (!word[length] && option->kind != CLI_FLAG) {
        if (*at + 1 == job->argc || strncmp(job->argv[*at + 1], "--", 2) == 0) {
            return cli_format(job, "%s needs a value: %s %s.", name, name, option->value);
        }
        text = job->argv[++*at];
    }
    argument->text = text;
    if (cli_given(job, name) && !may_repeat(job->command, name)) {
        return cli_format(job, "%s is given twice. Keep one.", name);
    }
    const char *expected = expectation(job, option, text);
    if (expected) {
        return cli_format(job, "%s takes %s, not '%s'.", name, expected, cli_excerpt(job, text));
    }
    argument->option = option;
    return NULL;
}

/* If *rest starts with an item in quotes, as in CSV, unquotes it in place and moves past it. */
static char *take_quoted(char **rest) {
    char *item = *rest + strspn(*rest, " ");
    const char *end = item + (*item != '\0');
    while (*end && (*end != '"' || end[1] == '"')) {
        end += 1 + (*end == '"');
    }
    const char *after = *end ? end + 1 + strspn(end + 1, " ") : NULL;
    if (*item != '"' || !after || (*after && *after != ',')) {
        return NULL;
    }
    *rest = *after ? item + (after - item) + 1 : NULL;
    char *to = item;
    for (const char *from = item + 1; from < end; from += 1 + (*from == '"')) {
        *to++ = *from;
    }
    *to = '\0';
    return item;
}

static char *take_plain(char **rest) {
    char *item = cli_cut(rest, ',');
    item += strspn(item, " ");
    for (size_t end = strlen(item); end > 0 && item[end - 1] == ' '; end--) {
        item[end - 1] = '\0';
    }
    return item;
}

static const char *take_item(char **rest) {
    const char *quoted = take_quoted(rest);
    return quoted ? quoted : take_plain(rest);
}

static void add_input(cli_job *job, const char *path) {
    CLI_RESERVE(job, job->inputs, job->input_count + 1)[job->input_count] = path;
    job->input_count++;
}

/* A word that was not understood may name an input too, and --crs may name a file. */
static void list_inputs(cli_job *job, const cli_argument *argument) {
    const cli_option_kind kind = argument->option ? argument->option->kind : CLI_SOURCES;
    if (kind == CLI_INPUT || kind == CLI_SOURCES || strcmp(argument->option->name, "--crs") == 0) {
        add_input(job, strcmp(argument->text, "-") ? argument->text : "/dev/stdin");
    }
    char *rest = kind == CLI_SOURCES ? cli_format(job, "%s", argument->text) : NULL;
    while (rest) {
        const char *item = take_item(&rest);
        add_input(job, item);
        for (const char *equals = strchr(item, '='); equals; equals = strchr(equals + 1, '=')) {
            add_input(job, equals + 1);
        }
    }
}

krigo_status cli_parse(cli_job *job) {
    const char *fault = NULL;
    job->arguments = CLI_NEW(job, cli_argument, (size_t)job->argc);
    for (int at = job->command ? 2 : 1; at < job->argc; at++) {
        const char *wrong = read_argument(job, &at, &job->arguments[job->argument_count]);
        list_inputs(job, &job->arguments[job->argument_count++]);
        fault = fault ? fault : wrong;
    }
    const cli_option *operand = missing_operand(job);
    if (!fault && operand && job->command) {
        fault = cli_format(job, "%s is missing. %s The call is: krigo %s %s", operand->name,
                           operand->help, job->command->name, job->command->usage);
    }
    return fault ? CLI_INVALID(job, "%s", fault) : KRIGO_OK;
}

const char *cli_text_at(const cli_job *job, const char *name, size_t index) {
    for (size_t i = 0; i < job->argument_count; i++) {
        const cli_argument *argument = &job->arguments[i];
        if (argument->option && strcmp(argument->option->name, name) == 0 && index-- == 0) {
            return argument->text;
        }
    }
    return NULL;
}

size_t cli_times_given(const cli_job *job, const char *name) {
    size_t count = 0;
    while (cli_text_at(job, name, count)) {
        count++;
    }
    return count;
}

const char *cli_text(const cli_job *job, const char *name) { return cli_text_at(job, name, 0); }

bool cli_given(const cli_job *job, const char *name) { return cli_text(job, name) != NULL; }

double cli_number(const cli_job *job, const char *name, double otherwise) {
    const char *text = cli_text(job, name);
    double value = 0;
    return text && krigo_parse_plain(text, &value) ? value : otherwise;
}

size_t cli_count(const cli_job *job, const char *name, size_t otherwise) {
    const char *text = cli_text(job, name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

int cli_choice(const cli_job *job, const char *name, int otherwise) {
    const char *text = cli_text(job, name);
    return text ? choice_index(option_named(job, name)->value, text) : otherwise;
}

size_t cli_list(cli_job *job, const char *name, const char ***items) {
    const char *text = cli_text(job, name);
    char *rest = text ? cli_format(job, "%s", text) : NULL;
    size_t count = 0;
    *items = NULL;
    while (rest) {
        CLI_RESERVE(job, *items, count + 1)[count] = take_item(&rest);
        count++;
    }
    return count;
}

krigo_status cli_number_list(cli_job *job, const char *name, size_t most, size_t *count,
                             const double **numbers) {
    const char **items = NULL;
    *count = cli_list(job, name, &items);
    if (*count > most) {
        return CLI_INVALID(job, "%s has %zu numbers, and the limit is %zu. Give fewer.", name,
                           *count, most);
    }
    double *own = CLI_NEW(job, double, *count + 1);
    for (size_t k = 0; k < *count; k++) {
        if (!krigo_parse_plain(items[k], &own[k])) {
            return CLI_INVALID(job, "%s takes numbers, such as 0.5,1,2, not '%s'.", name,
                               cli_excerpt(job, items[k]));
        }
        if (k > 0 && items[k][0] == '0' && isdigit((unsigned char)items[k][1])) {
            return CLI_INVALID(
                job,
                "%s has the item '%s', as if %s,%s were one number. Write 1000 and 0.05, "
                "with commas only between numbers.",
                name, cli_excerpt(job, items[k]), cli_excerpt(job, items[k - 1]),
                cli_excerpt(job, items[k]));
        }
    }
    cli_sort(own, *count);
    for (size_t k = 1; k < *count; k++) {
        if (own[k] == own[k - 1]) {
            return CLI_INVALID(
                job, "%s has %s twice. Write a decimal point, and commas only between numbers.",
                name, cli_shortest(own[k]).text);
        }
    }
    *numbers = own;
    return KRIGO_OK;
}

krigo_status cli_require(cli_job *job, const char *name, const char *purpose) {
    if (cli_given(job, name)) {
        return KRIGO_OK;
    }
    const cli_option *option = option_named(job, name);
    return CLI_INVALID(job, "Give %s %s: %s.", name, option ? option->value : "", purpose);
}

krigo_status cli_at_most_one(cli_job *job, const char *const *names) {
    const char *first = NULL;
    for (; *names; names++) {
        if (cli_given(job, *names) && first) {
            return CLI_INVALID(job, "%s and %s cannot go together. Keep one.", first, *names);
        }
        first = cli_given(job, *names) ? *names : first;
    }
    return KRIGO_OK;
}
