/* A sequence: a setting and a list of steps, all from one seed. */
#pragma once

#include "world.h"

enum {
    MAX_STEPS = 40
};

struct step {
    int kind, target;
    int count; /* writes in a burst; 0 leaves the step out */
    uint64_t seed;
    int hooked; /* how many of the steps after this one run inside a hook */
};

struct sequence {
    uint64_t seed;
    struct setting setting;
    int length;
    struct step steps[MAX_STEPS];
};

/* `bytes` is the rough size of each dataset, or 0 to let the seed choose. */
struct sequence sequence_generate(uint64_t seed, size_t bytes);
/* Moves some steps that follow a burst into a driver or a filter: see reentry.h. */
void sequence_add_reentry(struct sequence *sequence);
/* `options` is NULL for a native run. */
void sequence_run(const struct sequence *sequence, const char *options);
