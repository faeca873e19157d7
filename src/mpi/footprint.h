/* Bounds of a fixed size, whose union is an MPI_MAX. */
#pragma once

#include "request/selection.h"

/* The first dimension, the last three, and the position in row-major order. */
enum {
    FOOTPRINT_AXES = 5
};

/* Zeroed it is empty. */
struct footprint {
    int64_t flipped_low[FOOTPRINT_AXES]; /* INT64_MAX less the lowest coordinate */
    int64_t high[FOOTPRINT_AXES];        /* one past the highest */
};

enum {
    FOOTPRINT_WORDS = sizeof(struct footprint) / sizeof(int64_t)
};

/* NULL gives a footprint that meets every other. */
struct footprint footprint_of(const struct selection *selection);
void footprint_add(struct footprint *footprint, const struct footprint *other);
bool footprints_meet(const struct footprint *a, const struct footprint *b);

/* Where ranks take turns, every rank's footprint spans the dataset. This tells them apart: in
 * row-major order, each write lies within `width` of `origin` plus a multiple of `period`. */
struct spacing {
    int64_t origin, period, width; /* zeroed it is empty */
};

void spacing_add(struct spacing *spacing, const struct footprint *footprint);
bool spacing_meets(const struct spacing *spacing, const struct footprint *footprint);
