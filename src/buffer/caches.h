/* What we have written to open datasets may still lie in native's caches, where the program's own
 * writes would not have. */
#pragma once

#include "object/dataset.h"

/* Flushes the file if so. Never call it inside an iteration, where a flush breaks the file. */
void caches_flush(struct file *file);

/* Gets a contiguous dataset's data into the file, as the program's closes would have. */
void caches_empty_sieve(struct dataset *dataset, bool in_iteration);

/* H5Ocopy misses a dirty sieve buffer unless that holds the whole dataset. */
void caches_prepare_for_copy(const struct file *caller);
