/* A stand-in for a dataset, in memory, with some of its chunks. Where buffered data cannot be
 * written for a read, native reads it from here, and so converts and selects as it would. */
#pragma once

#include "host/versions.h"
#include "request/request.h"

struct shadow {
    struct dataset *dataset;
    hid_t dcpl;
    struct internal_call internal; /* it lasts as long as the shadow */
    hid_t file, id;                /* negative until it has a chunk */
};

/* With the dataset's own creation list its chunks are filtered alike. That may be negative. */
struct shadow shadow_begin(struct dataset *dataset, hid_t dcpl);

/* Every chunk has the same shape, which is that of the list if there is one. */
bool shadow_store(struct shadow *shadow, const struct box *chunk, const void *image);

/* Where the shadow lacks a chunk, this leaves the buffer as it is. */
bool shadow_read(const struct shadow *shadow, const struct request *read);

/* Returns the status for the program, and leaves it the cause of a failure. */
herr_t shadow_end(struct shadow *shadow, bool succeeded);
