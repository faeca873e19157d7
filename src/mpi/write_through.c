/* One rank reads or writes alone. Whatever any rank has journaled there goes to the file first.
 * A lock on each journal keeps a slower rank from writing the same data again, over a later write.
 * The next drain resets it. */
#include "base/clock.h"
#include "buffer/drain.h"
#include "mpi/journal.h"
#include "mpi/replay.h"
#include "mpi/shared.h"
#include "mpi/window.h"

#include <sched.h>

enum {
    PATIENCE_NS = 200000000
};

/* After a failed exchange nobody knows who has the lock, so nobody may wait for it for ever. */
static bool give_up(struct shared *shared)
{
    window_header(shared)->gave_up = 1;
    journal_sync(shared);
    return false;
}

static bool anyone_gave_up(struct shared *shared)
{
    int64_t gave_up = 0;
    for (int rank = 0; rank < shared->ranks && !gave_up; rank++)
        if (!window_read(shared, rank, IN_HEADER(gave_up), &gave_up, sizeof gave_up))
            return true;
    return gave_up;
}

static bool swap_lock(struct shared *shared, int rank, int64_t value, int64_t *old)
{
    return window_exchange(shared, rank, IN_HEADER(lock), mpi.replace, value, old) ||
           give_up(shared);
}

static bool take(struct shared *shared, int rank)
{
    int64_t taken;
    for (uint64_t since = clock_coarse(); swap_lock(shared, rank, 1, &taken); sched_yield()) {
        if (!taken)
            return true;
        if (clock_coarse() - since < PATIENCE_NS)
            continue;
        if (anyone_gave_up(shared))
            break;
        since = clock_coarse();
    }
    return false;
}

/* Tells whether the slot has been written meanwhile. If that fails the lock is not held. */
static bool journal_lock(struct shared *shared, int rank, unsigned slot, bool *written)
{
    int64_t flag = 0;
    if (!take(shared, rank))
        return false;
    if (!window_exchange(shared, rank, entry_offset(slot), mpi.max, 0, &flag)) {
        swap_lock(shared, rank, 0, &flag);
        return false;
    }
    *written = flag;
    return true;
}

static bool journal_unlock(struct shared *shared, int rank, unsigned slot, bool written)
{
    int64_t old;
    bool marked = window_exchange(shared, rank, entry_offset(slot), mpi.max, written, &old);
    return swap_lock(shared, rank, 0, &old) && marked;
}

/* The ranks from `first` up to `end`, whose journals are written together. */
struct group {
    struct shared *shared;
    unsigned slot;
    struct entry *entries;
    const struct footprint *wanted;
    int first, end;
};

static bool is_due(const struct group *group, int rank)
{
    return !group->entries[rank].written && entry_meets(&group->entries[rank], group->wanted);
}

static bool belongs_with(const struct group *group, int rank, int other)
{
    return rank >= 0 && rank < group->shared->ranks && is_due(group, rank) &&
           footprints_meet(&group->entries[rank].footprint, &group->entries[other].footprint);
}

/* Neighbours whose data interleaves make long runs only together. */
static void gather_around(struct group *group, int rank)
{
    group->first = rank;
    group->end = rank + 1;
    while (belongs_with(group, group->first - 1, group->first))
        group->first--;
    while (belongs_with(group, group->end, group->end - 1))
        group->end++;
}

static bool write_group(const struct group *group)
{
    struct shared *shared = group->shared;
    struct dataset *dataset = shared->slot[group->slot].dataset;
    struct replay replay;
    bool fetched = true;
    replay_begin(&replay, shared, dataset);
    for (int rank = group->first; fetched && rank < group->end; rank++) {
        if (group->entries[rank].written)
            continue;
        struct records records;
        fetched = records_open(&records, shared, group->slot, rank, &group->entries[rank]);
        while (fetched && records_next(&records))
            replay_add(&replay, &records.piece);
        records_close(&records);
    }
    replay_write(&replay);
    replay_end(&replay);
    replay_trim(shared);
    shared->spent += replay.runs;
    return fetched && !dataset->damaged;
}

/* Every rank takes the locks in the same order. */
static bool lock_and_write(const struct group *group)
{
    int locked = group->first;
    for (bool written;
         locked < group->end && journal_lock(group->shared, locked, group->slot, &written);)
        group->entries[locked++].written = written;
    bool done = locked == group->end && write_group(group), released = true;
    for (int rank = group->first; rank < locked; rank++) {
        struct entry *entry = &group->entries[rank];
        released &= journal_unlock(group->shared, rank, group->slot, done || entry->written);
        entry->written = released && (done || entry->written);
    }
    return done && released;
}

static bool write_slot(struct shared *shared, unsigned slot, const struct footprint *wanted)
{
    struct dataset *dataset = shared->slot[slot].dataset;
    if (dataset->layout->filtered || shared->file->drains ||
        !footprints_meet(&shared->slot[slot].footprint, wanted))
        return true;
    struct group group = {shared, slot, journal_entries(shared, slot), wanted};
    bool going = group.entries;
    struct drain drain = drain_begin(shared->file);
    /* Starting with its own, each rank does a share when all of them read. */
    for (int i = 0; going && i < shared->ranks; i++) {
        int rank = (shared->rank + i) % shared->ranks;
        if (!is_due(&group, rank))
            continue;
        gather_around(&group, rank);
        going = lock_and_write(&group);
    }
    drain_end(drain);
    if (!going)
        FAIL(write_error, "cannot write out what the ranks have buffered for '%s'",
             shared->file->name);
    return going;
}

bool shared_write_through_file(struct file *file)
{
    struct footprint everywhere = footprint_of(NULL);
    for (unsigned slot = 1; slot <= file->shared->slots; slot++)
        if (!write_slot(file->shared, slot, &everywhere))
            return false;
    return true;
}

bool shared_write_through_everything(void)
{
    LIST_EACH (link, &journaling)
        if (!shared_write_through_file(OWNER(link, struct shared, in_journaling)->file))
            return false;
    return true;
}

bool shared_write_through(struct handle *handle)
{
    struct dataset *dataset = dataset_of(handle);
    if (!dataset)
        return shared_write_through_everything();
    struct footprint everywhere = footprint_of(NULL);
    return !dataset->pinned || write_slot(dataset->file->shared, slot_of(dataset), &everywhere);
}

bool shared_before_lone_access(struct request *request)
{
    const struct dataset *dataset = dataset_of(request->handle);
    if (dataset && (!dataset->pinned || selects_nothing(request->file_space)))
        return true;
    if (!dataset || !request_locate(request))
        return shared_write_through(request->handle);
    struct footprint wanted = footprint_of(&request->file);
    return write_slot(dataset->file->shared, slot_of(dataset), &wanted);
}

bool shared_before_lone_read(struct request *read)
{
    if (state_of(dataset_of(read->handle)))
        state_of(read->handle->dataset)->read_alone = true;
    return shared_before_lone_access(read);
}
