/* A file that several ranks share.
 *
 * Invariants:
 * 1. `calls`, `habits`, the number of slots and each slot's dataset and hull are the same on every
 *    rank. They change only where every rank is present.
 * 2. Two ranks' journals hold the same element only if they wrote it in the same call. So journals
 *    can be written in any order, together or one by one.
 * 3. Nobody leaves a collective write until every rank's part of it is in its journal.
 * 4. Once a rank has looked into the journals alone, the next collective write drains them.
 * 5. What is journaled can be written with the memory that is already reserved. */
#pragma once

#include "defer/dataset.h"
#include "mpi/hull.h"
#include "mpi/library.h"
#include "mpi/runs.h"

enum {
    SLOTS_MAX = 512,
    BREAK_EVEN_CALLS = 2 /* a drain costs about as much as this many native collective writes */
};

/* A dataset with data in the journals. */
struct journaled {
    struct dataset *dataset;
    struct hull hull;      /* of all ranks' data */
    bool apart;            /* no two ranks' hulls meet */
    uint64_t bytes;        /* of this rank's elements */
    uint64_t chunks;       /* compressed ones that this rank wrote to, at most */
    uint64_t last_chunks;  /* a digest of those of its last write */
    size_t charge;         /* for keeping it open */
    struct entry *entries; /* every rank's, once this rank has looked alone */
};

struct shared {
    struct file *file;
    mpi_handle comm;
    int rank, ranks;
    bool buffers;
    void *mpi_file;

    mpi_handle window;
    unsigned char *journal; /* NULL until a write is buffered */
    size_t journal_size, journal_used;
    size_t journal_backed; /* so far the system is known to have room for it */
    bool no_window;
    enum forward_reason why_no_window;
    struct buffer replay; /* see replay.h */

    int64_t calls, calls_ever;
    uint64_t since;
    struct stake stake;
    uint64_t spent; /* in runs, on what the journals have made this rank do by itself */
    struct habits habits;
    bool looked_alone;
    unsigned slots, slots_max;
    unsigned unlinked;      /* slots whose datasets had no link, before a deletion */
    struct journaled *slot; /* from 1 */
    struct link in_journaling;
};

/* Those that have slots. */
extern struct link journaling;

/* For the report. */
static inline void count_communication(const struct shared *shared, uint64_t bytes)
{
    shared->file->counters.count[COUNT_MPI_CALLS]++;
    shared->file->counters.count[COUNT_MPI_BYTES] += bytes;
}

#define COMMUNICATE(shared, bytes, function, ...)                                                  \
    (count_communication(shared, bytes), mpi.function(__VA_ARGS__))

/* As mpi_agree. A failure becomes the file's. */
static inline void agree(struct shared *shared, void *words, size_t bytes)
{
    count_communication(shared, bytes);
    if (!mpi_agree(shared->comm, words, bytes))
        file_fail(shared->file, "(any)", "MPI_Allreduce failed");
}

static inline bool any_rank(struct shared *shared, bool mine)
{
    int64_t word = mine;
    agree(shared, &word, sizeof word);
    return word;
}
