#include "mpi/lock.h"

#include "base/clock.h"
#include "mpi/journal.h"
#include "mpi/window.h"

#include <sched.h>

enum {
    PATIENCE_NS = 200000000
};

/* After a failed exchange nobody knows who has the lock, so nobody may wait for it for ever. */
static bool give_up(struct shared *shared)
{
    window_header(shared)->gave_up = 1;
    journal_sync(shared);
    return false;
}

static bool anyone_gave_up(struct shared *shared)
{
    int64_t gave_up = 0;
    for (int rank = 0; rank < shared->ranks && !gave_up; rank++)
        if (!window_read(shared, rank, IN_HEADER(gave_up), &gave_up, sizeof gave_up))
            return true;
    return gave_up;
}

static bool swap_lock(struct shared *shared, int rank, int64_t value, int64_t *old)
{
    return window_exchange(shared, rank, IN_HEADER(lock), mpi.replace, value, old) ||
           give_up(shared);
}

static bool take(struct shared *shared, int rank)
{
    int64_t taken;
    for (uint64_t since = clock_coarse(); swap_lock(shared, rank, 1, &taken); sched_yield()) {
        if (!taken)
            return true;
        if (clock_coarse() - since < PATIENCE_NS)
            continue;
        if (anyone_gave_up(shared))
            break;
        since = clock_coarse();
    }
    return false;
}

bool journal_lock(struct shared *shared, int rank, unsigned slot, bool *settled)
{
    int64_t flag = 0;
    if (!take(shared, rank))
        return false;
    if (!window_exchange(shared, rank, entry_offset(slot), mpi.max, 0, &flag)) {
        swap_lock(shared, rank, 0, &flag);
        return false;
    }
    *settled = flag;
    return true;
}

bool journal_unlock(struct shared *shared, int rank, unsigned slot, bool settled)
{
    int64_t old;
    bool marked = window_exchange(shared, rank, entry_offset(slot), mpi.max, settled, &old);
    return swap_lock(shared, rank, 0, &old) && marked;
}
