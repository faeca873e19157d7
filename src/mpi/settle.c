/* One rank reads or writes alone. Whatever any rank has journaled there goes to the file first. */
#include "defer/errand.h"
#include "mpi/journal.h"
#include "mpi/lock.h"
#include "mpi/replay.h"
#include "mpi/shared.h"

/* The ranks from `first` up to `end`, whose journals are written together. */
struct group {
    struct shared *shared;
    unsigned slot;
    struct entry *entries;
    const struct hull *wanted;
    int first, end;
};

static bool is_due(const struct group *group, int rank)
{
    return !group->entries[rank].settled && entry_meets(&group->entries[rank], group->wanted);
}

static bool belongs_with(const struct group *group, int rank, int other)
{
    return rank >= 0 && rank < group->shared->ranks && is_due(group, rank) &&
           hulls_meet(&group->entries[rank].hull, &group->entries[other].hull);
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

static bool write_through(const struct group *group)
{
    struct shared *shared = group->shared;
    struct dataset *dataset = shared->slot[group->slot].dataset;
    struct errand errand = errand_begin();
    struct replay replay;
    bool fetched = true;
    replay_begin(&replay, shared, dataset);
    for (int rank = group->first; fetched && rank < group->end; rank++) {
        if (group->entries[rank].settled)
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
    errand_end(errand);
    return fetched && !dataset->damaged;
}

/* Every rank takes the locks in the same order. */
static bool settle_group(const struct group *group)
{
    int locked = group->first;
    for (bool settled;
         locked < group->end && journal_lock(group->shared, locked, group->slot, &settled);)
        group->entries[locked++].settled = settled;
    bool written = locked == group->end && write_through(group), released = true;
    for (int rank = group->first; rank < locked; rank++) {
        struct entry *entry = &group->entries[rank];
        released &= journal_unlock(group->shared, rank, group->slot, written || entry->settled);
        entry->settled = released && (written || entry->settled);
    }
    return written && released;
}

static bool settle(struct shared *shared, unsigned slot, const struct hull *wanted)
{
    struct dataset *dataset = shared->slot[slot].dataset;
    if (dataset->profile->filtered || !hulls_meet(&shared->slot[slot].hull, wanted))
        return true;
    struct group group = {shared, slot, journal_entries(shared, slot), wanted};
    bool going = group.entries;
    /* Starting with its own, each rank does a share when all of them read. */
    for (int i = 0; going && i < shared->ranks; i++) {
        int rank = (shared->rank + i) % shared->ranks;
        if (!is_due(&group, rank))
            continue;
        gather_around(&group, rank);
        going = settle_group(&group);
    }
    if (!going)
        FAIL(write_error, "cannot write out what the ranks have buffered for '%s'",
             shared->file->name);
    return going;
}

bool shared_settle_file(struct file *file)
{
    struct hull everywhere = hull_of(NULL);
    for (unsigned slot = 1; slot <= file->shared->slots; slot++)
        if (!settle(file->shared, slot, &everywhere))
            return false;
    return true;
}

bool shared_settle_everything(void)
{
    LIST_EACH (link, &journaling)
        if (!shared_settle_file(OWNER(link, struct shared, in_journaling)->file))
            return false;
    return true;
}

bool shared_settle(struct handle *handle, hid_t file_space)
{
    struct dataset *dataset = dataset_of(handle);
    if (!dataset)
        return shared_settle_everything();
    if (!dataset->journal_slot)
        return true;
    struct selection selection;
    bool located = locate(dataset->profile, file_space, &selection);
    if (!located && selects_nothing(file_space))
        return true;
    struct hull wanted = hull_of(located ? &selection : NULL);
    return settle(dataset->file->shared, dataset->journal_slot, &wanted);
}
