/* Bounds of a fixed size, whose union is an MPI_MAX. */
#pragma once

#include "defer/selection.h"

/* The first dimension, the last three, and the position in row-major order. */
enum {
    HULL_AXES = 5
};

/* Zeroed it is empty. */
struct hull {
    int64_t flipped_low[HULL_AXES]; /* INT64_MAX less the lowest coordinate */
    int64_t high[HULL_AXES];        /* one past the highest */
};

enum {
    HULL_WORDS = sizeof(struct hull) / sizeof(int64_t)
};

/* NULL gives a hull that meets every other. */
struct hull hull_of(const struct selection *selection);
void hull_add(struct hull *hull, const struct hull *other);
bool hulls_meet(const struct hull *a, const struct hull *b);
bool hull_meets_rows(const struct hull *hull, uint64_t first, uint64_t rows);
