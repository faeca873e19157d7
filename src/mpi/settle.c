/* One rank reads or writes alone. Whatever any rank has journaled there goes to the file first. */
#include "defer/errand.h"
#include "mpi/journal.h"
#include "mpi/lock.h"
#include "mpi/replay.h"
#include "mpi/shared.h"

static bool write_through(struct shared *shared, struct dataset *dataset, int rank,
                          const struct entry *entry)
{
    struct records records;
    bool fetched = records_open(&records, shared, dataset->journal_slot, rank, entry);
    if (fetched) {
        struct errand errand = errand_begin();
        struct replay replay;
        replay_begin(&replay, shared, dataset);
        while (records_next(&records))
            replay_add(&replay, &records.piece);
        replay_write(&replay);
        replay_end(&replay);
        replay_trim(shared);
        errand_end(errand);
    }
    records_close(&records);
    return fetched && !dataset->damaged;
}

static bool settle_rank(struct shared *shared, struct dataset *dataset, int rank,
                        struct entry *entry)
{
    bool settled;
    if (!journal_lock(shared, rank, dataset->journal_slot, &settled))
        return false;
    settled = settled || write_through(shared, dataset, rank, entry);
    entry->settled = journal_unlock(shared, rank, dataset->journal_slot, settled) && settled;
    return entry->settled;
}

static bool settle(struct shared *shared, unsigned slot, const struct hull *wanted)
{
    struct dataset *dataset = shared->slot[slot].dataset;
    if (dataset->profile->filtered || !hulls_meet(&shared->slot[slot].hull, wanted))
        return true;
    struct entry *entries = journal_entries(shared, slot);
    bool going = entries;
    /* Starting with its own, each rank does a share when all of them read. */
    for (int i = 0; going && i < shared->ranks; i++) {
        int rank = (shared->rank + i) % shared->ranks;
        if (!entries[rank].settled && entry_meets(&entries[rank], wanted))
            going = settle_rank(shared, dataset, rank, &entries[rank]);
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
