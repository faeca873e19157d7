/* One reused block of pinned host memory, counted against the budget. */
#pragma once

#include <stddef.h>

/* What is held now. */
size_t staging_size(void);

/* Replaces the block, and its contents, with one of `size` bytes. Returns NULL without memory. */
void *staging_resize(size_t size);

/* Pins the block in the current context unless it is pinned. If that fails, copies are slower. */
void *staging_pinned(void);

void staging_free(void);
