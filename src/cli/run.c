/* h5coalesce run: every process reports into one temporary folder, which is merged at the end. */
#include "cli/cli.h"
#include "cli/read_report.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const launchers[] = {"mpiexec", "mpirun", "srun", "aprun",
                                        "jsrun",   "ibrun",  NULL};
static const char *const job_variables[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID",
                                            NULL};
static const char *const rank_variables[] = {"PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK", NULL};

static const char *first_variable(const char *const *names)
{
    while (*names && !getenv(*names))
        names++;
    return *names ? getenv(*names) : NULL;
}

/* This process's rank if a launcher started it, else NULL. A batch script has SLURM_PROCID too. */
static const char *launched_rank(void)
{
    const char *rank = first_variable(rank_variables);
    return !rank && getenv("SLURM_STEP_ID") ? getenv("SLURM_PROCID") : rank;
}

static bool may_span_nodes(const char *program)
{
    for (const char *const *launcher = launchers; *launcher; launcher++)
        if (strncmp(basename(program), *launcher, strlen(*launcher)) == 0)
            return true;
    return first_variable(job_variables) != NULL;
}

static char folder[PATH_MAX];

static void remove_folder(void)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    rmdir(folder);
}

/* Nodes rarely share /tmp, but they do share the directory in which a job runs. */
static void make_folder(const struct invocation *invocation)
{
    const char *parent = invocation->tmpdir, *tmpdir = getenv("TMPDIR");
    if (!parent && may_span_nodes(invocation->command[0]) && access(".", W_OK) == 0)
        parent = ".";
    if (!parent)
        parent = tmpdir && *tmpdir ? tmpdir : "/tmp";
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/.h5coalesce-XXXXXX", parent);
    if (!mkdtemp(name) || !realpath(name, folder))
        err(EXIT_FAILURE, "cannot make a folder for the reports in %s", PRINTABLE(parent));
    atexit(remove_folder);
}

static void report_into_folder(struct options *options)
{
    char pattern[2 * PATH_MAX + 16], *out = pattern, error[OPTIONS_ERROR_MAX];
    for (const char *in = folder; *in; in++) {
        if (*in == '%')
            *out++ = '%';
        *out++ = *in;
    }
    stpcpy(out, "/%p.json");
    if (!options_set(options, "report", pattern, error))
        errx(EXIT_FAILURE, "%s", error);
}

static size_t collect_reports(struct report *report)
{
    size_t count = 0;
    DIR *listing = opendir(folder);
    if (!listing)
        return 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char path[PATH_MAX + sizeof entry->d_name];
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        if (entry->d_name[0] != '.' && read_report_file(report, path))
            count++;
    }
    closedir(listing);
    return count;
}

static void summarise(const struct invocation *invocation, int status)
{
    struct report *report = report_new();
    if (!report)
        err(EXIT_FAILURE, NULL);
    size_t count = collect_reports(report);
    const char *destination = invocation->options.report, *rank = launched_rank();
    if (count > 0 && strcmp(destination, "stderr") != 0)
        report_publish(report, destination);

    bool speaks = !rank || strcmp(rank, "0") == 0;
    if (speaks && count == 0)
        explain_missing_report(invocation->command[0], status);
    if (speaks && count > 0 && !invocation->quiet) {
        report_publish(report, "stderr");
        if (rank)
            fputs("These are rank 0's files. For those of all ranks, put h5coalesce run before the "
                  "launcher.\n",
                  stderr);
    }
    report_free(report);
}

void run_command(const struct invocation *invocation)
{
    struct options options = invocation->options;
    make_folder(invocation);
    report_into_folder(&options);
    select_connector(&options, invocation->command);

    int status;
    int cause = spawn_and_wait(invocation->command, &status);
    if (cause != 0)
        errx(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s: %s",
             PRINTABLE(invocation->command[0]), strerror(cause));
    summarise(invocation, status);
    remove_folder();
    exit_like(status);
}
