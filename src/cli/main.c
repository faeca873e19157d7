#include "cli/cli.h"
#include "cli/read_report.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#define TRY_HELP "; see h5coalesce --help"

static void print_option(const char *name, const char *form, const char *meaning)
{
    char flag[32];
    snprintf(flag, sizeof flag, "--%s %s", name, form);
    for (char *underscore; (underscore = strchr(flag, '_'));)
        *underscore = '-';
    printf("  %-22s %s\n", flag, meaning);
}

static _Noreturn void finish(void)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILURE, "cannot write the output");
    exit(EXIT_SUCCESS);
}

static void answer_help_or_version(const char *argument)
{
    if (strcmp(argument, "--version") == 0) {
        puts("h5coalesce " COALESCE_VERSION);
        finish();
    }
    if (strcmp(argument, "--help") != 0 && strcmp(argument, "-h") != 0)
        return;
    puts("Run an HDF5 program with its small writes buffered and merged.\n"
         "\n"
         "  h5coalesce run [OPTION...] [--] COMMAND...  run it, then summarise what was merged\n"
         "  h5coalesce env [OPTION...]                  print the exports for a job script\n"
         "  h5coalesce report [--json] FILE.json...     summarise reports, or merge them into one\n"
         "  h5coalesce --help | --version\n"
         "\n"
         "Options of the connector, with their defaults. NAME=VALUE works too.");
#define X(name, form, meaning) print_option(#name, form, meaning);
    OPTION_LIST(X)
#undef X
    puts("\nOptions of run:");
    print_option("quiet", "", "print no summary");
    print_option("tmpdir", "DIR", "collect the reports there; every node must see it");
    puts("\nExample: h5coalesce run --budget 1GiB -- mpiexec -n 4 ./simulate");
    finish();
}

/* Takes --name=value or --name value. Returns the next argument. */
static char **parse_flag(struct invocation *invocation, char **arguments)
{
    char *name = *arguments++ + 2, *value = strchr(name, '='), error[OPTIONS_ERROR_MAX];
    if (value)
        *value++ = '\0';
    else if (*arguments && strncmp(*arguments, "--", 2) != 0)
        value = *arguments++;
    if (text_is(name, "tmpdir")) {
        if (!value || !*value)
            errx(EXIT_USAGE, "--tmpdir needs a directory");
        invocation->tmpdir = value;
    } else if (!options_set(&invocation->options, name, value ? value : "", error)) {
        errx(EXIT_USAGE, "%s" TRY_HELP, error);
    }
    return arguments;
}

static void parse_invocation(struct invocation *invocation, char **arguments)
{
    char error[OPTIONS_ERROR_MAX];
    options_from_environment(&invocation->options);
    while (*arguments && strcmp(*arguments, "--") != 0) {
        const char *argument = *arguments;
        answer_help_or_version(argument);
        if (strcmp(argument, "--quiet") == 0 || strcmp(argument, "-q") == 0) {
            invocation->quiet = true;
            arguments++;
        } else if (strncmp(argument, "--", 2) == 0) {
            arguments = parse_flag(invocation, arguments);
        } else if (argument[0] == '-') {
            errx(EXIT_USAGE, "unknown option '%s'" TRY_HELP, PRINTABLE(argument));
        } else if (argument[strcspn(argument, "=/")] != '=') {
            break;
        } else if (!options_apply(&invocation->options, *arguments++, error)) {
            errx(EXIT_USAGE, "%s" TRY_HELP, error);
        }
    }
    invocation->command = arguments + (*arguments && strcmp(*arguments, "--") == 0);
}

static void print_export(const char *name)
{
    printf("export %s='", name);
    for (const char *value = getenv(name); value && *value; value++)
        printf(*value == '\'' ? "'\\%c'" : "%c", *value);
    puts("'");
}

static _Noreturn void print_environment(const struct invocation *invocation)
{
    if (*invocation->command)
        errx(EXIT_USAGE, "env takes no command, but got '%s'" TRY_HELP,
             PRINTABLE(*invocation->command));
    select_connector(&invocation->options, invocation->command);
    print_export("HDF5_PLUGIN_PATH");
    print_export("HDF5_VOL_CONNECTOR");
    finish();
}

static _Noreturn void print_reports(char **arguments)
{
    struct report *report = report_new();
    if (!report)
        err(EXIT_FAILURE, NULL);
    bool json = false, any = false;
    for (; *arguments; arguments++) {
        answer_help_or_version(*arguments);
        if (strcmp(*arguments, "--json") == 0)
            json = true;
        else if (strncmp(*arguments, "--", 2) == 0)
            errx(EXIT_USAGE, "unknown option '%s'" TRY_HELP, PRINTABLE(*arguments));
        else if (read_report_file(report, *arguments))
            any = true;
        else
            exit(EXIT_FAILURE);
    }
    if (!any)
        errx(EXIT_USAGE, "report needs a JSON file" TRY_HELP);
    (json ? report_write_json : report_write_summary)(report, stdout);
    report_free(report);
    finish();
}

int main(int count, char **arguments)
{
    static struct invocation invocation;
    if (count < 2)
        errx(EXIT_USAGE, "expected run, env or report" TRY_HELP);
    const char *action = arguments[1];
    answer_help_or_version(text_is(action, "help") ? "--help" : action);
    if (text_is(action, "report"))
        print_reports(arguments + 2);
    if (!text_is(action, "run") && !text_is(action, "env"))
        errx(EXIT_USAGE, "expected run, env or report, but got '%s'" TRY_HELP, PRINTABLE(action));
    parse_invocation(&invocation, arguments + 2);
    if (text_is(action, "env"))
        print_environment(&invocation);
    if (!*invocation.command)
        errx(EXIT_USAGE, "run needs a command" TRY_HELP);
    run_command(&invocation);
}
