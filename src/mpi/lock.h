/* The lock on a rank's journal, which keeps a slower rank from writing the same data again, over a
 * later write. The next drain resets it. */
#pragma once

#include "mpi/state.h"

/* Takes it, and tells whether the slot has been settled meanwhile. If that fails it is not held. */
bool journal_lock(struct shared *shared, int rank, unsigned slot, bool *settled);
bool journal_unlock(struct shared *shared, int rank, unsigned slot, bool settled);
