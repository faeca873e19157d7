/* One job's reads and writes of a dataset, in its file type. Use them in an internal call. */
#pragma once

#include "object/history.h"
#include "store/workspace.h"

struct io {
    struct dataset *dataset;
    struct handle *handle;
    struct workspace workspace;
    uint64_t dims[MAX_RANK];        /* below; the program's may grow meanwhile */
    hid_t file_space, memory_space; /* made on first use */
    struct metadata_mode metadata;
    uint64_t runs; /* in the file, of the boxes written */
    bool failed;
    hid_t errors; /* of the first failure */
};

/* False without memory. Close it either way. */
bool io_open(struct io *io, struct dataset *dataset);

/* Returns -1, with the first failure on the error stack, if anything has failed. */
herr_t io_close(struct io *io);

/* Notes a failure, and returns `success`. The rest do so too. */
bool io_check(struct io *io, bool success);

/* `values` is an array of the box. */
bool io_write_box(struct io *io, const struct box *box, const void *values);

/* `values` holds the selected elements, packed. */
bool io_write_selection(struct io *io, hid_t selection, uint64_t elements, const void *values);

bool io_write_chunk(struct io *io, const uint64_t *corner, const void *data, size_t size);

/* Makes `image`, an array of `frame`, what the file holds. Past the extent it is filled. */
bool io_read_frame(struct io *io, const struct box *frame, void *image);

/* Makes it what the file holds where nothing was ever written. */
void io_fill(const struct layout *layout, const struct box *frame, void *image);
