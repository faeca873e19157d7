/* Tells device memory from host memory, and enters the context that can reach it. */
#pragma once

#include "gpu/cuda.h"

#include <stdbool.h>

enum cuda_kind {
    CUDA_PLAIN,  /* CUDA knows nothing of it */
    CUDA_SHARED, /* pinned or managed: both the CPU and a GPU can reach it */
    CUDA_DEVICE, /* the CPU cannot touch it */
};

struct cuda_buffer {
    enum cuda_kind kind;
    CUdeviceptr address;
    CUcontext context; /* none for memory from a pool or from cuMemMap */
    int ordinal;
    CUdevice primary_of;
    bool holds_primary;
};

/* Call only if driver_present(). */
struct cuda_buffer cuda_classify(const void *address);

/* Makes the buffer's context current. After a success, cuda_leave() restores the thread's own. */
CUresult cuda_enter(struct cuda_buffer *buffer);
void cuda_leave(struct cuda_buffer *buffer);

/* Waits as cudaMemcpy does: for the current context's default stream and all that blocks it. */
CUresult cuda_wait(void);

const char *cuda_error_text(CUresult error);
