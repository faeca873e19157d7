#include "gpu/pointer.h"

#include "gpu/driver.h"

#include <stdint.h>

enum {
    DEVICES_MAX = 256
};

struct cuda_buffer cuda_classify(const void *address)
{
    struct cuda_buffer buffer = {.address = (uintptr_t)address};
    unsigned type = 0, managed = 0;
    int attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *values[] = {&type, &managed, &buffer.context, &buffer.ordinal};

    /* This needs no current context. It fails before cuInit and once CUDA has shut down. */
    if (driver.cuPointerGetAttributes(sizeof attributes / sizeof *attributes, attributes, values,
                                      buffer.address) != CUDA_SUCCESS)
        return buffer;
    driver_note_initialised();
    if (managed || type == CU_MEMORYTYPE_HOST)
        buffer.kind = CUDA_SHARED;
    else if (type == CU_MEMORYTYPE_DEVICE)
        buffer.kind = CUDA_DEVICE;
    return buffer;
}

/* The last release destroys a primary context, and all that the program has in it. So the first
 * reference to each is kept for good, as the CUDA runtime keeps its own. */
static CUresult retain_primary(struct cuda_buffer *buffer, CUcontext *context)
{
    static bool kept[DEVICES_MAX];
    CUresult error = driver.cuDevicePrimaryCtxRetain(context, buffer->primary_of);
    if (error || buffer->ordinal < 0 || buffer->ordinal >= DEVICES_MAX)
        return error;
    buffer->holds_primary = kept[buffer->ordinal];
    kept[buffer->ordinal] = true;
    return CUDA_SUCCESS;
}

/* Memory without a context is reached from the thread's own if that is on the same device, and
 * otherwise from the one that the CUDA runtime would use. */
static CUresult choose_context(struct cuda_buffer *buffer, CUcontext *context)
{
    CUdevice current;
    CUresult error = driver.cuDeviceGet(&buffer->primary_of, buffer->ordinal);
    if (error)
        return error;
    if (driver.cuCtxGetDevice(&current) == CUDA_SUCCESS && current == buffer->primary_of)
        return driver.cuCtxGetCurrent(context);
    return retain_primary(buffer, context);
}

static void release_primary(struct cuda_buffer *buffer)
{
    if (buffer->holds_primary)
        driver.cuDevicePrimaryCtxRelease_v2(buffer->primary_of);
    buffer->holds_primary = false;
}

CUresult cuda_enter(struct cuda_buffer *buffer)
{
    CUcontext context = buffer->context;
    CUresult error = context ? CUDA_SUCCESS : choose_context(buffer, &context);
    if (!error)
        error = driver.cuCtxPushCurrent_v2(context);
    if (error)
        release_primary(buffer);
    return error;
}

void cuda_leave(struct cuda_buffer *buffer)
{
    CUcontext left;
    driver.cuCtxPopCurrent_v2(&left);
    release_primary(buffer);
}

CUresult cuda_wait(void)
{
    return driver.cuStreamSynchronize(NULL);
}

const char *cuda_error_text(CUresult error)
{
    const char *text = NULL;
    driver.cuGetErrorString(error, &text);
    return text ? text : "unknown CUDA error";
}
