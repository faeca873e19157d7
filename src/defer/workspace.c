#include "defer/workspace.h"

#include "base/buffer.h"
#include "log/bitmap.h"

static struct buffer workspace;
static unsigned pins;

static size_t image_offset(size_t tile_bytes)
{
    return (bitmap_bytes(tile_bytes) + 63) / 64 * 64;
}

size_t workspace_growth(size_t tile_bytes)
{
    return buffer_growth(&workspace, image_offset(tile_bytes) + tile_bytes);
}

bool workspace_reserve(size_t tile_bytes)
{
    return buffer_reserve(&workspace, image_offset(tile_bytes) + tile_bytes);
}

void workspace_pin(void)
{
    pins++;
}

void workspace_unpin(void)
{
    pins--;
}

void workspace_free(void)
{
    if (!pins)
        buffer_free(&workspace);
}

uint64_t *workspace_bitmap(void)
{
    return (uint64_t *)workspace.bytes;
}

unsigned char *workspace_image(size_t tile_bytes)
{
    return workspace.bytes + image_offset(tile_bytes);
}
