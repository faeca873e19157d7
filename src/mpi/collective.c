/* Drains with every rank present. */
#include "base/memory.h"
#include "buffer/budget.h"
#include "buffer/drain.h"
#include "buffer/policy.h"
#include "mpi/compressed.h"
#include "mpi/exchange.h"
#include "mpi/journal.h"
#include "mpi/shared.h"

#include <stdlib.h>
#include <string.h>

static const char failed_elsewhere[] = "the write failed on another rank";

/* Each word becomes the largest of any rank's. */
struct outcome {
    uint64_t damaged, runs;
    struct run_cost cost;
};

/* Ends an exchange with a barrier, since no rank may read before the others have written. A dataset
 * that has lost data must fail its reads on every rank. */
static struct outcome conclude(struct exchange *exchange, struct run_cost cost)
{
    exchange_finish(exchange);
    replay_trim(exchange->shared);
    struct outcome outcome = {false, exchange->runs, cost};
    for (unsigned i = 0; i < exchange->count; i++)
        outcome.damaged |= exchange->datasets[i]->damaged;
    agree(exchange->shared, &outcome, sizeof outcome);
    for (unsigned i = 0; outcome.damaged && i < exchange->count; i++) {
        struct dataset *dataset = exchange->datasets[i];
        if (any_rank(exchange->shared, dataset->damaged) && !dataset->damaged) {
            FAIL(write_error, failed_elsewhere);
            dataset_fail(dataset);
        }
    }
    return outcome;
}

static void add_slot(struct exchange *exchange, unsigned slot)
{
    struct shared *shared = exchange->shared;
    struct dataset *dataset = shared->slot[slot].dataset;
    const struct entry *entry = journal_entry(shared, slot);
    struct timing outer = phase_enter(dataset, PHASE_MERGE);
    if (dataset->layout->filtered)
        compressed_write(shared, slot);

    struct records records;
    struct replay replay;
    records_open(&records, shared, slot, shared->rank, entry);
    replay_begin(&replay, shared, dataset);
    while (!dataset->layout->filtered && !entry->written && records_next(&records))
        replay_add(&replay, &records.piece);
    exchange->runs += replay.runs;
    exchange_add(exchange, dataset, &replay.log);
    replay_end(&replay);
    phase_leave(outer);
}

static void close_slot(struct journaled *slot, enum drain_reason reason)
{
    struct dataset *dataset = slot->dataset;
    memory_free(slot->entries);
    memory_refund(slot->charge);
    workspace_pins--;
    dataset->counters.drains[reason]++;
    dataset->counters.peak_memory = max_u64(dataset->counters.peak_memory, slot->bytes);
    drain_unpin(dataset);
}

void shared_drain(struct file *file, enum drain_reason reason)
{
    struct exchange exchange;
    struct shared *shared = file->shared;
    if (!shared->slots || file->drains)
        return;
    budget_make_room(file, journal_drain_bytes(shared));
    /* Until every rank is here, one may still be writing through part of this rank's journal. */
    exchange_begin(&exchange, shared, shared->slots);
    journal_sync(shared);
    struct drain drain = drain_begin(shared->file);
    for (unsigned slot = 1; slot <= shared->slots; slot++)
        add_slot(&exchange, slot);
    exchange.runs += shared->spent;
    struct outcome outcome = conclude(&exchange, shared->cost);

    for (unsigned slot = 1; slot <= shared->slots; slot++)
        close_slot(&shared->slot[slot], reason);
    bool merged = risk_note_outcome(outcome.cost, outcome.runs);
    if (reason != DRAIN_REQUEST)
        policy_judge(&shared->usage, merged && shared->calls > BREAK_EVEN_CALLS);
    list_remove(&shared->in_journaling);
    shared->slots = 0;
    shared->calls = 0;
    shared->cost = (struct run_cost){0};
    shared->spent = 0;
    shared->looked_alone = false;
    journal_reset(shared);
    drain_end(drain);
}

static int by_token(const void *a, const void *b)
{
    return memcmp(&(*(struct dataset *const *)a)->token, &(*(struct dataset *const *)b)->token,
                  sizeof(H5O_token_t));
}

/* In relaxed mode, if every rank has independent writes for the same datasets, they can be joined
 * across ranks. Runs that lie between other ranks' can be merged in no other way. */
static void write_logs_together(struct shared *shared, enum drain_reason reason)
{
    struct exchange exchange;
    struct dataset *datasets[SLOTS_MAX];
    unsigned count = 0;
    /* Making room for it could drain the very logs. */
    bool unfit = !list_empty(&shared->file->pending) && !replay_reserve(shared);
    LIST_EACH (link, &shared->file->pending) {
        if ((unfit |= count == SLOTS_MAX))
            break;
        datasets[count++] = OWNER(link, struct dataset, in_pending);
    }
    qsort(datasets, count, sizeof(void *), by_token);
    uint64_t list = count;
    for (unsigned i = 0; i < count; i++)
        list = hash_bytes(list, &datasets[i]->token, sizeof(H5O_token_t));
    int64_t vote[] = {unfit, (int64_t)(list >> 1), -(int64_t)(list >> 1)};
    agree(shared, vote, sizeof vote);
    if (vote[0] || vote[1] != -vote[2] || !count)
        return;

    exchange_begin(&exchange, shared, count);
    struct drain drain = drain_begin(shared->file);
    for (unsigned i = 0; i < count; i++) {
        struct timing outer = phase_enter(datasets[i], PHASE_MERGE);
        exchange_add(&exchange, datasets[i], &datasets[i]->log);
        log_clear(&datasets[i]->log);
        phase_leave(outer);
    }
    conclude(&exchange, (struct run_cost){0});
    for (unsigned i = 0; i < count; i++) {
        datasets[i]->counters.drains[reason]++;
        drain_discard(datasets[i]);
    }
    drain_end(drain);
}

void shared_sync(struct file *file, enum drain_reason reason)
{
    struct shared *shared = file->shared;
    int finalized = 0;
    mpi.Finalized(&finalized);
    if (finalized && shared->slots)
        file_fail(file, "(any)", "MPI was finalized first");
    if (finalized || file->drains)
        return;
    shared_drain(file, reason);
    if (shared->buffers && file->mpi == MPI_MODE_RELAXED)
        write_logs_together(shared, reason);
    drain_file(file, reason);
    /* Even where nothing is buffered, closing a dataset can fail on one rank. */
    if (any_rank(shared, file_has_news(file)))
        file_fail(file, "(unknown)", failed_elsewhere);
}
