/* What we have written to open datasets may still lie in native's caches, where the program's own
 * writes would not have. */
#pragma once

#include "defer/file.h"

/* Flushes the file if so. Never call it inside an iteration, where a flush breaks the file. */
void caches_flush(struct file *file);

/* H5Ocopy misses a dirty sieve buffer unless that holds the whole dataset. */
void caches_prepare_for_copy(void);
