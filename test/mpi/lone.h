/* Calls that natively one rank can make while the others go on. */
#pragma once

#include "sheet.h"

enum lone_needs {
    ANY_STATE = 0,
    CHUNKS = 1,         /* a chunked sheet */
    OWN_METADATA = 2,   /* a file that does not read metadata collectively */
    DIRTY_METADATA = 4, /* one that was never flushed: HDF5 broadcasts what is clean */
    STORED_CHUNKS = 8   /* no compressed data that mpi=relaxed holds back */
};

struct lone_call {
    const char *name;
    unsigned needs;
    /* Returns what the call gave, which must be native's, or a digest of it. */
    uint64_t (*make)(struct sheet *sheet);
};

extern const struct lone_call lone_calls[18];

/* Collective, on a new file. */
void lone_prepare(const struct file *file);
