#include "gpu/copy.h"

#include "gpu/driver.h"
#include "gpu/pointer.h"
#include "log/box.h"

#include <string.h>

/* A window costs a wait and a second copy, so it must save several driver calls. */
enum {
    WINDOW_MIN_GAIN = 8
};

/* The number of runs from `first` on that one pitched copy can move. */
static size_t count_evenly_spaced(const struct cuda_runs *runs, size_t first)
{
    const uint64_t *offsets = runs->offsets + first;
    const size_t *sizes = runs->sizes + first;
    size_t left = runs->count - first, count = 1;
    if (left == 1 || offsets[1] < offsets[0] + sizes[0] || offsets[1] - offsets[0] > INT32_MAX)
        return 1;
    while (count < left && sizes[count] == sizes[0] &&
           offsets[count] - offsets[count - 1] == offsets[1] - offsets[0])
        count++;
    return count;
}

static CUresult copy_run(CUdeviceptr device, unsigned char *host, size_t size, bool to_device)
{
    return to_device ? driver.cuMemcpyHtoDAsync_v2(device, host, size, NULL)
                     : driver.cuMemcpyDtoHAsync_v2(host, device, size, NULL);
}

static CUresult copy_evenly_spaced(const struct cuda_runs *runs, size_t first, size_t count,
                                   unsigned char *packed, bool to_device)
{
    CUdeviceptr start = runs->base + runs->offsets[first];
    size_t width = runs->sizes[first];
    if (count == 1)
        return copy_run(start, packed, width, to_device);

    struct cuda_copy_side host = {
        .memory_type = CU_MEMORYTYPE_HOST, .host = packed, .pitch = width};
    struct cuda_copy_side device = {.memory_type = CU_MEMORYTYPE_DEVICE,
                                    .device = start,
                                    .pitch = runs->offsets[first + 1] - runs->offsets[first]};
    struct cuda_copy_2d copy = {to_device ? host : device, to_device ? device : host, width, count};
    CUresult error = driver.cuMemcpy2DAsync_v2(&copy, NULL);
    if (!error)
        return error;

    /* The driver may refuse a pitch, or rows that span separately mapped ranges. */
    for (size_t i = 0; i < count; i++)
        if ((error = copy_run(start + i * device.pitch, packed + i * width, width, to_device)))
            break;
    return error;
}

struct span {
    uint64_t start, end;
    size_t count;
};

/* The most runs from `first` on that lie within `limit` bytes. */
static struct span find_span(const struct cuda_runs *runs, size_t first, size_t limit)
{
    struct span span = {UINT64_MAX, 0, 0};
    for (size_t i = first; i < runs->count; i++) {
        uint64_t start = runs->offsets[i], end = start + runs->sizes[i];
        struct span wider = {min_u64(start, span.start), max_u64(end, span.end), span.count + 1};
        if (wider.end - wider.start > limit)
            break;
        span = wider;
    }
    return span;
}

static CUresult gather_span(unsigned char *packed, const struct cuda_runs *runs, size_t first,
                            struct span span, unsigned char *window)
{
    CUresult error = copy_run(runs->base + span.start, window, span.end - span.start, false);
    if (error || (error = cuda_wait()))
        return error;
    for (size_t i = first; i < first + span.count; packed += runs->sizes[i++])
        memcpy(packed, window + (runs->offsets[i] - span.start), runs->sizes[i]);
    return CUDA_SUCCESS;
}

CUresult cuda_copy(const struct cuda_runs *runs, unsigned char *packed,
                   const struct cuda_window *window)
{
    CUresult error = CUDA_SUCCESS;
    for (size_t first = 0; first < runs->count && !error;) {
        size_t count = count_evenly_spaced(runs, first);
        struct span span = find_span(runs, first, window ? window->size : 0);
        if (window && window->data && span.count >= WINDOW_MIN_GAIN * count) {
            count = span.count;
            error = gather_span(packed, runs, first, span, window->data);
        } else {
            error = copy_evenly_spaced(runs, first, count, packed, !window);
        }
        while (count--)
            packed += runs->sizes[first++];
    }
    return error;
}
