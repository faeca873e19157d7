/* The part of the CUDA driver API that we call, declared here so that building needs no CUDA. */
#pragma once

#include <stddef.h>

typedef int CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;

enum {
    CUDA_SUCCESS = 0,
    CU_MEMHOSTREGISTER_PORTABLE = 1
};
enum {
    CU_MEMORYTYPE_HOST = 1,
    CU_MEMORYTYPE_DEVICE = 2
};
enum {
    CU_POINTER_ATTRIBUTE_CONTEXT = 1,
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
};

/* CUDA_MEMCPY2D, with its source and destination fields grouped. */
struct cuda_copy_2d {
    struct cuda_copy_side {
        size_t x, y;
        int memory_type;
        const void *host;
        CUdeviceptr device;
        void *array;
        size_t pitch;
    } from, to;
    size_t width, height;
};

/* These are the symbols for which a null stream is the legacy default stream, as in cudaMemcpy. */
#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuCtxGetCurrent, CUcontext *context)                                                         \
    X(cuCtxGetDevice, CUdevice *device)                                                            \
    X(cuCtxPopCurrent_v2, CUcontext *context)                                                      \
    X(cuCtxPushCurrent_v2, CUcontext context)                                                      \
    X(cuDeviceGet, CUdevice *device, int ordinal)                                                  \
    X(cuDevicePrimaryCtxRelease_v2, CUdevice device)                                               \
    X(cuDevicePrimaryCtxRetain, CUcontext *context, CUdevice device)                               \
    X(cuGetErrorString, CUresult error, const char **text)                                         \
    X(cuMemHostRegister_v2, void *host, size_t size, unsigned flags)                               \
    X(cuMemHostUnregister, void *host)                                                             \
    X(cuMemcpy2DAsync_v2, const struct cuda_copy_2d *copy, CUstream stream)                        \
    X(cuMemcpyDtoHAsync_v2, void *to, CUdeviceptr from, size_t size, CUstream stream)              \
    X(cuMemcpyHtoDAsync_v2, CUdeviceptr to, const void *from, size_t size, CUstream stream)        \
    X(cuPointerGetAttributes, unsigned count, int *attributes, void **values, CUdeviceptr address) \
    X(cuStreamSynchronize, CUstream stream)

#define CUDA_POINTER(name, ...) CUresult (*(name))(__VA_ARGS__);
