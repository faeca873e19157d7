/* The ranks that open a file together. */
#pragma once

#include "mpi/library.h"
#include "object/file.h"

struct communicator {
    bool mpi_driver, many_ranks, mpi_io, collective_metadata;
    mpi_handle comm;
    int rank, ranks;
};

/* Collective if the list has an MPI driver. Pass the result to shared_open. */
struct communicator communicator_of(hid_t fapl);

/* Collective, before the open. Gives the file the driver's restrictions and the safest of the
 * ranks' options. `file` is NULL if this rank cannot go on. False, on every rank, comes with an
 * error. */
bool communicator_agree(const struct communicator *communicator, struct file *file,
                        const struct options *options);
