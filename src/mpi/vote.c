/* A collective write: every rank says what it can do, and all do the same. */
#include "base/clock.h"
#include "base/memory.h"
#include "buffer/budget.h"
#include "buffer/drain.h"
#include "mpi/journal.h"
#include "mpi/shared.h"
#include "store/workspace.h"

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
    int64_t grew;             /* the footprint of this rank's journaled data */
    struct footprint footprint;
};

/* Whether no rank's new data meets another rank's journaled data. Two tests whose cost does not
 * grow with the ranks settle the usual patterns. */
static bool keeps_ranks_apart(struct shared *shared, unsigned slot, const struct vote *vote,
                              const struct footprint *mine)
{
    bool *apart = &shared->slot[slot].apart;
    *apart = *apart && !vote->grew;
    if (*apart || !footprints_meet(&shared->slot[slot].footprint, &vote->footprint))
        return true;

    const struct footprint *territory = &journal_entry(shared, slot)->footprint;
    struct footprint before = {0};
    bool failed = COMMUNICATE(shared, sizeof before, Exscan, territory, &before, FOOTPRINT_WORDS,
                              mpi.int64, mpi.max, shared->comm) != 0;
    if ((*apart =
             !any_rank(shared, failed || (shared->rank && footprints_meet(territory, &before)))))
        return true;

    size_t size = (size_t)shared->ranks * sizeof *mine;
    struct footprint *everyones = memory_alloc(size);
    bool meets = any_rank(shared, !everyones) || !everyones ||
                 COMMUNICATE(shared, size, Allgather, mine, FOOTPRINT_WORDS, mpi.int64, everyones,
                             FOOTPRINT_WORDS, mpi.int64, shared->comm) != 0;
    for (int rank = 0; !meets && rank < shared->ranks; rank++)
        meets = rank != shared->rank && footprints_meet(&everyones[rank], territory);
    memory_free(everyones);
    return !any_rank(shared, meets);
}

struct call {
    struct shared *shared;
    struct request *write;
    struct dataset *dataset;
    struct footprint footprint;
    unsigned slot;
    enum {
        NOT_APPENDED,
        APPENDED,
        UNFIT /* even for an empty journal */
    } state;
    struct appendix appendix;
    struct run_cost cost;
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
    const struct layout *layout = call->dataset->layout;
    const struct selection *file = &call->write->file;
    if (!layout->filtered || !call->write->located)
        return true;
    struct box range;
    size_t size = file->rank * sizeof *range.start;
    call->chunks = min_u64(grid_range(file->rank, file->start, file->end, layout->chunk, &range),
                           file->elements);
    call->last_chunks = hash_bytes(hash_bytes(0, range.start, size), range.count, size);
    if (!slot_of(call->dataset))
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
    size_t tile_bytes = call->dataset->layout->tile_bytes;
    /* A lone read of compressed data takes about as much as opening another slot. */
    bool needs_more = !call->dataset->pinned || call->dataset->layout->filtered;
    return call->slot <= shared->slots_max && chunks_fit(call) &&
           budget_make_room(shared->file, journal_drain_bytes(shared) +
                                              workspace_growth(tile_bytes) +
                                              (needs_more ? slot_charge(shared) : 0)) &&
           workspace_reserve(tile_bytes);
}

static void weigh_runs(struct call *call)
{
    const struct layout *layout = call->dataset->layout;
    call->cost = run_cost_of(call->dataset, &call->write->file,
                             layout->filtered ? 0 : call->appendix.runs, call->appendix.tiles);
    if (risk_is_allowed(call->shared->cost.risk + call->cost.risk))
        return;
    undo(call);
    if (!risk_is_allowed(call->cost.risk)) {
        risk_note_refusal(call->cost);
        call->state = UNFIT;
    }
}

/* The data goes in before the vote, so that it is there by the time any rank goes on. */
static bool append(struct call *call)
{
    struct shared *shared = call->shared;
    struct dataset *dataset = call->dataset;
    call->slot = slot_of(dataset) ? slot_of(dataset) : shared->slots + 1;
    if (!shared->journal || !has_room(call))
        return false;
    struct timing outer = phase_enter(dataset, PHASE_BUFFER);
    if (journal_append(shared, call->slot, call->write, &call->footprint, &call->appendix)) {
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
    if (shared->spent > shared->cost.worth / 2)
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
    workspace_pins++;
    dataset->pinned = true;
    state_of(dataset)->slot = (uint16_t)call->slot;
    if (dataset->layout->chunked)
        prepare_chunk_indexes();
}

static void commit(const struct call *call, const struct footprint *all_new)
{
    struct shared *shared = call->shared;
    if (call->slot > shared->slots)
        open_slot(call);
    struct journaled *slot = &shared->slot[call->slot];
    footprint_add(&slot->footprint, all_new);
    shared->calls++;
    shared->calls_ever++;
    shared->cost.risk += call->cost.risk;
    shared->cost.worth += call->cost.worth;
    if (call->write->located) {
        slot->bytes += request_bytes(call->write);
        slot->chunks += call->chunks;
        slot->last_chunks = call->last_chunks;
    }
}

static struct vote cast_vote(struct call *call, bool ready, bool in_batch)
{
    struct dataset *dataset = call->dataset;
    struct vote vote = {.drain_to_forward = in_batch || !dataset || slot_of(dataset)};
    if (ready) {
        drain_dataset(dataset, DRAIN_ORDER);
        vote.call = (int64_t)(hash_bytes(0, &dataset->token, sizeof dataset->token) >> 1);
        vote.minus_call = -vote.call;
        if (call->write->located)
            vote.footprint = call->footprint = footprint_of(&call->write->file);
    }
    vote.drain = wish_to_drain(call, ready);
    vote.forward = !ready || call->state == UNFIT;
    vote.grew =
        call->state == APPENDED &&
        memcmp(&call->appendix.entry.footprint, &journal_entry(call->shared, call->slot)->footprint,
               sizeof call->footprint) != 0;
    agree(call->shared, &vote, sizeof vote);
    return vote;
}

bool shared_write(struct file *file, struct request *write, bool ready, bool in_batch)
{
    struct shared *shared = file->shared;
    struct dataset *dataset = write->handle->dataset;
    if (shared->no_window)
        return ready && request_refuse(write, shared->why_no_window);
    if (shared->usage.writes_to_forward) {
        shared->usage.writes_to_forward--;
        return ready && request_refuse(write, FORWARD_OBSERVED);
    }

    ready = ready && dataset;
    struct call call = {shared, write, dataset};
    struct vote vote = cast_vote(&call, ready, in_batch);
    bool forward = !ready || vote.forward || vote.call != -vote.minus_call;
    if (!vote.drain && (forward ? vote.drain_to_forward
                                : slot_of(dataset) && !keeps_ranks_apart(shared, call.slot, &vote,
                                                                         &call.footprint)))
        vote.drain = DRAIN_ORDER + 1;
    if (forward || vote.drain)
        undo(&call);
    if (vote.drain) {
        shared_drain(file, (enum drain_reason)(vote.drain - 1));
        forward = forward || shared->usage.writes_to_forward || !journal_open(shared) ||
                  any_rank(shared, !append(&call));
    }
    if (!forward) {
        commit(&call, &vote.footprint);
        return true;
    }
    undo(&call);
    return ready && request_refuse(write, shared->no_window     ? shared->why_no_window
                                          : call.state == UNFIT ? FORWARD_LARGE
                                                                : FORWARD_MPI);
}
