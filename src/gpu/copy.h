/* Copies between scattered runs of device memory and packed host memory, in few driver calls.
 *
 * The copies go to the current context's legacy default stream, behind the program's earlier work,
 * and are complete only after cuda_wait(). */
#pragma once

#include "gpu/cuda.h"

#include <stdint.h>

struct cuda_runs {
    CUdeviceptr base;
    size_t count;
    const uint64_t *offsets;
    const size_t *sizes;
};

/* Host memory through which irregular runs that lie close together are fetched in one copy. */
struct cuda_window {
    unsigned char *data;
    size_t size;
};

/* Fetches the runs or, without a window, stores them. That leaves the gaps alone: a kernel on
 * another stream may be writing to them. */
CUresult cuda_copy(const struct cuda_runs *runs, unsigned char *packed,
                   const struct cuda_window *window);
