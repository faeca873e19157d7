/* Runs steps from inside the driver or the filter of a third file, the host, which has buffered
 * data too. The call that reaches the hook touches only the host, and its results are observed
 * after the hook's, so it does not matter whether the hook fires inside that call or after it. */
#pragma once

#include "hook.h"

#include <stdint.h>

struct firings {
    uint64_t inside[HOOK_SITES];       /* the hook fired inside the call */
    uint64_t over_buffers[HOOK_SITES]; /* and the host and the steps' files had buffered data */
};

/* Where the current run counts them. NULL in the run that the others are compared with. */
extern struct firings *firings;
void firings_print(const struct firings *counts);

/* `burst` writes to the world's files before the hook is armed, and `steps` is the hook. */
void reenter(uint64_t seed, void (*burst)(void), void (*steps)(void));
