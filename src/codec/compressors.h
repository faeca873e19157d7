/* A cache of libdeflate compressors. Private to src/codec, and to the submitting thread. */
#pragma once

#include <stddef.h>

/* An effort is a libdeflate level. A set has one bit for each. */
enum {
    EFFORT_COUNT = 10
};
typedef unsigned effort_set;

/* What one thread needs to run a pipeline. */
struct compressors {
    struct compressors *next;
    struct libdeflate_compressor *by_effort[EFFORT_COUNT];
};

/* The most that compressors_take() adds to the memory in use. */
size_t compressors_memory(effort_set efforts);

/* Returns NULL without memory. */
struct compressors *compressors_take(effort_set efforts);
void compressors_give_back(struct compressors *compressors);
void compressors_trim(void);
