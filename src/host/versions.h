/* Where HDF5 1.14 and 2.x differ. */
#pragma once

#include "host/errors.h"

/* HDF5 caches transfer settings in a context that lasts for the program's whole call, so a read or
 * write of our own needs a fresh one. */
void *context_open(void);
void context_close(void *context);

/* Our own calls into the connector below. They print nothing, leave no error behind, and share no
 * transfer settings with the program's call. */
struct internal_call {
    struct quiet quiet;
    void *context;
};

static inline struct internal_call internal_begin(void)
{
    struct quiet quiet = quiet_begin();
    return (struct internal_call){quiet, context_open()};
}

static inline void internal_end(struct internal_call call)
{
    context_close(call.context);
    quiet_end(call.quiet);
}

#define INTERNALLY(...) BETWEEN(struct internal_call, internal_begin(), internal_end, __VA_ARGS__)

/* What HDF5 keeps for each open chunked dataset, before it caches any chunk. */
size_t open_dataset_bytes(void);

/* Whether H5Zunregister flushes files through their connectors, and not past them. */
bool unregistering_flushes(void);

/* A native file in memory, in the format of HDF5 1.10, with no chunk cache.
 * Close it before returning to the program. */
hid_t scratch_file(void);

/* Call before leaving chunks to be written at exit. */
void prepare_chunk_indexes(void);
extern bool chunk_indexes_prepared; /* clear it when HDF5 has closed */
