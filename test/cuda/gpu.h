/* The program's side of CUDA, on whichever libcuda.so.1 the loader finds. A failure ends the run.
 */
#pragma once

#include "api.h"
#include "check.h"

extern struct gpu {
    CUDA_FUNCTIONS(CUDA_POINTER)
    PROGRAM_FUNCTIONS(CUDA_POINTER)
    struct standin *standin; /* NULL on a real driver */
    CUcontext primary;
} gpu;

#define CU(call) REQUIRE(gpu.call == CUDA_SUCCESS)

void gpu_load(void);

/* Loads and initialises the driver, and makes the first device's primary context current. */
void gpu_start(void);

void *gpu_pointer(CUdeviceptr address);
CUdeviceptr gpu_address(const void *pointer);

/* A new device buffer with the same contents. */
void *gpu_upload(const void *host, size_t size);
void gpu_free(void *device);

/* A new host buffer with the same contents. */
void *gpu_download(const void *device, size_t size);

/* A new host buffer of seeded bytes. Any four or eight of them make a finite number. */
void *pattern(size_t size, unsigned seed);
