#include "frame/summary.h"
#include "program/program.h"

#include <string.h>

enum { HELP_COLUMN = 28, HELP_WIDTH = 80, PURPOSE_COLUMN = 14 };

static void print_group(FILE *stream, const cli_option_group *group) {
    fprintf(stream, "\n%s:\n", group->title);
    for (const cli_option *option = group->options; option->name; option++) {
        int used = fprintf(stream, "  %s %s", option->name, option->value ? option->value : "");
        if (used + 2 > HELP_COLUMN) {
            fputc('\n', stream);
            used = 0;
        }
        fprintf(stream, "%*s", HELP_COLUMN - used, "");
        cli_print_wrapped(stream, option->help, HELP_COLUMN, HELP_WIDTH);
    }
}

static void print_overview(FILE *stream) {
    fputs("Usage: krigo COMMAND [options]\n\n"
          "Kriging that audits every answer: it gives the result with a bound on its error,\n"
          "or a refusal that names the cause and the cure.\n\nCommands:\n",
          stream);
    for (const cli_command *const *command = cli_commands; *command; command++) {
        fprintf(stream, "  %-*s", PURPOSE_COLUMN - 2, (*command)->name);
        cli_print_wrapped(stream, (*command)->purpose, PURPOSE_COLUMN, HELP_WIDTH);
    }
    fputs("\nExample:\n  krigo predict wells.csv --value depth --cell 50 -o map.png\n\n"
          "'krigo COMMAND --help' describes a command; 'krigo --version' this build.\n"
          "Exit codes: 0 ok, 1 system failure, 2 invalid input, 3 invalid model,\n"
          "4 valid but not computable to the tolerance.\n",
          stream);
}

void cli_help(FILE *stream, const cli_command *command) {
    if (!command) {
        print_overview(stream);
        return;
    }
    const int column = fprintf(stream, "Usage: krigo %s ", command->name);
    cli_print_wrapped(stream, command->usage, column > 0 ? (size_t)column : 0, HELP_WIDTH);
    fputc('\n', stream);
    cli_print_wrapped(stream, command->about, 0, HELP_WIDTH);
    fputs("\nExample:\n", stream);
    for (const char *line = command->example; *line;) {
        const size_t length = strcspn(line, "\n");
        fprintf(stream, "  %.*s\n", (int)length, line);
        line += length + (line[length] == '\n');
    }
    for (const cli_option_group *const *group = command->groups; *group; group++) {
        print_group(stream, *group);
    }
    print_group(stream, &cli_common_options);
}
