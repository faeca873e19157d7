/* Chooses which of a run of calls fail. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

struct trigger {
    atomic_long calls;
    long fail_at;    /* counted from 1; 0 fails nothing */
    bool persistent; /* every later call fails too */
};

static inline bool trigger_fires(struct trigger *trigger)
{
    long call = ++trigger->calls;
    return trigger->fail_at &&
           (trigger->persistent ? call >= trigger->fail_at : call == trigger->fail_at);
}
