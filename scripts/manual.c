/* Writes the man page, the bash completion or the manual's page of options, from the program's own
 * tables: write_manual man|bash|markdown */
#include "program/program.h"

#include <string.h>

/* Text as one line of roff, in which nothing is markup. */
static void roff(const char *text, size_t length) {
    fputs("\\&", stdout);
    for (const unsigned char *c = (const unsigned char *)text; length > 0; c++, length--) {
        const char *escape = *c == '\\' ? "\\e" : *c == '-' ? "\\-" : *c == '\'' ? "\\(aq" : NULL;
        if (escape) {
            fputs(escape, stdout);
        } else {
            putchar(*c == '\n' ? ' ' : *c);
        }
    }
}

static void roff_line(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    roff(text, strlen(text));
    puts(after);
}

static void man_options(const cli_option_group *group) {
    for (const cli_option *option = group->options; option->name; option++) {
        roff_line(".TP\n\\fB", option->name, "\\fR \\c");
        roff_line("\\fI", option->value ? option->value : "", "\\fR");
        roff_line("", option->help, "");
    }
}

static void man_command(const cli_command *command) {
    printf(".SH krigo %s\n\\fBkrigo %s\\fR\n", command->name, command->name);
    roff_line("", command->usage, "\n.PP");
    roff_line("", command->about, "\n.PP\n.EX");
    for (const char *line = command->example; *line;) {
        const size_t length = strcspn(line, "\n");
        roff(line, length);
        putchar('\n');
        line += length + (line[length] == '\n');
    }
    puts(".EE");
    for (const cli_option_group *const *group = command->groups; *group; group++) {
        roff_line(".SS ", (*group)->title, "");
        man_options(*group);
    }
}

static void man_page(void) {
    printf(".\\\" -*- coding: UTF-8 -*-\n.TH KRIGO 1 \"\" \"krigo %s\"\n.nh\n.ad l\n",
           krigo_version());
    puts(".SH NAME\nkrigo \\- kriging that audits every answer\n"
         ".SH SYNOPSIS\n.B krigo\n.I COMMAND\n[options]\n"
         ".SH DESCRIPTION\nEach command gives its result with a bound on its error, or a refusal\n"
         "that names the cause and the cure.");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        printf(".TP 12\n.B %s\n", (*command)->name);
        roff_line("", (*command)->purpose, "");
    }
    puts(".SH OPTIONS OF EVERY COMMAND");
    man_options(&cli_common_options);
    for (const cli_command *const *command = cli_commands; *command; command++) {
        man_command(*command);
    }
    puts(
        ".SH EXIT STATUS\n.TP\n0\nA result that passed the audit, perhaps with warnings.\n"
        ".TP\n1\nThe system failed.\n.TP\n2\nThe input is invalid.\n.TP\n3\nThe model is invalid.\n"
        ".TP\n4\nThe model is valid, but cannot be computed to the tolerance.\n"
        ".SH ENVIRONMENT\n.TP\n.B KRIGO_GDAL\nThe path of libgdal, which GIS files need.");
}

/* Sets `options`, and after an option that takes no file, `values`. */
static void bash_command(const cli_command *command) {
    const cli_option *option = NULL;
    printf("    %s)\n      options='", command->name);
    for (size_t i = 0; (option = cli_option_at(command, i)); i++) {
        if (option->name[0] == '-') {
            printf("%s ", option->name);
        }
    }
    puts("'\n      case $previous in");
    for (size_t i = 0; (option = cli_option_at(command, i)); i++) {
        const cli_option_kind kind = option->kind;
        if (option->value && kind != CLI_INPUT && kind != CLI_SOURCES && kind != CLI_OUTPUT) {
            printf("        %s) values='%s' ;;\n", option->name,
                   kind == CLI_CHOICE ? option->value : "");
        }
    }
    puts("      esac ;;");
}

static void bash_completion(void) {
    puts("# bash completion for krigo\n_krigo() {\n"
         "  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
         "  local options= values=files\n  COMPREPLY=()\n  case ${COMP_WORDS[1]} in");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        bash_command(*command);
    }
    fputs("  esac\n  ((COMP_CWORD > 1)) || values='", stdout);
    for (const cli_command *const *command = cli_commands; *command; command++) {
        printf("%s ", (*command)->name);
    }
    puts("--help --version'\n"
         "  [[ $values == files && $word == -* ]] && values=$options\n"
         "  if [[ $values == files ]]; then\n    compopt -o default 2>/dev/null\n  else\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"${values//|/ }\" -- \"$word\")\n  fi\n"
         "  return 0\n}\ncomplete -F _krigo krigo");
}

/* Text as one line of Markdown, in which options are code and nothing else is markup. */
static void markdown(const char *text) {
    for (const char *c = text; *c; c++) {
        const bool starts_word = c == text || c[-1] == ' ' || c[-1] == '(';
        const size_t length = strspn(c, "-abcdefghijklmnopqrstuvwxyz");
        if (starts_word && *c == '-' && length > 1) {
            printf("`%.*s`", (int)length, c);
            c += length - 1;
        } else {
            printf("%s%c", strchr("\\`*_<[|", *c) ? "\\" : "", *c == '\n' ? ' ' : *c);
        }
    }
}

static void markdown_options(const cli_option_group *group) {
    puts("\n| Option | Meaning |\n|---|---|");
    for (const cli_option *option = group->options; option->name; option++) {
        printf("| `%s%s", option->name, option->value ? " " : "");
        for (const char *c = option->value; c && *c; c++) {
            printf("%s%c", *c == '|' ? "\\" : "", *c);
        }
        fputs("` | ", stdout);
        markdown(option->help);
        puts(" |");
    }
}

static bool takes(const cli_command *command, const cli_option_group *group) {
    for (const cli_option_group *const *own = command->groups; *own; own++) {
        if (*own == group) {
            return true;
        }
    }
    return false;
}

/* How many commands take the group, from `first` on in their list. */
static size_t takers(const cli_command *const *first, const cli_option_group *group) {
    size_t count = 0;
    for (; *first; first++) {
        count += takes(*first, group);
    }
    return count;
}

static void markdown_command(const cli_command *command) {
    printf("\n## %s\n\n```text\nkrigo %s %s\n```\n\n", command->name, command->name,
           command->usage);
    markdown(command->about);
    printf("\n\n```text\n%s\n```\n", command->example);
    for (const cli_option_group *const *group = command->groups; *group; group++) {
        if (takers(cli_commands, *group) == 1) {
            printf("\n### %s\n", (*group)->title);
            markdown_options(*group);
        }
    }
    const char *before = "\nIt also takes these [shared options](#shared-options): ", *after = "";
    for (const cli_option_group *const *group = command->groups; *group; group++) {
        for (const cli_option *option = (*group)->options; option->name; option++) {
            if (takers(cli_commands, *group) > 1) {
                printf("%s`%s`", before, option->name);
                before = ", ";
                after = ".\n";
            }
        }
    }
    fputs(after, stdout);
}

static void markdown_shared(const cli_option_group *group) {
    printf("\n### %s\n\n", group->title);
    const char *before = "For ";
    for (const cli_command *const *command = cli_commands; *command; command++) {
        if (takes(*command, group)) {
            printf("%s`%s`", before, (*command)->name);
            before = takers(command, group) == 2 ? " and " : ", ";
        }
    }
    puts(".");
    markdown_options(group);
}

static void markdown_page(void) {
    puts("<!-- `make docs` writes this page from the option tables in cli/. Edit those. -->\n"
         "# Options\n\n"
         "This page lists every option of every command, as `krigo COMMAND --help` does.\n"
         "[Commands](commands.md) describes the results and the exit codes.\n\n"
         "| Command | Purpose |\n|---|---|");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        printf("| [`%s`](#%s) | ", (*command)->name, (*command)->name);
        markdown((*command)->purpose);
        puts(" |");
    }
    printf("\n## %s\n", cli_common_options.title);
    markdown_options(&cli_common_options);
    for (const cli_command *const *command = cli_commands; *command; command++) {
        markdown_command(*command);
    }
    puts("\n## Shared options");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        for (const cli_option_group *const *group = (*command)->groups; *group; group++) {
            const size_t count = takers(cli_commands, *group);
            if (count > 1 && takers(command, *group) == count) { /* at its first command */
                markdown_shared(*group);
            }
        }
    }
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "man") == 0) {
        man_page();
    } else if (argc == 2 && strcmp(argv[1], "bash") == 0) {
        bash_completion();
    } else if (argc == 2 && strcmp(argv[1], "markdown") == 0) {
        markdown_page();
    } else {
        fputs("Usage: write_manual man|bash|markdown\n", stderr);
        return 2;
    }
    return fflush(stdout) != 0 || ferror(stdout);
}
