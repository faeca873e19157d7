#include "mpi/runs.h"

enum {
    /* Natively each of these costs about as much as writing one run, which is 2 us. */
    CALL_COST = 12,
    BYTES_REWRITTEN = 16 << 10,
    RUNS_SIEVED = 32,

    FIRST_ALLOWANCE = 8 << 10,
    ALLOWANCE_MAX = 128 << 10,
    GAIN_STAKED = 4, /* times what a bet has saved */
    RETRY_SHARE = 32 /* of the time in forwarded calls */
};

/* It outlives a file, since the next one is mostly written in the same way. */
static uint64_t allowance = FIRST_ALLOWANCE;

/* From the first element to the last, in the chunks that they lie in or in the whole array. */
static uint64_t span_of(const struct profile *profile, const struct selection *selection)
{
    const uint64_t *storage = profile_storage(profile);
    uint64_t bytes = profile->element;
    bool several = false;
    for (unsigned d = 0; d < profile->rank; d++) {
        uint64_t length = selection->end[d] - selection->start[d];
        bytes *= several ? max_u64(length, min_u64(storage[d], profile->dims[d])) : length;
        several |= length > 1;
    }
    return bytes;
}

struct stake stake_of(const struct profile *profile, const struct selection *selection,
                      uint64_t runs, uint64_t tiles)
{
    uint64_t worth = CALL_COST + (profile->chunked ? tiles : 0);
    if (runs > 1)
        worth += runs / RUNS_SIEVED + min_u64(runs, span_of(profile, selection) / BYTES_REWRITTEN);
    return (struct stake){runs > worth ? runs - worth : 0, worth};
}

bool stake_is_allowed(uint64_t risk)
{
    return risk <= allowance;
}

static void raise_by(uint64_t runs)
{
    allowance = min_u64(allowance + runs, ALLOWANCE_MAX);
}

void stake_note_refusal(struct stake stake)
{
    raise_by(stake.worth / RETRY_SHARE + 1);
}

bool stake_note_outcome(struct stake stake, uint64_t runs)
{
    if (runs > stake.worth)
        allowance -= min_u64(allowance, runs - stake.worth);
    else if (stake.risk)
        raise_by(GAIN_STAKED * (stake.worth - runs));
    return runs <= 2 * stake.worth;
}
