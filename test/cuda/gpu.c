#include "gpu.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct gpu gpu;

void gpu_load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) {
        fprintf(stderr, "no CUDA driver: %s\n", dlerror());
        exit(1);
    }
#define LOAD(name, ...) REQUIRE(*(void **)&gpu.name = dlsym(library, #name));
    CUDA_FUNCTIONS(LOAD)
    PROGRAM_FUNCTIONS(LOAD)
    gpu.standin = dlsym(library, "standin");
}

void gpu_start(void)
{
    gpu_load();
    CU(cuInit(0));
    CU(cuDevicePrimaryCtxRetain(&gpu.primary, 0));
    CU(cuCtxSetCurrent(gpu.primary));
}

void *gpu_pointer(CUdeviceptr address)
{
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

CUdeviceptr gpu_address(const void *pointer)
{
    return (uintptr_t)pointer;
}

void *gpu_upload(const void *host, size_t size)
{
    CUdeviceptr device;
    CU(cuMemAlloc_v2(&device, size));
    CU(cuMemcpyHtoDAsync_v2(device, host, size, NULL));
    CU(cuStreamSynchronize(NULL));
    return gpu_pointer(device);
}

void gpu_free(void *device)
{
    CU(cuMemFree_v2(gpu_address(device)));
}

void *gpu_download(const void *device, size_t size)
{
    void *host = malloc(size);
    CU(cuMemcpyDtoH_v2(host, gpu_address(device), size));
    return host;
}

void *pattern(size_t size, unsigned seed)
{
    unsigned char *bytes = malloc(size);
    for (size_t i = 0; i < size; i++) {
        seed = seed * 1664525 + 1013904223;
        bytes[i] = (unsigned char)(seed >> 26);
    }
    return bytes;
}
