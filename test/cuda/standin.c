/* A strict stand-in for libcuda.so.1, with one device.
 *
 * Device memory faults when the CPU touches it. Queued work happens only when someone waits for
 * it, so a missing wait gives stale data every time. Calls fail as the driver's do without cuInit,
 * without the right context or outside an allocation, and abort in a forked child. */
#include "api.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define DECLARE(name, ...) CUresult name(__VA_ARGS__);
CUDA_FUNCTIONS(DECLARE)
PROGRAM_FUNCTIONS(DECLARE)

enum {
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    ALREADY_REGISTERED = 712,
    NOT_REGISTERED = 713,
    LAUNCH_FAILED = 719,
};
enum {
    MAX_REGIONS = 256,
    MAX_CONTEXTS = 8
};

/* A copy of rows, or a fill if it has no source. */
struct operation {
    struct operation *next;
    unsigned char *to, *from;
    size_t to_pitch, from_pitch, width, height;
    unsigned char value;
};

struct CUctx_st {
    struct operation *oldest, *newest;
};

struct region {
    enum region_kind {
        UNUSED,
        DEVICE,
        MANAGED,
        PINNED
    } kind;
    unsigned char *address, *contents;
    size_t size;
    CUcontext context;
};

struct standin standin;
static bool initialised, forked;
static struct region regions[MAX_REGIONS];
static struct CUctx_st contexts[MAX_CONTEXTS]; /* the first is the primary one */
static size_t context_count = 1;
static _Thread_local CUcontext stack[MAX_CONTEXTS];
static _Thread_local size_t depth;

static CUresult check_initialised(void)
{
    if (forked)
        abort();
    return initialised ? CUDA_SUCCESS : NOT_INITIALIZED;
}

static CUresult check_context(void)
{
    return check_initialised() ? NOT_INITIALIZED : stack[depth] ? CUDA_SUCCESS : INVALID_CONTEXT;
}

static struct region *find_region(CUdeviceptr address)
{
    for (struct region *region = regions; region < regions + MAX_REGIONS; region++)
        if (region->kind != UNUSED && address - (uintptr_t)region->address < region->size)
            return region;
    return NULL;
}

static void run_queue(CUcontext context)
{
    for (struct operation *next; context->oldest; context->oldest = next, standin.pending--) {
        struct operation *op = context->oldest;
        for (size_t row = 0; row < op->height; row++) {
            if (op->from)
                memcpy(op->to + row * op->to_pitch, op->from + row * op->from_pitch, op->width);
            else
                memset(op->to, op->value, op->width);
        }
        next = op->next;
        free(op);
    }
}

static void enqueue(struct operation operation)
{
    CUcontext context = stack[depth];
    struct operation *queued = malloc(sizeof *queued);
    *queued = operation;
    *(context->oldest ? &context->newest->next : &context->oldest) = queued;
    context->newest = queued;
    standin.pending++;
}

static unsigned char *reach(CUdeviceptr address, size_t size)
{
    const struct region *region = find_region(address);
    if (!region || (region->context && region->context != stack[depth]))
        return NULL;
    size_t offset = address - (uintptr_t)region->address;
    return size <= region->size - offset ? region->contents + offset : NULL;
}

static unsigned char *reach_side(const struct cuda_copy_2d *copy, const struct cuda_copy_side *side)
{
    if (side->x || side->y || side->pitch < copy->width || side->pitch > INT32_MAX)
        return NULL;
    if (side->memory_type == CU_MEMORYTYPE_HOST)
        return (unsigned char *)side->host;
    return reach(side->device, (copy->height - 1) * side->pitch + copy->width);
}

CUresult cuMemcpy2DAsync_v2(const struct cuda_copy_2d *copy, CUstream stream)
{
    if (check_context())
        return check_context();
    unsigned char *to = reach_side(copy, &copy->to), *from = reach_side(copy, &copy->from);
    if (!to || !from || stream || (copy->height > 1 && standin.refuse_pitches))
        return INVALID_VALUE;
    if (++standin.copies >= standin.fail_copy && standin.fail_copy)
        return LAUNCH_FAILED;
    enqueue((struct operation){NULL, to, from, copy->to.pitch, copy->from.pitch, copy->width,
                               copy->height, 0});
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
    struct cuda_copy_2d copy = {
        {.memory_type = CU_MEMORYTYPE_DEVICE, .device = from, .pitch = size},
        {.memory_type = CU_MEMORYTYPE_HOST, .host = to, .pitch = size},
        size,
        1};
    return cuMemcpy2DAsync_v2(&copy, stream);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t size, CUstream stream)
{
    struct cuda_copy_2d copy = {{.memory_type = CU_MEMORYTYPE_HOST, .host = from, .pitch = size},
                                {.memory_type = CU_MEMORYTYPE_DEVICE, .device = to, .pitch = size},
                                size,
                                1};
    return cuMemcpy2DAsync_v2(&copy, stream);
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size)
{
    CUresult error = cuMemcpyDtoHAsync_v2(to, from, size, NULL);
    return error ? error : cuStreamSynchronize(NULL);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream)
{
    if (check_context() || stream || !reach(to, size))
        return INVALID_VALUE;
    enqueue((struct operation){.to = reach(to, size), .width = size, .height = 1, .value = value});
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    if (check_context() || stream)
        return stream ? INVALID_VALUE : check_context();
    run_queue(stack[depth]);
    return CUDA_SUCCESS;
}

static CUresult add_region(struct region added)
{
    for (struct region *region = regions; region < regions + MAX_REGIONS; region++)
        if (region->kind == UNUSED) {
            *region = added;
            return CUDA_SUCCESS;
        }
    return OUT_OF_MEMORY;
}

static CUresult allocate(CUdeviceptr *address, size_t size, enum region_kind kind, CUcontext owner)
{
    if (check_context())
        return check_context();
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    unsigned char *contents = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    unsigned char *visible = kind == DEVICE ? mmap(NULL, size, PROT_NONE, flags, -1, 0) : contents;
    if (contents == MAP_FAILED || visible == MAP_FAILED)
        return OUT_OF_MEMORY;
    *address = (uintptr_t)visible;
    return add_region((struct region){kind, visible, contents, size, owner});
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    return allocate(address, size, DEVICE, stack[depth]);
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream)
{
    return stream ? INVALID_VALUE : allocate(address, size, DEVICE, NULL);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    return flags ? allocate(address, size, MANAGED, stack[depth]) : INVALID_VALUE;
}

CUresult cuMemHostAlloc(void **host, size_t size, unsigned flags)
{
    CUdeviceptr address = 0;
    CUresult error = flags ? INVALID_VALUE : allocate(&address, size, PINNED, stack[depth]);
    if (!error)
        *host = find_region(address)->address;
    return error;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    struct region *region = find_region(address);
    if (cuStreamSynchronize(NULL) || !region)
        return INVALID_VALUE;
    munmap(region->contents, region->size);
    if (region->kind == DEVICE)
        munmap(region->address, region->size);
    region->kind = UNUSED;
    return CUDA_SUCCESS;
}

CUresult cuMemHostRegister_v2(void *host, size_t size, unsigned flags)
{
    if (check_context())
        return check_context();
    standin.registrations++;
    if (standin.refuse_pinning || flags != CU_MEMHOSTREGISTER_PORTABLE)
        return OUT_OF_MEMORY;
    if (find_region((uintptr_t)host))
        return ALREADY_REGISTERED;
    return add_region((struct region){PINNED, host, host, size, stack[depth]});
}

CUresult cuMemHostUnregister(void *host)
{
    struct region *region = find_region((uintptr_t)host);
    if (check_context() || !region || region->address != host)
        return NOT_REGISTERED;
    region->kind = UNUSED;
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned count, int *attributes, void **values, CUdeviceptr address)
{
    if (check_initialised())
        return NOT_INITIALIZED;
    const struct region *found = find_region(address);
    struct region region = found ? *found : (struct region){0};
    for (unsigned i = 0; i < count; i++) {
        if (attributes[i] == CU_POINTER_ATTRIBUTE_CONTEXT)
            *(CUcontext *)values[i] = region.context;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)values[i] = !found                  ? 0
                                     : region.kind == PINNED ? CU_MEMORYTYPE_HOST
                                                             : CU_MEMORYTYPE_DEVICE;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED)
            *(unsigned *)values[i] = region.kind == MANAGED;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            *(int *)values[i] = found ? 0 : -2;
        else
            return INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

static void note_fork(void)
{
    forked = true;
}

CUresult cuInit(unsigned flags)
{
    check_initialised();
    initialised = pthread_atfork(NULL, NULL, note_fork) == 0;
    return flags ? INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    *text = error == LAUNCH_FAILED   ? "unspecified launch failure"
            : error == INVALID_VALUE ? "invalid argument"
                                     : NULL;
    return *text ? CUDA_SUCCESS : INVALID_VALUE;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = 0;
    return ordinal ? INVALID_DEVICE : check_initialised();
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    *context = contexts;
    standin.primary_references++;
    return device ? INVALID_DEVICE : check_initialised();
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    return --standin.primary_references ? CUDA_SUCCESS : cuDevicePrimaryCtxReset_v2(device);
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    standin.primary_resets++;
    run_queue(contexts);
    for (struct region *region = regions; region < regions + MAX_REGIONS; region++)
        if (region->context == contexts)
            region->kind = UNUSED;
    return device ? INVALID_DEVICE : check_initialised();
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    if (flags || device || context_count == MAX_CONTEXTS)
        return INVALID_VALUE;
    *context = &contexts[context_count++];
    return cuCtxPushCurrent_v2(*context);
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = stack[depth];
    return check_initialised();
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    stack[depth] = context;
    return check_initialised();
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    *device = 0;
    return check_context();
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    if (!context || depth + 1 == MAX_CONTEXTS)
        return INVALID_CONTEXT;
    stack[++depth] = context;
    return check_initialised();
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    if (depth == 0)
        return INVALID_CONTEXT;
    *context = stack[depth--];
    return check_initialised();
}
