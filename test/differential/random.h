/* The one source of choices. Each step reseeds it, so removing a step leaves the others alike. */
#pragma once

#include "arrays.h"

#include <stdbool.h>
#include <stdint.h>

#define ONE_OF(array) ((array)[below(COUNT_OF(array))])

void reseed(uint64_t seed);
uint64_t random_bits(void);
uint64_t below(uint64_t limit); /* 0 if the limit is 0 */
uint64_t between(uint64_t low, uint64_t high);
bool one_in(uint64_t odds);
