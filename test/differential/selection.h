/* Random selections in the file, and memory selections to match. */
#pragma once

#include "world.h"

struct box {
    hsize_t start[MAX_RANK], count[MAX_RANK];
};

/* A real dataspace, or one of H5S_ALL and H5S_BLOCK. */
struct selection {
    hid_t space;
    hsize_t selected;
    hsize_t extent; /* elements in the whole space */
};

struct box any_box(int rank, const hsize_t *dims, hsize_t most);
struct box whole_box(const struct dataset *dataset);

/* The box in a space of the dataset's extent, or at times of one that it had before. */
struct selection select_box(const struct handle *handle, const struct box *box);
/* A box, strided blocks, a combination of boxes, points or nothing: about `most` elements at most.
 */
struct selection select_anything(const struct handle *handle, hsize_t most);
struct selection select_whole(const struct dataset *dataset);

struct selection select_memory(const struct dataset *dataset, struct selection file,
                               bool allow_block);
struct selection select_packed(hsize_t count);
void selection_close(struct selection selection);
