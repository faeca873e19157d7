/* Hints that change how ROMIO writes data with gaps. Each list ends with NULL. */
#pragma once

#include <stdbool.h>

struct hints {
    const char *name;
    bool sieves; /* so that natively one rank's write with gaps can undo another's */
    const char *list[7];
};

extern const struct hints hint_sets[8];
