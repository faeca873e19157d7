/* Runs a pipeline on one chunk. Private to src/codec. */
#pragma once

#include "codec/compressors.h"
#include "codec/pipeline.h"

struct bytes {
    const unsigned char *data;
    size_t size;
};

/* The most bytes that any stage can produce from a chunk. */
size_t filters_bound(const struct pipeline *pipeline, size_t chunk_bytes);

/* The compressors that the pipeline needs. */
effort_set filters_efforts(const struct pipeline *pipeline, size_t chunk_bytes);

/* The stages alternate between two buffers of filters_bound() bytes. The chunk may lie in the
 * first; anywhere else it is left unchanged. Allocates nothing, so any thread may call it. */
struct bytes filters_run(const struct pipeline *pipeline, const struct compressors *compressors,
                         struct bytes chunk, unsigned char *const buffers[2]);
