/* An ordered queue that encodes whole chunks, on worker threads where that pays.
 *
 * Only the thread inside HDF5 calls these. Several encoders may be open at once. The usual loop:
 *
 *     for each chunk:
 *         while (!(image = encoder_next_image(encoder)))
 *             encoder_collect(encoder, &out), and write out
 *         fill the image, and encoder_submit(encoder, image, tag)
 *     while (encoder_collect(encoder, &out))
 *         write out
 */
#pragma once

#include "codec/pipeline.h"

#include <stdint.h>

struct encoder;

struct encoded {
    uint64_t tag;
    const void *data;
    size_t size;
};

/* What an encoder with one job and one thread takes. */
size_t encoder_min_memory(const struct pipeline *pipeline, size_t chunk_bytes);

/* Uses as many jobs and threads as fit memory_limit, and at least one of each. `threads` counts
 * the caller. Returns NULL without memory. */
struct encoder *encoder_open(const struct pipeline *pipeline, size_t chunk_bytes, unsigned threads,
                             size_t memory_limit);

/* A free job's buffer of chunk_bytes, with undefined contents: the same one until it is
 * submitted. NULL means that a job must be collected first. */
void *encoder_next_image(struct encoder *encoder);

/* Queues a chunk in the job that encoder_next_image() has just given. The image is that job's
 * buffer, which gets overwritten, or caller memory that stays valid until the job is collected. */
void encoder_submit(struct encoder *encoder, const void *image, uint64_t tag);

/* Gives the oldest job's result, valid until the next call on the encoder, and encodes queued jobs
 * while it waits. Returns false when none is queued. No filter can fail, so none is masked out. */
bool encoder_collect(struct encoder *encoder, struct encoded *out);

/* Drops any uncollected jobs. Accepts NULL. */
void encoder_close(struct encoder *encoder);

/* Frees the compressors that closed encoders left cached. */
void encoder_trim(void);

/* Also joins the workers, as it must before the plugin is unloaded. Encoders work afterwards. */
void encoder_shutdown(void);
