/* Builds one selection from many boxes. Adding them one at a time would take quadratic time. */
#pragma once

#include "host/host.h"
#include "log/box.h"

struct box_union {
    unsigned rank;
    const uint64_t *dims;
    bool failed;

    /* The latest boxes, while they repeat along one dimension. */
    struct box first;
    uint64_t repeats, stride;
    unsigned along;

    /* Finished selections. Each has twice the parts of the one above, like a binary counter. */
    hid_t spaces[64];
    unsigned depth;
    uint64_t parts;
};

void union_begin(struct box_union *all, unsigned rank, const uint64_t *dims);

/* Boxes must come in row-major order, and must not overlap. */
void union_add(struct box_union *all, const struct box *box);

/* The shape of a buffer for the selection, and its rank. Native maps chunks much faster if both
 * have the same shape. Call it before union_finish. */
unsigned union_shape(const struct box_union *all, uint64_t elements, uint64_t *shape);

/* A dataspace for the caller to close, or a negative identifier. */
hid_t union_finish(struct box_union *all);
