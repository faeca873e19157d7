/* Our own reads and writes of a dataset, in its file type. Use them during an errand. */
#pragma once

#include "defer/profile.h"

struct io {
    struct dataset *dataset;
    hid_t file_space, memory_space; /* made on first use */
    struct metadata_mode metadata;
    const uint64_t *dims; /* of the dataset below */
    uint64_t runs;        /* in the file, of the boxes written */
};

struct io io_open(struct dataset *dataset);
void io_close(struct io *io);

/* Each returns false after making the failure the file's. */

/* `values` is an array of the box. */
bool io_write_box(struct io *io, const struct box *box, const void *values);

/* `values` holds the selected elements, packed. Closes `selection`. */
bool io_write_selection(struct io *io, hid_t selection, uint64_t elements, const void *values);

bool io_write_chunk(struct io *io, const uint64_t *corner, const void *data, size_t size,
                    uint32_t filter_mask);

/* Makes `image`, an array of `frame`, what the file holds. Past the extent it gets the fill value.
 */
bool io_read_frame(struct io *io, const struct box *frame, void *image);

/* Makes it what the file holds where nothing was ever written. */
void io_fill(const struct profile *profile, const struct box *frame, void *image);

/* Does to the chunk index what any read or write does first. With collective metadata reads that
 * takes every rank once, and lets a lone rank use the index afterwards. */
void io_open_index(struct dataset *dataset);

/* Zero for a chunk that is not stored. */
uint64_t io_stored_size(const struct dataset *dataset, const uint64_t *corner);

/* Reads a stored chunk, which drops it from native's cache. Returns its filter mask, or -1. */
int64_t io_read_stored(const struct dataset *dataset, const uint64_t *corner, void *data,
                       size_t capacity);
