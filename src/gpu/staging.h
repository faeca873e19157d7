/* One reused block of pinned host memory, counted against the budget. */
#pragma once

#include <stddef.h>

/* What is held now, taken or not. */
size_t staging_size(void);

/* A block of at least `size` bytes. NULL without memory, or if it is already taken. */
void *staging_take(size_t size);
void staging_give_back(void);

/* Pins the block in the current context unless it is pinned. If that fails, copies are slower. */
void staging_pin(void);

/* Frees the block unless it is taken. */
void staging_trim(void);
