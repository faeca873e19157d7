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

/* Where ranks take turns, every rank's hull spans the dataset. This tells them apart: in row-major
 * order, each write lies within `width` of `origin` plus a multiple of `period`. */
struct rhythm {
    int64_t origin, period, width; /* zeroed it is empty */
};

void rhythm_add(struct rhythm *rhythm, const struct hull *hull);
bool rhythm_meets(const struct rhythm *rhythm, const struct hull *hull);
