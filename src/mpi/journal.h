/* Each rank's buffered collective writes, in an MPI window that the others can read.
 * It holds a header, an entry for each slot, and then records, chained by slot. */
#pragma once

#include "mpi/state.h"
#include "request/request.h"

struct entry {
    int64_t written; /* some rank has written this data to the file, alone */
    int64_t first, last, end;
    struct footprint footprint;
    struct spacing spacing;
};

static inline bool entry_meets(const struct entry *entry, const struct footprint *wanted)
{
    return footprints_meet(&entry->footprint, wanted) && spacing_meets(&entry->spacing, wanted);
}

/* Collective. False, on every rank, if there is no window to be had. */
bool journal_open(struct shared *shared);
void journal_close(struct shared *shared);

/* About what draining it takes, if it is not to go in parts. */
static inline size_t journal_drain_bytes(const struct shared *shared)
{
    return 3 * shared->journal_used;
}

/* The header has the place of slot 0. */
static inline intptr_t entry_offset(unsigned slot)
{
    return (intptr_t)(slot * sizeof(struct entry));
}

static inline struct entry *journal_entry(const struct shared *shared, unsigned slot)
{
    return (struct entry *)(shared->journal + entry_offset(slot));
}

struct appendix {
    /* The journal before it. Other ranks ignore what was appended until they count the call. */
    unsigned slot;
    size_t used;
    struct entry entry;

    uint64_t runs, tiles; /* that it takes in the file */
    bool unfit;           /* as against not fitting now */
};

/* False, with nothing appended, if it does not fit. */
bool journal_append(struct shared *shared, unsigned slot, const struct request *write,
                    const struct footprint *footprint, struct appendix *appendix);
void journal_undo(struct shared *shared, const struct appendix *appendix);

/* Once every rank is known to have left the journals alone. */
void journal_sync(struct shared *shared);
void journal_reset(struct shared *shared);

/* One rank's pieces of a slot, in order. */
struct records {
    const unsigned char *first;
    unsigned char *copy;
    int64_t start, at, end, calls;
    struct piece piece;
};

/* It fails only for another rank's. */
bool records_open(struct records *records, struct shared *shared, unsigned slot, int rank,
                  const struct entry *entry);
/* Sets `piece`. */
bool records_next(struct records *records);
void records_close(struct records *records);

/* Every rank's entry for a slot, or NULL. */
struct entry *journal_entries(struct shared *shared, unsigned slot);
