#pragma once

#include <stdint.h>

enum proc_field {
    PROC_FLAGS = 9,
    PROC_START_TICKS = 22
};

/* A field of /proc/self/stat, or 0. */
uint64_t proc_stat(enum proc_field field);
