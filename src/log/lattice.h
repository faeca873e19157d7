/* Strided copies: runs of `width` bytes at the points of a lattice. */
#pragma once

#include "log/box.h"

#include <stddef.h>

struct lattice {
    unsigned rank;
    size_t width;
    struct axis {
        size_t count, to, from; /* the steps are in bytes */
    } axes[MAX_RANK];           /* innermost first */
};

static inline void lattice_init(struct lattice *lattice, size_t width)
{
    lattice->rank = 0;
    lattice->width = width;
}

/* Adds the next axis outwards, folded into the one before where they run on. */
static inline void lattice_add(struct lattice *lattice, size_t count, size_t to, size_t from)
{
    if (count == 1)
        return;
    if (lattice->rank == 0 && to == lattice->width && from == lattice->width) {
        lattice->width *= count;
        return;
    }
    if (lattice->rank > 0) {
        struct axis *inner = &lattice->axes[lattice->rank - 1];
        if (to == inner->to * inner->count && from == inner->from * inner->count) {
            inner->count *= count;
            return;
        }
    }
    lattice->axes[lattice->rank++] = (struct axis){count, to, from};
}

void lattice_copy(const struct lattice *lattice, void *to, const void *from);

/* Sets one bit for each byte that a copy to offset `first` would write. */
void lattice_mark(const struct lattice *lattice, uint64_t *bitmap, size_t first);
