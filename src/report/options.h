/* The connector's options, as users type them after its name. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* X(name, the form of its value, meaning) */
#define OPTION_LIST(X)                                                                             \
    X(budget, "SIZE", "all memory that the connector holds (256MiB; 64MiB a rank if shared)")      \
    X(max_age, "TIME", "write data that has waited this long, or never (30s)")                     \
    X(mpi, "MODE", "exact, relaxed or off (exact)")                                                \
    X(threads, "N", "compression workers (the usable CPUs, at most 8; 1 if shared)")               \
    X(report, "FILE", "write a JSON report there, or a summary to stderr (none)")                  \
    X(under_vol, "CONNECTOR", "the connector below, by number or name (native)")                   \
    X(under_info, "TEXT", "the options of the connector below")

/* Compare an age with max_age_ns: adding this to a time would overflow. */
#define MAX_AGE_NEVER UINT64_MAX

enum mpi_mode {
    MPI_MODE_EXACT,
    MPI_MODE_RELAXED,
    MPI_MODE_OFF
};

enum {
    BUDGET_MIN = 64 * 1024,
    THREADS_MAX = 256,
    UNDER_INFO_MAX = 4096,
    OPTIONS_ERROR_MAX = 512
};

/* Plain data, zero-padded: copy it by assignment and compare it with memcmp. */
struct options {
    uint64_t budget; /* bytes; 0 until options_resolve, unless the user gave one */
    uint64_t max_age_ns;
    enum mpi_mode mpi;
    unsigned threads;                /* 0 until options_resolve, unless the user gave a number */
    int under_vol;                   /* a connector value; 0 is native */
    char under_name[64];             /* set instead where under_vol was given as a name */
    char under_info[UNDER_INFO_MAX]; /* without its braces */
    char report[PATH_MAX];           /* "" for none, "stderr", or an absolute path with %p and %% */
};

/* NULL or blank text gives the defaults. On failure, `error` names the cause. */
bool options_parse(struct options *options, const char *text, char error[OPTIONS_ERROR_MAX]);

/* The same, on top of the options that are already set. */
bool options_apply(struct options *options, const char *text, char error[OPTIONS_ERROR_MAX]);

/* Sets one option from a value that has no quotes or braces around it. */
bool options_set(struct options *options, const char *name, const char *value,
                 char error[OPTIONS_ERROR_MAX]);

/* Text that parses back to the same options, or NULL without memory. Release it with free. */
char *options_format(const struct options *options);

/* Fills in the defaults that depend on whether several ranks share the file. */
void options_resolve(struct options *options, bool shared);
