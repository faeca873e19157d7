/* One tile's image and bitmap. It is reserved as data is buffered, so a drain cannot lack it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t workspace_growth(size_t tile_bytes);
bool workspace_reserve(size_t tile_bytes);

/* While anyone has it pinned, workspace_free does nothing. */
void workspace_pin(void);
void workspace_unpin(void);
void workspace_free(void);

uint64_t *workspace_bitmap(void);
unsigned char *workspace_image(size_t tile_bytes);
