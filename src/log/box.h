/* Boxes of array elements. Everything is row-major: the last dimension varies fastest. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_RANK = 32
};

struct box {
    uint64_t start[MAX_RANK], count[MAX_RANK];
};

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t volume(unsigned rank, const uint64_t *count)
{
    uint64_t product = 1;
    for (unsigned d = 0; d < rank; d++)
        product *= count[d];
    return product;
}

static inline bool same_coordinates(unsigned rank, const uint64_t *a, const uint64_t *b)
{
    for (unsigned d = 0; d < rank; d++)
        if (a[d] != b[d])
            return false;
    return true;
}

static inline bool none_larger(unsigned rank, const uint64_t *a, const uint64_t *b)
{
    for (unsigned d = 0; d < rank; d++)
        if (a[d] > b[d])
            return false;
    return true;
}

static inline void copy_coordinates(unsigned rank, uint64_t *to, const uint64_t *from)
{
    for (unsigned d = 0; d < rank; d++)
        to[d] = from[d];
}

static inline uint64_t linear_index(unsigned rank, const uint64_t *dims, const uint64_t *at)
{
    uint64_t index = 0;
    for (unsigned d = 0; d < rank; d++)
        index = index * dims[d] + at[d];
    return index;
}

/* The origin of any array. */
extern const uint64_t no_offset[MAX_RANK];

void coordinates_of(unsigned rank, const uint64_t *dims, uint64_t index, uint64_t *at);

/* How many elements of a box with these counts lie next to each other in an array of `dims`. */
uint64_t run_length(unsigned rank, const uint64_t *dims, const uint64_t *count);

/* Gives the first box of `length` elements from `index` in an array of `dims`, and returns its
 * volume. A range takes fewer than 2 * rank boxes. */
uint64_t box_of_range(unsigned rank, const uint64_t *dims, uint64_t index, uint64_t length,
                      struct box *box);

/* The leading part of `whole` that has at most `elements` elements and is one run in it. */
void slab_of(unsigned rank, const uint64_t *whole, uint64_t elements, uint64_t *slab);
