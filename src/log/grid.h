/* The grid of a dataset's chunks, or of a log's tiles. Ends are one past the last element. */
#pragma once

#include "log/box.h"

/* How many cells of this size the elements from `start` to `end` meet. There must be one. */
static inline uint64_t grid_span(uint64_t start, uint64_t end, uint64_t size)
{
    return (end - 1) / size - start / size + 1;
}

/* The end of the cell that `end` lies in or ends. */
static inline uint64_t grid_round_up(uint64_t end, uint64_t size)
{
    return (end + size - 1) / size * size;
}

/* The cells that bounds meet, as a box in the grid. Returns how many they are. */
static inline uint64_t grid_range(unsigned rank, const uint64_t *start, const uint64_t *end,
                                  const uint64_t *shape, struct box *range)
{
    for (unsigned d = 0; d < rank; d++) {
        range->start[d] = start[d] / shape[d];
        range->count[d] = end[d] ? grid_span(start[d], end[d], shape[d]) : 0;
    }
    return volume(rank, range->count);
}

/* The first element of a range's cell number `index`, in row-major order. */
static inline void grid_corner(unsigned rank, const struct box *range, const uint64_t *shape,
                               uint64_t index, uint64_t *corner)
{
    coordinates_of(rank, range->count, index, corner);
    for (unsigned d = 0; d < rank; d++)
        corner[d] = (corner[d] + range->start[d]) * shape[d];
}
