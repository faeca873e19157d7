/* The lock of a thread-safe HDF5, for work outside its calls. */
#pragma once

#include <stdbool.h>

/* False if another thread is inside HDF5, or if HDF5 has no lock. It never waits: that thread may
 * need something that this one holds. */
bool lock_try(void);
void lock_release(void);
