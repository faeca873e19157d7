/* The ranks that open a file together. */
#pragma once

#include "defer/file.h"
#include "mpi/library.h"

struct company {
    bool mpi_driver, many_ranks, mpi_io;
    mpi_handle comm;
    int rank, ranks;
};

/* Collective if the list has an MPI driver. Pass the result to shared_open. */
struct company company_of(hid_t fapl);

/* Collective, before the open. Gives the file the safest of the ranks' options. `file` is NULL if
 * this rank cannot go on. False, on every rank, comes with an error. */
bool company_agree(const struct company *company, struct file *file, const struct options *options);
