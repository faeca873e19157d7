/* Which parts of a tile have been written. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t bitmap_bytes(size_t bits)
{
    return (bits / 64 + 1) * sizeof(uint64_t);
}

static inline void bitmap_set(uint64_t *map, size_t first, size_t count)
{
    size_t word = first / 64, last = first + count - 1;
    uint64_t mask = UINT64_MAX << first % 64;
    for (; word < last / 64; word++, mask = UINT64_MAX)
        map[word] |= mask;
    map[word] |= mask & UINT64_MAX >> (63 - last % 64);
}

/* Counts the set bits, and the runs that they form. */
size_t bitmap_count(const uint64_t *map, size_t bits, size_t *runs);

/* The first bit from `from` that has this value, or `bits`. */
size_t bitmap_find(const uint64_t *map, size_t bits, size_t from, bool value);
