/* A drain writes each run in the file by itself, where MPI-IO would rewrite the gaps around them.
 * So a call with many short runs is a bet that other ranks or later calls will fill its gaps. This
 * limits what is at stake, by how earlier bets went. All costs are in runs. */
#pragma once

#include "defer/profile.h"
#include "defer/selection.h"

struct stake {
    uint64_t risk;  /* the most that the calls can cost beyond their worth */
    uint64_t worth; /* what they would cost natively */
};

/* Of a call that has this many runs, in this many tiles. */
struct stake stake_of(const struct profile *profile, const struct selection *selection,
                      uint64_t runs, uint64_t tiles);

bool stake_is_allowed(uint64_t risk);

/* After a call was forwarded for its risk, so that one is tried again some time. */
void stake_note_refusal(struct stake stake);

/* After a drain of calls with this stake, which took this many runs. Returns whether it paid. */
bool stake_note_outcome(struct stake stake, uint64_t runs);
