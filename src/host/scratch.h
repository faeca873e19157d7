#pragma once

#include "host/host.h"

/* A native file in memory, in the format of HDF5 1.10, with no chunk cache.
 * Close it before returning to the program. */
hid_t scratch_file(void);
