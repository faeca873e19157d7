#include "vol/device_entry.h"

#include "gpu/staging.h"
#include "vol/callbacks.h"

static herr_t checked(CUresult error)
{
    return error ? FAIL(bad_value, "cannot copy from or to device memory: %s (CUDA error %d)",
                        cuda_error_text(error), error)
                 : 0;
}

void device_close_space(hid_t space)
{
    if (space <= 0)
        return;
    hid_t errors = errors_save();
    h5.H5Sclose(space);
    errors_restore(errors);
}

hid_t device_dataset_space(struct handle *handle)
{
    H5VL_dataset_get_args_t args = {H5VL_DATASET_GET_SPACE, .args.get_space = {H5I_INVALID_HID}};
    if (dataset_callbacks.get(handle, &args, *h5.default_dxpl, NULL) < 0)
        return H5I_INVALID_HID;
    return args.args.get_space.space_id;
}

/* `file` is H5S_PLIST or a real space. */
static herr_t decode_selections(struct device_entry *entry, hid_t memory, hid_t file)
{
    bool own_memory = space_is_identifier(memory);
    if (file == H5S_PLIST && !own_memory)
        return FAIL(bad_value, "with H5S_PLIST, device memory needs a memory dataspace of its own");
    hssize_t elements = h5.H5Sget_select_npoints(file == H5S_PLIST ? memory : file);
    if (elements < 0 || (own_memory && elements != h5.H5Sget_select_npoints(memory)))
        return FAIL(bad_value, "the memory and file selections differ in their number of elements");
    entry->elements = (uint64_t)elements;
    if (!elements)
        return 0;

    entry->located = file != H5S_PLIST && selection_decode(&entry->file, file);
    bool valid = entry->located || file == H5S_PLIST || h5.H5Sselect_valid(file) > 0;
    if (memory == H5S_BLOCK)
        selection_all(&entry->memory, 1, &entry->elements);
    else
        valid = valid && selection_decode_memory(&entry->memory, own_memory ? memory : file);
    return valid ? 0 : FAIL(bad_value, "a selection with its offset is not within the extent");
}

herr_t device_entry_decode(struct device_entry *entry, const struct transfer *transfer, size_t i)
{
    entry->handle = transfer->handles[i];
    entry->type = transfer->types[i];
    entry->buffer = cuda_classify(transfer->buffers[i]);
    entry->element = entry->elements = 0;
    if (entry->buffer.kind != CUDA_DEVICE)
        return 0;

    hid_t memory = transfer->memory_spaces[i], file = transfer->file_spaces[i];
    if (memory == H5S_PLIST || file == H5S_BLOCK)
        return FAIL(bad_value, "H5S_PLIST is only for the file, and H5S_BLOCK only for memory");
    if (!(entry->element = h5.H5Tget_size(entry->type)))
        return FAIL(bad_value, "the memory type is not a datatype");
    hid_t own = file == H5S_ALL ? device_dataset_space(entry->handle) : 0;
    herr_t status = own < 0 ? -1 : decode_selections(entry, memory, own ? own : file);
    device_close_space(own);
    return status;
}

herr_t device_entry_enter(struct device_entry *entry)
{
    CUresult error = cuda_enter(&entry->buffer);
    if (!error)
        staging_pin();
    return checked(error);
}

herr_t device_entry_leave(struct device_entry *entry, herr_t status)
{
    CUresult error = cuda_wait();
    cuda_leave(&entry->buffer);
    return status < 0 ? status : checked(error);
}

herr_t device_wait(void)
{
    return checked(cuda_wait());
}

size_t cursor_next(struct cursor *cursor, uint64_t *left, uint64_t starts[CURSOR_RUNS],
                   size_t lengths[CURSOR_RUNS])
{
    const struct selection *selection = cursor->selection;
    size_t runs = 1, elements = *left;
    if (selection_is_run(selection)) {
        starts[0] = linear_index(selection->rank, selection->dims, selection->start) + cursor->done;
        lengths[0] = elements;
    } else {
        if (!cursor->iterator)
            cursor->iterator =
                h5.H5Ssel_iter_create(selection->space, 1, H5S_SEL_ITER_SHARE_WITH_DATASPACE);
        if (h5.H5Ssel_iter_get_seq_list(cursor->iterator, CURSOR_RUNS, *left, &runs, &elements,
                                        starts, lengths) < 0)
            return 0;
    }
    cursor->done += elements;
    *left -= elements;
    return runs;
}

void cursor_close(struct cursor *cursor)
{
    if (cursor->iterator <= 0)
        return;
    hid_t errors = errors_save();
    h5.H5Ssel_iter_close(cursor->iterator);
    errors_restore(errors);
}

/* Without a window, it copies to the device. */
static herr_t copy(const struct device_entry *entry, struct cursor *cursor, uint64_t left,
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
        error = window ? cuda_gather(packed, &runs, *window) : cuda_scatter(&runs, packed);
        packed += (before - left) * entry->element;
    }
    return checked(error);
}

herr_t device_fetch(const struct device_entry *entry, struct cursor *cursor, uint64_t elements,
                    unsigned char *packed, struct cuda_window window)
{
    return copy(entry, cursor, elements, packed, &window);
}

herr_t device_store(const struct device_entry *entry, struct cursor *cursor, uint64_t elements,
                    unsigned char *packed)
{
    return copy(entry, cursor, elements, packed, NULL);
}
