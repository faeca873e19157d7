/* A collective write: every rank says what it can do, and all do the same. */
#include "core/clock.h"
#include "core/memory.h"
#include "defer/drain.h"
#include "defer/reports.h"
#include "defer/room.h"
#include "defer/transfer.h"
#include "host/versions.h"
#include "mpi/journal.h"
#include "mpi/shared.h"

#include <string.h>

enum {
    /* Beyond this, moving the data costs more than the call. */
    LARGE_WRITE = 256 << 10,
    BYTES_PER_CHUNK = 12 << 10, /* what HDF5 takes for each chunk of a call */
    CHUNKS_ALWAYS = 64,
    CHUNK_COLLECTIVE = 2,
    CONTIGUOUS_COLLECTIVE = 4
};

/* Each word becomes the largest of any rank's. A value and its negative show whether all agree. */
struct vote {
    int64_t forward;
    int64_t drain;            /* a reason, plus one */
    int64_t drain_to_forward; /* the write would overtake journaled data */
    int64_t call, minus_call; /* a digest of the dataset and the transfer settings */
    int64_t grew;             /* the hull of this rank's journaled data */
    struct hull hull;
};

bool shared_examine(struct write *write)
{
    struct dataset *dataset = dataset_of(write->handle);
    if (!dataset || !file_may_buffer(dataset->file))
        return write_refuse(write, dataset && dataset->file->atomic ? FORWARD_MPI : FORWARD_FILE);
    if (!write_examine(write) &&
        (write->reason != FORWARD_SELECTION || !selects_nothing(write->file_space) ||
         !shared_is_acceptable(write) || !write_examine_type(write)))
        return false;

    /* A compressed chunk has no address until every rank has written it, and native goes on serving
     * one that it has cached. Programs that write once and then look at the chunks stay exact. */
    const struct profile *profile = dataset->profile;
    if (profile->filtered && !write->conversion->identical)
        return write_refuse(write, FORWARD_TYPE);
    if (profile->filtered && (profile->raw_edges || dataset->read_alone))
        return write_refuse(write, profile->raw_edges ? FORWARD_LAYOUT : FORWARD_OBSERVED);
    if (profile->filtered && !dataset->written && !dataset->habits.reopened)
        return write_refuse(write, FORWARD_FIRST);
    return !write->located ||
           write_bytes(write) <= min_u64(LARGE_WRITE, journal_size_for(dataset->file) / 4) ||
           write_refuse(write, FORWARD_LARGE);
}

bool shared_is_acceptable(struct write *write)
{
    if (write->file_space == H5S_BLOCK || write->memory_space == H5S_PLIST)
        return false;
    struct quiet quiet = quiet_begin();
    hid_t own = space_is_identifier(write->file_space)
                    ? H5I_INVALID_HID
                    : dataset_get(write->handle, H5VL_DATASET_GET_SPACE);
    hid_t file = own < 0 ? write->file_space : own;
    hid_t memory = space_is_identifier(write->memory_space) ? write->memory_space : file;
    hid_t type = dataset_get(write->handle, H5VL_DATASET_GET_TYPE);
    hssize_t elements = h5.H5Sget_select_npoints(file);
    bool acceptable =
        h5.H5Sselect_valid(file) > 0 && h5.H5Sselect_valid(memory) > 0 &&
        h5.H5Tcompiler_conv(write->memory_type, type) >= 0 &&
        (write->file_space == H5S_PLIST ||
         (elements == h5.H5Sget_select_npoints(memory) && (write->buffer || !elements)));
    h5.H5Tclose(type);
    if (own >= 0)
        h5.H5Sclose(own);
    quiet_end(quiet);
    return acceptable;
}

static int64_t digest(uint64_t seed, const void *bytes, size_t size)
{
    return (int64_t)(hash_bytes(seed, bytes, size) >> 1);
}

/* Writes go down together only if these are the same, and filtered ones only with each other. */
static int64_t settings_of(const struct write *write)
{
    static const char *const names[] = {"mpio_collective_opt", "mpio_chunk_opt_hard",
                                        "mpio_chunk_opt_num", "mpio_chunk_opt_ratio",
                                        "selection_io_mode"};
    unsigned values[sizeof names / sizeof *names] = {0};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        inspect_property(write->dxpl, names[i], &values[i]);
    return digest(write->handle->dataset->profile->filtered, values, sizeof values);
}

/* Whether no rank's new data meets another rank's journaled data. Two tests whose cost does not
 * grow with the ranks settle the usual patterns. */
static bool keeps_ranks_apart(struct shared *shared, unsigned slot, const struct vote *vote,
                              const struct hull *mine)
{
    bool *apart = &shared->slot[slot].apart;
    *apart = *apart && !vote->grew;
    if (*apart || !hulls_meet(&shared->slot[slot].hull, &vote->hull))
        return true;

    const struct hull *territory = &journal_entry(shared, slot)->hull;
    struct hull before = {0};
    bool failed = COMMUNICATE(shared, sizeof before, Exscan, territory, &before, HULL_WORDS,
                              mpi.int64, mpi.max, shared->comm) != 0;
    if ((*apart = !any_rank(shared, failed || (shared->rank && hulls_meet(territory, &before)))))
        return true;

    size_t size = (size_t)shared->ranks * sizeof *mine;
    struct hull *everyones = memory_alloc(size);
    bool meets = any_rank(shared, !everyones) || !everyones ||
                 COMMUNICATE(shared, size, Allgather, mine, HULL_WORDS, mpi.int64, everyones,
                             HULL_WORDS, mpi.int64, shared->comm) != 0;
    for (int rank = 0; !meets && rank < shared->ranks; rank++)
        meets = rank != shared->rank && hulls_meet(&everyones[rank], territory);
    memory_free(everyones);
    return !any_rank(shared, meets);
}

struct call {
    struct shared *shared;
    struct write *write;
    struct dataset *dataset;
    int64_t settings;
    struct hull hull;
    unsigned slot;
    bool appended;
    struct journal_mark mark;
};

static size_t slot_charge(const struct shared *shared)
{
    return min_u64(open_dataset_bytes(), shared->file->budget / 4 / shared->slots_max);
}

/* The data goes in before the vote, so that it is there by the time any rank goes on. */
static bool append(struct call *call)
{
    struct shared *shared = call->shared;
    struct dataset *dataset = call->dataset;
    call->slot = dataset->journal_slot ? dataset->journal_slot : shared->slots + 1;
    struct timing outer = phase_enter(dataset, PHASE_BUFFER);
    call->appended = call->slot <= shared->slots_max &&
                     journal_append(shared, call->slot, call->write, &call->hull, &call->mark);
    phase_leave(outer);
    return call->appended;
}

static void undo(struct call *call)
{
    if (call->appended)
        journal_undo(call->shared, &call->mark);
    call->appended = false;
}

static bool is_full(const struct shared *shared)
{
    return shared->chunks > max_u64(CHUNKS_ALWAYS, shared->file->budget / 4 / BYTES_PER_CHUNK) ||
           shared->packed_bytes > shared->journal_size ||
           !room_for_bytes(shared->file, journal_drain_bytes(shared) + slot_charge(shared));
}

static int64_t wish_to_drain(struct call *call, bool ready)
{
    struct shared *shared = call->shared;
    if (shared->looked_alone)
        return DRAIN_READ + 1;
    if (shared->slots && clock_coarse() - shared->since >= shared->file->max_age_ns)
        return DRAIN_AGE + 1;
    if (!ready)
        return 0;
    unsigned slot = call->dataset->journal_slot;
    if (slot && shared->slot[slot].settings != call->settings)
        return DRAIN_ORDER + 1;
    return !shared->journal || is_full(shared) || !append(call) ? DRAIN_BUDGET + 1 : 0;
}

static void open_slot(const struct call *call)
{
    struct shared *shared = call->shared;
    struct dataset *dataset = call->dataset;
    bool new_settings = true;
    for (unsigned i = 1; i <= shared->slots && new_settings; i++)
        new_settings = shared->slot[i].settings != call->settings;
    if (!shared->slots++)
        shared->since = clock_coarse();
    shared->slot[call->slot] = (struct journaled){
        dataset, call->settings, new_settings ? h5.H5Pcopy(call->write->dxpl) : H5I_INVALID_HID,
        .charge = slot_charge(shared)};
    memory_charge(slot_charge(shared));
    dataset->journal_slot = call->slot;
    if (dataset->profile->chunked)
        prepare_chunk_indexes();
}

/* At most this many, and none if the write before touched the same ones. */
static uint64_t new_chunks(struct journaled *slot, const struct selection *file)
{
    const struct profile *profile = slot->dataset->profile;
    uint64_t chunks = 1, before = slot->chunks;
    slot->chunks = 0;
    for (unsigned d = 0; profile->chunked && d < file->rank; d++) {
        uint64_t range[] = {file->start[d] / profile->chunk[d],
                            (file->end[d] - 1) / profile->chunk[d]};
        chunks *= range[1] - range[0] + 1;
        slot->chunks = hash_bytes(slot->chunks, range, sizeof range);
    }
    return slot->chunks == before ? 0 : min_u64(chunks, file->elements);
}

static void commit(const struct call *call, const struct hull *all_new)
{
    struct shared *shared = call->shared;
    const struct write *write = call->write;
    const struct profile *profile = write->handle->dataset->profile;
    if (call->slot > shared->slots)
        open_slot(call);
    struct journaled *slot = &shared->slot[call->slot];
    hull_add(&slot->hull, all_new);
    shared->calls++;
    shared->calls_ever++;
    if (write->located) {
        slot->bytes += write_bytes(write);
        shared->packed_bytes += write_bytes(write);
        shared->chunks += new_chunks(slot, &write->file);
    }
    /* Programs check this to see that they got collective I/O, as they will. */
    int mode = profile->chunked ? CHUNK_COLLECTIVE : CONTIGUOUS_COLLECTIVE, before = 0;
    inspect_property(write->dxpl, "actual_io_mode", &before);
    if (mode != before)
        h5.H5Pset(write->dxpl, "actual_io_mode", &mode);
}

bool shared_write(struct file *file, struct write *write, bool ready, bool in_batch)
{
    struct shared *shared = file->shared;
    struct dataset *dataset = write->handle->dataset;
    if (shared->no_window)
        return write_refuse(write, FORWARD_MPI);
    if (shared->habits.aside) {
        shared->habits.aside--;
        return write_refuse(write, FORWARD_OBSERVED);
    }

    ready = ready && dataset;
    struct call call = {shared, write, dataset};
    struct vote vote = {!ready, .drain_to_forward = in_batch || !dataset || dataset->journal_slot};
    if (ready) {
        drain_dataset(dataset, DRAIN_ORDER);
        call.settings = settings_of(write);
        vote.call = digest((uint64_t)call.settings, &dataset->token, sizeof dataset->token);
        vote.minus_call = -vote.call;
        if (write->located)
            vote.hull = call.hull = hull_of(&write->file);
    }
    vote.drain = wish_to_drain(&call, ready);
    vote.grew =
        call.appended && memcmp(&call.mark.entry.hull, &journal_entry(shared, call.slot)->hull,
                                sizeof call.hull) != 0;
    agree(shared, &vote, sizeof vote);

    bool forward = !ready || vote.forward || vote.call != -vote.minus_call;
    if (!vote.drain && (forward ? vote.drain_to_forward
                                : dataset->journal_slot &&
                                      !keeps_ranks_apart(shared, call.slot, &vote, &call.hull)))
        vote.drain = DRAIN_ORDER + 1;
    if (forward || vote.drain)
        undo(&call);
    if (vote.drain) {
        shared_drain(file, (enum drain_reason)(vote.drain - 1));
        forward = forward || shared->habits.aside || !journal_open(shared) ||
                  any_rank(shared, !append(&call));
    }
    if (forward) {
        undo(&call);
        return ready ? write_refuse(write, FORWARD_MPI) : false;
    }
    commit(&call, &vote.hull);
    return true;
}
