/* Turning journaled or received pieces back into a log. Every replay of a file uses one buffer,
 * which always holds any one piece. So short of memory they are written in smaller parts. */
#pragma once

#include "mpi/state.h"
#include "store/store.h"

/* Once it is reserved, the buffer never falls below that size. */
bool replay_reserve(struct shared *shared);

/* Gives back the rest. */
void replay_trim(struct shared *shared);

/* Whether an empty log would hold the piece in that much. */
bool replay_always_fits(const struct shared *shared, const struct dataset *dataset,
                        const struct piece *piece);

struct replay {
    struct shared *shared;
    struct dataset *dataset;
    struct log log;
    uint64_t low[MAX_RANK], high[MAX_RANK];
    bool unbounded; /* by the budget */
    uint64_t runs;  /* that have been written */
};

void replay_begin(struct replay *replay, struct shared *shared, struct dataset *dataset);
void replay_end(struct replay *replay);

/* False, with nothing added, if the log is full. */
bool replay_try(struct replay *replay, const struct piece *piece);

/* These write independently. The first does so only if the log is full. */
void replay_add(struct replay *replay, const struct piece *piece);
void replay_write(struct replay *replay);

/* Writes any log of the dataset, but for the tiles that `take` takes. Returns how many runs. */
uint64_t replay_store(struct dataset *dataset, const struct log *log, tile_taker *take,
                      void *context);

/* For a compressed dataset, room for all the log's values. */
unsigned char *replay_packing_room(const struct replay *replay);
