#include "log/bitmap.h"

size_t bitmap_count(const uint64_t *map, size_t bits, size_t *runs)
{
    size_t set = 0;
    uint64_t carry = 0;
    *runs = 0;
    for (size_t i = 0; i <= bits / 64; i++) {
        uint64_t word = map[i];
        if (word == UINT64_MAX) {
            set += 64;
            *runs += !carry;
        } else if (word) {
            set += (size_t)__builtin_popcountll(word);
            *runs += (size_t)__builtin_popcountll(word & ~(word << 1 | carry));
        }
        carry = word >> 63;
    }
    return set;
}

size_t bitmap_find(const uint64_t *map, size_t bits, size_t from, bool value)
{
    uint64_t flip = value ? 0 : UINT64_MAX, mask = UINT64_MAX << from % 64;
    for (size_t i = from / 64; i * 64 < bits; i++, mask = UINT64_MAX) {
        uint64_t word = (map[i] ^ flip) & mask;
        if (word) {
            size_t found = i * 64 + (size_t)__builtin_ctzll(word);
            return found < bits ? found : bits;
        }
    }
    return bits;
}
