#include "mpi/journal.h"

#include "base/memory.h"
#include "buffer/budget.h"
#include "host/versions.h"
#include "mpi/replay.h"
#include "mpi/window.h"
#include "request/deliver.h"

#include <string.h>

_Static_assert(sizeof(struct window_header) <= sizeof(struct entry), "it has the place of one");

struct record {
    int64_t call, next;
};

static struct record *record_at(const struct shared *shared, int64_t offset)
{
    return (struct record *)(shared->journal + offset);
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

bool journal_open(struct shared *shared)
{
    if (shared->journal)
        return true;
    const struct file *file = shared->file;
    shared->slots_max = (unsigned)min_u64(SLOTS_MAX, file->budget / 4 / open_dataset_bytes() + 2);
    shared->slot = memory_zalloc((shared->slots_max + 1) * sizeof *shared->slot);
    shared->why_no_window = FORWARD_MEMORY;
    if (any_rank(shared, !shared->slot || !replay_reserve(shared) ||
                             !budget_make_room(file, 2 * shared->journal_size)) ||
        !window_open(shared, (size_t)entry_offset(shared->slots_max + 1))) {
        memory_free(shared->slot);
        buffer_free(&shared->replay);
        shared->slot = NULL;
        shared->journal_size = journal_size_for(file);
        shared->no_window = true;
        return false;
    }
    memory_charge(shared->journal_size);
    journal_reset(shared);
    return true;
}

void journal_close(struct shared *shared)
{
    window_close(shared);
    memory_refund(shared->journal_size);
    memory_free(shared->slot);
}

struct appending {
    struct shared *shared;
    const struct dataset *dataset;
    struct appendix *appendix;
    struct entry entry;
};

static unsigned char *into_journal(const struct piece *piece, void *context)
{
    struct appending *to = context;
    struct shared *shared = to->shared;
    size_t size = sizeof(struct record) + piece_stored_size(piece);
    to->appendix->unfit = !replay_always_fits(shared, to->dataset, piece);
    if (to->appendix->unfit || !window_reaches(shared, shared->journal_used + size))
        return NULL;
    to->appendix->runs += dataset_runs(to->dataset, piece->count, piece->step);
    to->appendix->tiles += log_tiles_touched(&to->dataset->log, piece);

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

/* Leaves `written` alone, which another rank may be setting. */
static void publish(struct shared *shared, unsigned slot, const struct entry *from)
{
    struct entry *entry = journal_entry(shared, slot);
    journal_sync(shared);
    entry->footprint = from->footprint;
    entry->spacing = from->spacing;
    entry->first = from->first;
    entry->last = from->last;
    entry->end = from->end;
    journal_sync(shared);
}

bool journal_append(struct shared *shared, unsigned slot, const struct request *write,
                    const struct footprint *footprint, struct appendix *appendix)
{
    *appendix = (struct appendix){slot, shared->journal_used, *journal_entry(shared, slot)};
    struct appending to = {shared, write->handle->dataset, appendix, appendix->entry};
    if (write->located && !request_deliver(write, into_journal, &to)) {
        journal_undo(shared, appendix);
        return false;
    }
    footprint_add(&to.entry.footprint, footprint);
    spacing_add(&to.entry.spacing, footprint);
    publish(shared, slot, &to.entry);
    return true;
}

void journal_undo(struct shared *shared, const struct appendix *appendix)
{
    if (appendix->entry.first)
        record_at(shared, appendix->entry.last)->next = 0;
    shared->journal_used = appendix->used;
    publish(shared, appendix->slot, &appendix->entry);
}

bool records_open(struct records *records, struct shared *shared, unsigned slot, int rank,
                  const struct entry *entry)
{
    const struct layout *layout = shared->slot[slot].dataset->layout;
    *records = (struct records){shared->journal + entry->first,
                                .start = entry->first,
                                .at = entry->first,
                                .end = entry->end,
                                .calls = shared->calls,
                                .piece = {.rank = layout->rank, .element = layout->element}};
    if (rank == shared->rank || !entry->first || entry->end <= entry->first)
        return true;
    size_t size = (size_t)(entry->end - entry->first);
    records->first = records->copy = memory_alloc(size);
    return records->copy && window_read(shared, rank, entry->first, records->copy, size);
}

bool records_next(struct records *records)
{
    if (!records->at || records->at >= records->end)
        return false;
    const struct record *record =
        (const struct record *)(records->first + (records->at - records->start));
    if (record->call > records->calls)
        return false;
    piece_load(&records->piece, record + 1);
    records->at = record->next;
    return true;
}

void records_close(struct records *records)
{
    memory_free(records->copy);
}

struct entry *journal_entries(struct shared *shared, unsigned slot)
{
    struct entry **entries = &shared->slot[slot].entries;
    shared->looked_alone = true;
    if (*entries || !(*entries = memory_alloc((size_t)shared->ranks * sizeof **entries)))
        return *entries;
    bool got = true;
    for (int rank = 0; got && rank < shared->ranks; rank++)
        got = window_get(shared, rank, entry_offset(slot), &(*entries)[rank], sizeof **entries);
    if (mpi.Win_flush_all(shared->window) != 0 || !got) {
        memory_free(*entries);
        *entries = NULL;
    }
    return *entries;
}
