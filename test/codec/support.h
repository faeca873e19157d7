#pragma once

#include "codec/encoder.h"

#include <hdf5.h>

struct chunk {
    unsigned char *data;
    size_t size;
    uint32_t filter_mask;
};

/* A dataset of one chunk, in a file in memory. Each letter of `filters` adds one: s shuffles, f is
 * fletcher32, and a digit is a deflate level. */
hid_t dataset_create(const char *filters, size_t element_size, size_t count);
void dataset_transfer(hid_t dataset, void *elements, bool write);
struct pipeline dataset_pipeline(hid_t dataset);

/* What each stores for the elements. The caller frees the data. */
struct chunk chunk_from_hdf5(hid_t dataset, void *elements);
struct chunk chunk_from_encoder(const struct pipeline *pipeline, const void *elements,
                                size_t bytes);
