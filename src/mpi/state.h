/* A file that several ranks share.
 *
 * Invariants:
 * 1. `calls`, `habits`, the number of slots and each slot's dataset, transfer and hull are the same
 *    on every rank. They change only where every rank is present.
 * 2. Two ranks' journals hold the same element only if they wrote it in the same call. So journals
 *    can be written in any order, together or one by one.
 * 3. Nobody leaves a collective write until every rank's part of it is in its journal.
 * 4. Once a rank has looked into the journals alone, the next collective write drains them. */
#pragma once

#include "defer/dataset.h"
#include "mpi/hull.h"
#include "mpi/library.h"

enum {
    SLOTS_MAX = 512,
    HINT_MAX = 16,
    BREAK_EVEN_CALLS = 2 /* a drain costs about as much as this many native collective writes */
};

/* A dataset with data in the journals. */
struct journaled {
    struct dataset *dataset;
    int64_t settings;      /* a digest of the transfer list */
    hid_t dxpl;            /* a copy of it, in the first slot with those settings */
    struct hull hull;      /* of all ranks' data */
    bool apart;            /* no two ranks' hulls meet */
    uint64_t bytes;        /* of this rank's elements */
    uint64_t chunks;       /* a digest of those that this rank wrote to last */
    size_t charge;         /* for keeping it open */
    struct entry *entries; /* every rank's, once this rank has looked alone */
};

struct shared {
    struct file *file;
    mpi_handle comm;
    int rank, ranks;
    bool buffers;
    void *mpi_file;
    char sieving[HINT_MAX]; /* ROMIO's hint as the program had it */

    mpi_handle window;
    unsigned char *journal; /* NULL until a write is buffered */
    size_t journal_size, journal_used;
    bool no_window;

    int64_t calls, calls_ever;
    uint64_t since, chunks, packed_bytes;
    struct habits habits;
    bool looked_alone;
    unsigned slots, slots_max;
    struct journaled *slot; /* from 1 */
};

/* Calls MPI, and counts the call for the report. */
#define COMMUNICATE(shared, bytes, function, ...)                                                  \
    ((shared)->file->counters.count[COUNT_MPI_CALLS]++,                                            \
     (shared)->file->counters.count[COUNT_MPI_BYTES] += (bytes), mpi.function(__VA_ARGS__))

/* Makes each word the largest that any rank has. */
void agree(struct shared *shared, void *words, size_t bytes);

static inline bool any_rank(struct shared *shared, bool mine)
{
    int64_t word = mine;
    agree(shared, &word, sizeof word);
    return word;
}
