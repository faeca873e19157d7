/* One tile's image and bitmap, for a drain to work in. A spare is reserved as data is buffered, so
 * a drain cannot lack one unless it starts inside another. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

struct workspace {
    struct buffer buffer;
    uint64_t *bitmap;
    unsigned char *image;
};

/* False without memory. */
bool workspace_take(struct workspace *workspace, size_t tile_bytes);
void workspace_give_back(struct workspace *workspace);

/* The rest are about the spare. */

size_t workspace_growth(size_t tile_bytes);
bool workspace_reserve(size_t tile_bytes);

/* While this is positive, workspace_trim does nothing. */
extern unsigned workspace_pins;
void workspace_trim(void);
