/* One pass over a pattern of accesses: it either writes them or checks them. */
#pragma once

#include "harness.h"

struct job {
    const char *options; /* NULL for native */
    hsize_t size;
    bool checks;

    uint64_t peak_memory; /* by the connector's own count */
    long peak_resident;
    long resident_growth; /* since job_warmed_up */
    double seconds;
};

typedef void pattern(struct job *job);

/* Runs the pattern in a fresh process, and fills in the measurements. */
bool job_run(struct job *job, pattern *run);

/* Files and datasets go by number. These create them, or open them when checking. */
hid_t job_file(const struct job *job, hsize_t number);
hid_t job_reopen_file(const struct job *job, hsize_t number);
void job_close_file(struct job *job, hid_t file);
/* A dataset of bytes, contiguous if `chunk` is NULL. */
hid_t job_dataset(const struct job *job, hid_t file, hsize_t number, int rank, const hsize_t *dims,
                  const hsize_t *chunk);
hid_t job_reopen_dataset(hid_t file, hsize_t number);

/* Writes or checks a box whose bytes follow from `key`. */
void job_access(const struct job *job, hid_t dataset, const hsize_t *start, const hsize_t *count,
                uint64_t key);

void job_warmed_up(struct job *job);

enum {
    JOB_BOX_MAX = 64 << 10
};
