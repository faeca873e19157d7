/* Drains with every rank present: all datasets go down in one collective call for each group. */
#include "core/memory.h"
#include "defer/drain.h"
#include "defer/emit.h"
#include "defer/hold.h"
#include "defer/reports.h"
#include "defer/room.h"
#include "defer/transfer.h"
#include "defer/workspace.h"
#include "mpi/journal.h"
#include "mpi/mpi_file.h"
#include "mpi/shared.h"

#include <stdlib.h>
#include <string.h>

/* The arguments of one H5Dwrite_multi. */
struct batch {
    size_t count;
    struct dataset *datasets[SLOTS_MAX];
    void *below[SLOTS_MAX], *buffers[SLOTS_MAX];
    hid_t types[SLOTS_MAX], memory_spaces[SLOTS_MAX], file_spaces[SLOTS_MAX];
};

/* A rank that cannot pack its data still takes part, with nothing. */
static void add_to_batch(struct batch *batch, struct dataset *dataset, const struct log *log,
                         size_t bytes, bool complete)
{
    const struct profile *profile = dataset->profile;
    struct timing outer = phase_enter(dataset, PHASE_MERGE);
    unsigned char *packed = log->pieces ? memory_alloc(bytes) : NULL;
    if (!complete || (log->pieces && (!packed || !workspace_reserve(profile->tile_bytes)))) {
        FAIL(write_error, "out of memory");
        dataset_fail(dataset);
        complete = false;
    }

    struct io io = io_open(dataset);
    struct box_union selection;
    struct tiles tiles;
    struct tile tile;
    uint64_t elements = 0, shape[MAX_RANK];
    union_begin(&selection, profile->rank, profile->dims);
    tiles_open(&tiles, log);
    while (complete && tiles_next(&tiles, &tile)) {
        tile_survey(&tile, workspace_bitmap());
        elements += emit_pack(&io, &tile, &selection, packed + elements * profile->element);
    }
    io_close(&io);

    size_t i = batch->count++;
    unsigned rank = union_shape(&selection, elements, shape);
    batch->datasets[i] = dataset;
    batch->below[i] = dataset_handle(dataset)->below;
    batch->buffers[i] = packed;
    batch->types[i] = profile->type;
    batch->memory_spaces[i] = h5.H5Screate_simple((int)rank, shape, NULL);
    batch->file_spaces[i] = union_finish(&selection);
    dataset->counters.count[COUNT_BYTES_OUT] += elements * profile->element;
    phase_leave(outer);
}

static bool write_entries(struct shared *shared, struct batch *batch, size_t first, size_t count,
                          hid_t dxpl)
{
    struct dataset *dataset = batch->datasets[first];
    for (size_t i = first; i < first + count; i++)
        batch->datasets[i]->counters.count[COUNT_WRITES_OUT]++;
    struct timing outer = phase_enter(dataset, PHASE_WRITE);
    struct errand errand = errand_begin();
    mpi_handle handler = trap_errors(shared);
    bool failed =
        BELOW(lower_of(dataset_handle(dataset)), dataset_cls.write, count, batch->below + first,
              batch->types + first, batch->memory_spaces + first, batch->file_spaces + first, dxpl,
              (const void **)batch->buffers + first, NULL) < 0;
    failed |= untrap_errors(shared, handler);
    bool any_failed = any_rank(shared, failed);
    if (any_failed && count == 1) {
        if (!failed)
            FAIL(write_error, "the write failed on another rank");
        dataset_fail(dataset);
    }
    errand_end(errand);
    phase_leave(outer);
    return !any_failed;
}

/* A failure does not say which dataset it struck, so then each is written by itself. */
static void write_batch(struct shared *shared, struct batch *batch, hid_t dxpl)
{
    if (!write_entries(shared, batch, 0, batch->count, dxpl) && batch->count > 1)
        for (size_t i = 0; i < batch->count; i++)
            write_entries(shared, batch, i, 1, dxpl);
    for (size_t i = 0; i < batch->count; i++) {
        h5.H5Sclose(batch->memory_spaces[i]);
        h5.H5Sclose(batch->file_spaces[i]);
        memory_free(batch->buffers[i]);
    }
    batch->count = 0;
}

static void add_slot(struct shared *shared, struct batch *batch, unsigned slot)
{
    struct dataset *dataset = shared->slot[slot].dataset;
    const struct entry *entry = journal_entry(shared, slot);
    struct replay replay;
    replay_init(&replay, dataset->profile, dataset->profile->tile);
    bool complete =
        entry->settled || journal_replay(shared, shared->rank, entry, NULL, &replay.log);
    add_to_batch(batch, dataset, &replay.log, shared->slot[slot].bytes, complete);
    log_clear(&replay.log);
}

static void close_slot(struct journaled *slot, enum drain_reason reason)
{
    struct dataset *dataset = slot->dataset;
    if (slot->dxpl >= 0)
        h5.H5Pclose(slot->dxpl);
    memory_free(slot->entries);
    memory_refund(slot->charge);
    dataset->counters.drains[reason]++;
    dataset->counters.peak_memory = max_u64(dataset->counters.peak_memory, slot->bytes);
    dataset->journal_slot = 0;
    if (!dataset_pending(dataset))
        hold_release(dataset);
}

static void write_journals(struct shared *shared, enum drain_reason reason)
{
    static struct batch batch;
    room_for_bytes(shared->file, journal_drain_bytes(shared));
    struct errand errand = errand_begin();
    /* Until every rank is here, one may still be settling part of this rank's journal. */
    any_rank(shared, false);
    journal_sync(shared);
    allow_sieving(shared, false);
    for (unsigned first = 1; first <= shared->slots; first++) {
        const struct journaled *leader = &shared->slot[first];
        bool leads = true;
        for (unsigned slot = 1; slot < first && leads; slot++)
            leads = shared->slot[slot].settings != leader->settings;
        for (unsigned slot = first; leads && slot <= shared->slots; slot++)
            if (shared->slot[slot].settings == leader->settings)
                add_slot(shared, &batch, slot);
        if (leads)
            write_batch(shared, &batch, leader->dxpl);
    }
    allow_sieving(shared, true);

    for (unsigned slot = 1; slot <= shared->slots; slot++)
        close_slot(&shared->slot[slot], reason);
    if (reason != DRAIN_REQUEST)
        habits_judge(&shared->habits, shared->calls > BREAK_EVEN_CALLS);
    shared->slots = 0;
    shared->calls = 0;
    shared->chunks = shared->packed_bytes = 0;
    shared->looked_alone = false;
    journal_reset(shared);
    errand_end(errand);
}

/* Also the barrier after a drain: no rank may read before the others have written. */
static void share_failure(struct shared *shared)
{
    if (any_rank(shared, file_has_news(shared->file)))
        file_fail(shared->file, "(unknown)", "the write failed on another rank");
}

void shared_drain(struct file *file, enum drain_reason reason)
{
    if (!file->shared->slots)
        return;
    write_journals(file->shared, reason);
    share_failure(file->shared);
}

static int by_token(const void *a, const void *b)
{
    return memcmp(&(*(struct dataset *const *)a)->token, &(*(struct dataset *const *)b)->token,
                  sizeof(H5O_token_t));
}

/* An upper bound: a field takes up a whole element once it is packed. */
static size_t packed_bytes(const struct log *log)
{
    size_t bytes = 0;
    for (size_t offset = 0; offset < log->used;) {
        struct piece piece;
        offset = log_load(log, offset, &piece);
        bytes += volume(log->rank, piece.count) * log->element;
    }
    return bytes;
}

/* In relaxed mode, if every rank has independent writes for the same datasets, MPI-IO can join them
 * across ranks. Runs that lie between other ranks' can be merged in no other way. */
static void write_logs_together(struct shared *shared, enum drain_reason reason)
{
    static struct batch batch;
    struct dataset *datasets[SLOTS_MAX];
    size_t count = 0, bytes = 0;
    bool unfit = false;
    LIST_EACH (link, &shared->file->pending) {
        if ((unfit = count == SLOTS_MAX))
            break;
        datasets[count] = OWNER(link, struct dataset, in_pending);
        bytes += packed_bytes(&datasets[count++]->log);
    }
    qsort(datasets, count, sizeof(void *), by_token);
    uint64_t list = count;
    for (size_t i = 0; i < count; i++)
        list = hash_bytes(list, &datasets[i]->token, sizeof(H5O_token_t));
    int64_t vote[] = {unfit || !room_is_free(shared->file, bytes), (int64_t)(list >> 1),
                      -(int64_t)(list >> 1)};
    agree(shared, vote, sizeof vote);
    if (vote[0] || vote[1] != -vote[2] || !count)
        return;

    struct errand errand = errand_begin();
    hid_t dxpl = transfer_copy(*h5.default_dxpl, true);
    for (size_t i = 0; i < count; i++)
        add_to_batch(&batch, datasets[i], &datasets[i]->log, packed_bytes(&datasets[i]->log), true);
    allow_sieving(shared, false);
    write_batch(shared, &batch, dxpl);
    allow_sieving(shared, true);
    for (size_t i = 0; i < count; i++) {
        datasets[i]->counters.drains[reason]++;
        drain_discard(datasets[i]);
    }
    h5.H5Pclose(dxpl);
    errand_end(errand);
}

void shared_sync(struct file *file, enum drain_reason reason)
{
    struct shared *shared = file->shared;
    int finalized = 0;
    mpi.Finalized(&finalized);
    if (finalized && shared->slots)
        file_fail(file, "(any)", "MPI was finalized first");
    if (finalized || !shared->buffers)
        return;
    if (shared->slots)
        write_journals(shared, reason);
    if (file->mpi == MPI_MODE_RELAXED)
        write_logs_together(shared, reason);
    drain_file(file, reason);
    share_failure(shared);
}

void shared_before_collective_read(struct file *file, struct handle *const *handles, size_t count)
{
    if (!file->shared->slots)
        return;
    bool journaled = false;
    for (size_t i = 0; i < count; i++)
        journaled |= !dataset_of(handles[i]) || handles[i]->dataset->journal_slot;
    if (any_rank(file->shared, journaled))
        shared_drain(file, DRAIN_READ);
}

bool shared_may_grow(const struct dataset *dataset, const uint64_t *dims)
{
    if (!dataset || !dataset->file->shared)
        return false;
    /* Hulls hold positions in row-major order, which only the first dimension leaves alone. */
    const struct profile *profile = dataset->profile;
    return !dataset->journal_slot ||
           (!profile->growth_keeps_order && dims[0] >= profile->dims[0] &&
            same_coordinates(profile->rank - 1, dims + 1, profile->dims + 1) &&
            profile_extent_fits(profile, dims));
}
