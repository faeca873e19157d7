/* A file that several ranks share.
 *
 * Invariants:
 * 1. `calls`, `usage`, the number of slots and each slot's dataset and footprint are the same on
 * every rank. They change only where every rank is present.
 * 2. Two ranks' journals hold the same element only if they wrote it in the same call. So journals
 *    can be written in any order, together or one by one.
 * 3. Nobody leaves a collective write until every rank's part of it is in its journal.
 * 4. Once a rank has looked into the journals alone, the next collective write drains them.
 * 5. What is journaled can be written with the memory that is already reserved. */
#pragma once

#include "mpi/footprint.h"
#include "mpi/library.h"
#include "mpi/policy.h"
#include "object/history.h"

enum {
    SLOTS_MAX = 512,
    JOURNAL_MAX = 256 << 20
};

/* What is kept with each dataset of such a file. One that lacks it is never journaled. */
struct shared_dataset {
    struct attachment attachment;
    uint16_t slot;   /* its place in every rank's journal, while the dataset is pinned */
    bool read_alone; /* or shrunk, so native may have cached chunks of it */
    enum {
        ALLOCATED_EARLY, /* also as it grows */
        ALLOCATION_UNKNOWN,
        ALLOCATED,
        NOT_ALLOCATED
    } allocation; /* of all chunks */
    hid_t dcpl;   /* kept if it is compressed and may be journaled */
};

static inline struct shared_dataset *state_of(const struct dataset *dataset)
{
    return dataset ? (struct shared_dataset *)dataset->attachment : NULL;
}

/* 0 unless the dataset is journaled. */
static inline unsigned slot_of(const struct dataset *dataset)
{
    return dataset->pinned ? state_of(dataset)->slot : 0;
}

/* The rest of the budget is for draining it, for held datasets and for other files. */
static inline size_t journal_size_for(const struct file *file)
{
    return min_u64(file->budget / 8, JOURNAL_MAX) / 64 * 64;
}

/* A dataset with data in the journals. */
struct journaled {
    struct dataset *dataset;
    struct footprint footprint; /* of all ranks' data */
    bool apart;                 /* no two ranks' footprints meet */
    uint64_t bytes;             /* of this rank's elements */
    uint64_t chunks;            /* compressed ones that this rank wrote to, at most */
    uint64_t last_chunks;       /* a digest of those of its last write */
    size_t charge;              /* for keeping it open */
    struct entry *entries;      /* every rank's, once this rank has looked alone */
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
    struct run_cost cost;
    uint64_t spent; /* in runs, on what the journals have made this rank do by itself */
    struct usage usage;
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
