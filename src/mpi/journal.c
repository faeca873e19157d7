#include "mpi/journal.h"

#include "core/memory.h"
#include "defer/room.h"
#include "host/versions.h"

#include <sched.h>
#include <string.h>

enum {
    JOURNAL_MAX = 256 << 20,
    LOCK = 0 /* its place in the window, which is that of slot 0 */
};

struct record {
    int64_t call, next;
};

static intptr_t entry_offset(unsigned slot)
{
    return (intptr_t)(slot * sizeof(struct entry));
}

struct entry *journal_entry(const struct shared *shared, unsigned slot)
{
    return (struct entry *)(shared->journal + entry_offset(slot));
}

static struct record *record_at(const struct shared *shared, int64_t offset)
{
    return (struct record *)(shared->journal + offset);
}

/* The rest of the budget is for draining it, for held datasets and for other files. */
size_t journal_size_for(const struct file *file)
{
    return min_u64(file->budget / 8, JOURNAL_MAX) / 64 * 64;
}

void journal_sync(struct shared *shared)
{
    mpi.Win_sync(shared->window);
}

void journal_reset(struct shared *shared)
{
    shared->journal_used = (size_t)entry_offset(shared->slots_max + 1);
    memset(shared->journal, 0, shared->journal_used);
    journal_sync(shared);
}

static bool make_window(struct shared *shared, size_t size)
{
    void *base = NULL;
    mpi_handle window = 0;
    bool made = COMMUNICATE(shared, 0, Win_allocate, (intptr_t)size, 1, mpi.info_null, shared->comm,
                            &base, &window) == 0;
    /* Freeing takes every rank, so a window that only some have is left as it is. */
    if (any_rank(shared, !made))
        return false;
    shared->window = mpi_adopt(window);
    mpi.Win_set_errhandler(shared->window, mpi.errors_return);
    made = mpi.Win_lock_all((int)mpi.mode_nocheck, shared->window) == 0;
    if (any_rank(shared, !made)) {
        mpi.Win_unlock_all(shared->window);
        mpi.Win_free(&shared->window);
        return false;
    }
    shared->journal = base;
    return true;
}

bool journal_open(struct shared *shared)
{
    if (shared->journal)
        return true;
    const struct file *file = shared->file;
    size_t size = journal_size_for(file);
    shared->slots_max = (unsigned)min_u64(SLOTS_MAX, file->budget / 4 / open_dataset_bytes() + 2);
    shared->slot = memory_zalloc((shared->slots_max + 1) * sizeof *shared->slot);
    if (any_rank(shared, !shared->slot || !room_for_bytes(file, 3 * size)) ||
        !make_window(shared, size)) {
        memory_free(shared->slot);
        shared->slot = NULL;
        shared->no_window = true;
        return false;
    }
    memory_charge(shared->journal_size = size);
    journal_reset(shared);
    return true;
}

void journal_close(struct shared *shared)
{
    mpi.Win_unlock_all(shared->window);
    COMMUNICATE(shared, 0, Win_free, &shared->window);
    memory_refund(shared->journal_size);
    memory_free(shared->slot);
}

struct appending {
    struct shared *shared;
    struct entry entry;
};

static unsigned char *into_journal(const struct piece *piece, void *context)
{
    struct appending *to = context;
    struct shared *shared = to->shared;
    size_t size = sizeof(struct record) + piece_stored_size(piece);
    if (size > shared->journal_size - shared->journal_used)
        return NULL;
    int64_t offset = (int64_t)shared->journal_used;
    struct record *record = record_at(shared, offset);
    *record = (struct record){shared->calls + 1, 0};
    if (to->entry.first)
        record_at(shared, to->entry.last)->next = offset;
    else
        to->entry.first = offset;
    to->entry.last = offset;
    to->entry.end = (int64_t)(shared->journal_used += size);
    return piece_store(piece, record + 1);
}

/* Leaves `settled` alone, which another rank may be setting. */
static void publish(struct shared *shared, unsigned slot, const struct entry *from)
{
    struct entry *entry = journal_entry(shared, slot);
    journal_sync(shared);
    entry->hull = from->hull;
    entry->rhythm = from->rhythm;
    entry->first = from->first;
    entry->last = from->last;
    entry->end = from->end;
    journal_sync(shared);
}

bool journal_append(struct shared *shared, unsigned slot, const struct write *write,
                    const struct hull *hull, struct journal_mark *mark)
{
    *mark = (struct journal_mark){slot, shared->journal_used, *journal_entry(shared, slot)};
    struct appending to = {shared, mark->entry};
    if (write->located && !write_deliver(write, into_journal, &to)) {
        journal_undo(shared, mark);
        return false;
    }
    hull_add(&to.entry.hull, hull);
    rhythm_add(&to.entry.rhythm, hull);
    publish(shared, slot, &to.entry);
    return true;
}

void journal_undo(struct shared *shared, const struct journal_mark *mark)
{
    if (mark->entry.first)
        record_at(shared, mark->entry.last)->next = 0;
    shared->journal_used = mark->used;
    publish(shared, mark->slot, &mark->entry);
}

void replay_init(struct replay *replay, const struct profile *profile, const uint64_t *tile)
{
    replay->log = (struct log){profile->rank, profile->element, tile, replay->low, replay->high};
}

static bool get(struct shared *shared, int rank, intptr_t offset, void *into, size_t size)
{
    return COMMUNICATE(shared, size, Get, into, (int)size, mpi.byte, rank, offset, (int)size,
                       mpi.byte, shared->window) == 0;
}

static bool add_to_log(struct log *log, const struct record *record, const struct box *within)
{
    struct piece piece = {.rank = log->rank, .element = log->element};
    struct clip clip;
    piece_load(&piece, record + 1);
    if (within && !piece_clip(&piece, within, &clip))
        return true;
    size_t capacity = log_capacity_for(log, &piece);
    if (capacity > log->buffer.capacity && !buffer_grow(&log->buffer, capacity, capacity / 4))
        return false;
    memcpy(log_add(log, &piece), piece.values, piece_bytes(&piece));
    return true;
}

bool journal_replay(struct shared *shared, int rank, const struct entry *entry,
                    const struct box *within, struct log *log)
{
    if (!entry->first || entry->end <= entry->first)
        return true;
    size_t size = (size_t)(entry->end - entry->first);
    const unsigned char *records = shared->journal + entry->first;
    unsigned char *copy = NULL;
    bool going = true;
    if (rank != shared->rank) {
        records = copy = memory_alloc(size);
        going = copy && get(shared, rank, entry->first, copy, size) &&
                mpi.Win_flush(rank, shared->window) == 0;
    }
    for (int64_t at = entry->first; going && at && at < entry->end;) {
        const struct record *record = (const struct record *)(records + (at - entry->first));
        if (record->call > shared->calls)
            break;
        going = add_to_log(log, record, within);
        at = record->next;
    }
    memory_free(copy);
    return going;
}

struct entry *journal_entries(struct shared *shared, unsigned slot)
{
    struct entry **entries = &shared->slot[slot].entries;
    shared->looked_alone = true;
    if (*entries || !(*entries = memory_alloc((size_t)shared->ranks * sizeof **entries)))
        return *entries;
    bool got = true;
    for (int rank = 0; got && rank < shared->ranks; rank++)
        got = get(shared, rank, entry_offset(slot), &(*entries)[rank], sizeof **entries);
    if (mpi.Win_flush_all(shared->window) != 0 || !got) {
        memory_free(*entries);
        *entries = NULL;
    }
    return *entries;
}

static bool exchange(struct shared *shared, int rank, intptr_t offset, mpi_handle operation,
                     int64_t value, int64_t *old)
{
    return COMMUNICATE(shared, sizeof value, Fetch_and_op, &value, old, mpi.int64, rank, offset,
                       operation, shared->window) == 0 &&
           mpi.Win_flush(rank, shared->window) == 0;
}

bool journal_lock(struct shared *shared, int rank, unsigned slot, bool *settled)
{
    int64_t taken = 1, flag = 0;
    while (exchange(shared, rank, LOCK, mpi.replace, 1, &taken) && taken)
        sched_yield();
    bool locked = !taken && exchange(shared, rank, entry_offset(slot), mpi.max, 0, &flag);
    *settled = flag;
    return locked;
}

bool journal_unlock(struct shared *shared, int rank, unsigned slot, bool settled)
{
    int64_t old;
    bool marked = exchange(shared, rank, entry_offset(slot), mpi.max, settled, &old);
    return exchange(shared, rank, LOCK, mpi.replace, 0, &old) && marked;
}
