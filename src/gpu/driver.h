/* Finds the CUDA driver if the program has loaded it, and never loads or initialises it. Only the
 * thread inside HDF5 may call anything in src/gpu. */
#pragma once

#include "gpu/cuda.h"

#include <stdbool.h>

/* Filled in once driver_present() has returned true. */
extern struct driver {
    CUDA_FUNCTIONS(CUDA_POINTER)
} driver;

/* Cheap enough for every call: it looks again only when the set of loaded libraries changes. */
bool driver_present(void);

/* Notes that the program has initialised CUDA, which a forked child must then leave alone. */
void driver_note_initialised(void);
