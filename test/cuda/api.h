/* The driver functions that a program calls, beyond those that the connector does. */
#pragma once

#include "gpu/cuda.h"

enum {
    CU_MEM_ATTACH_GLOBAL = 1
};

#define PROGRAM_FUNCTIONS(X)                                                                       \
    X(cuInit, unsigned flags)                                                                      \
    X(cuCtxCreate_v2, CUcontext *context, unsigned flags, CUdevice device)                         \
    X(cuCtxSetCurrent, CUcontext context)                                                          \
    X(cuDevicePrimaryCtxReset_v2, CUdevice device)                                                 \
    X(cuMemAlloc_v2, CUdeviceptr *address, size_t size)                                            \
    X(cuMemAllocAsync, CUdeviceptr *address, size_t size, CUstream stream)                         \
    X(cuMemAllocManaged, CUdeviceptr *address, size_t size, unsigned flags)                        \
    X(cuMemFree_v2, CUdeviceptr address)                                                           \
    X(cuMemHostAlloc, void **host, size_t size, unsigned flags)                                    \
    X(cuMemcpyDtoH_v2, void *to, CUdeviceptr from, size_t size)                                    \
    X(cuMemsetD8Async, CUdeviceptr to, unsigned char value, size_t size, CUstream stream)

/* What only the stand-in exports, as `standin`. */
struct standin {
    unsigned copies, registrations;
    unsigned pending;   /* operations that have been queued and have not happened */
    unsigned fail_copy; /* the copy with this number fails, as do all later ones */
    unsigned refuse_pinning, refuse_pitches;
    int primary_references;
    unsigned primary_resets;
};
