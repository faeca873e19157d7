#include "gpu/entry.h"

#include "buffer/order.h"
#include "gpu/staging.h"

herr_t device_check(CUresult error)
{
    return error ? FAIL(bad_value, "cannot copy from or to device memory: %s (CUDA error %d)",
                        cuda_error_text(error), error)
                 : 0;
}

herr_t device_entry_decode(struct device_entry *entry, const struct transfer *transfer, size_t i)
{
    struct request *request = transfer_entry(transfer, i, &entry->request);
    entry->buffer = cuda_classify(request->buffer);
    entry->element = entry->elements = 0;
    if (entry->buffer.kind != CUDA_DEVICE)
        return 0;

    if (!(entry->element = h5.H5Tget_size(request->memory_type)))
        return FAIL(bad_value, "the memory type is not a datatype");
    if (request->file_space == H5S_ALL)
        order_before_alias(request->handle, false, DRAIN_QUERY);
    const char *problem = request_decode(request);
    if (problem)
        return FAIL(bad_value, "%s", problem);
    if (request->file_space == H5S_PLIST && !space_is_identifier(request->memory_space))
        return FAIL(bad_value, "with H5S_PLIST, device memory needs a memory dataspace of its own");
    entry->elements = request->memory.elements;
    entry->located = request->file_space != H5S_PLIST && request->file.rank > 0;
    return 0;
}

herr_t device_entry_enter(struct device_entry *entry)
{
    CUresult error = cuda_enter(&entry->buffer);
    if (!error)
        staging_pin();
    return device_check(error);
}

herr_t device_entry_leave(struct device_entry *entry, herr_t status)
{
    CUresult error = cuda_wait();
    cuda_leave(&entry->buffer);
    return status < 0 ? status : device_check(error);
}

herr_t device_copy(const struct device_entry *entry, struct cursor *cursor, uint64_t left,
                   unsigned char *packed, const struct cuda_window *window)
{
    uint64_t starts[CURSOR_RUNS];
    size_t lengths[CURSOR_RUNS];
    CUresult error = CUDA_SUCCESS;
    while (left && !error) {
        uint64_t before = left;
        struct cuda_runs runs = {entry->buffer.address, cursor_next(cursor, &left, starts, lengths),
                                 starts, lengths};
        if (!runs.count)
            return -1;
        for (size_t i = 0; i < runs.count; i++) {
            starts[i] *= entry->element;
            lengths[i] *= entry->element;
        }
        error = cuda_copy(&runs, packed, window);
        packed += (before - left) * entry->element;
    }
    return device_check(error);
}
