#include "mpi/policy.h"

enum {
    LARGE_WRITE = 256 << 10,
    LARGE_RUN = 64 << 10,

    /* Natively each of these costs about as much as writing one run, which is 2 us. */
    CALL_COST = 12,
    BYTES_REWRITTEN = 16 << 10,
    RUNS_SIEVED = 32,

    FIRST_ALLOWANCE = 8 << 10,
    ALLOWANCE_MAX = 128 << 10,
    GAIN_RISKED = 4, /* times what a bet has saved */
    RETRY_SHARE = 32 /* of the time in forwarded calls */
};

/* It outlives a file, since the next one is mostly written in the same way. */
static uint64_t allowance = FIRST_ALLOWANCE;

bool write_is_large(const struct request *write, size_t journal_size)
{
    const struct dataset *dataset = write->handle->dataset;
    uint64_t bytes = request_bytes(write);
    return bytes > min_u64(LARGE_WRITE, journal_size / 4) ||
           (bytes >= LARGE_RUN && write->file.form == DENSE && !dataset->layout->filtered &&
            bytes / dataset_runs(dataset, write->file.count, NULL) >= LARGE_RUN);
}

/* From the first element to the last, in the chunks that they lie in or in the whole array. */
static uint64_t span_of(const struct dataset *dataset, const struct selection *selection)
{
    const uint64_t *storage = dataset_storage(dataset);
    uint64_t bytes = dataset->layout->element;
    bool several = false;
    for (unsigned d = 0; d < dataset->layout->rank; d++) {
        uint64_t length = selection->end[d] - selection->start[d];
        bytes *= several ? max_u64(length, min_u64(storage[d], dataset->dims[d])) : length;
        several |= length > 1;
    }
    return bytes;
}

struct run_cost run_cost_of(const struct dataset *dataset, const struct selection *selection,
                            uint64_t runs, uint64_t tiles)
{
    uint64_t worth = CALL_COST + (dataset->layout->chunked ? tiles : 0);
    if (runs > 1)
        worth += runs / RUNS_SIEVED + min_u64(runs, span_of(dataset, selection) / BYTES_REWRITTEN);
    return (struct run_cost){runs > worth ? runs - worth : 0, worth};
}

bool risk_is_allowed(uint64_t risk)
{
    return risk <= allowance;
}

static void raise_by(uint64_t runs)
{
    allowance = min_u64(allowance + runs, ALLOWANCE_MAX);
}

void risk_note_refusal(struct run_cost cost)
{
    raise_by(cost.worth / RETRY_SHARE + 1);
}

bool risk_note_outcome(struct run_cost cost, uint64_t runs)
{
    if (runs > cost.worth)
        allowance -= min_u64(allowance, runs - cost.worth);
    else if (cost.risk)
        raise_by(GAIN_RISKED * (cost.worth - runs));
    return runs <= 2 * cost.worth;
}
