/* The connector's options, as users type them after its name. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum mpi_mode {
    MPI_MODE_EXACT,
    MPI_MODE_RELAXED,
    MPI_MODE_OFF
};

enum {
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
    char report[PATH_MAX];           /* "" for none, "stderr", or a path */
};

/* NULL or blank text gives the defaults. On failure, `error` names the cause. */
bool options_parse(struct options *options, const char *text, char error[OPTIONS_ERROR_MAX]);

/* Text that parses back to the same options, or NULL without memory. Release it with free. */
char *options_format(const struct options *options);

/* Fills in the defaults that depend on whether several ranks share the file. */
void options_resolve(struct options *options, bool shared);
