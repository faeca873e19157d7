/* A program that writes a table of each layout, and carries on whichever of its calls fail. */
#pragma once

#include "harness.h"

#define WORKLOAD_FILE "workload.h5"

enum {
    WORKLOAD_STEPS_MAX = 128
};

struct workload {
    const char *options;
    hsize_t steps;     /* writes to each table before the overwrites */
    hsize_t step_rows; /* rows in one write */
    bool never_reads, only_compressed;

    hid_t file; /* still valid afterwards if closing it failed */
    bool created;
    int failed_writes; /* also set_extent, flush and file close */
    int failed_dataset_closes;
    int failed_others;
    uint64_t writes_in, writes_out, drains_by_flush;
    bool misread[LAYOUTS];
    /* The last write to each step: its version, 0 for none, -1 if it failed. */
    int versions[LAYOUTS][WORKLOAD_STEPS_MAX];
};

void workload_run(struct workload *run);

/* How many tables lack, or were read without, a write that succeeded. The file must be closed. */
int workload_losses(const struct workload *run);
