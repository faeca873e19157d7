/* A stand-in for a dataset, in memory, with some of its chunks. Where buffered data cannot be
 * written for a read, native reads it from here, and so converts and selects as it would. */
#pragma once

#include "defer/errand.h"
#include "defer/write.h"

struct shadow {
    struct dataset *dataset;
    struct errand errand; /* it lasts as long as the shadow */
    hid_t file, id;       /* negative until it has a chunk */
};

struct shadow shadow_begin(struct dataset *dataset);

/* Every chunk has the same shape: the dataset's own, if its creation list was kept. */
bool shadow_store(struct shadow *shadow, const struct box *chunk, const void *image);

/* Where the shadow lacks a chunk, this leaves the buffer as it is. */
bool shadow_read(const struct shadow *shadow, const struct write *read, void *buffer);

/* Returns the status for the program, and leaves it the cause of a failure. */
herr_t shadow_end(struct shadow *shadow, bool succeeded);
