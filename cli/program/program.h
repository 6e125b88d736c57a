/* The program as a whole: its commands, its help and its run. */
#ifndef CLI_PROGRAM_PROGRAM_H
#define CLI_PROGRAM_PROGRAM_H

#include "frame/command.h"

#include <stdio.h>

#define COMMAND(name) extern const cli_command cli_##name##_command;
#include "commands/commands.def"
#undef COMMAND

/* Ends with NULL. */
extern const cli_command *const cli_commands[];

/* The help of one command, or of the program if `command` is NULL. */
void cli_help(FILE *stream, const cli_command *command);

/* The whole program; returns its exit code. */
int cli_main(int argc, char **argv);

#endif
