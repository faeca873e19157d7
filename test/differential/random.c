#include "random.h"

static uint64_t state;

void reseed(uint64_t seed)
{
    state = seed;
}

/* SplitMix64, which gives unrelated streams for consecutive seeds. */
uint64_t random_bits(void)
{
    uint64_t bits = state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

uint64_t below(uint64_t limit)
{
    return limit ? random_bits() % limit : 0;
}

uint64_t between(uint64_t low, uint64_t high)
{
    return low + below(high - low + 1);
}

bool one_in(uint64_t odds)
{
    return below(odds) == 0;
}
