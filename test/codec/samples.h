/* Seeded data that looks like what programs store. */
#pragma once

#include <stddef.h>

enum sample {
    SAMPLE_FIELD_F64,
    SAMPLE_FIELD_F32,
    SAMPLE_ROUNDED_F32,
    SAMPLE_COUNTS_U16,
    SAMPLE_SPARSE_I32,
    SAMPLE_OFFSETS_I64,
    SAMPLE_TEXT,
    SAMPLE_NOISE,
    SAMPLE_COUNT
};

unsigned sample_element_size(enum sample kind);

/* The caller frees the result. */
unsigned char *sample_make(enum sample kind, size_t bytes, unsigned seed);
