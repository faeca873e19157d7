/* One run of a random sequence. Everything here but `seen` is the same on every rank. */
#pragma once

#include "hints.h"
#include "sheet.h"

#include <stdio.h>

enum {
    STEPS = 80,
    MAX_SHEETS = 4
};

/* What has been done to a sheet since the last barrier. */
enum use {
    READ = 1,
    WRITTEN_ALONE = 2,
    WRITTEN_TOGETHER = 4
};

struct run {
    uint64_t state;
    struct file *file;

    const struct hints *hints;
    bool relaxed, collective_metadata, slow_writes;
    hid_t individual; /* a collective transfer list that asks for independent MPI-IO */

    /* What native needs to be told, or it would hang or be wrong itself. */
    unsigned uses[MAX_SHEETS];
    bool cached[MAX_SHEETS], unflushed[MAX_SHEETS];
    bool index_loaded[MAX_SHEETS]; /* by every rank, under collective metadata */
    bool never_flushed, metadata_flushed;

    hsize_t next_row[MAX_SHEETS]; /* for appends */
    uint64_t bytes_due;           /* written since the last drain, or more */
    uint64_t writes_held;         /* collective writes that were deferred */
    uint64_t seen[STEPS];         /* at each step, beside the data; native must see the same */
    int step;
};

extern bool tracing;

#define TRACE(...) (void)(tracing && world_rank == 0 && printf(__VA_ARGS__))

hsize_t below(struct run *run, hsize_t limit);
bool one_in(struct run *run, hsize_t odds);
int any_rank(struct run *run);
struct patch any_patch(struct run *run, const struct sheet *sheet);
struct plan any_plan(struct run *run, const struct sheet *sheet);
struct plan plan_of_a_write(struct run *run, int index);

void take_step(struct run *run);
