/* Writing the ranks' logs together. Each tile has an owner, which gets every rank's part of it and
 * writes the runs that they make.
 *
 * MPI-IO's collective write would do the same, but whatever the hints it rewrites the gaps between
 * runs, and so can undo another process's write. Only a plain write of one run is exact. */
#pragma once

#include "mpi/replay.h"

struct exchange {
    struct shared *shared;
    struct peer *peers; /* NULL if some rank lacks the memory: then each writes its own */
    int64_t *sizes;     /* to each rank, then from each */
    struct dataset *datasets[SLOTS_MAX];
    unsigned count, expected;
    uint64_t runs; /* that this rank has written */
};

/* Collective, and also a barrier. `expected` is the number of datasets. */
void exchange_begin(struct exchange *exchange, struct shared *shared, unsigned expected);

/* Writes the log's tiles or keeps them for their owners. Every rank adds the same datasets in the
 * same order, inside a drain, with the workspace reserved. */
void exchange_add(struct exchange *exchange, struct dataset *dataset, const struct log *log);

/* Collective. On return this rank has written its share. */
void exchange_finish(struct exchange *exchange);
