#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

/* Good to a few milliseconds, and cheap enough for every callback. */
static inline uint64_t clock_coarse(void)
{
    return clock_ns(CLOCK_MONOTONIC_COARSE);
}
