#pragma once

#include "base/text.h"
#include "report/options.h"

#include <stdbool.h>

enum {
    EXIT_USAGE = 2,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

#define PRINTABLE(name) (text_printable(name, 200).text)

struct invocation {
    struct options options;
    const char *tmpdir;
    bool quiet;
    char **command;
};

/* The options that HDF5_VOL_CONNECTOR holds already. Another connector there goes below ours. */
void options_from_environment(struct options *options);

/* Sets HDF5_VOL_CONNECTOR and HDF5_PLUGIN_PATH. `command` may be empty. */
void select_connector(const struct options *options, char *const *command);

/* The file that a command name stands for, with links resolved, or NULL. Release it with free. */
char *find_program(const char *name);

/* Runs the command with its signals passed on, and gives its wait status.
 * Returns 0, or the errno that kept it from starting. */
int spawn_and_wait(char *const *command, int *status);

/* Ends this process as the command ended. */
_Noreturn void exit_like(int status);

_Noreturn void run_command(const struct invocation *invocation);

void explain_missing_report(const char *program, int status);
