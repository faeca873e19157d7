/* Whether journaling a collective write would pay.
 *
 * A drain writes each run in the file by itself, where MPI-IO would rewrite the gaps around them.
 * So a call with many short runs is a bet that other ranks or later calls will fill its gaps. This
 * limits what is at risk, by how earlier bets went. All costs are in runs. */
#pragma once

#include "request/request.h"

enum {
    BREAK_EVEN_CALLS = 2,  /* a drain costs about as much as this many native collective writes */
    WINDOW_PAYS_FROM = 16, /* of them */
    SLOTS_PER_RUN = 4      /* counting their links twice costs about as much */
};

/* Whether moving the data costs more than the call. */
bool write_is_large(const struct request *write, size_t journal_size);

struct run_cost {
    uint64_t risk;  /* the most that the calls can cost beyond their worth */
    uint64_t worth; /* what they would cost natively */
};

/* Of a call that has this many runs, in this many tiles. */
struct run_cost run_cost_of(const struct dataset *dataset, const struct selection *selection,
                            uint64_t runs, uint64_t tiles);

bool risk_is_allowed(uint64_t risk);

/* After a call was forwarded for its risk, so that one is tried again some time. */
void risk_note_refusal(struct run_cost cost);

/* After a drain of calls with this cost, which took this many runs. Returns whether it paid. */
bool risk_note_outcome(struct run_cost cost, uint64_t runs);
