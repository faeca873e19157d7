#include "store/workspace.h"

#include "log/bitmap.h"

unsigned workspace_pins;
static struct buffer spare;

static size_t image_offset(size_t tile_bytes)
{
    return (bitmap_bytes(tile_bytes) + 63) / 64 * 64;
}

size_t workspace_growth(size_t tile_bytes)
{
    return buffer_growth(&spare, image_offset(tile_bytes) + tile_bytes);
}

bool workspace_reserve(size_t tile_bytes)
{
    return buffer_reserve(&spare, image_offset(tile_bytes) + tile_bytes);
}

bool workspace_take(struct workspace *workspace, size_t tile_bytes)
{
    if (!workspace_reserve(tile_bytes))
        return false;
    *workspace =
        (struct workspace){spare, (uint64_t *)spare.bytes, spare.bytes + image_offset(tile_bytes)};
    spare = (struct buffer){0};
    return true;
}

void workspace_give_back(struct workspace *workspace)
{
    if (workspace->buffer.capacity < spare.capacity) {
        buffer_free(&workspace->buffer);
    } else if (workspace->buffer.bytes) {
        buffer_free(&spare);
        spare = workspace->buffer;
    }
}

void workspace_trim(void)
{
    if (!workspace_pins)
        buffer_free(&spare);
}
