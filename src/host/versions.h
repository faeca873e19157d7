/* Where HDF5 1.14 and 2.x differ. */
#pragma once

#include "host/host.h"

/* Sets h5.tested. Returns NULL, or the name of a symbol that the library lacks. */
const char *versions_bind(void *library);

/* HDF5 caches transfer settings in a context that lasts for the program's whole call, so a read or
 * write of our own needs a fresh one. */
void *context_open(void);
void context_close(void *context);

/* The arguments of a direct chunk write, in either layout. */
union chunk_write_args {
    struct {
        const hsize_t *offset;
        uint32_t filters, size;
        const void *data;
    } v1;
    struct {
        const hsize_t *offset;
        uint32_t filters;
        size_t size;
        const void *data;
    } v2;
};

union chunk_write_args chunk_write_args(const hsize_t *offset, uint32_t filters, size_t size,
                                        const void *data);

/* The arguments of a direct chunk read. HDF5 1.14 has all but the last. */
struct chunk_read_args {
    const hsize_t *offset;
    uint32_t filters;
    void *data;
    size_t *capacity;
};

/* What HDF5 keeps for each open chunked dataset, before it caches any chunk. */
size_t open_dataset_bytes(void);

/* Whether H5Zunregister flushes files through their connectors, and not past them. */
bool unregistering_flushes(void);

/* Call before leaving chunks to be written at exit. */
void prepare_chunk_indexes(void);

/* HDF5 1.14 registers its own passthrough only when it is first named. */
void prepare_built_in_passthrough(void);

/* Call when HDF5 has closed. */
void versions_reset(void);
