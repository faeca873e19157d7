/* Each rank's buffered collective writes, in an MPI window that the others can read.
 * It holds a lock, an entry for each slot, and then records, chained by slot. */
#pragma once

#include "defer/write.h"
#include "mpi/state.h"

struct entry {
    int64_t settled; /* some rank has written this data to the file, alone */
    int64_t first, last, end;
    struct hull hull;
    struct rhythm rhythm;
};

static inline bool entry_meets(const struct entry *entry, const struct hull *wanted)
{
    return hulls_meet(&entry->hull, wanted) && rhythm_meets(&entry->rhythm, wanted);
}

/* Collective. False, on every rank, if there is no window to be had. */
bool journal_open(struct shared *shared);
void journal_close(struct shared *shared);

size_t journal_size_for(const struct file *file);

/* About what draining it takes. */
static inline size_t journal_drain_bytes(const struct shared *shared)
{
    return 2 * shared->journal_used + shared->packed_bytes + min_u64(shared->journal_size, 1 << 20);
}

struct entry *journal_entry(const struct shared *shared, unsigned slot);

/* The journal before an append. Other ranks ignore what was appended until they count the call. */
struct journal_mark {
    unsigned slot;
    size_t used;
    struct entry entry;
};

/* False, with nothing appended, if it does not fit. */
bool journal_append(struct shared *shared, unsigned slot, const struct write *write,
                    const struct hull *hull, struct journal_mark *mark);
void journal_undo(struct shared *shared, const struct journal_mark *mark);

/* Once every rank is known to have left the journals alone. */
void journal_sync(struct shared *shared);
void journal_reset(struct shared *shared);

/* A log that is not a dataset's own. */
struct replay {
    struct log log;
    uint64_t low[MAX_RANK], high[MAX_RANK];
};
void replay_init(struct replay *replay, const struct profile *profile, const uint64_t *tile);

/* Adds one rank's records of a slot to a log. With `within`, only those that meet it. */
bool journal_replay(struct shared *shared, int rank, const struct entry *entry,
                    const struct box *within, struct log *log);

/* Every rank's entry for a slot, or NULL. */
struct entry *journal_entries(struct shared *shared, unsigned slot);

/* Takes a rank's lock, and tells whether the slot has been settled meanwhile. */
bool journal_lock(struct shared *shared, int rank, unsigned slot, bool *settled);
bool journal_unlock(struct shared *shared, int rank, unsigned slot, bool settled);
