/* A collective write: every rank says what it can do, and all do the same. */
#include "base/clock.h"
#include "base/memory.h"
#include "defer/drain.h"
#include "defer/reports.h"
#include "defer/room.h"
#include "defer/workspace.h"
#include "host/versions.h"
#include "mpi/journal.h"
#include "mpi/shared.h"

#include <string.h>

enum {
    BYTES_PER_CHUNK = 12 << 10, /* what HDF5 takes for each chunk of a call, besides its data */
    CHUNKS_ALWAYS = 64
};

/* Each word becomes the largest of any rank's. A value and its negative show whether all agree. */
struct vote {
    int64_t forward;
    int64_t drain;            /* a reason, plus one */
    int64_t drain_to_forward; /* the write would overtake journaled data */
    int64_t call, minus_call; /* a digest of the dataset */
    int64_t grew;             /* the hull of this rank's journaled data */
    struct hull hull;
};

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
    struct hull hull;
    unsigned slot;
    enum {
        NOT_APPENDED,
        APPENDED,
        UNFIT /* even for an empty journal */
    } state;
    struct appendix appendix;
    struct stake stake;
    uint64_t chunks, last_chunks; /* for struct journaled */
};

static size_t slot_charge(const struct shared *shared)
{
    return min_u64(open_dataset_bytes(), shared->file->budget / 4 / shared->slots_max);
}

static void undo(struct call *call)
{
    if (call->state != APPENDED)
        return;
    journal_undo(call->shared, &call->appendix);
    call->state = NOT_APPENDED;
}

/* The compressed chunks of one call are native's own affair, however many they are. */
static bool chunks_fit(struct call *call)
{
    const struct profile *profile = call->dataset->profile;
    const struct selection *file = &call->write->file;
    if (!profile->filtered || !call->write->located)
        return true;
    uint64_t chunks = 1;
    call->last_chunks = 0;
    for (unsigned d = 0; d < file->rank; d++) {
        uint64_t range[] = {file->start[d] / profile->chunk[d],
                            (file->end[d] - 1) / profile->chunk[d]};
        chunks *= range[1] - range[0] + 1;
        call->last_chunks = hash_bytes(call->last_chunks, range, sizeof range);
    }
    call->chunks = min_u64(chunks, file->elements);
    if (!call->dataset->journal_slot)
        return true;
    const struct journaled *slot = &call->shared->slot[call->slot];
    if (slot->last_chunks == call->last_chunks)
        call->chunks = 0;
    return !call->chunks ||
           slot->chunks + call->chunks <=
               max_u64(CHUNKS_ALWAYS, call->shared->file->budget / 4 / BYTES_PER_CHUNK);
}

static bool has_room(struct call *call)
{
    struct shared *shared = call->shared;
    size_t tile_bytes = call->dataset->profile->tile_bytes;
    return call->slot <= shared->slots_max && chunks_fit(call) &&
           room_for_bytes(shared->file, journal_drain_bytes(shared) + slot_charge(shared) +
                                            workspace_growth(tile_bytes)) &&
           workspace_reserve(tile_bytes);
}

static void weigh_runs(struct call *call)
{
    const struct profile *profile = call->dataset->profile;
    call->stake = stake_of(profile, &call->write->file, profile->filtered ? 0 : call->appendix.runs,
                           call->appendix.tiles);
    if (stake_is_allowed(call->shared->stake.risk + call->stake.risk))
        return;
    undo(call);
    if (!stake_is_allowed(call->stake.risk)) {
        stake_note_refusal(call->stake);
        call->state = UNFIT;
    }
}

/* The data goes in before the vote, so that it is there by the time any rank goes on. */
static bool append(struct call *call)
{
    struct shared *shared = call->shared;
    struct dataset *dataset = call->dataset;
    call->slot = dataset->journal_slot ? dataset->journal_slot : shared->slots + 1;
    if (!shared->journal || !has_room(call))
        return false;
    struct timing outer = phase_enter(dataset, PHASE_BUFFER);
    if (journal_append(shared, call->slot, call->write, &call->hull, &call->appendix)) {
        call->state = APPENDED;
        weigh_runs(call);
    } else if (call->appendix.unfit) {
        call->state = UNFIT;
    }
    phase_leave(outer);
    return call->state == APPENDED;
}

static int64_t wish_to_drain(struct call *call, bool ready)
{
    struct shared *shared = call->shared;
    if (shared->looked_alone)
        return DRAIN_READ + 1;
    if (shared->spent > shared->stake.worth / 2)
        return DRAIN_QUERY + 1;
    if (shared->slots && clock_coarse() - shared->since >= shared->file->max_age_ns)
        return DRAIN_AGE + 1;
    return ready && !append(call) && call->state != UNFIT ? DRAIN_BUDGET + 1 : 0;
}

static void open_slot(const struct call *call)
{
    struct shared *shared = call->shared;
    struct dataset *dataset = call->dataset;
    if (!shared->slots++) {
        shared->since = clock_coarse();
        list_append(&journaling, &shared->in_journaling);
    }
    shared->slot[call->slot] = (struct journaled){dataset, .charge = slot_charge(shared)};
    memory_charge(slot_charge(shared));
    workspace_pin();
    dataset->journal_slot = call->slot;
    if (dataset->profile->chunked)
        prepare_chunk_indexes();
}

static void commit(const struct call *call, const struct hull *all_new)
{
    struct shared *shared = call->shared;
    if (call->slot > shared->slots)
        open_slot(call);
    struct journaled *slot = &shared->slot[call->slot];
    hull_add(&slot->hull, all_new);
    shared->calls++;
    shared->calls_ever++;
    shared->stake.risk += call->stake.risk;
    shared->stake.worth += call->stake.worth;
    if (call->write->located) {
        slot->bytes += write_bytes(call->write);
        slot->chunks += call->chunks;
        slot->last_chunks = call->last_chunks;
    }
}

static struct vote cast_vote(struct call *call, bool ready, bool in_batch)
{
    struct dataset *dataset = call->dataset;
    struct vote vote = {.drain_to_forward = in_batch || !dataset || dataset->journal_slot};
    if (ready) {
        drain_dataset(dataset, DRAIN_ORDER);
        vote.call = (int64_t)(hash_bytes(0, &dataset->token, sizeof dataset->token) >> 1);
        vote.minus_call = -vote.call;
        if (call->write->located)
            vote.hull = call->hull = hull_of(&call->write->file);
    }
    vote.drain = wish_to_drain(call, ready);
    vote.forward = !ready || call->state == UNFIT;
    vote.grew = call->state == APPENDED &&
                memcmp(&call->appendix.entry.hull, &journal_entry(call->shared, call->slot)->hull,
                       sizeof call->hull) != 0;
    agree(call->shared, &vote, sizeof vote);
    return vote;
}

bool shared_write(struct file *file, struct write *write, bool ready, bool in_batch)
{
    struct shared *shared = file->shared;
    struct dataset *dataset = write->handle->dataset;
    if (shared->no_window)
        return ready && write_refuse(write, shared->why_no_window);
    if (shared->habits.aside) {
        shared->habits.aside--;
        return ready && write_refuse(write, FORWARD_OBSERVED);
    }

    ready = ready && dataset;
    struct call call = {shared, write, dataset};
    struct vote vote = cast_vote(&call, ready, in_batch);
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
    if (!forward) {
        commit(&call, &vote.hull);
        return true;
    }
    undo(&call);
    return ready && write_refuse(write, shared->no_window     ? shared->why_no_window
                                        : call.state == UNFIT ? FORWARD_LARGE
                                                              : FORWARD_MPI);
}
