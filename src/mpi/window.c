#include "mpi/window.h"

#include "base/clock.h"

#include <sched.h>
#include <sys/statvfs.h>

enum {
    NODE_RANKS_MAX = 256,
    SHARED_MEMORY_KEPT = 1 << 30,
    BACKING_STEP = 64 << 10,

    FIRST_PATIENCE_NS = 4000000,
    ATTEMPTS_MAX = 6,
    STALLS_BELIEVED = 2
};

/* MPI libraries put a node's windows in a sparse file there, and touching a page that it has no
 * room for kills the process. MPI and the program need their part too. */
static uint64_t spare_shared_memory(void)
{
    struct statvfs status;
    if (statvfs("/dev/shm", &status) != 0 || !status.f_blocks)
        return INT64_MAX;
    uint64_t kept = min_u64(status.f_blocks * status.f_frsize / 2, SHARED_MEMORY_KEPT);
    uint64_t available = status.f_bavail * status.f_frsize;
    return available > kept ? available - kept : 0;
}

static uint64_t share_of_shared_memory(const struct shared *shared)
{
    return spare_shared_memory() / min_u64((uint64_t)shared->ranks, NODE_RANKS_MAX);
}

bool window_reaches(struct shared *shared, size_t end)
{
    if (end <= shared->journal_backed)
        return true;
    size_t backed = min_u64(end + BACKING_STEP, shared->journal_size);
    if (end > backed || backed - shared->journal_backed > share_of_shared_memory(shared))
        return false;
    shared->journal_backed = backed;
    return true;
}

bool window_get(struct shared *shared, int rank, intptr_t offset, void *into, size_t size)
{
    return COMMUNICATE(shared, size, Get, into, (int)size, mpi.byte, rank, offset, (int)size,
                       mpi.byte, shared->window) == 0;
}

bool window_read(struct shared *shared, int rank, intptr_t offset, void *into, size_t size)
{
    return window_get(shared, rank, offset, into, size) && mpi.Win_flush(rank, shared->window) == 0;
}

bool window_exchange(struct shared *shared, int rank, intptr_t offset, mpi_handle operation,
                     int64_t value, int64_t *old)
{
    return COMMUNICATE(shared, sizeof value, Fetch_and_op, &value, old, mpi.int64, rank, offset,
                       operation, shared->window) == 0 &&
           mpi.Win_flush(rank, shared->window) == 0;
}

/* Each word becomes the largest of any rank's. */
struct trial {
    int64_t unanswered, stalled;
};

/* Says that this rank is outside MPI, and stays there until another has answered. */
static bool wait_outside(const struct shared *shared, int64_t token, uint64_t patience)
{
    struct window_header *header = window_header(shared);
    uint64_t start = clock_ns(CLOCK_MONOTONIC);
    __atomic_store_n(&header->outside, token, __ATOMIC_SEQ_CST);
    for (bool late = false; __atomic_load_n(&header->answered, __ATOMIC_SEQ_CST) != token;) {
        if (late) {
            __atomic_store_n(&header->outside, -token, __ATOMIC_SEQ_CST);
            return false;
        }
        late = clock_ns(CLOCK_MONOTONIC) - start > patience;
        sched_yield();
    }
    return true;
}

/* Answers the rank once it is outside. Returns how long the slowest access took. */
static uint64_t answer(struct shared *shared, int rank, int64_t token)
{
    uint64_t slowest = 0;
    bool reached = true;
    for (int64_t outside = 0, old; reached && outside != token && outside != -token;) {
        sched_yield();
        uint64_t start = clock_ns(CLOCK_MONOTONIC);
        reached = window_read(shared, rank, IN_HEADER(outside), &outside, sizeof outside) &&
                  (outside != token ||
                   window_exchange(shared, rank, IN_HEADER(answered), mpi.replace, token, &old));
        slowest = max_u64(slowest, clock_ns(CLOCK_MONOTONIC) - start);
    }
    return reached ? slowest : UINT64_MAX;
}

/* Every second rank reaches for the next one. */
static struct trial try_pairs(struct shared *shared, int parity, int64_t token, uint64_t patience)
{
    struct trial trial = {0};
    if (shared->rank % 2 == parity && shared->rank + 1 < shared->ranks)
        trial.stalled = answer(shared, shared->rank + 1, token) > patience / 2;
    else if (shared->rank % 2 != parity && shared->rank > 0)
        trial.unanswered = !wait_outside(shared, token, patience);
    agree(shared, &trial, sizeof trial);
    return trial;
}

/* Whether a rank can be read while it computes. MPI does not promise it, and over TCP the reader
 * waits until that rank next calls MPI. On several nodes, some neighbours lie on different ones. A
 * rank that only came late, as on a busy machine, does not stall. */
static bool serves_from_outside(struct shared *shared)
{
    int64_t token = 0;
    for (int parity = 0; parity < 2 && parity + 1 < shared->ranks; parity++) {
        for (int attempt = 0, stalls = 0;; attempt++) {
            struct trial trial =
                try_pairs(shared, parity, ++token, (uint64_t)FIRST_PATIENCE_NS << 2 * attempt);
            if (!trial.unanswered)
                break;
            if ((stalls += trial.stalled) == STALLS_BELIEVED || attempt + 1 == ATTEMPTS_MAX)
                return false;
        }
    }
    return true;
}

static bool allocate(struct shared *shared)
{
    void *base = NULL;
    mpi_handle window = 0;
    bool made = COMMUNICATE(shared, 0, Win_allocate, (intptr_t)shared->journal_size, 1,
                            mpi.info_null, shared->comm, &base, &window) == 0;
    /* Freeing takes every rank, so a window that only some have is left as it is. */
    if (any_rank(shared, !made))
        return false;
    shared->window = mpi_adopt(window);
    shared->journal = base;
    *window_header(shared) = (struct window_header){0};
    mpi.Win_set_errhandler(shared->window, mpi.errors_return);
    made = mpi.Win_lock_all((int)mpi.mode_nocheck, shared->window) == 0 &&
           mpi.Win_sync(shared->window) == 0;
    if (any_rank(shared, !made))
        window_close(shared);
    return shared->journal;
}

bool window_open(struct shared *shared, size_t least)
{
    /* Finding that out takes a while, so it is done once. */
    static bool stalls;
    bool exact = shared->file->mpi == MPI_MODE_EXACT;
    struct {
        int64_t stalls, minus_size;
    } terms = {exact && stalls,
               -(int64_t)min_u64(shared->journal_size, share_of_shared_memory(shared) / 64 * 64)};
    agree(shared, &terms, sizeof terms);
    shared->journal_size = (size_t)-terms.minus_size;
    shared->journal_backed = least;
    shared->why_no_window = terms.stalls ? FORWARD_PROGRESS : FORWARD_MPI;
    if (terms.stalls || shared->journal_size < 2 * least || !allocate(shared))
        return false;
    if (exact && !serves_from_outside(shared)) {
        stalls = true;
        shared->why_no_window = FORWARD_PROGRESS;
        window_close(shared);
    }
    return shared->journal;
}

void window_close(struct shared *shared)
{
    mpi.Win_unlock_all(shared->window);
    COMMUNICATE(shared, 0, Win_free, &shared->window);
    shared->journal = NULL;
}
