/* The MPI window that holds a rank's journal. */
#pragma once

#include "mpi/state.h"

/* Its first words. */
struct window_header {
    int64_t lock, gave_up;     /* see write_through.c */
    int64_t outside, answered; /* for finding out how one-sided access makes progress */
};

#define IN_HEADER(member) ((intptr_t)offsetof(struct window_header, member))

static inline struct window_header *window_header(const struct shared *shared)
{
    return (struct window_header *)shared->journal;
}

/* Collective. It may lower journal_size, but not below twice `least`, which can be used at once.
 * False, on every rank, if there is no window to rely on. */
bool window_open(struct shared *shared, size_t least);
void window_close(struct shared *shared);

/* Whether it can be used up to here. */
bool window_reaches(struct shared *shared, size_t end);

/* Starts a copy from a rank's window. */
bool window_get(struct shared *shared, int rank, intptr_t offset, void *into, size_t size);

/* These complete. */
bool window_read(struct shared *shared, int rank, intptr_t offset, void *into, size_t size);
bool window_exchange(struct shared *shared, int rank, intptr_t offset, mpi_handle operation,
                     int64_t value, int64_t *old);
